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

// showTables lists one schema, or else every table and view by the name that finds it.
func (b *binder) showTables(s *ast.ShowTables) relation {
	b.wantSchema(s.Schema, s.Schema.Name)
	var rows []record
	for _, full := range b.catalogNames() {
		schema, name := b.splitName(full)
		if _, temporary := b.findRelation(full); temporary {
			schema = tempSchema
		}
		found, _ := b.search(ast.ObjectName{Name: name}, b.findRelation)
		switch {
		case sameName(s.Schema.Name, schema), s.Schema.Name == "" && sameName(found, full):
			rows = append(rows, record{text(name)})
		case s.Schema.Name == "":
			rows = append(rows, record{text(schema + "." + name)})
		}
	}
	return b.report(fieldsOf(column.Varchar, "name"), rows)
}

// showCreate gives the statements that would make an object again, with its indexes and comments.
func (b *binder) showCreate(s *ast.ShowCreate) relation {
	v := &inventory{binder: b}
	var statements script
	switch _, view := b.lookup(s.Name); {
	case view != nil && (s.Kind == "" || s.Kind == ast.ViewObject):
		statements = v.viewScript(view)
	case s.Kind == "" || s.Kind == ast.TableObject:
		statements = v.tableScript(b.table(s.Name), nil)
	case s.Kind == ast.IndexObject:
		name := b.indexName(s.Name)
		if table := b.tableWithIndex(name); table != nil {
			all := indexesOf(table)
			statements = v.indexScript(table, all[slices.IndexFunc(all, func(x index) bool { return sameName(x.name, name) })])
		}
	case s.Kind == ast.DictionaryObject:
		unsupported(s, "SHOW CREATE DICTIONARY")
	case s.Kind != ast.ViewObject:
		statements = v.definitionScript(b.definition(b.kindNamed(s.Kind, s.Name), s.Name))
	}
	if statements == nil {
		failAs(sqlstate.UndefinedObject, s.Name, "there is no %s %q", fold(string(s.Kind)), written(s.Name))
	}
	return b.report(fieldsOf(column.Varchar, "sql"), mapped(statements, func(sql string) record { return record{text(sql)} }))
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
	if t, ok := d.Table.(*ast.Table); ok && d.Show && t.Schema == "" {
		_, isTable := b.search(t.ObjectName, b.findRelation)
		if s, ok := b.setting(t.Name); ok && !isTable {
			return b.report(fieldsOf(s.Value.Type, s.Name), []record{{s.Value}})
		}
	}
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
