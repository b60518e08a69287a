package db_test

import (
	"testing"
	"time"

	"github.com/cairn/cairn/db"
)

func TestGoValuesEnterArraysAndCoarseTimestamps(t *testing.T) {
	type item struct {
		At time.Time
		V  []float32
	}
	store, at := open(t, `CREATE TABLE items ("at" TIMESTAMP_S, v FLOAT[2])`), time.Date(2024, 1, 1, 0, 0, 0, 6e8, time.UTC)
	check(t, db.Insert(t.Context(), store, "items", []item{{at, []float32{1, 2}}}))
	must(store.Exec(t.Context(), "INSERT INTO items VALUES (?, ?), (coalesce(NULL::TIMESTAMP_S, ?), [1, 2])", at, []float64{1, 2}, at))(t)
	wantRows(t, store, "2024-01-01 00:00:01 | [1.0, 2.0] | 3", `SELECT "at", v, count(*) FROM items GROUP BY ALL`)
	wantRows(t, store, "3", `SELECT count(*) FROM items WHERE "at" > ? AND array_distance(v, ?) = 1`, at, []float32{1, 3})
	wantError(t, db.Insert(t.Context(), store, "items", []item{{at, []float32{1}}}), "it has another length")
	_, err := store.Exec(t.Context(), "INSERT INTO items (v) VALUES (?)", []float32{1, 2, 3})
	wantError(t, err, "it has another length")
}
