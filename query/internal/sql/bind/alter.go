package bind

import (
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// An alteration is an ALTER TABLE being bound.
type alteration struct {
	*binder
	old *catalog.TableDef
	def *catalog.TableDef // a copy to change
}

func (b *binder) alter(s *ast.Alter) *plan.Query {
	table, view := b.lookup(s.Name)
	rename, renames := s.Action.(*ast.RenameTo)
	switch {
	case s.Kind != ast.TableObject && (s.Kind != ast.ViewObject || !renames):
		unsupported(s, "this ALTER "+string(s.Kind))
	case s.IfExists && table == nil && view == nil:
		return new(plan.Query)
	case view != nil && renames:
		def := *view
		def.Name = b.sibling(view.Name, rename.Name)
		q := &plan.Query{Changes: []catalog.Change{catalog.Drop{Object: catalog.ObjectView, Name: view.Name}, catalog.CreateView{Def: &def}}}
		if view.Storage() != "" {
			q.Changes = append(q.Changes, catalog.RenameTable{Table: view.Storage(), To: def.Storage()})
		}
		return q
	case s.Kind == ast.ViewObject:
		failAs(sqlstate.UndefinedTable, s.Name, "there is no view %q", s.Name.Name)
	}
	old := b.table(s.Name)
	a := &alteration{binder: b, old: old, def: old.Clone()}
	q := a.apply(s.Action)
	refuseVirtual(s.Action, a.def)
	return q
}

// apply binds one action of ALTER TABLE. Most become a change to the catalog. One that has to compute or check more than
// storage can rewrites the table as an INSERT from its old rows.
func (a *alteration) apply(action ast.AlterAction) *plan.Query {
	switch action := action.(type) {
	case *ast.RenameTo:
		return changing(catalog.RenameTable{Table: a.def.Name, To: a.sibling(a.def.Name, action.Name)})
	case *ast.AddColumn:
		return a.add(action)
	case *ast.DropColumn:
		if action.IfExists && a.find(action.Column) < 0 {
			return new(plan.Query)
		}
		return a.dropColumn(action)
	case *ast.AddConstraint:
		return a.addConstraint(action.Constraint)
	case *ast.DropConstraint:
		return a.dropConstraint(action)
	case *ast.SetOrder:
		a.def.OrderBy = tableOrder(a.def, action.Keys)
		return changing(catalog.AmendTable{Def: a.def})
	case *ast.SetTTL:
		if action.TTL == nil && a.def.TTL.Text == "" && a.find(ast.Ident{Name: "ttl"}) >= 0 {
			fail(action, "%q has no TTL; to drop its column of that name, write DROP COLUMN", a.def.Name)
		}
		a.setTTL(a.def, action.TTL)
		return changing(catalog.AmendTable{Def: a.def})
	case *ast.AlterField:
		return a.alterField(action)
	case *ast.SetType:
		return a.setType(action)
	case *ast.SetDictionary:
		return a.setDictionary(action)
	case *ast.RenameColumn:
		if i := a.find(action.Name); i >= 0 && i != a.find(action.Column) {
			failAs(sqlstate.DuplicateColumn, action.Name, "%q already has a column %q", a.def.Name, action.Name.Name)
		}
		return a.renameColumn(action)
	case *ast.SetEncoding:
		return a.change(action.Column, func(c *catalog.ColumnDef) { c.Encoding = fold(action.Name.Name) })
	case *ast.SetNotNull:
		keys := a.def.Keys
		if !action.NotNull && len(keys) > 0 && keys[0].Primary && slices.Contains(keys[0].Columns, a.find(action.Column)) {
			failAs(sqlstate.InvalidTableDefinition, action.Column, "column %q is in the primary key, so it cannot take NULL", action.Column.Name)
		}
		return a.change(action.Column, func(c *catalog.ColumnDef) { c.NotNull = action.NotNull })
	case *ast.SetDefault:
		return a.change(action.Column, func(c *catalog.ColumnDef) {
			if action.Default != nil {
				a.setDefault(a.def, c, action.Default)
			} else if c.Default != "" {
				c.Default, c.Uses = "", nil
			}
		})
	}
	panic(ast.Errorf(0, "ALTER TABLE has no action"))
}

func (a *alteration) find(id ast.Ident) int { return a.def.Schema().Index(id.Name) }

func (a *alteration) position(id ast.Ident) int { return targetColumns(a.def, []ast.Ident{id})[0] }

// change alters a column in a way that needs no rewrite.
func (a *alteration) change(id ast.Ident, edit func(*catalog.ColumnDef)) *plan.Query {
	i := a.position(id)
	edit(&a.def.Columns[i])
	return changing(catalog.AlterColumn{Table: a.def.Name, Column: i, To: a.def.Columns[i]})
}

// rewrite replaces the table by one of the new definition. edit changes the values that each old row gives it.
func (a *alteration) rewrite(edit func(row []expr.Expr, old *scope)) *plan.Query {
	r, _ := a.readTable(a.old)
	row := make([]expr.Expr, len(a.def.Columns))
	copy(row, expr.Columns(r.columns))
	edit(row, scopeOf(r, a.old.Name))
	q := changing(catalog.CreateTable{Def: a.def, Replace: true, KeepIdentities: true})
	q.Root = &plan.Insert{Table: a.def.Name, Input: r.node, Row: row}
	return q
}

func (a *alteration) add(action *ast.AddColumn) *plan.Query {
	if name := action.Column.Name; a.find(name) >= 0 {
		if !action.IfNotExists {
			failAs(sqlstate.DuplicateColumn, name, "%q already has a column %q", a.def.Name, name.Name)
		}
		return new(plan.Query)
	}
	a.addColumn(a.def, action.Column)
	a.declareRules(a.def, []*ast.ColumnDef{action.Column}, nil)
	c := &a.def.Columns[len(a.old.Columns)]
	value := a.defaultOf(action, a.def, c)
	if q := a.appendColumn(action, value); q != nil {
		return q
	}
	// Each row needs a value of its own, or has to be checked.
	return a.rewrite(func(row []expr.Expr, _ *scope) { row[len(row)-1] = value })
}

func (a *alteration) setType(action *ast.SetType) *plan.Query {
	i := a.position(action.Column)
	c := &a.def.Columns[i]
	a.refuseRetyping(action, i)
	if c.Type = a.typeOf(action.Type); c.Identity && !c.Type.IsInteger() {
		failAs(sqlstate.DatatypeMismatch, action.Type, "an identity column must have an integer type, not %s", c.Type)
	}
	if !c.Type.Equal(a.old.Columns[i].Type) {
		c.Dictionary, c.Encoding = "", ""
	}
	a.defaultOf(action, a.def, c)
	if old := a.old.Columns[i]; action.Using == nil && catalog.Widens(old.Type, c.Type) {
		return changing(catalog.AlterColumn{Table: a.def.Name, Column: i, To: *c})
	}
	return a.rewriteColumn(action, i, func(value expr.Expr, old *scope) expr.Expr {
		if action.Using != nil {
			value = a.expr(action.Using, &env{from: old, clause: clause{name: "USING", noSubqueries: true}})
		}
		return a.assign(action, value, c)
	})
}

// rewriteColumn gives a column its new definition, and each row the value that convert makes of the old one.
func (a *alteration) rewriteColumn(at ast.Node, i int, convert func(value expr.Expr, old *scope) expr.Expr) *plan.Query {
	r, _ := a.readTable(a.old)
	if q := a.replaceColumn(at, i, convert(r.columns[i], scopeOf(r, a.old.Name)), r.columns); q != nil {
		return q
	}
	return a.rewrite(func(row []expr.Expr, old *scope) { row[i] = convert(row[i], old) })
}

func (a *alteration) setDictionary(action *ast.SetDictionary) *plan.Query {
	i := a.position(action.Column)
	c := &a.def.Columns[i]
	wantText(action.Column, c)
	c.Dictionary = action.Name.Name
	switch {
	case action.Drop:
		c.Encoding = "fsst" // left to choose, storage could give the column a dictionary again
	case c.Dictionary == "":
		c.Encoding = "dict"
	default:
		c.Encoding = ""
	}
	return a.rewriteColumn(action, i, func(value expr.Expr, _ *scope) expr.Expr { return value })
}
