package query_test

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

func Example_joinAndGroup() {
	store, err := db.Open(db.InMemory, &db.Options{Files: "../testdata"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer store.Close()

	orders := q.Values([]string{"customer_id", "total"}, []any{1, 30}, []any{2, 25}, []any{3, 12}, []any{3, 1})
	revenue := orders.Filter(q.Col("total").Gt(5)).
		Join(q.File("customers.csv"), q.On("customer_id", "id")).
		GroupBy(q.Col("city")).Agg(q.Col("total").Sum().As("revenue")).
		Sort(q.Col("revenue").Desc())
	type Row struct {
		City    string
		Revenue int
	}
	fmt.Println(db.Collect[Row](context.Background(), store, revenue))
	// Output: [{Oslo 42} {Lisbon 25}] <nil>
}
