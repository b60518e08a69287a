package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// isNeeded reports whether a CREATE has anything to do, and fails if its name is taken. The catalog decides between a
// temporary object and a lasting one.
func (b *binder) isNeeded(c ast.Creation) bool {
	table, view := b.lookup(exactly(b.newName(c)))
	taken := table != nil && table.Temporary == c.Temporary || view != nil && view.Temporary == c.Temporary
	if taken && !c.OrReplace && !c.IfNotExists {
		failAs(sqlstate.DuplicateTable, c.Name, "a table or view named %q already exists", c.Name.Name)
	}
	return !taken || c.OrReplace
}

func plainCreation(c ast.Creation, what string) {
	if c.OrReplace || c.Temporary {
		unsupported(c, "OR REPLACE or TEMP on "+what)
	}
}

func (b *binder) createTable(s *ast.CreateTable) *plan.Query {
	if !b.isNeeded(s.Creation) {
		return new(plan.Query)
	}
	def := &catalog.TableDef{Name: b.newName(s.Creation), Temporary: s.Temporary}
	if s.OrReplace {
		b.refuseReplacingParent(s.Name, def)
		b.refuseStorage(s.Name, def.Name)
	}
	q := changing(catalog.CreateTable{Def: def, Replace: s.OrReplace})
	if s.As != nil {
		r := renamed(b.query(s.As, nil), def.Name, mapped(s.Columns, func(c *ast.ColumnDef) ast.Ident { return c.Name }))
		def.Columns = columnDefs(storableSchema(r, b.readsUntyped))
		q.Root = b.insertInto(s, def, sequence(len(def.Columns)), r)
	} else {
		b.declareColumns(s, def)
	}
	def.OrderBy = tableOrder(def, s.OrderBy)
	b.setTTL(def, s.TTL)
	refuseVirtual(s, def)
	return q
}

func tableOrder(def *catalog.TableDef, keys []ast.OrderItem) (order []catalog.SortColumn) {
	for i, c := range keyColumns(def, keys, "a table's order") {
		if keys[i].Nulls != ast.DefaultNulls {
			unsupported(keys[i].Expr, "NULLS FIRST or LAST in a table's order")
		}
		order = append(order, catalog.SortColumn{Column: c, Descending: keys[i].Direction == ast.Descending})
	}
	return order
}

func (b *binder) declareColumns(s *ast.CreateTable, def *catalog.TableDef) {
	if len(s.Columns) == 0 {
		failAs(sqlstate.InvalidTableDefinition, s, "a table needs a column")
	}
	seen := make(map[string]bool, len(s.Columns))
	for _, c := range s.Columns {
		if seen[fold(c.Name.Name)] {
			failAs(sqlstate.DuplicateColumn, c.Name, "column %q is defined twice", c.Name.Name)
		}
		seen[fold(c.Name.Name)] = true
		b.addColumn(def, c)
	}
	for _, constraint := range s.Constraints {
		addKey(def, constraint, targetColumns(def, constraint.Columns))
	}
	b.declareRules(def, s.Columns, s.Constraints)
}

// addColumn appends a column, with its keys, to a definition that is not yet in use.
func (b *binder) addColumn(def *catalog.TableDef, syntax *ast.ColumnDef) {
	c := catalog.ColumnDef{
		Name: syntax.Name.Name, Identity: syntax.Identity, IdentityStart: int64(syntax.Start),
		Always: syntax.Always, Dictionary: syntax.Dictionary.Name, Encoding: fold(syntax.Encoding.Name),
	}
	switch t := syntax.Type; {
	case t == nil: // its expression will give it one
	case t.Schema == "" && serialTypes[fold(t.Name)].IsInteger():
		c.Type, c.Identity = serialTypes[fold(t.Name)], true
	default:
		c.Type = b.typeOf(t)
	}
	c.NotNull = syntax.NotNull || c.Identity
	if syntax.Generated != nil {
		c.Generated, c.Virtual = syntax.Generated.Text, !syntax.Stored
	}
	if c.Dictionary != "" {
		wantText(syntax.Dictionary, &c)
	}
	if c.Identity && !c.Type.IsInteger() {
		failAs(sqlstate.DatatypeMismatch, syntax.Type, "an identity column must have an integer type, not %s", c.Type)
	}
	if syntax.Default != nil {
		b.setDefault(def, &c, syntax.Default)
	}
	def.Columns = append(def.Columns, c)
	for _, constraint := range syntax.Constraints {
		addKey(def, constraint, []int{len(def.Columns) - 1})
	}
}

func wantText(at ast.Node, c *catalog.ColumnDef) {
	if c.Type.Kind != column.KindVarchar {
		failAs(sqlstate.DatatypeMismatch, at, "only a VARCHAR column can have a dictionary, and %q is %s", c.Name, c.Type)
	}
}

func (b *binder) setDefault(def *catalog.TableDef, c *catalog.ColumnDef, value *ast.Stored) {
	if c.Identity {
		fail(value.Expr, "the identity column %q cannot have a default", c.Name)
	}
	if c.Generated != "" {
		failAs(sqlstate.InvalidTableDefinition, value.Expr, "the generated column %q cannot have a default", c.Name)
	}
	c.Uses = b.usesOf(value.Expr, def.Temporary, func() { b.defaultValue(def, c, value.Expr) })
	c.Default = value.Text
}

