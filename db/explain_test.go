package db_test

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/query"
)

func TestExplainFrame(t *testing.T) {
	store := open(t, "CREATE TABLE t AS SELECT range AS n FROM range(9)")
	frame := query.Table("t").Filter(query.Col("n").Lt(4))
	plan := must(linesOf(must(store.Explain(t.Context(), frame))(t)))(t)
	if got, want := strings.Join(plan, "\n"), "Scan t: n where (n < 4)  estimate=4"; got != want {
		t.Errorf("got the plan %q, want %q", got, want)
	}
	plan = must(linesOf(must(store.ExplainAnalyze(t.Context(), frame))(t)))(t)
	if !strings.Contains(plan[0], "rows=4") {
		t.Errorf("the plan %q does not count the rows", plan)
	}
}
