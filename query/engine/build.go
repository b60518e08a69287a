package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// This file builds the statements behind the Go API as syntax trees, so that no name or value passes through SQL text.

// Explain returns the statement that shows the plan of a query and, with analyze, runs it.
func Explain(query *Statement, analyze bool) *Statement {
	return OfTree(&ast.Explain{Analyze: analyze, Statement: query.parsed.Node})
}

// WithoutRows returns a frame's query with LIMIT 0.
func WithoutRows(frame *Statement) *Statement {
	limited := *frame.parsed.Node.(*ast.Query)
	limited.Limit = &ast.Limit{Count: &ast.Constant{Value: column.NewInt(column.BigInt, 0)}}
	return OfTree(&limited)
}

// CopyTo returns the statement that writes the rows of a frame to a file.
func CopyTo(frame *Statement, path string, options map[string]column.Value) *Statement {
	copyTo := &ast.CopyTo{Query: frame.parsed.Node.(*ast.Query), Path: &ast.Constant{Value: column.NewText(column.Varchar, path)}}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		copyTo.Options = append(copyTo.Options, ast.Option{Name: ast.Ident{Name: name}, Value: &ast.Constant{Value: options[name]}})
	}
	return OfTree(copyTo)
}

// OnExisting says what becomes of a new row whose key the table has.
type OnExisting uint8

// The choices.
const (
	RefuseExisting OnExisting = iota
	SkipExisting
	ReplaceExisting
)

// Insert returns the statement that adds some rows, by column name, to the table that has a full name.
// It returns some columns of them.
func Insert(table string, rows column.Source, existing OnExisting, returning ...column.Field) *Statement {
	all := &ast.Select{Items: []ast.SelectItem{{Expr: &ast.Star{}}}, From: []ast.TableRef{&ast.Source{Source: rows}}}
	insert := &ast.Insert{Table: &ast.Table{ObjectName: ast.ObjectName{Schema: catalog.MainSchema, Name: table}}, ByName: true, Rows: &ast.Query{Body: all}}
	switch existing {
	case SkipExisting:
		insert.OnConflict = &ast.OnConflict{Action: ast.DoNothing}
	case ReplaceExisting:
		insert.OnConflict = &ast.OnConflict{Action: ast.DoReplace}
	case RefuseExisting:
	}
	for _, field := range returning {
		insert.Returning = append(insert.Returning, ast.SelectItem{Expr: &ast.ColumnRef{Name: field.Name}})
	}
	return OfTree(insert)
}

// A ColumnSpec is one column of CreateTable.
type ColumnSpec struct {
	Name string
	// Spelled, if not nil, names the type in SQL. Otherwise it is Type, which has no DECIMAL in it.
	Spelled *string
	Type    column.Type

	NotNull, Identity, Unique bool
	// InKey and InOrder make it part of the primary key, and of the order in which rows are stored.
	InKey, InOrder       bool
	Dictionary, Encoding string
	// Check and Generated, unless empty, are SQL expressions. References is what follows that word in SQL.
	Check, Generated, References string
	// TTL, unless empty, is the interval after the column's time at which a row expires.
	TTL string
}

// CreateTable returns the statement that creates a table unless it exists.
func CreateTable(table string, columns []ColumnSpec) (*Statement, error) {
	create := &ast.CreateTable{Creation: ast.Creation{Name: ast.ObjectName{Name: table}, IfNotExists: true}}
	key := &ast.Constraint{Kind: ast.PrimaryKey}
	for _, c := range columns {
		def, err := c.definition()
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", textform.QuoteName(c.Name), err)
		}
		create.Columns = append(create.Columns, def)
		if c.TTL != "" && create.TTL != nil {
			return nil, fmt.Errorf("column %s: a table has only one TTL", textform.QuoteName(c.Name))
		} else if c.TTL != "" {
			create.TTL = &ast.Stored{Text: ast.QuoteName(c.Name) + " + INTERVAL " + ast.QuoteString(c.TTL)}
			if create.TTL.Expr, err = parse.Expr(create.TTL.Text); err != nil {
				return nil, err
			}
		}
		if c.InKey {
			key.Columns = append(key.Columns, def.Name)
		}
		if c.InOrder {
			create.OrderBy = append(create.OrderBy, ast.OrderItem{Expr: &ast.ColumnRef{Name: c.Name}})
		}
	}
	if key.Columns != nil {
		create.Constraints = []*ast.Constraint{key}
	}
	return OfTree(create), nil
}

func (c ColumnSpec) definition() (def *ast.ColumnDef, err error) {
	def = &ast.ColumnDef{
		Name: ast.Ident{Name: c.Name}, Type: typeName(c.Type), NotNull: c.NotNull, Identity: c.Identity,
		Dictionary: ast.Ident{Name: c.Dictionary}, Encoding: ast.Ident{Name: c.Encoding},
	}
	if c.Unique {
		def.Constraints = []*ast.Constraint{{Kind: ast.Unique}}
	}
	if c.Check != "" {
		e, err := parse.Expr(c.Check)
		if err != nil {
			return nil, err
		}
		def.Constraints = append(def.Constraints, &ast.Constraint{Kind: ast.Check, Check: &ast.Stored{Expr: e, Text: c.Check}})
	}
	if c.References != "" {
		parent, err := parse.References(c.References)
		if err != nil {
			return nil, err
		}
		def.Constraints = append(def.Constraints, &ast.Constraint{Kind: ast.ForeignKey, References: parent})
	}
	if c.Generated != "" {
		e, err := parse.Expr(c.Generated)
		if err != nil {
			return nil, err
		}
		def.Generated, def.Stored = &ast.Stored{Expr: e, Text: c.Generated}, true
	}
	if c.Spelled != nil {
		def.Type, err = parse.Type(*c.Spelled)
	}
	return def, err
}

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
