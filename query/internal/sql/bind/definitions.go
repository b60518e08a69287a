package bind

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file finds, creates and drops what has a name but is no table or view.

// findDefinition returns the definition of a kind that a name refers to, or nil.
func (b *binder) findDefinition(kind catalog.Object, name ast.ObjectName) *catalog.Definition {
	full, found := b.search(name, func(full string) (bool, bool) {
		def, ok := b.Catalog.Definition(kind, full)
		return ok, ok && def.Temporary
	})
	if !found {
		return nil
	}
	def, _ := b.Catalog.Definition(kind, full)
	return def
}

// definition is findDefinition for one that must exist.
func (b *binder) definition(kind catalog.Object, name ast.ObjectName) *catalog.Definition {
	def := b.findDefinition(kind, name)
	if def == nil {
		b.wantSchema(name, name.Schema)
		failAs(sqlstate.UndefinedObject, name, "there is no %s %q%s", kind, written(name), suggest(name.Name, b.definitionNames(kind)))
	}
	return def
}

func (b *binder) definitionNames(kind catalog.Object) (names []string) {
	if b.Catalog == nil {
		return nil
	}
	for _, def := range b.Catalog.Definitions() {
		if def.Kind == kind {
			names = append(names, def.Name)
		}
	}
	return names
}

// noteUse records that what is being bound needs a definition.
func (b *binder) noteUse(def *catalog.Definition) {
	if b.used != nil && !slices.Contains(*b.used, def) {
		*b.used = append(*b.used, def)
	}
}

// usesOf returns the definitions that some work binds, for something that the catalog keeps.
func (b *binder) usesOf(at ast.Node, temporary bool, work func()) []catalog.Reference {
	var used []*catalog.Definition
	outer := b.used
	b.used = &used
	defer func() { b.used = outer }()
	work()
	return mapped(used, func(def *catalog.Definition) catalog.Reference {
		if def.Temporary && !temporary {
			failAs(sqlstate.InvalidTableDefinition, at, "the %s %q is temporary, so only what is temporary can use it", def.Kind, def.Name)
		}
		return catalog.Reference{Kind: def.Kind, Name: def.Name}
	})
}

// define creates a definition, to which it gives the statement's name.
func (b *binder) define(c ast.Creation, def *catalog.Definition) *plan.Query {
	def.Name, def.Temporary = b.newName(c), c.Temporary
	return changing(catalog.Define{Def: def, Replace: c.OrReplace, IfNotExists: c.IfNotExists})
}

// dropDefinition drops, with CASCADE, all that needs the definition too: tables as well, as DuckDB does.
func (b *binder) dropDefinition(s *ast.Drop, kind catalog.Object) *plan.Query {
	name := s.Name
	if kind == catalog.ObjectSchema {
		if sameName(name.Name, catalog.MainSchema) {
			failAs(sqlstate.DependentObjectsStillExist, name, "the schema main cannot be dropped")
		}
		name.Schema = cmp.Or(name.Schema, catalog.MainSchema)
	}
	if s.IfExists && b.findDefinition(kind, name) == nil {
		return new(plan.Query)
	}
	def := b.definition(kind, name)
	d := &dropping{binder: b, cascade: s.Cascade}
	d.add(def.Kind, def.Name)
	return d.query()
}

// A dropping collects what one DROP removes.
type dropping struct {
	*binder
	cascade bool
	dropped []catalog.Reference
}

func (d *dropping) add(kind catalog.Object, name string) {
	needed := catalog.Reference{Kind: kind, Name: name}
	if slices.Contains(d.dropped, needed) {
		return
	}
	if d.dropped = append(d.dropped, needed); !d.cascade || kind == catalog.ObjectTable || kind == catalog.ObjectView {
		return
	}
	depends := func(full string, uses []catalog.Reference) bool {
		schema, _ := d.splitName(full)
		return kind == catalog.ObjectSchema && schema == name || slices.Contains(uses, needed)
	}
	for _, full := range d.catalogNames() {
		if table, view := d.lookup(exactly(full)); table != nil && depends(full, table.Uses()) {
			d.add(catalog.ObjectTable, full)
		} else if view != nil && depends(full, nil) {
			d.add(catalog.ObjectView, full)
		}
	}
	for _, def := range d.Catalog.Definitions() {
		if depends(def.Name, def.Uses) {
			d.add(def.Kind, def.Name)
		}
	}
}

func (d *dropping) query() *plan.Query {
	q := new(plan.Query)
	if d.cascade {
		q.Changes = d.detachChildren()
	}
	for _, r := range d.dropped {
		q.Changes = append(q.Changes, catalog.Drop{Object: r.Kind, Name: r.Name})
		if r.Kind == catalog.ObjectView {
			q.Changes = append(q.Changes, d.dropStorage(r.Name)...)
		}
	}
	return q
}

// detachChildren takes from the tables that stay their foreign keys to those that go.
func (d *dropping) detachChildren() (changes []catalog.Change) {
	goes := func(table string) bool {
		return slices.ContainsFunc(d.dropped, func(r catalog.Reference) bool { return r.Kind == catalog.ObjectTable && sameName(r.Name, table) })
	}
	for _, def := range d.tables() {
		kept := def.Clone()
		kept.ForeignKeys = slices.DeleteFunc(kept.ForeignKeys, func(key catalog.ForeignKey) bool {
			parent, _ := d.lookup(exactly(key.Parent))
			return goes(key.Parent) && parent != nil && parent.Temporary == def.Temporary
		})
		if len(kept.ForeignKeys) < len(def.ForeignKeys) && !goes(def.Name) {
			changes = append(changes, catalog.AmendTable{Def: kept})
		}
	}
	return changes
}

// tables returns the definitions of all tables.
func (b *binder) tables() (defs []*catalog.TableDef) {
	for _, name := range b.catalogNames() {
		if def, _ := b.lookup(exactly(name)); def != nil {
			defs = append(defs, def)
		}
	}
	return defs
}
