package db_test

import (
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

type reading struct {
	ID   int64 `cairn:",key"`
	Site string
}

const readings = "CREATE TABLE readings (id BIGINT PRIMARY KEY, site VARCHAR)"

func TestAppendedRowsAreVisibleAndBadOnesFailAlone(t *testing.T) {
	const writers, each = 32, 20
	ctx, path := t.Context(), t.TempDir()
	store := must(db.Open(path, nil))(t)
	must(store.Exec(ctx, readings))(t)
	appender := must(db.NewAppender[reading](ctx, store, "readings"))(t)
	var group sync.WaitGroup
	for writer := range int64(writers) {
		group.Go(func() {
			for id := writer * each; id < (writer+1)*each; id++ {
				if err := appender.Append(ctx, reading{id, "fine"}); err != nil {
					t.Error(err)
				}
				if seen, err := db.Collect[string](ctx, store, q.SQL("SELECT site FROM readings WHERE id = ?", id)); len(seen) != 1 {
					t.Errorf("row %d is not visible: %v", id, err)
				}
				if id%7 == 0 {
					wantAs[*db.ConstraintError](t, appender.Append(ctx, reading{-1 - id, "goes with the next"}, reading{id, "again"}))
				}
			}
		})
	}
	group.Wait()
	closeChecked(t, store)
	wantIs(t, appender.Append(ctx, reading{}), db.ErrClosed)

	store = must(db.Open(path, nil))(t)
	defer closeChecked(t, store)
	wantRows(t, store, fmt.Sprint("fine | ", writers*each), "SELECT site, count(*) FROM readings GROUP BY 1")
}

func TestCancelledAppendsTellTheTruth(t *testing.T) {
	store := open(t, readings)
	appender := must(db.NewAppender[reading](t.Context(), store, "readings"))(t)
	var group sync.WaitGroup
	var count, sum atomic.Int64
	for id := range int64(400) {
		group.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(id*id)*time.Microsecond)
			defer cancel()
			if err := appender.Append(ctx, reading{ID: id}); err != nil {
				wantIs(t, err, context.DeadlineExceeded)
				return
			}
			count.Add(1)
			sum.Add(id)
		})
	}
	group.Wait()
	wantRows(t, store, fmt.Sprint(count.Load(), " | ", sum.Load()), "SELECT count(*), coalesce(sum(id), 0) FROM readings")

	_, err := db.NewAppender[struct{ Other int }](t.Context(), store, "readings")
	wantError(t, err, "no column for the field other")
}

func TestInsertSeq(t *testing.T) {
	const rows = 300_000
	store, ctx := open(t, readings), t.Context()
	load := func(last string) error {
		return store.Update(ctx, func(tx *db.Tx) error {
			return db.InsertSeq(ctx, tx, "readings", func(yield func(reading) bool) {
				for id := int64(1); id < rows && yield(reading{id, "a"}); id++ {
				}
				yield(reading{rows, last})
			})
		})
	}
	wantError(t, load("\xff"), "counting from item 262144: column site: item 37855")
	wantRows(t, store, "0", "SELECT count(*) FROM readings")
	check(t, load("z"))
	wantRows(t, store, "300000 | 45000150000 | z", "SELECT count(*), sum(id), max(site) FROM readings")
	structs := must(db.Collect[reading](ctx, store, q.Table("readings")))(t)
	columns := must(db.CollectColumns[struct{ ID []int64 }](ctx, store, q.SQL("SELECT id FROM readings")))(t)
	for i := range rows {
		if id := int64(i + 1); structs[i].ID != id || structs[i].Site == "" || columns.ID[i] != id {
			t.Fatalf("row %d is %v, and its id as a column %d", i, structs[i], columns.ID[i])
		}
	}
}

func TestColumnsRoundTrip(t *testing.T) {
	type columns struct {
		ID    []int32
		Site  []sql.Null[string]
		Score []*float64
		At    []time.Time `cairn:"seen"`
		Key   [][16]byte
		Tags  [][]string
	}
	store, ctx := open(t, "CREATE TABLE t (id BIGINT, site VARCHAR, score DOUBLE, seen TIMESTAMP, key UUID, tags VARCHAR[])"), t.Context()
	var want columns
	check(t, db.InsertColumns(ctx, store, "t", want))
	for i := range 5000 {
		e := sample(i)
		want = columns{
			append(want.ID, int32(i)), append(want.Site, e.Note), append(want.Score, e.Score),
			append(want.At, e.CreatedAt), append(want.Key, e.Key), append(want.Tags, e.Tags),
		}
	}
	check(t, db.InsertColumns(ctx, store, "t", want))
	if got := must(db.CollectColumns[columns](ctx, store, q.Table("t")))(t); !reflect.DeepEqual(got, want) {
		t.Error("the columns came back changed")
	}

	want.Key = want.Key[1:]
	wantError(t, db.InsertColumns(ctx, store, "t", want), "has 4999 values, but id has 5000")
	wantError(t, db.InsertColumns(ctx, store, "t", reading{}), "must be a slice")
	_, err := db.CollectColumns[struct{ Score []float64 }](ctx, store, q.SQL("SELECT score FROM t"))
	wantError(t, err, "column score: cannot store NULL")
}
