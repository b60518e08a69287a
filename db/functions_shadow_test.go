package db_test

import (
	"testing"

	"github.com/cairn/cairn/db"
)

func TestGoFunctionsShadowLaterBuiltIns(t *testing.T) {
	store := open(t, "CREATE TABLE t AS FROM (VALUES (2), (8)) v(x)")
	prepared := must(store.Prepare("SELECT fdiv(7, 2)"))(t)
	answer := func() (x float64) {
		rows := must(prepared.Query(t.Context()))(t)
		defer rows.Close()
		rows.Next()
		check(t, rows.Scan(&x))
		return x
	}
	before := answer()
	check(t, db.RegisterFunc2(store, "fdiv", func(a, b float64) (float64, error) { return a + b, nil }))
	if after := answer(); before != 3 || after != 9 {
		t.Errorf("a prepared statement gives %v, and %v once the function is shadowed", before, after)
	}
	check(t, db.RegisterFunc(store, "geomean", func(x int64) (int64, error) { return -x, nil }))
	wantRows(t, store, "-2; -8", "SELECT geomean(x) FROM t")
	check(t, db.RegisterAggregate(store, "array_pop_back", db.Aggregate[int64, int64, int64]{
		Add:    func(sum *int64, n int64) error { *sum += n; return nil },
		Merge:  func(sum, later *int64) error { *sum += *later; return nil },
		Result: func(sum *int64) (int64, error) { return *sum, nil },
	}))
	wantRows(t, store, "10 | 4.0", "SELECT array_pop_back(x), round(geometric_mean(x), 6) FROM t")
}
