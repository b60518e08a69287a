package query

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// Table reads a table or view.
func Table(name string) Frame {
	return reading(&ast.Table{ObjectName: ast.ObjectName{Name: name}}, name, buildState{})
}

// File reads a file, directory or glob, in the format that its extension names. As in SQL, it
// must lie beneath the database's files directory.
func File(path string) Frame { return reading(&ast.File{Path: path}, "", buildState{}) }

// From reads a source, such as a file that package importexport has opened.
func From(source column.Source) Frame {
	if source == nil {
		return failed(errors.New("the source given to From is nil"))
	}
	return reading(&ast.Source{Source: source}, "", buildState{})
}

// Options are the named arguments of a table function.
type Options map[string]any

// TableFunc reads the rows of a table function, such as read_csv. An argument may be Options.
func TableFunc(name string, args ...any) Frame {
	var t buildState
	call := &ast.TableFunc{Name: name}
	for _, arg := range args {
		options, ok := arg.(Options)
		if !ok {
			call.Args = append(call.Args, Lit(arg).within(&t))
		}
		for _, key := range slices.Sorted(maps.Keys(options)) {
			call.Named = append(call.Named, ast.Option{Name: ast.Ident{Name: key}, Value: Lit(options[key]).within(&t)})
		}
	}
	return reading(call, name, t)
}

// Range has one BIGINT column, "range", that counts from start up to but not including stop.
func Range(start, stop int64) Frame { return TableFunc("range", start, stop) }

// Values has the given columns and rows. Each column takes the type that all its values fit.
func Values(columns []string, rows ...[]any) Frame {
	if len(columns) == 0 || len(rows) == 0 {
		return failed(errors.New("a frame of Values needs at least one column and one row"))
	}
	var t buildState
	values := &ast.Values{Rows: make([][]ast.Expr, len(rows))}
	for i, row := range rows {
		if len(row) != len(columns) {
			return failed(fmt.Errorf("row %d of Values has %d values for %d columns", i+1, len(row), len(columns)))
		}
		values.Rows[i] = make([]ast.Expr, len(row))
		for j, value := range row {
			values.Rows[i][j] = Lit(value).within(&t)
		}
	}
	alias := ast.Alias{Name: "values", Columns: idents(columns)}
	return reading(&ast.Derived{Query: &ast.Query{Body: values}, Alias: alias}, "", t)
}

// Select has one row, of expressions that read no column.
func Select(columns ...Expr) Frame {
	var f Frame
	f.query.Body = &ast.Select{Items: f.items(columns)}
	return f
}

// Recursive has the rows of anchor, then those that step makes of them, then those that it makes
// of these, until there are no more. The frame that step is given has the given name.
func Recursive(name string, anchor Frame, step func(previous Frame) Frame) Frame {
	return recursive(name, anchor.nest().UnionAll(step(Table(name))))
}

// RecursiveDistinct is Recursive, but drops each row that it has had before, so that cycles end.
func RecursiveDistinct(name string, anchor Frame, step func(previous Frame) Frame) Frame {
	return recursive(name, anchor.nest().Union(step(Table(name))))
}

func recursive(name string, rounds Frame) Frame {
	f := Table(name)
	cte := &ast.CTE{Name: ast.Ident{Name: name}, Query: rounds.within(&f.buildState)}
	f.query.With = &ast.With{Recursive: true, CTEs: []*ast.CTE{cte}}
	return f.nest()
}

func idents(names []string) []ast.Ident {
	list := make([]ast.Ident, len(names))
	for i, name := range names {
		list[i].Name = name
	}
	return list
}
