package optimize_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/exec"
	"github.com/cairn/cairn/query/internal/optimize"
	"github.com/cairn/cairn/query/internal/physical"
)

var queries = flag.Int("queries", 600, "how many random queries to run")

// smallTables has the rows of t0 to t4, with -1 for NULL. The a of t0 is its primary key.
var smallTables = [][][3]int64{
	{{0, 1, -1}, {1, 1, 2}, {2, -1, 0}, {3, 0, 3}},
	{{1, 2, 3}, {1, 2, 3}, {-1, 0, 1}, {2, -1, -1}, {0, 0, 2}, {3, 1, 1}},
	{{2, 2, 0}, {-1, -1, -1}, {1, 3, 2}, {2, 0, 4}, {4, 1, 1}},
	{{1, 0, 2}, {2, 1, 1}},
	{},
}

// smallCatalog returns smallTables with statistics that are made up, so that plans vary.
func smallCatalog(t testing.TB, random *rand.Rand) *fakeCatalog {
	c := newCatalog(t, repeated(len(smallTables), "\n", func(i int) string {
		size := func() int { return 1 << random.IntN(20) }
		return fmt.Sprintf("t%d %d a:%d b:%d c:%d", i, size(), size(), size(), size())
	}))
	for i, rows := range smallTables {
		table := c.tables[fmt.Sprint("t", i)]
		batch := column.NewBatch(3)
		batch.Len = len(rows)
		for field, v := range batch.Columns {
			v.Reset(column.BigInt, len(rows))
			for row := range rows {
				if v.SetValue(row, column.NewInt(column.BigInt, rows[row][field])); rows[row][field] < 0 {
					v.SetNull(row)
				}
			}
		}
		table.data = column.NewMemorySource(table.def.Schema(), column.Chunk{batch})
	}
	keyed := &c.tables["t0"].def
	keyed.Columns[0].NotNull, keyed.Keys = true, []catalog.KeyDef{{Columns: []int{0}, Primary: true}}
	return c
}

// answer returns the rows of a query, sorted, or its error.
func answer(t *testing.T, cat *fakeCatalog, text string, minimal bool) (string, error) {
	query := bound(t, cat, text)
	if err := optimize.Query(t.Context(), query, cat, optimize.Options{Minimal: minimal, Check: true}); err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	if err := physical.Query(query, cat, physical.Options{Check: true}); err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	var rows []string
	env := &exec.Env{Catalog: unmeasured{cat}, Threads: 1}
	_, err := exec.Run(t.Context(), query, env, func(b *column.Batch) error {
		for row := range b.Len {
			rows = append(rows, repeated(len(b.Columns), " ", func(i int) string { return b.Columns[i].Value(row).String() }))
		}
		return nil
	})
	slices.Sort(rows)
	return strings.Join(rows, "; "), err
}

// unmeasured hides the made-up statistics from execution, which may rely on them.
type unmeasured struct{ *fakeCatalog }

func (c unmeasured) Table(name string) (catalog.Table, bool) {
	table := *c.tables[name]
	table.rows, table.stats = table.data.EstimateRows(), make([]column.Stats, len(table.stats))
	return &table, true
}

func TestRulesKeepAnswers(t *testing.T) {
	for seed := range uint64(*queries) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		text, cat := g.query(nil, int(seed%3)), smallCatalog(t, g.Rand)
		want, err := answer(t, cat, text, true)
		if err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
		if got, err := answer(t, cat, text, false); got != want || err != nil {
			t.Errorf("%s\n got: %s (%v)\nwant: %s", text, got, err, want)
		}
	}
}

// TestAnswers holds answers worked out apart from Cairn, for the rules that both plans share and
// for conditions that fail if they move.
func TestAnswers(t *testing.T) {
	datadriven.RunTest(t, "testdata/answers", func(t *testing.T, d *datadriven.TestData) string {
		var answers []string
		for seed := range uint64(8) {
			rows, err := answer(t, smallCatalog(t, rand.New(rand.NewPCG(seed, 0))), d.Input, seed == 0)
			if err != nil {
				rows = "error: " + err.Error()
			}
			answers = append(answers, rows)
		}
		return strings.Join(slices.Compact(answers), "\nbut with another plan: ")
	})
}
