package optimize_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/cairn/cairn/query/internal/optimize"
	"github.com/cairn/cairn/query/internal/plan"
)

// TestPlans holds the plans of the queries in testdata/plans. Run it with -rewrite to update them.
func TestPlans(t *testing.T) {
	catalog := newCatalog(t, shop)
	datadriven.Walk(t, "testdata/plans", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			query := bound(t, catalog, d.Input)
			if err := optimize.Query(t.Context(), query, catalog, optimize.Options{Minimal: d.HasArg("minimal"), Check: true}); err != nil {
				return "error: " + err.Error()
			}
			return plan.Format(query.Root, nil)
		})
	})
}

func repeated(n int, separator string, part func(i int) string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, separator)
}

// manyTables joins n tables, written in an order in which no neighbours share a condition.
func manyTables(n int, condition func(i int) string) string {
	return "SELECT count(*) FROM " + repeated(n, ", ", func(i int) string { return fmt.Sprint("stores t", i*7%n) }) +
		" WHERE t0.country = 3 AND " + repeated(n-1, " AND ", func(i int) string { return condition(i + 1) })
}

func chain(i int) string  { return fmt.Sprintf("t%d.country = t%d.id", i-1, i) }
func star(i int) string   { return fmt.Sprintf("t0.country + 0 = t%d.id", i) }
func oneKey(i int) string { return fmt.Sprintf("t%d.id = t%d.id", i-1, i) }

func TestManyTablesJoinByKeys(t *testing.T) {
	catalog := newCatalog(t, shop)
	for _, text := range []string{
		manyTables(10, chain), manyTables(10, oneKey), manyTables(60, chain), manyTables(60, star),
		manyTables(64, oneKey), manyTables(100, chain), manyTables(200, oneKey),
	} {
		query := bound(t, catalog, text)
		if err := optimize.Query(t.Context(), query, catalog, optimize.Options{Check: true}); err != nil {
			t.Fatal(err)
		}
		plan.Walk(query.Root, func(node plan.Node) {
			if join, ok := node.(*plan.Join); ok && len(join.Keys) == 0 {
				t.Fatalf("a join has no key in the plan for %s\n%s", text, plan.Format(query.Root, nil))
			}
		})
	}
}

func TestNestedMapsDoNotMultiply(t *testing.T) {
	text := "SELECT id::DOUBLE AS x FROM orders"
	for range 50 {
		text = "SELECT x + x AS x FROM (" + text + ")"
	}
	catalog := newCatalog(t, shop)
	query := bound(t, catalog, text+" WHERE x > 1 AND 2 IN ("+text+")")
	if err := optimize.Query(t.Context(), query, catalog, optimize.Options{}); err != nil {
		t.Fatal(err)
	}
	if size := len(plan.Format(query.Root, nil)); size > 100_000 {
		t.Errorf("the plan has %d bytes of text", size)
	}
}

// A countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingStopsARule(t *testing.T) {
	catalog := newCatalog(t, shop)
	for _, left := range []int{0, 100, 700} {
		ctx := &countdown{t.Context(), left}
		if err := optimize.Query(ctx, bound(t, catalog, manyTables(60, chain)), catalog, optimize.Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled after %d steps: got %v", left, err)
		}
	}
}

func BenchmarkQuery(b *testing.B) {
	wide := func(n int) string {
		return fmt.Sprintf("\nwide%d 1000 ", n) + repeated(n, " ", func(i int) string { return fmt.Sprintf("c%d:10", i) })
	}
	catalog := newCatalog(b, strings.TrimSpace(shop)+wide(500)+wide(5000))
	for _, c := range []struct{ name, text string }{
		{"point", "SELECT name, credit FROM customers WHERE id = ?"},
		{"3 tables", `SELECT order_id, day, sum(price) AS total FROM customers c, orders o, items
			WHERE credit = 7 AND c.id = customer AND order_id = o.id AND day < 900 AND price > 50
			GROUP BY ALL ORDER BY total DESC LIMIT 10`},
		{"10 tables, one key", manyTables(10, oneKey)},
		{"60 tables, chain", manyTables(60, chain)},
		{"60 tables, one key", manyTables(60, oneKey)},
		{"500 columns", "SELECT * FROM (SELECT * FROM wide500 WHERE c1 > 2) JOIN stores ON id = c7 ORDER BY c9"},
		{"5000 columns", "SELECT * FROM (SELECT * FROM wide5000 WHERE c1 > 2) JOIN stores ON id = c7 ORDER BY c9"},
		{"500 subqueries", "SELECT " + repeated(500, ", ", func(i int) string {
			return fmt.Sprintf("(SELECT max(day) FROM orders WHERE customer = c.id AND id > %d)", i)
		}) + " FROM customers c"},
		{"10000 alternatives", "SELECT name FROM customers c, orders WHERE " + repeated(10_000, " OR ", func(i int) string {
			return fmt.Sprintf("customer = c.id AND credit = %d AND day > %[1]d", i)
		})},
		{"100000 rows", "INSERT INTO stores VALUES " + repeated(100_000, ", ", func(i int) string { return fmt.Sprintf("(%d, 1)", i) })},
	} {
		// Binding takes part of each round, so the optimizer's share is reported apart.
		b.Run(c.name, func(b *testing.B) {
			var spent time.Duration
			for b.Loop() {
				query := bound(b, catalog, c.text)
				start := time.Now()
				if err := optimize.Query(b.Context(), query, catalog, optimize.Options{}); err != nil {
					b.Fatal(err)
				}
				spent += time.Since(start)
			}
			b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N), "optimize-ns/op")
		})
	}
}
