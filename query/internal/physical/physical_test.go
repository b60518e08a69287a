package physical

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/optimize"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/bind"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// shop is a catalog of definitions and statistics, without rows.
type shop struct{ catalog.Catalog }

// A table has columns that each hold the integers from 1 to some number.
type table struct {
	catalog.Table
	def      catalog.TableDef
	distinct []int64 // of each column; that of the first is the number of rows
}

func (shop) View(string) (*catalog.ViewDef, bool) { return nil, false }

func (shop) Definition(catalog.Object, string) (*catalog.Definition, bool) { return nil, false }

func (shop) Table(name string) (catalog.Table, bool) {
	switch name {
	case "orders":
		return newTable(name, "id customer day price", []int64{1_000_000, 10_000, 2000, 500}, 0), true
	case "customers":
		return newTable(name, "id country credit", []int64{10_000, 50, 1000}, 0), true
	case "stock":
		return newTable(name, "amount store product", []int64{5000, 50, 100}, 1, 2), true
	}
	return nil, false
}

func newTable(name, columns string, distinct []int64, key ...int) *table {
	t := &table{def: catalog.TableDef{Name: name, Keys: []catalog.KeyDef{{Columns: key, Primary: true}}}, distinct: distinct}
	for c := range strings.FieldsSeq(columns) {
		t.def.Columns = append(t.def.Columns, catalog.ColumnDef{Name: c, Type: column.Integer})
	}
	return t
}

func (t *table) Def() *catalog.TableDef { return &t.def }
func (t *table) EstimateRows() int64    { return t.distinct[0] }

func (t *table) Stats(field int) column.Stats {
	return column.Stats{Distinct: t.distinct[field], Min: column.NewInt(column.Integer, 1), Max: column.NewInt(column.Integer, t.distinct[field])}
}

// optimized returns the logical plan of a statement whose parameters are BIGINTs.
func optimized(t *testing.T, text string) *plan.Query {
	t.Helper()
	parsed, err := parse.One(text)
	if err != nil {
		t.Fatal(err)
	}
	binding := &bind.Context{Catalog: shop{}, Text: text, Params: slices.Repeat([]column.Type{column.BigInt}, parsed.NumParams)}
	statement, err := bind.Statement(t.Context(), binding, parsed.Node)
	if err != nil {
		t.Fatal(err)
	}
	q := statement.(*plan.Query)
	if err := optimize.Query(t.Context(), q, shop{}, optimize.Options{Check: true}); err != nil {
		t.Fatal(err)
	}
	return q
}

// TestPlans holds the plans of the statements in testdata. Run it with -rewrite to update them.
// The command "plan" shows estimates too; "without" takes the name of a rule, and shows the plan with that rule off.
func TestPlans(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			q, options := optimized(t, d.Input), Options{Check: true}
			if d.Cmd == "without" {
				var words []string
				for _, arg := range d.CmdArgs {
					words = append(words, arg.Key)
				}
				options.Off = []string{strings.Join(words, " ")}
			}
			if err := Query(q, shop{}, options); err != nil {
				t.Fatal(err)
			}
			if d.Cmd == "without" {
				return plan.Format(q.Root, nil)
			}
			estimates := EstimateRows(q.Root, optimize.NewEstimator(shop{}))
			text := plan.Format(q.Root, func(node plan.Node) string { return fmt.Sprintf("estimate=%.0f", estimates[node]) })
			if point := AsPointQuery(q, shop{}); point != nil {
				text += fmt.Sprintln("a point query for the fields", point.Result)
			}
			return text
		})
	})
}

func TestCheckNamesTheRuleAtFault(t *testing.T) {
	for text, apply := range map[string]func(*planner, plan.Node) plan.Node{
		"SELECT sum(price) FROM orders": func(_ *planner, node plan.Node) plan.Node {
			aggregate, ok := node.(*HashAggregate)
			if !ok {
				return nil
			}
			ScanOf(aggregate.Input).Need = column.NeedBounds
			return aggregate
		},
		"SELECT price FROM orders WHERE day = 3": func(_ *planner, node plan.Node) plan.Node {
			scan, ok := node.(*Scan)
			if !ok || scan.Filter == nil {
				return nil
			}
			scan.Fields, scan.Out = nil, nil
			return scan
		},
	} {
		p := &planner{Options: Options{Check: true}, catalog: shop{}, query: optimized(t, text)}
		err := p.rewrite(&p.query.Root, append(slices.Clip(rules), rule{name: "careless", apply: apply}))
		if err == nil || !strings.Contains(err.Error(), `the rule "careless"`) {
			t.Errorf("%s: got the error %v", text, err)
		}
	}
}
