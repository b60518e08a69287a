package query

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// SQL has the rows of a query in SQL text. The arguments fill its ? or $1 parameters in order,
// and its $name parameters by [sql.Named]. One may be an Expr.
func SQL(text string, args ...any) Frame {
	parsed, err := parse.One(text)
	if err != nil {
		return failed(err)
	}
	query, ok := parsed.Node.(*ast.Query)
	if !ok {
		return failed(errors.New("the SQL of a Frame must be a query"))
	}
	if len(args) != parsed.NumParams {
		return failed(fmt.Errorf("the query takes %d arguments, but was given %d", parsed.NumParams, len(args)))
	}
	var f Frame
	values := make([]ast.Expr, len(args))
	for i, arg := range args {
		if named, ok := arg.(sql.NamedArg); ok {
			i = slices.IndexFunc(parsed.ParamNames, func(name string) bool { return strings.EqualFold(name, named.Name) })
			if i < 0 {
				return failed(fmt.Errorf("the query has no parameter $%s", named.Name))
			}
			arg = named.Value
		}
		if values[i] != nil {
			return failed(fmt.Errorf("parameter %d of the query was given twice", i+1))
		}
		values[i] = Lit(arg).within(&f.buildState)
	}
	if len(values) > 0 {
		fillParams(reflect.ValueOf(query), values)
	}
	f.query = *query
	return f
}

// fillParams replaces the parameters of a tree that nothing else refers to yet. Frames are
// combined freely, so their parameters cannot stay numbered.
func fillParams(v reflect.Value, values []ast.Expr) {
	switch v.Kind() {
	case reflect.Interface:
		if param, ok := v.Interface().(*ast.Param); ok {
			v.Set(reflect.ValueOf(values[param.Index]))
			return
		}
		fillParams(v.Elem(), values)
	case reflect.Pointer:
		fillParams(v.Elem(), values)
	case reflect.Slice:
		for i := range v.Len() {
			fillParams(v.Index(i), values)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				fillParams(field, values)
			}
		}
	}
}
