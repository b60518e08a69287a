package optimize_test

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/bind"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// A fakeCatalog has tables with statistics and, unless a test adds them, no rows.
type fakeCatalog struct {
	catalog.Catalog
	tables map[string]*fakeTable
}

type fakeTable struct {
	catalog.Table
	def   catalog.TableDef
	rows  int64
	stats []column.Stats
	data  column.Source
}

func (t *fakeTable) Def() *catalog.TableDef       { return &t.def }
func (t *fakeTable) EstimateRows() int64          { return t.rows }
func (t *fakeTable) Stats(field int) column.Stats { return t.stats[field] }

func (t *fakeTable) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	return t.data.Scan(ctx, request)
}

func (c *fakeCatalog) View(string) (*catalog.ViewDef, bool) { return nil, false }
func (c *fakeCatalog) Names() []string                      { return nil }

func (c *fakeCatalog) Definition(catalog.Object, string) (*catalog.Definition, bool) {
	return nil, false
}

func (c *fakeCatalog) Table(name string) (catalog.Table, bool) {
	table, ok := c.tables[name]
	return table, ok
}

// newCatalog takes lines of the form "name rows column:distinct ...". A column holds the integers
// from 1 to distinct. After its name, $ makes it text and ! makes it NOT NULL. The key is id.
func newCatalog(t testing.TB, tables string) *fakeCatalog {
	number := func(text string) int64 {
		n, err := strconv.ParseInt(text, 0, 64)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	c := &fakeCatalog{tables: map[string]*fakeTable{}}
	for line := range strings.Lines(strings.TrimSpace(tables)) {
		words := strings.Fields(line)
		table := &fakeTable{def: catalog.TableDef{Name: words[0]}, rows: number(words[1])}
		for _, word := range words[2:] {
			name, distinct, _ := strings.Cut(word, ":")
			def := catalog.ColumnDef{Name: strings.TrimRight(name, "$!"), Type: column.Varchar, NotNull: strings.Contains(name, "!")}
			stats := column.Stats{Distinct: number(distinct)}
			if !strings.Contains(name, "$") {
				def.Type = column.BigInt
				stats.Min, stats.Max = column.NewInt(def.Type, 1), column.NewInt(def.Type, stats.Distinct)
			}
			if def.Name == "id" {
				table.def.Keys = []catalog.KeyDef{{Columns: []int{len(table.stats)}, Primary: true}}
			}
			table.def.Columns, table.stats = append(table.def.Columns, def), append(table.stats, stats)
		}
		c.tables[words[0]] = table
	}
	return c
}

const shop = `
countries 50 id!:50 name$:50
customers 100_000 id!:100_000 country:50 name$:100_000 credit:1000
products 20_000 id!:20_000 kind$:100 name$:20_000
stores 1000 id!:1000 country:50
stock 200_000 store!:1000 product!:20_000 amount:500
orders 1_000_000 id!:1_000_000 customer!:100_000 day:2000 note$:900_000
items 5_000_000 order_id!:1_000_000 product!:20_000 store:1000 price:10_000
`

func bound(t testing.TB, cat catalog.Catalog, text string) *plan.Query {
	t.Helper()
	parsed, err := parse.One(text)
	if err != nil {
		t.Fatal(err)
	}
	c := &bind.Context{Catalog: cat, Text: text}
	for range parsed.NumParams {
		c.Params = append(c.Params, column.BigInt)
	}
	statement, err := bind.Statement(t.Context(), c, parsed.Node)
	if err != nil {
		t.Fatal(err)
	}
	return statement.(*plan.Query)
}
