package db_test

import (
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
)

// A whole batch of these rows would take six times the limit.
func TestRowsOf100KB(t *testing.T) {
	store := openTight(t, t.TempDir(), "CREATE TABLE t AS SELECT i, repeat(md5(i::VARCHAR), 3125) AS s FROM range(300) r(i)")
	for sql, want := range map[string]int{
		"SELECT repeat(md5(i::VARCHAR), 3125) FROM range(900) r(i) WHERE i % 3 > 0": 600,
		"SELECT s FROM range(400) r(j) JOIN t ON i = j % 3":                         400,
		"FROM t ORDER BY s":         300,
		"FROM t ORDER BY s LIMIT 3": 3,
	} {
		rows, count := must(store.Query(t.Context(), sql))(t), 0
		for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
			if count += b.Len; b.Len > 20 {
				t.Errorf("%s: a batch has %d rows", sql, b.Len)
			}
		}
		if err := rows.Close(); err != nil || count != want {
			t.Errorf("%s: %d rows, %v", sql, count, err)
		}
	}
}

// The sample is evenly spaced in rows, so nearly all the bytes fall into one range.
func TestExternalSortOfRowsOfUnevenWidth(t *testing.T) {
	store := openTight(t, t.TempDir(), "SELECT 1")
	rows := must(store.Query(t.Context(), `SELECT i * 7919 % 20011 AS k, repeat('x', CASE WHEN k < 400 THEN 100000 ELSE 1 END)
		FROM range(20011) r(i) ORDER BY k`))(t)
	next := int64(0)
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		for row := range b.Len {
			if k, wide := b.Columns[0].Int(row), len(b.Columns[1].Bytes(row)) > 1; k != next || wide != (k < 400) {
				t.Fatalf("row %d has the key %d", next, k)
			}
			next++
		}
	}
	if err := rows.Close(); err != nil || next != 20011 {
		t.Errorf("%d rows, %v", next, err)
	}
}

func TestWorkersFitTheMemoryLimit(t *testing.T) {
	store := openTight(t, t.TempDir(), "SELECT 1")
	var mu sync.Mutex
	inside, most := 0, 0
	count := func(change int) {
		mu.Lock()
		defer mu.Unlock()
		inside += change
		most = max(most, inside)
	}
	check(t, db.RegisterFunc(store, "linger", func(i int64) (int64, error) {
		count(1)
		defer count(-1)
		time.Sleep(5 * time.Millisecond)
		return i % 2, nil
	}))
	wantRows(t, store, "0 | 80", "SET threads = 32; SELECT linger(i), count(*) FROM range(8000000) r(i) WHERE i % 100000 = 0 GROUP BY 1")
	if most > 4 {
		t.Errorf("%d workers ran at once", most)
	}
}
