package bind

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

func (b *binder) from(tables []ast.TableRef, outer *env) *scope {
	if len(tables) == 0 {
		return &scope{node: oneRow()}
	}
	return b.crossJoin(b.tableRef(tables[0], outer), tables[1:], outer)
}

func (b *binder) crossJoin(left *scope, tables []ast.TableRef, outer *env) *scope {
	for _, t := range tables {
		left = b.join(left, &ast.Join{Pos: t.Position(), Kind: ast.CrossJoin, Right: t}, outer)
	}
	return left
}

// tableRef binds an item of FROM, and returns its rows with the names that they offer. outer has the enclosing queries
// and, for lateral references, the items to its left.
func (b *binder) tableRef(t ast.TableRef, outer *env) *scope {
	if t == nil {
		panic(ast.Errorf(0, "a table is missing"))
	}
	check(t, b.ctx.Err())
	b.enter(t)
	defer b.leave()
	switch t := t.(type) {
	case *ast.Table:
		return aliased(b.withVirtual(b.namedTable(t.ObjectName, outer)), t.Name, t.Alias)
	case *ast.Derived:
		r := b.query(t.Query, outer)
		if t.OneColumn {
			wantOneColumn(t, r)
		}
		return aliased(renamed(r, "", nil), "unnamed_subquery", t.Alias)
	case *ast.File, *ast.TableFunc:
		return b.external(t, nil, outer)
	case *ast.Source:
		return aliased(b.readSource(t, "source", t.Source), "", t.Alias)
	case *ast.Sampled:
		s := b.tableRef(t.Table, outer)
		s.node = b.sampled(s.node, t.Sample)
		return s
	case *ast.Join:
		return b.join(b.tableRef(t.Left, outer), t, outer)
	}
	panic(ast.Errorf(t.Position(), "a table of type %T is not supported", t))
}

func aliased(r relation, name string, alias ast.Alias) *scope {
	name = cmp.Or(alias.Name, name)
	if alias.Name != "" {
		r.schema = ""
	}
	if alias.Columns != nil {
		r = renamed(r, name, alias.Columns)
	}
	return scopeOf(r, name)
}

func (b *binder) namedTable(name ast.ObjectName, outer *env) relation {
	if level := findCTE(name.Name, outer); level != nil && name.Schema == "" {
		return b.readCTE(level)
	} else if level != nil && sameName(name.Schema, "recurring") && level.cte.recursion != nil && level.cte.Key != nil {
		return b.readRecurring(level)
	}
	switch table, view := b.lookup(name); {
	case table != nil:
		r, _ := b.readTable(table)
		return r
	case view != nil:
		r := b.view(name, view)
		r.schema, _ = b.splitName(view.Name)
		return r
	}
	defer func(descending bool) { b.Settings.Descending = descending }(b.Settings.Descending)
	b.Settings.Descending = false // a built-in view keeps its order
	if r, ok := b.systemView(name); ok {
		r.schema = name.Schema
		return r
	}
	panic(b.unknownTable(name, outer))
}

func (b *binder) unknownTable(name ast.ObjectName, en *env) *ast.Error {
	b.wantSchema(name, name.Schema)
	known := b.catalogNames()
	for ; en != nil; en = en.outer {
		if en.cte != nil && !sameName(en.cte.Name.Name, name.Name) {
			known = append(known, en.cte.Name.Name)
		}
	}
	return ast.ErrorAs(sqlstate.UndefinedTable, name.Pos, "there is no table %q%s", written(name), suggest(name.Name, known))
}

func (b *binder) catalogNames() []string {
	if b.Catalog == nil {
		return nil
	}
	return slices.Clip(b.Catalog.Names())
}

// lookup returns the table or the view that has a name, or neither.
func (b *binder) lookup(name ast.ObjectName) (*catalog.TableDef, *catalog.ViewDef) {
	full, found := b.search(name, b.findRelation)
	if !found {
		return nil, nil
	}
	if t, ok := b.Catalog.Table(full); ok {
		return t.Def(), nil
	}
	view, _ := b.Catalog.View(full)
	return nil, view
}

// table returns the definition of a table that a statement changes.
func (b *binder) table(name ast.ObjectName) *catalog.TableDef {
	def, view := b.lookup(name)
	if view != nil {
		failAs(sqlstate.WrongObjectType, name, "%q is a view, not a table", name.Name)
	}
	if def == nil {
		panic(b.unknownTable(name, nil))
	}
	b.refuseStorage(name, def.Name)
	return def
}

func (b *binder) tableColumns(def *catalog.TableDef) relation {
	r := relation{names: columnNames(def)}
	r.columns = b.newColumns(len(def.Columns), func(i int) (string, column.Type) { return r.names[i], def.Columns[i].Type })
	if len(def.Keys) > 0 && def.Keys[0].Primary {
		r.key = def.Keys[0].Columns
	}
	r.values = b.virtualValues(def, r.columns)
	r.schema, _ = b.splitName(def.Name)
	return r
}

func columnNames(def *catalog.TableDef) []string {
	names := make([]string, len(def.Columns))
	for i := range def.Columns {
		names[i] = def.Columns[i].Name
	}
	return names
}

func (b *binder) readTable(def *catalog.TableDef) (relation, *plan.Read) {
	r := b.tableColumns(def)
	read := &plan.Read{Name: def.Name, Fields: sequence(len(r.columns)), Out: r.columns}
	r.node = read
	return r, read
}

func (b *binder) readSource(at ast.Node, name string, source column.Source) relation {
	if source == nil {
		fail(at, "a source of rows is missing")
	}
	schema := source.Schema()
	b.readsUntyped = b.readsUntyped || column.Struct(schema...).Contains(column.Null.Equal)
	r := relation{columns: b.columnsOf(schema), names: uniqueNames(namesOf(schema))}
	r.node = &plan.Read{Name: name, Source: source, Fields: sequence(len(schema)), Out: r.columns}
	return r
}

func (b *binder) view(at ast.Node, view *catalog.ViewDef) relation {
	b.met.view = true
	switch {
	case view.Materialized == nil:
		return b.expandView(at, view)
	case view.IsRollup():
		return b.readRollup(at, view)
	}
	r, _ := b.readTable(b.storageOf(at, view))
	return r
}

func (b *binder) expandView(at ast.Node, view *catalog.ViewDef) (r relation) {
	if slices.ContainsFunc(b.views, func(name string) bool { return sameName(name, view.Name) }) {
		fail(at, "the view %q is defined by itself", view.Name)
	}
	b.views = append(b.views, view.Name)
	b.inText(at, "the view "+strconv.Quote(view.Name), view.Query, func() {
		q := parsed(parse.Query(view.Query))
		names := mapped(view.Columns, func(name string) ast.Ident { return ast.Ident{Name: name} })
		b.besideView(view, func() { b.rebind(func() { r = renamed(b.query(q, nil), view.Name, names) }) })
	})
	b.views = b.views[:len(b.views)-1]
	return r
}

// parsed turns the parser's error into the binder's way of failing.
func parsed[T any](node T, err error) T {
	if fault, ok := errors.AsType[*ast.Error](err); ok {
		panic(fault)
	}
	return node
}
