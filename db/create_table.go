package db

import (
	"context"
	"fmt"
	"reflect"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/sql/ast"
	"github.com/cairn/cairn/query/sql/parse"
)

// CreateTable creates a table with a column for each field of the struct T, unless the table exists.
// Columns have the types of [column.TypeOf], and are NOT NULL unless their fields can hold NULL.
// After the name, a `cairn` tag may have these options:
//
//	key                 part of the primary key
//	unique              no two rows have the same value
//	identity            numbered by the database
//	order               part of the order in which rows are stored
//	type=DECIMAL(9,2)   another type
//	dictionary=NAME     a shared dictionary, which is created if need be
//	encoding=NAME       a forced encoding
func CreateTable[T any](ctx context.Context, in Querier, table string) error {
	record, _ := recordOf[T]()
	fields, err := taggedFields(record)
	if err != nil {
		return err
	}
	create := &ast.CreateTable{Creation: ast.Creation{Name: ast.ObjectName{Name: table}, IfNotExists: true}}
	key := &ast.Constraint{Kind: ast.PrimaryKey}
	for _, field := range fields {
		def, err := field.definition()
		if err != nil {
			return inColumn(field.Name, err)
		}
		create.Columns = append(create.Columns, def)
		if field.has("key") {
			key.Columns = append(key.Columns, def.Name)
		}
		if field.has("order") {
			create.OrderBy = append(create.OrderBy, ast.OrderItem{Expr: &ast.ColumnRef{Name: field.Name}})
		}
	}
	if key.Columns != nil {
		create.Constraints = []*ast.Constraint{key}
	}
	return in.base().write(ctx, func(j *job, catalog column.Catalog) (ast.Statement, error) {
		if _, exists := catalog.Table(table); exists {
			return create, nil
		}
		return create, createDictionaries(j.ctx, catalog, fields)
	})
}

func createDictionaries(ctx context.Context, catalog column.Catalog, fields []taggedField) error {
	for _, field := range fields {
		if name := field.options["dictionary"]; name != "" {
			if err := catalog.Apply(ctx, column.CreateDictionary{Name: name, IfNotExists: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f taggedField) definition() (def *ast.ColumnDef, err error) {
	kind := f.Type.Kind()
	nullable := kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface ||
		column.IsSQLNull(f.Type) || f.Type.Implements(valuerType)
	def = &ast.ColumnDef{
		Name: ast.Ident{Name: f.Name}, NotNull: !nullable, Identity: f.has("identity"),
		Dictionary: ast.Ident{Name: f.options["dictionary"]}, Encoding: ast.Ident{Name: f.options["encoding"]},
	}
	if f.has("unique") {
		def.Constraints = []*ast.Constraint{{Kind: ast.Unique}}
	}
	if f.has("type") {
		def.Type, err = parse.Type(f.options["type"])
		return def, err
	}
	t, err := column.TypeOf(f.Type)
	if err != nil {
		return nil, fmt.Errorf("%w; name one with the tag option type=", err)
	}
	def.Type = typeName(t)
	return def, nil
}

// typeName spells a type that TypeOf gave, which is never a DECIMAL.
func typeName(t column.Type) *ast.TypeName {
	name := &ast.TypeName{Name: t.Kind.String()}
	children := t.Children()
	if t.Kind == column.KindMap {
		children = t.Element().Children()
	}
	for _, child := range children {
		if t.Kind != column.KindStruct {
			child.Name = ""
		}
		name.Children = append(name.Children, ast.TypeField{Name: child.Name, Type: typeName(child.Type)})
	}
	return name
}
