package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/importexport/parquet"
)

func ExampleOpen() {
	ctx := context.Background()
	store, err := db.Open(db.InMemory, nil)
	stopOn(err)
	defer store.Close()
	rows, err := store.Query(ctx, "SELECT i AS id, i % 7 AS city, i + 100 AS metres FROM range(6144) r(i)")
	stopOn(err)
	var written bytes.Buffer
	stopOn(rows.Encode(ctx, &written, &db.FileOptions{Format: "parquet", Options: map[string]any{"row_group_size": column.BatchRows}}))
	r, size := bytes.NewReader(written.Bytes()), int64(written.Len())

	file, err := parquet.Open("trips.parquet", r, size)
	stopOn(err)
	stats := file.Metadata().RowGroups[0].Chunks[2].Statistics // Min, Max, RawMin, RawMax, Nulls, ...
	source, err := file.RowGroups(2, 0)                        // for query.From
	fmt.Println(stats.Min, stats.Max, source.EstimateRows(), err)
	// Output: 100 2147 4096 <nil>
}

func stopOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
