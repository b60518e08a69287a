package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// report returns rows about the catalog.
func (b *binder) report(schema column.Schema, rows [][]column.Value) relation {
	return b.literalRows(schema, mapped(rows, func(row []column.Value) []expr.Expr {
		return mapped(row, func(v column.Value) expr.Expr { return &expr.Literal{Value: v} })
	}))
}

func fieldsOf(t column.Type, names ...string) column.Schema {
	return mapped(names, func(name string) column.Field { return column.Field{Name: name, Type: t} })
}

func textOrNull(s string) column.Value {
	if s == "" {
		return column.NullOf(column.Varchar)
	}
	return text(s)
}

func yesOrNo(yes bool) column.Value {
	if yes {
		return text("YES")
	}
	return text("NO")
}

func (b *binder) showTables() relation {
	return b.report(fieldsOf(column.Varchar, "name"), mapped(b.catalogNames(), func(name string) []column.Value {
		return []column.Value{text(name)}
	}))
}

// definitionOf describes the columns of a table or a query. One that comes unchanged from a table has the default and
// the constraints that it has there, with a key of its own for the first that it is part of.
func (b *binder) definitionOf(t ast.TableRef, outer *env) *catalog.TableDef {
	var from *scope
	if q, ok := t.(*ast.Derived); ok && q.Alias.Columns == nil {
		from = scopeOf(b.query(q.Query, outer), "") // a query may give two columns one name
	} else {
		from = b.tableRef(t, outer)
	}
	def := new(catalog.TableDef)
	for _, e := range from.entries {
		if e.hidden {
			continue
		}
		c := catalog.ColumnDef{Type: e.value.Type()}
		if read, field := origin(from.node, e.value); read != nil {
			table, _ := b.lookup(exactly(read.Name))
			c = table.Columns[field]
			if i := slices.IndexFunc(table.Keys, func(key catalog.KeyDef) bool { return slices.Contains(key.Columns, field) }); i >= 0 {
				def.Keys = append(def.Keys, catalog.KeyDef{Columns: []int{len(def.Columns)}, Primary: table.Keys[i].Primary})
			}
		}
		c.Name = e.name
		def.Columns = append(def.Columns, c)
	}
	return def
}

// origin returns the table and the field that a value of a node's rows is, or nil. An outer join hides the side that it pads.
func origin(node plan.Node, value expr.Expr) (*plan.Read, int) {
	switch n := node.(type) {
	case *plan.Read:
		if i := slices.Index(expr.Columns(n.Out), value); i >= 0 && n.Source == nil {
			return n, n.Fields[i]
		}
	case *plan.Map:
		if i := slices.Index(expr.Columns(n.Columns()), value); i >= 0 {
			return origin(n.Input, n.Outputs[i].Expr)
		}
	case *plan.Filter, *plan.Sort, *plan.Subset, *plan.Window, *plan.Unnest:
		return origin(*n.Inputs()[0], value)
	case *plan.Join:
		if read, field := origin(n.Left, value); read != nil && n.Kind != plan.Right && n.Kind != plan.Full {
			return read, field
		}
		if n.Kind == plan.Inner || n.Kind == plan.Right {
			return origin(n.Right, value)
		}
	}
	return nil, 0
}

func (b *binder) describe(d *ast.Describe, outer *env) relation {
	def := b.definitionOf(d.Table, outer)
	keys := make([]string, len(def.Columns))
	for _, key := range def.Keys {
		keys[key.Columns[0]] = "UNI"
		if key.Primary {
			keys[key.Columns[0]] = "PRI"
		}
	}
	rows := make([][]column.Value, len(def.Columns))
	for i, c := range def.Columns {
		rows[i] = []column.Value{
			text(c.Name), text(c.Type.String()), yesOrNo(!c.NotNull), textOrNull(keys[i]), textOrNull(c.Default), textOrNull(""),
		}
	}
	return b.report(fieldsOf(column.Varchar, "column_name", "column_type", "null", "key", "default", "extra"), rows)
}

// The columns of information_schema are those of the standard that can have a value here.
var (
	tablesSchema = fieldsOf(column.Varchar, "table_catalog", "table_schema", "table_name", "table_type", "is_insertable_into")

	columnsSchema = slices.Concat(
		tablesSchema[:3], fieldsOf(column.Varchar, "column_name"), fieldsOf(column.Integer, "ordinal_position"),
		fieldsOf(column.Varchar, "column_default", "is_nullable", "data_type"),
		fieldsOf(column.Integer, "character_maximum_length", "numeric_precision", "numeric_precision_radix", "numeric_scale"),
		fieldsOf(column.Boolean, "is_identity"))
)

func (b *binder) informationSchema(name ast.ObjectName) relation {
	schema, rowsOf := tablesSchema, b.tablesRows
	switch fold(name.Name) {
	case "tables":
	case "columns":
		schema, rowsOf = columnsSchema, b.columnsRows
	default:
		failAs(sqlstate.UndefinedTable, name, "information_schema has no table %q, only tables and columns", name.Name)
	}
	var rows [][]column.Value
	for _, table := range b.catalogNames() {
		for _, row := range rowsOf(exactly(table)) {
			schema, local := b.splitName(table)
			rows = append(rows, append([]column.Value{text("cairn"), text(schema), text(local)}, row...))
		}
	}
	return b.report(schema, rows)
}

func (b *binder) tablesRows(name ast.ObjectName) [][]column.Value {
	def, _ := b.lookup(name)
	kind := "VIEW"
	if def != nil {
		kind = "BASE TABLE"
		if def.Temporary {
			kind = "LOCAL TEMPORARY"
		}
	}
	return [][]column.Value{{text(kind), yesOrNo(def != nil)}}
}

func (b *binder) columnsRows(name ast.ObjectName) (rows [][]column.Value) {
	// A view that no longer binds has no columns to list. A copy of the binder keeps its failure apart.
	var def *catalog.TableDef
	if trial := *b; attempt(func() { def = trial.definitionOf(&ast.Table{ObjectName: name}, nil) }) != nil {
		return nil
	}
	_, view := b.lookup(name)
	for i, c := range def.Columns {
		if view != nil { // a view has no defaults or constraints of its own
			c = catalog.ColumnDef{Name: c.Name, Type: c.Type}
		}
		rows = append(rows, slices.Concat([]column.Value{
			text(c.Name), column.NewInt(column.Integer, int64(i+1)), textOrNull(c.Default), yesOrNo(!c.NotNull),
			text(c.Type.String()), column.NullOf(column.Integer),
		}, numericFacts(c.Type), []column.Value{column.NewBool(c.Identity)}))
	}
	return rows
}

var bitsOfPrecision = map[column.Kind]int64{
	column.KindTinyInt: 8, column.KindSmallInt: 16, column.KindInteger: 32, column.KindBigInt: 64, column.KindHugeInt: 128,
	column.KindFloat: 24, column.KindDouble: 53,
}

// numericFacts returns a type's precision, the radix that it counts in, and its scale.
func numericFacts(t column.Type) []column.Value {
	facts := []int64{bitsOfPrecision[t.Kind], 2, 0}
	if t.Kind == column.KindDecimal {
		facts = []int64{int64(t.Precision), 10, int64(t.Scale)}
	}
	return mapped(facts, func(n int64) column.Value {
		if facts[0] == 0 {
			return column.NullOf(column.Integer)
		}
		return column.NewInt(column.Integer, n)
	})
}
