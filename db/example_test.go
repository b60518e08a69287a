package db_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

// inMemory opens a database for an example, and runs some SQL on it.
func inMemory(setup string) (context.Context, *db.DB) {
	ctx := context.Background()
	store, err := db.Open(db.InMemory, nil)
	if err == nil {
		_, err = store.Exec(ctx, setup)
	}
	if err != nil {
		log.Fatal(err)
	}
	return ctx, store
}

func Example() {
	type Order struct {
		City  string
		Total float64
	}
	type Revenue struct {
		City    string
		Revenue float64
	}
	ctx, store := inMemory("CREATE TABLE orders (city VARCHAR, total DECIMAL(9,2))")
	defer store.Close()

	orders := []Order{{"Oslo", 0.10}, {"Lima", 12.75}, {"Oslo", 0.20}}
	err := store.Update(ctx, func(tx *db.Tx) error {
		return db.Insert(ctx, tx, "orders", orders)
	})
	fmt.Println(err)
	top, err := db.Collect[Revenue](ctx, store, q.Table("orders").
		GroupBy(q.Col("city")).Agg(q.Col("total").Sum().As("revenue")).
		Sort(q.Col("revenue").Desc()).Limit(10))
	fmt.Println(top, err)
	// Output:
	// <nil>
	// [{Lima 12.75} {Oslo 0.3}] <nil>
}

func ExampleCreateTable() {
	type Order struct {
		ID     int64     `cairn:",key,identity"`
		Placed time.Time `cairn:"placed_at,order"`
		City   string    `cairn:",dictionary=cities"`
		Total  float64   `cairn:",type=DECIMAL(9,2)"`
		Coupon *string
	}
	ctx, store := inMemory("")
	defer store.Close()

	fmt.Println(db.CreateTable[Order](ctx, store, "orders"))
	fmt.Println(db.Collect[string](ctx, store, q.SQL("SELECT column_name FROM (DESCRIBE orders)")))
	// Output:
	// <nil>
	// [id placed_at city total coupon] <nil>
}

func ExampleAll() {
	ctx, store := inMemory("")
	defer store.Close()

	for square, err := range db.All[int](ctx, store, q.SQL("SELECT i * i FROM range(?, 4) r(i)", 2)) {
		fmt.Println(square, err)
	}
	// Output:
	// 4 <nil>
	// 9 <nil>
}

func ExampleAppender() {
	type Event struct {
		Route  string
		Status int16
	}
	ctx, store := inMemory("CREATE TABLE events (route VARCHAR, status SMALLINT)")
	defer store.Close()

	appender, err := db.NewAppender[Event](ctx, store, "events")
	if err != nil {
		fmt.Println(err)
		return
	}
	var requests sync.WaitGroup
	for range 32 {
		requests.Go(func() {
			err := appender.Append(ctx, Event{Route: "/cart", Status: 200})
			if err != nil {
				fmt.Println(err)
			}
		})
	}
	requests.Wait()
	fmt.Println(db.Collect[int](ctx, store, q.SQL("SELECT count(*) FROM events")))
	// Output: [32] <nil>
}

func ExampleInsertColumns() {
	ctx, store := inMemory("CREATE TABLE readings (sensor VARCHAR, celsius DOUBLE)")
	defer store.Close()

	type Readings struct {
		Sensor  []string
		Celsius []float64
	}
	err := db.InsertColumns(ctx, store, "readings", Readings{[]string{"attic", "cellar"}, []float64{24.5, 11}})
	fmt.Println(err)
	fmt.Println(db.CollectColumns[Readings](ctx, store, q.Table("readings").Sort(q.Col("celsius"))))
	// Output:
	// <nil>
	// {[cellar attic] [11 24.5]} <nil>
}

func ExampleConstraintError() {
	ctx, store := inMemory("CREATE TABLE users (id BIGINT PRIMARY KEY)")
	defer store.Close()

	_, err := store.Exec(ctx, "INSERT INTO users VALUES (?), (?)", 7, 7)
	_, refused := errors.AsType[*db.ConstraintError](err)
	fmt.Println(refused)
	// Output: true
}

func Example_databaseSQL() {
	pool, err := sql.Open("cairn", ":memory:?memory_limit=512MiB&threads=2&files=../testdata")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer pool.Close()

	var customers int
	err = pool.QueryRow("SELECT count(*) FROM 'customers.csv' WHERE city = ?", "Oslo").Scan(&customers)
	fmt.Println(customers, err)
	// Output: 2 <nil>
}

func ExampleInto() {
	pool, _ := sql.Open("cairn", ":memory:")
	defer pool.Close()

	var tags []string
	err := pool.QueryRow("SELECT ['a', 'b']").Scan(db.Into(&tags))
	fmt.Println(tags, err)
	// Output: [a b] <nil>
}
