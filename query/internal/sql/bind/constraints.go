package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file declares generated columns, CHECK constraints and foreign keys. They may name any column, so they are
// bound once the table has all of its columns and keys.

// declareRules adds those of some new columns, which are the last, and of the table itself.
func (b *binder) declareRules(def *catalog.TableDef, columns []*ast.ColumnDef, constraints []*ast.Constraint) {
	first := len(def.Columns) - len(columns)
	for i, c := range columns {
		if c.Generated != nil {
			b.declareGenerated(def, first+i, c)
		}
	}
	for i, c := range columns {
		for _, constraint := range c.Constraints {
			b.addRule(def, constraint, []int{first + i})
		}
	}
	for _, constraint := range constraints {
		if constraint.Kind == ast.ForeignKey {
			b.addRule(def, constraint, targetColumns(def, constraint.Columns))
		} else {
			b.addRule(def, constraint, nil)
		}
	}
}

func (b *binder) declareGenerated(def *catalog.TableDef, i int, syntax *ast.ColumnDef) {
	c, at := &def.Columns[i], syntax.Generated.Expr
	switch {
	case c.Identity || c.Default != "":
		failAs(sqlstate.InvalidTableDefinition, at, "the generated column %q can have no default or identity", c.Name)
	case !slices.ContainsFunc(def.Columns, func(c catalog.ColumnDef) bool { return c.Generated == "" }):
		failAs(sqlstate.InvalidTableDefinition, at, "a table needs a column that is not generated")
	}
	r := b.overRow(at, def, allGenerated)
	wantImmutable(at, r.value(i), generatedPlace(c))
	_, c.Generated, c.Uses = r.declare(syntax.Generated, generatedPlace(c))
}

// refuseVirtual fails if storage would have to read a column that it does not store.
func refuseVirtual(at ast.Node, def *catalog.TableDef) {
	refuse := func(use string, columns ...int) {
		for _, i := range columns {
			if c := &def.Columns[i]; c.Virtual {
				failAs(sqlstate.FeatureNotSupported, at, "column %q is virtual, and %s needs it to be STORED", c.Name, use)
			}
		}
	}
	for _, key := range def.Keys {
		refuse("a key", key.Columns...)
	}
	for _, key := range def.ForeignKeys {
		refuse("a foreign key", key.Columns...)
	}
	for _, index := range def.Indexes {
		refuse("an index", index.Columns...)
	}
	for _, order := range def.OrderBy {
		refuse("the table's order", order.Column)
	}
	for i, c := range def.Columns {
		if c.NotNull {
			refuse("NOT NULL", i)
		}
	}
}

// addRule adds a CHECK or a foreign key, and leaves keys to addKey.
func (b *binder) addRule(def *catalog.TableDef, c *ast.Constraint, columns []int) {
	switch c.Kind {
	case ast.Check:
		e, text, uses := b.overRow(c, def, noneGenerated).declare(c.Check, checkPlace)
		cast(c.Check.Expr, e.Expr, column.Boolean)
		if columns = e.reads(); len(columns) > 1 {
			columns = nil
		}
		def.Checks = append(def.Checks, catalog.Check{Name: b.constraintName(def, c, columns, "check"), Text: text, Uses: uses})
	case ast.ForeignKey:
		def.ForeignKeys = append(def.ForeignKeys, b.foreignKey(def, c, columns))
	case ast.PrimaryKey, ast.Unique:
	}
}

func hasConstraint(def *catalog.TableDef, name string) bool {
	return slices.ContainsFunc(def.Keys, func(key catalog.KeyDef) bool { return sameName(key.Constraint, name) }) ||
		slices.ContainsFunc(def.Checks, func(c catalog.Check) bool { return sameName(c.Name, name) }) ||
		slices.ContainsFunc(def.ForeignKeys, func(key catalog.ForeignKey) bool { return sameName(key.Name, name) })
}

func refuseTakenName(def *catalog.TableDef, c *ast.Constraint) {
	if c.Name != "" && hasConstraint(def, c.Name) {
		failAs(sqlstate.DuplicateObject, c, "%q already has a constraint %q", def.Name, c.Name)
	}
}

// constraintName returns the name that a constraint is given, or makes one as PostgreSQL does.
func (b *binder) constraintName(def *catalog.TableDef, c *ast.Constraint, columns []int, suffix string) string {
	if refuseTakenName(def, c); c.Name != "" {
		return c.Name
	}
	_, table := b.splitName(def.Name)
	base := strings.Join(slices.Concat([]string{table}, namesOf(schemaAt(def, columns)), []string{suffix}), "_")
	name := base
	for n := 1; hasConstraint(def, name); n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}

var actions = map[ast.ReferentialAction]catalog.Action{
	ast.NoAction: catalog.NoAction, ast.Restrict: catalog.Restrict, ast.Cascade: catalog.Cascade, ast.SetNull: catalog.SetNull,
}

// foreignKey leaves it to the catalog to see that the columns referred to are a key, and have the right types.
func (b *binder) foreignKey(def *catalog.TableDef, c *ast.Constraint, columns []int) catalog.ForeignKey {
	target := c.References
	parent := b.parentOf(def, target.Table)
	var referenced []int
	switch {
	case parent.Temporary != def.Temporary:
		failAs(sqlstate.InvalidForeignKey, target.Table, "a foreign key cannot join a temporary table and a lasting one")
	case target.Columns != nil:
		referenced = targetColumns(parent, target.Columns)
	case len(parent.Keys) > 0 && parent.Keys[0].Primary:
		referenced = parent.Keys[0].Columns
	default:
		failAs(sqlstate.InvalidForeignKey, target.Table, "%q has no primary key, so the foreign key must name its columns", parent.Name)
	}
	if len(referenced) != len(columns) {
		failAs(sqlstate.InvalidForeignKey, c, "this foreign key has %s, and refers to %d", counted(len(columns), "column"), len(referenced))
	}
	for _, i := range columns {
		if own := &def.Columns[i]; target.OnDelete == ast.SetNull && own.Generated != "" {
			failAs(sqlstate.InvalidForeignKey, c, "ON DELETE SET NULL cannot change the generated column %q", own.Name)
		}
	}
	return catalog.ForeignKey{
		Name: b.constraintName(def, c, columns, "fkey"), Columns: columns,
		Parent: parent.Name, Referenced: namesOf(schemaAt(parent, referenced)), OnDelete: actions[target.OnDelete],
	}
}

// parentOf finds the table that a foreign key refers to, first in the child's schema. It may be the child, which may be new.
func (b *binder) parentOf(child *catalog.TableDef, name ast.ObjectName) (parent *catalog.TableDef) {
	b.besides(child.Name, false, func() {
		full, found := b.search(name, func(full string) (bool, bool) {
			if sameName(full, child.Name) {
				return true, child.Temporary
			}
			return b.findRelation(full)
		})
		if parent = child; !found || !sameName(full, child.Name) {
			parent = b.table(name)
		}
	})
	return parent
}

// refuseReplacingParent keeps CREATE OR REPLACE from changing what the foreign keys of other tables mean.
func (b *binder) refuseReplacingParent(at ast.Node, def *catalog.TableDef) {
	for _, child := range b.tables() {
		refers := func(key catalog.ForeignKey) bool { return sameName(key.Parent, def.Name) }
		if child.Temporary == def.Temporary && !sameName(child.Name, def.Name) && slices.ContainsFunc(child.ForeignKeys, refers) {
			failAs(sqlstate.DependentObjectsStillExist, at, "table %q cannot be replaced: a foreign key of %q depends on it", def.Name, child.Name)
		}
	}
}
