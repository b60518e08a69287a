package bind

import (
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

func (a *alteration) addConstraint(c *ast.Constraint) *plan.Query {
	switch c.Kind {
	case ast.ForeignKey:
		a.declareRules(a.def, nil, []*ast.Constraint{c})
		return changing(catalog.AmendTable{Def: a.def})
	case ast.Check:
		a.declareRules(a.def, nil, []*ast.Constraint{c})
		if q := a.thenCheck(c, nil, a.def.Checks[len(a.old.Checks):]); q != nil {
			return q
		}
		return a.rewrite(func([]expr.Expr, *scope) {})
	case ast.PrimaryKey, ast.Unique:
	}
	columns := targetColumns(a.def, c.Columns)
	addKey(a.def, c, columns)
	// The primary key does not stand in for a UNIQUE that is added later, since it may be about to be dropped.
	isUnique := func(key catalog.KeyDef) bool {
		return !key.Primary && key.Name == "" && slices.Equal(key.Columns, columns)
	}
	if c.Kind == ast.Unique && !slices.ContainsFunc(a.def.Keys, isUnique) {
		a.def.Keys = append(a.def.Keys, catalog.KeyDef{Columns: columns})
	}
	return changing(catalog.SetKeys{Table: a.def.Name, Keys: a.def.Keys})
}

// dropConstraint takes the names that the catalog's views list, and PostgreSQL's name for a primary key.
func (a *alteration) dropConstraint(action *ast.DropConstraint) *plan.Query {
	def, name := a.def, action.Name.Name
	all := (&inventory{binder: a.binder}).constraintsOf(def)
	i := slices.IndexFunc(all, func(c constraint) bool { return c.declared && sameName(c.name, name) })
	if _, table := a.splitName(def.Name); i < 0 {
		i = slices.IndexFunc(all, func(c constraint) bool {
			return sameName(c.name, name) || c.kind == string(ast.PrimaryKey) && !c.declared && sameName(name, table+"_pkey")
		})
	}
	switch {
	case i < 0 && action.IfExists:
		return new(plan.Query)
	case i < 0:
		failAs(sqlstate.UndefinedObject, action.Name, "%q has no constraint %q%s", def.Name, name, suggest(name, mapped(all, func(c constraint) string { return c.name })))
	case all[i].kind == notNull:
		return a.apply(&ast.SetNotNull{Pos: action.Pos, Column: ast.Ident{Pos: action.Name.Pos, Name: def.Columns[all[i].columns[0]].Name}})
	case all[i].key != nil:
		var kept []catalog.KeyDef
		for k := range def.Keys {
			if &def.Keys[k] != all[i].key {
				kept = append(kept, def.Keys[k])
			}
		}
		return changing(catalog.SetKeys{Table: def.Name, Keys: kept})
	}
	def.Checks = slices.DeleteFunc(def.Checks, func(c catalog.Check) bool { return sameName(c.Name, name) })
	def.ForeignKeys = slices.DeleteFunc(def.ForeignKeys, func(key catalog.ForeignKey) bool { return sameName(key.Name, name) })
	return changing(catalog.AmendTable{Def: def})
}
