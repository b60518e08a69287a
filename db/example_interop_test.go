package db_test

import (
	"expvar"
	"fmt"
	"strings"

	"github.com/cairn/cairn/db"
)

func ExampleRows_Arrow() {
	ctx, store := inMemory("CREATE TABLE trips AS SELECT * FROM range(3) r(id)")
	defer store.Close()

	rows, err := store.Query(ctx, "SELECT * FROM trips")
	if err != nil {
		fmt.Println(err)
		return
	}
	reader := rows.Arrow(nil)
	defer reader.Release()
	n, err := store.ImportArrow(ctx, "copy", reader, nil)
	fmt.Println(n, err)

	if rows, err = store.Query(ctx, "SELECT * FROM trips"); err != nil {
		fmt.Println(err)
		return
	}
	another := rows.Arrow(nil)
	defer another.Release()
	frame, err := db.FromArrow(another)
	if err == nil {
		fmt.Println(db.Collect[int](ctx, store, frame))
	}
	// Output:
	// 3 <nil>
	// [0 1 2] <nil>
}

func ExampleDB_Stats() {
	_, store := inMemory("")
	defer store.Close()

	expvar.Publish("cairn", expvar.Func(func() any { return store.Stats() }))
	fmt.Println(strings.Contains(expvar.Get("cairn").String(), `"QueryBytes":0`))
	// Output: true
}