// addKey adds a constraint to a definition that is not yet in use.
func addKey(def *catalog.TableDef, constraint *ast.Constraint, columns []int) {
	refuseTakenName(def, constraint)
	// A key that repeats another would only cost time. One with a name is kept, since it can be dropped by itself.
	repeats := func(key catalog.KeyDef) bool {
		return key.Name == "" && key.Constraint == "" && slices.Equal(key.Columns, columns)
	}
	switch constraint.Kind {
	case ast.Unique:
		if constraint.Name != "" || !slices.ContainsFunc(def.Keys, repeats) {
			def.Keys = append(def.Keys, catalog.KeyDef{Columns: columns, Constraint: constraint.Name})
		}
	case ast.PrimaryKey:
		if len(def.Keys) > 0 && def.Keys[0].Primary {
			failAs(sqlstate.InvalidTableDefinition, constraint, "%q already has a primary key", def.Name)
		}
		def.Keys = slices.Insert(slices.DeleteFunc(def.Keys, repeats), 0, catalog.KeyDef{Columns: columns, Primary: true, Constraint: constraint.Name})
		for _, i := range columns {
			def.Columns[i].NotNull = true
		}
	case ast.Check, ast.ForeignKey: // declareRules adds them
	}
}

// keyColumns returns the positions of sort keys that must be plain columns.
func keyColumns(def *catalog.TableDef, keys []ast.OrderItem, place string) []int {
	if len(keys) == 0 {
		return nil
	}
	return targetColumns(def, mapped(keys, func(key ast.OrderItem) ast.Ident {
		ref, ok := key.Expr.(*ast.ColumnRef)
		if !ok || ref.Qualifier != nil {
			unsupported(key.Expr, "an expression in "+place)
		}
		return ast.Ident{Pos: ref.Pos, Name: ref.Name}
	}))
}

func (b *binder) createView(s *ast.CreateView) *plan.Query {
	if !b.isNeeded(s.Creation) {
		return new(plan.Query)
	}
	def := &catalog.ViewDef{Name: b.newName(s.Creation), Query: s.Text, Temporary: s.Temporary}
	def.Columns = mapped(s.Columns, func(id ast.Ident) string { return id.Name })
	if s.Materialized != nil {
		return b.createMaterialized(s, def)
	}
	if !b.Restoring { // a view may outlast its tables
		b.views = append(b.views, def.Name)
		b.besideView(def, func() { renamed(b.query(s.Query, nil), s.Name.Name, s.Columns) })
	}
	q := changing(catalog.CreateView{Def: def, Replace: s.OrReplace})
	if !s.Temporary {
		q.Changes = append(q.Changes, b.dropStorage(def.Name)...)
	}
	return q
}

var objects = map[ast.ObjectKind]catalog.Object{
	ast.TableObject: catalog.ObjectTable, ast.ViewObject: catalog.ObjectView,
	ast.IndexObject: catalog.ObjectIndex, ast.DictionaryObject: catalog.ObjectDictionary,
	ast.SchemaObject: catalog.ObjectSchema, ast.SequenceObject: catalog.ObjectSequence, ast.TypeObject: catalog.ObjectType,
	ast.MacroObject: catalog.ObjectMacro, ast.TableMacroObject: catalog.ObjectTableMacro,
}

// drop takes CASCADE as DuckDB does: a table's indexes go with it anyway, and a view over it stays.
func (b *binder) drop(s *ast.Drop) *plan.Query {
	drop := catalog.Drop{Object: objects[s.Kind], IfExists: s.IfExists}
	switch s.Kind {
	case ast.TableObject, ast.ViewObject:
		full, found := b.search(s.Name, b.findRelation)
		switch {
		case !found && s.IfExists:
			return new(plan.Query)
		case !found && s.Kind == ast.ViewObject:
			failAs(sqlstate.UndefinedTable, s.Name, "there is no view %q", written(s.Name))
		case s.Kind == ast.TableObject && !s.IfExists:
			b.table(s.Name)
		}
		b.refuseStorage(s.Name, full)
		d := &dropping{binder: b, cascade: s.Cascade}
		d.add(drop.Object, full)
		return d.query()
	case ast.IndexObject:
		drop.Name = b.indexName(s.Name)
	case ast.DictionaryObject:
		if s.Cascade {
			unsupported(s, "CASCADE on a dictionary")
		}
		drop.Name = b.dictionaryName(s.Name)
	default:
		return b.dropDefinition(s, b.kindNamed(s.Kind, s.Name))
	}
	return changing(drop)
}

// dictionaryName refuses a schema: dictionaries serve the whole database.
func (b *binder) dictionaryName(name ast.ObjectName) string {
	if b.wantSchema(name, name.Schema); name.Schema != "" && !sameName(name.Schema, catalog.MainSchema) {
		unsupported(name, "a dictionary in a schema")
	}
	return name.Name
}
