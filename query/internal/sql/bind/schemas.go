package bind

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// This file turns the names that a statement writes into the full names by which the catalog knows things.

// tempSchema names the temporary objects, which the catalog keeps under their own names.
const tempSchema = "temp"

// searchPath returns the schemas that are searched for an unqualified name, before main.
func (c *Context) searchPath() []string {
	if c.Settings.SearchPath == "" {
		return nil
	}
	path, _ := parse.Names(c.Settings.SearchPath) // SET has checked it
	return path
}

// A finder reports whether something has a full name, and whether it is temporary.
type finder func(full string) (found, temporary bool)

// search returns the full name of what a name refers to. An unqualified one is looked for among the temporary objects,
// along the search path, and last in main.
func (c *Context) search(name ast.ObjectName, find finder) (full string, found bool) {
	switch {
	case c.Catalog == nil:
		return name.Name, false
	case sameName(name.Schema, tempSchema):
		found, temporary := find(name.Name)
		return name.Name, found && temporary
	case name.Schema != "":
		full = catalog.FullName(name.Schema, name.Name)
		found, _ = find(full)
		return full, found && c.hasSchema(name.Schema)
	}
	found, temporary := find(name.Name)
	if temporary {
		return name.Name, true
	}
	for _, schema := range c.searchPath() {
		full = catalog.FullName(schema, name.Name)
		if inSchema, _ := find(full); inSchema {
			return full, true
		}
	}
	return name.Name, found
}

func (c *Context) hasSchema(name string) bool {
	if sameName(name, catalog.MainSchema) {
		return true
	}
	if c.Catalog == nil {
		return false
	}
	_, ok := c.Catalog.Definition(catalog.ObjectSchema, name)
	return ok
}

func (c *Context) findRelation(full string) (found, temporary bool) {
	if t, ok := c.Catalog.Table(full); ok {
		return true, t.Def().Temporary
	}
	view, ok := c.Catalog.View(full)
	return ok, ok && view.Temporary
}

// TableName returns the full name of the table that an unqualified name refers to or, if there is none, would create.
func (c *Context) TableName(name string) string {
	if c.Settings.SearchPath == "" {
		return name
	}
	if full, found := c.search(ast.ObjectName{Name: name}, c.findRelation); found {
		return full
	}
	return c.inCurrentSchema(name)
}

// currentSchema is the first of the search path that exists.
func (c *Context) currentSchema() string {
	for _, schema := range c.searchPath() {
		if c.hasSchema(schema) {
			return c.schemaSpelling(schema)
		}
	}
	return catalog.MainSchema
}

func (c *Context) inCurrentSchema(name string) string {
	if schema, _ := c.splitName(name); schema != catalog.MainSchema {
		return name
	}
	return catalog.FullName(c.currentSchema(), name)
}

func (c *Context) splitName(full string) (schema, name string) {
	if c.Catalog == nil {
		return catalog.MainSchema, full
	}
	return catalog.SplitName(c.Catalog, full)
}

// schemaSpelling returns the name of a schema that exists, as it was created.
func (c *Context) schemaSpelling(name string) string {
	schema, _ := c.splitName(name + ".")
	return schema
}

// exactly returns a name that refers to what has a full name, whatever the search path.
func exactly(full string) ast.ObjectName {
	return ast.ObjectName{Schema: catalog.MainSchema, Name: full}
}

func written(name ast.ObjectName) string {
	if name.Schema == "" {
		return name.Name
	}
	return name.Schema + "." + name.Name
}

func (b *binder) wantSchema(at ast.Node, name string) {
	if name == "" || sameName(name, tempSchema) || b.hasSchema(name) {
		return
	}
	known := append(b.definitionNames(catalog.ObjectSchema), catalog.MainSchema)
	failAs(sqlstate.InvalidSchemaName, at, "there is no schema %q%s", name, suggest(name, known))
}

