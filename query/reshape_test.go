package query_test

import (
	"testing"

	q "github.com/cairn/cairn/query"
)

func TestWindowsKeepTheOrder(t *testing.T) {
	largest, place := orders.Sort(total.Desc()).Limit(3), q.RowNumber().Over(q.OrderBy(id)).As("n")
	run(t, map[string]example{
		"with":           {largest.With(place).Select(id, q.Col("n")), "id n: 6 3 > 3 2 > 1 1"},
		"select":         {largest.Select(id, place), "id n: 6 3 > 3 2 > 1 1"},
		"filter":         {largest.Filter(place.Gt(1)).Select(id), "id: 6 > 3"},
		"without a key":  {largest.Select(id).With(place), "id n: 6 3 > 3 2 > 1 1"},
		"replacing it":   {orders.Sort(total.Desc()).With(place.As("total")).Select(total), "total: 5 > 3 > 1 > 4 > 2"},
		"then limit":     {largest.With(place).Limit(2).Select(id), "id: 6 > 3"},
		"ties stay, too": {largest.With(place).Sort(id.Mod(3)).Select(id), "id: 6 > 3 > 1"},
	})
}

func TestAsOfAndUnpivot(t *testing.T) {
	rates := q.Values([]string{"least", "rate"}, []any{20, "low"}, []any{40, "high"})
	run(t, map[string]example{
		"as of":      {orders.AsOfJoin(rates, q.On("total", "least")).Select(id, q.Col("rate")), "id rate: 1 low; 3 high; 5 low; 6 high"},
		"as of left": {orders.AsOfLeftJoin(rates, total.Lt(q.Col("least"))).Select(id, q.Col("rate")), "id rate: 1 high; 2 low; 3 NULL; 5 high; 6 NULL"},
		"unpivot":    {orders.Filter(id.Gt(4)).Unpivot("what", "n", buyer.As("buyer"), total), "id what n: 5 buyer 3; 5 total 20; 6 total 50"},
	})
}

func TestRemainingWindowFunctions(t *testing.T) {
	w := q.OrderBy(total.IntDiv(20))
	all := q.OrderBy(id).Rows(q.Unbounded(), q.Unbounded())
	at := func(e q.Expr) q.Frame { return orders.Select(id, e.As("v")).Filter(id.Eq(1)).Drop("id") }
	run(t, map[string]example{
		"dense rank":   {at(q.DenseRank().Over(w)), "v: 2"},
		"percent rank": {at(q.PercentRank().Over(w)), "v: 0.25"},
		"cume dist":    {at(q.CumeDist().Over(w)), "v: 0.6"},
		"lead":         {at(total.Lead(2).Over(q.OrderBy(id))), "v: 40"},
		"first value":  {at(total.FirstValue().Over(all)), "v: 30"},
		"nth value":    {at(total.NthValue(4).Over(all)), "v: 20"},
		"nulls last":   {orders.Sort(buyer.Asc().NullsLast()).Tail(1).Select(id), "id: 6"},
		"table func":   {q.TableFunc("generate_series", 1, 2), "generate_series: 1; 2"},
	})
}
