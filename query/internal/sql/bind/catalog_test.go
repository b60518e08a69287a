package bind_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/bind"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// fakeCatalog holds definitions and no rows. It follows only the changes that create and drop them.
type fakeCatalog struct {
	catalog.Catalog
	tables map[string]*catalog.TableDef
	views  map[string]*catalog.ViewDef
}

type fakeTable struct {
	catalog.Table
	def *catalog.TableDef
}

func (t fakeTable) Def() *catalog.TableDef { return t.def }
func (t fakeTable) EstimateRows() int64    { return 0 }

func (c *fakeCatalog) Table(name string) (catalog.Table, bool) {
	def, ok := c.tables[strings.ToLower(name)]
	return fakeTable{def: def}, ok
}

func (c *fakeCatalog) View(name string) (*catalog.ViewDef, bool) {
	def, ok := c.views[strings.ToLower(name)]
	return def, ok
}

func (c *fakeCatalog) Definition(catalog.Object, string) (*catalog.Definition, bool) {
	return nil, false
}
func (c *fakeCatalog) Definitions() []*catalog.Definition { return nil }

func (c *fakeCatalog) Names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(c.tables)), maps.Keys(c.views))))
}

func (c *fakeCatalog) Apply(_ context.Context, change catalog.Change) error {
	switch change := change.(type) {
	case catalog.CreateTable:
		c.tables[strings.ToLower(change.Def.Name)] = change.Def
	case catalog.CreateView:
		c.views[strings.ToLower(change.Def.Name)] = change.Def
	case catalog.Drop:
		delete(c.tables, strings.ToLower(change.Name))
		delete(c.views, strings.ToLower(change.Name))
	}
	return nil
}

// fakeFiles gives every file the columns a and b, and records what it was asked for.
type fakeFiles struct {
	catalog.FileOpener
	opened []column.FileSpec
}

func (f *fakeFiles) OpenSource(_ context.Context, spec column.FileSpec) (column.Source, error) {
	if strings.HasPrefix(spec.Paths[0], "missing") {
		return nil, fmt.Errorf("no file %s", spec.Paths[0])
	}
	f.opened = append(f.opened, spec)
	if spec.Load != nil {
		return column.NewMemorySource(spec.Target, nil), nil
	}
	return column.NewMemorySource(column.Schema{{Name: "a", Type: column.BigInt}, {Name: "b", Type: column.Varchar}}, nil), nil
}

func newContext() *bind.Context {
	cat := &fakeCatalog{tables: map[string]*catalog.TableDef{}, views: map[string]*catalog.ViewDef{}}
	return &bind.Context{Catalog: cat, Files: new(fakeFiles)}
}

func bindText(c *bind.Context, sql string) (plan.Statement, error) {
	s, err := parse.One(sql)
	if err != nil {
		return nil, err
	}
	c.Text = sql
	return bind.Statement(context.Background(), c, s.Node)
}

// apply binds a statement and makes its changes.
func apply(c *bind.Context, sql string) error {
	s, err := bindText(c, sql)
	if q, ok := s.(*plan.Query); ok {
		for _, change := range q.Changes {
			if err := c.Catalog.Apply(context.Background(), change); err != nil {
				return err
			}
		}
	}
	return err
}