// newName returns the full name of what a statement creates.
func (b *binder) newName(c ast.Creation) string {
	b.wantSchema(c.Name, c.Name.Schema)
	switch schema := c.Name.Schema; {
	case c.Temporary && schema != "" && !sameName(schema, tempSchema) && !sameName(schema, catalog.MainSchema):
		failAs(sqlstate.InvalidTableDefinition, c.Name, "what is temporary cannot be in the schema %q", schema)
	case c.Temporary:
		return c.Name.Name
	case sameName(schema, tempSchema):
		failAs(sqlstate.InvalidTableDefinition, c.Name, "only what is created with TEMP can be in the schema temp")
	case schema == "":
		return b.inCurrentSchema(c.Name.Name)
	}
	return catalog.FullName(b.schemaSpelling(c.Name.Schema), c.Name.Name)
}

// sibling returns the full name of something in the same schema as another.
func (b *binder) sibling(of, name string) string {
	schema, _ := b.splitName(of)
	return catalog.FullName(schema, name)
}

// besides runs work with the schema of an object first in the search path. With only, no other is searched but main.
func (b *binder) besides(full string, only bool, work func()) {
	before := b.Settings.SearchPath
	defer func() { b.Settings.SearchPath = before }()
	switch schema, _ := b.splitName(full); {
	case schema == catalog.MainSchema && (only || before == ""):
		b.Settings.SearchPath = ""
	case only || before == "":
		b.Settings.SearchPath = ast.QuoteName(schema)
	default:
		b.Settings.SearchPath = ast.QuoteName(schema) + "," + before
	}
	work()
}

// besideView runs work that binds the query of a view. One that lasts looks in its own schema first.
func (b *binder) besideView(view *catalog.ViewDef, work func()) {
	if view.Temporary {
		work()
	} else {
		b.besides(view.Name, false, work)
	}
}

// searchPathValue checks the value of SET search_path or SET schema, and spells it in one way.
func (b *binder) searchPathValue(s *ast.Set, value column.Value) column.Value {
	if value.IsNull() {
		return value
	}
	names, err := parse.Names(value.String())
	if err != nil || len(names) != 1 && sameName(s.Name.Name, "schema") {
		failAs(sqlstate.InvalidParameterValue, s.Value, "search_path takes names of schemas with commas between them, and schema takes one")
	}
	names = slices.DeleteFunc(names, func(name string) bool { return b.Settings.Postgres && (name == "$user" || name == "pg_catalog") })
	return text(strings.Join(mapped(names, func(name string) string {
		if b.Settings.Postgres && sameName(name, publicSchema) {
			return catalog.MainSchema
		}
		if b.wantSchema(s.Value, name); sameName(name, tempSchema) {
			unsupported(s.Value, "temp in the search path, where it always comes first,")
		}
		return ast.QuoteName(b.schemaSpelling(name))
	}), ","))
}

func (b *binder) createSchema(s *ast.CreateSchema) *plan.Query {
	name := s.Name.Name
	switch {
	case s.Temporary:
		unsupported(s, "a temporary schema")
	case s.Name.Schema != "" || strings.Contains(name, "."):
		unsupported(s.Name, "a schema within another, or with a dot in its name,")
	case sameName(name, publicSchema) && !b.Settings.Postgres:
		failAs(sqlstate.DuplicateObject, s.Name, "the name public is kept for main, which PostgreSQL's dialect calls so")
	case slices.Contains([]string{catalog.MainSchema, publicSchema, tempSchema, "information_schema", "pg_catalog"}, fold(name)):
		if s.IfNotExists {
			return new(plan.Query)
		}
		failAs(sqlstate.DuplicateObject, s.Name, "schema %q already exists", name)
	}
	return changing(catalog.Define{Def: &catalog.Definition{Kind: catalog.ObjectSchema, Name: name}, Replace: s.OrReplace, IfNotExists: s.IfNotExists})
}
