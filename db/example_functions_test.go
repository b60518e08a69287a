package db_test

import (
	"context"
	"fmt"
	"log"
	"net/url"
	"os"

	"github.com/cairn/cairn/column/texttable"
	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

func ExampleRun() {
	ctx := context.Background()
	sales := q.FromColumns(q.Column("city", []string{"Oslo", "Lima", "Oslo"}), q.Column("total", []float64{3, 4, 5}))
	rows, err := db.Run(ctx, sales.GroupBy(q.Col("city")).Agg(q.Col("total").Sum().As("total")).Sort(q.Col("city")))
	if err == nil {
		err = texttable.Print(os.Stdout, rows, 0)
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// city      total
	// varchar  double
	// -------  ------
	// Lima        4.0
	// Oslo        8.0
	// (2 rows)
}

func ExampleRegisterFunc() {
	store, err := db.Open(db.InMemory, nil)
	if err != nil {
		log.Fatal(err)
	}
	err = db.RegisterFunc(store, "host", func(link string) (string, error) {
		u, err := url.Parse(link)
		if err != nil {
			return "", err
		}
		return u.Host, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	err = db.RegisterAggregate(store, "sum_squares", db.Aggregate[float64, float64, float64]{
		Add:    func(sum *float64, x float64) error { *sum += x * x; return nil },
		Merge:  func(sum, later *float64) error { *sum += *later; return nil },
		Result: func(sum *float64) (float64, error) { return *sum, nil },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(db.Collect[string](context.Background(), store, q.SQL("SELECT host('https://example.com/a') || ' ' || sum_squares(range) FROM range(4)")))
	fmt.Println(store.Close())
	// Output:
	// [example.com 14.0] <nil>
	// <nil>
}

func ExampleCollect_lambdas() {
	ctx, store := inMemory("CREATE TABLE carts AS SELECT [5, 20, 30] AS prices, 10 AS floor")
	defer store.Close()

	total := q.Col("prices").ListFilter("p", q.Col("p").Gt(q.Col("floor"))).ListReduce("sum, p", q.Col("sum").Add(q.Col("p")), 0)
	fmt.Println(db.Collect[int](ctx, store, q.Table("carts").Select(total)))
	// Output: [50] <nil>
}
