package db

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/sql/ast"
	"github.com/cairn/cairn/query/sql/parse"
)

// Insert adds structs to a table, all or none. Fields find their columns as in Collect, and are cast
// to the columns' types. Columns that have no field, or one tagged `identity`, take their defaults.
func Insert[T any](ctx context.Context, into Querier, table string, items []T) error {
	return insertStructs(ctx, into.base(), table, items, nil)
}

// Upsert is Insert, but a struct whose key exists replaces the values of that row.
func Upsert[T any](ctx context.Context, into Querier, table string, items []T) error {
	return insertStructs(ctx, into.base(), table, items, &ast.OnConflict{Action: ast.DoReplace})
}

func insertStructs[T any](ctx context.Context, s *scope, name string, items []T, onConflict *ast.OnConflict) error {
	fields, err := taggedFields(reflect.TypeFor[T]())
	if err != nil {
		return err
	}
	columns := make([]goSlice, len(fields))
	for i, field := range fields {
		if columns[i].taggedField = field; len(items) > 0 {
			columns[i].values = fieldOf(items, field.Offset)
		}
	}
	return s.insert(ctx, name, goRows{reflect.TypeFor[T](), len(items), columns}, onConflict)
}

func (s *scope) insert(ctx context.Context, name string, rows goRows, onConflict *ast.OnConflict) error {
	if onConflict == nil {
		rows.columns = slices.DeleteFunc(rows.columns, func(c goSlice) bool { return c.has("identity") })
	}
	return s.write(ctx, func(j *job, catalog column.Catalog) (ast.Statement, error) {
		table, ok := catalog.Table(name)
		if !ok {
			return nil, fmt.Errorf("there is no table %s", column.QuoteName(name))
		}
		source, err := rows.source(j.ctx, table.Schema(), j.env.Threads)
		return insertion(name, &ast.Source{Source: source}, onConflict), err
	})
}

func selectAll(from ast.TableRef) *ast.Query {
	return &ast.Query{Body: &ast.Select{Items: []ast.SelectItem{{Expr: &ast.Star{}}}, From: []ast.TableRef{from}}}
}

func insertion(table string, from ast.TableRef, onConflict *ast.OnConflict) *ast.Insert {
	return &ast.Insert{Table: &ast.Table{ObjectName: ast.ObjectName{Name: table}}, ByName: true, Rows: selectAll(from), OnConflict: onConflict}
}

// CreateTable creates a table with a column for each field of the struct T, unless the table exists.
// Columns have the types of [column.TypeOf], and are NOT NULL unless their fields can hold NULL.
// After the name, a `cairn` tag may have these options:
//
//	key                 part of the primary key
//	unique              no two rows have the same value
//	identity            numbered by the database
//	order               part of the order in which rows are stored
//	type=DECIMAL(9,2)   another type
//	dictionary=NAME     a shared dictionary
//	encoding=NAME       a forced encoding
func CreateTable[T any](ctx context.Context, in Querier, table string) error {
	fields, err := taggedFields(reflect.TypeFor[T]())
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
	return in.base().write(ctx, func(*job, column.Catalog) (ast.Statement, error) { return create, nil })
}

type taggedField struct {
	column.GoField
	options map[string]string
}

func (f taggedField) has(option string) bool {
	_, ok := f.options[option]
	return ok
}

var tagOptions = []string{"key", "unique", "identity", "order", "type", "dictionary", "encoding"}

func taggedFields(t reflect.Type) ([]taggedField, error) {
	if !column.IsGoRecord(t) {
		return nil, fmt.Errorf("rows must be structs, not the Go type %s", t)
	}
	fields, err := column.GoFields(t)
	tagged := make([]taggedField, len(fields))
	for i, field := range fields {
		tagged[i].GoField = field
		for _, option := range splitOptions(field.Options) {
			name, value, _ := strings.Cut(strings.TrimSpace(option), "=")
			if !slices.Contains(tagOptions, name) {
				return nil, fmt.Errorf("the tag of %s in the Go type %s has the option %q, which is none of %s",
					field.Name, t, name, strings.Join(tagOptions, ", "))
			}
			if tagged[i].options == nil {
				tagged[i].options = map[string]string{}
			}
			tagged[i].options[name] = value
		}
	}
	return tagged, err
}

// splitOptions splits at the commas that are outside parentheses.
func splitOptions(text string) (options []string) {
	open := false
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' }) {
		if open {
			options[len(options)-1] += "," + part
		} else {
			options = append(options, part)
		}
		last := options[len(options)-1]
		open = strings.Count(last, "(") > strings.Count(last, ")")
	}
	return options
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
