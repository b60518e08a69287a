package query_test

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

func ExampleExpr_ListReduce() {
	store, err := db.Open(db.InMemory, nil)
	if err != nil {
		panic(err)
	}
	defer store.Close()
	total := q.Col("prices").
		ListFilter("p", q.Col("p").Gt(q.Col("least"))).
		ListTransform("p, i", q.Col("p").Mul(q.Col("i"))).
		ListReduce("sum, p", q.Col("sum").Add(q.Col("p")), 0)
	baskets := q.SQL("FROM (VALUES ([1, 5, 7], 2), ([3], 4)) b(prices, least)")
	fmt.Println(db.Collect[int64](context.Background(), store, baskets.Select(total)))
	// Output: [19 0] <nil>
}
