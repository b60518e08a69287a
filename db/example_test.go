package db_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

func Example() {
	type Order struct {
		ID    int64 `cairn:",key"`
		City  string
		Total float64 `cairn:",type=DECIMAL(9,2)"`
	}
	type Revenue struct {
		City    string
		Revenue float64
	}
	ctx := context.Background()
	store, err := db.Open(db.InMemory, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	err = store.Update(ctx, func(tx *db.Tx) error {
		if err := db.CreateTable[Order](ctx, tx, "orders"); err != nil {
			return err
		}
		return db.Insert(ctx, tx, "orders", []Order{{1, "Oslo", 0.10}, {2, "Lima", 12.75}, {3, "Oslo", 0.20}})
	})
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(db.Collect[Revenue](ctx, store, q.Table("orders").
		GroupBy(q.Col("city")).Agg(q.Col("total").Sum().As("revenue")).
		Sort(q.Col("revenue").Desc())))
	// Output: [{Lima 12.75} {Oslo 0.3}] <nil>
}

func ExampleAll() {
	store, err := db.Open(db.InMemory, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	for square, err := range db.All[int](context.Background(), store, q.SQL("SELECT i * i FROM range(?, 4) r(i)", 2)) {
		fmt.Println(square, err)
	}
	// Output:
	// 4 <nil>
	// 9 <nil>
}

func Example_databaseSQL() {
	pool, err := sql.Open("cairn", ":memory:?memory_limit=512MiB&files=../testdata")
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	var customers int
	err = pool.QueryRow("SELECT count(*) FROM 'customers.csv' WHERE city = ?", "Oslo").Scan(&customers)
	fmt.Println(customers, err)
	// Output: 2 <nil>
}
