package db_test

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
)

// Each kind of target is scanned from each kind of column, and must get what Value.Store gives.
func TestScanAgreesWithStore(t *testing.T) {
	store := open(t, `CREATE TABLE t AS SELECT i, i / 4 AS f, (i / 4)::DECIMAL(9,2) AS d, 'kind ' || i % 5 AS few, 'id ' || i AS many,
		i % 2 = 0 AS b, DATE '2025-01-01' + i::INT AS day, md5(i::VARCHAR)::UUID AS u, [i] AS l, 'x'::BLOB AS raw, i::HUGEINT << 55 AS h,
		nullif(i % 3, 0) AS gaps, nullif('s' || i % 3, 's0') AS blanks, NULL::VARCHAR AS nothing,
		{'a': nullif(i % 3, 0), 'b': ['k' || i % 4, NULL]} AS record, MAP {'k' || i % 2: [i], 'n': NULL} AS pairs, MAP {[i]: 1} AS odd FROM range(2100) r(i); CHECKPOINT`)
	for _, kind := range []any{
		new(int64), new(int), new(int8), new(float64), new(string), new(time.Time), new(bool), new([]byte), new([16]byte), new(any),
		new(*int64), new(*string), new(sql.Null[int64]), new(sql.NullString),
	} {
		fresh := func() any { return reflect.New(reflect.TypeOf(kind).Elem()).Interface() }
		for _, field := range must(db.SchemaOf(t.Context(), store, query.Table("t")))(t) {
			rows := must(store.Query(t.Context(), "SELECT "+field.Name+", "+field.Name+" FROM t"))(t)
			var got, want []any
			for row := 0; rows.Next(); row++ {
				if row%97 != 0 && row < 2090 {
					continue
				}
				var value column.Value
				scanned, stored := fresh(), fresh()
				scanErr := rows.Scan(&value, scanned)
				if storeErr := value.Store(stored); (scanErr == nil) != (storeErr == nil) {
					t.Fatalf("%s into %T, row %d: Scan gave %v, and Store %v", field.Name, kind, row, scanErr, storeErr)
				}
				got, want = append(got, scanned), append(want, stored)
			}
			if check(t, rows.Err()); len(got) == 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("%s into %T: the values differ", field.Name, kind)
			}
		}
	}
}

func TestConstantNestedValuesAreScanned(t *testing.T) {
	rows := must(open(t, "").Query(t.Context(), "SELECT {'a': [1, 2], 'b': MAP {'k': 3}} FROM range(100)"))(t)
	want, count := map[string]any{"a": []any{int64(1), int64(2)}, "b": map[any]any{"k": int64(3)}}, 0
	for ; rows.Next(); count++ {
		var got any
		if check(t, rows.Scan(&got)); !reflect.DeepEqual(got, want) {
			t.Fatalf("row %d is %v", count, got)
		}
	}
	if count != 100 {
		t.Errorf("got %d rows, and %v", count, rows.Err())
	}
}

func TestScanTargetsMayChange(t *testing.T) {
	rows := must(open(t, "").Query(t.Context(), "FROM range(100)"))(t)
	defer rows.Close()
	var number int64
	var text string
	rows.Next()
	wantError(t, rows.Scan(nil), "does not point")
	check(t, rows.Scan(&number))
	rows.Next()
	wantError(t, rows.Scan((*int64)(nil)), "does not point")
	if check(t, errors.Join(rows.Scan(&text), rows.Scan(&number))); text != "1" || number != 1 {
		t.Errorf("got %q and %d", text, number)
	}
}

// The interfaces that the driver makes point into shared slabs.
func TestBoxedValuesOutliveTheirRows(t *testing.T) {
	rows := must(openPool(t, ":memory:", "").Query("SELECT i * 1000, i / 4, epoch_ms(i), 'id ' || i FROM range(10000) r(i)"))(t)
	kept := map[int64][4]any{}
	for i := int64(0); rows.Next(); i++ {
		var row [4]any
		if check(t, rows.Scan(&row[0], &row[1], &row[2], &row[3])); i%101 == 100 {
			kept[i] = row
		}
		if i%1000 == 999 {
			runtime.GC()
		}
	}
	if check(t, rows.Err()); len(kept) != 99 {
		t.Fatalf("kept %d rows", len(kept))
	}
	for i, row := range kept {
		if row != [4]any{i * 1000, float64(i) / 4, time.UnixMilli(i).UTC(), fmt.Sprint("id ", i)} {
			t.Errorf("row %d is %v", i, row)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	store := open(b, "CREATE TABLE t AS SELECT i, epoch_ms(i) AS ts, 'route ' || i % 50 AS route, i / 4 AS ms FROM range(1000000) r(i); CHECKPOINT")
	pool := sql.OpenDB(store.Connector())
	defer pool.Close()
	type result interface {
		Next() bool
		Scan(...any) error
		Err() error
	}
	for name, run := range map[string]func() (result, error){
		"Rows":     func() (result, error) { return store.Query(b.Context(), "FROM t") },
		"sql.Rows": func() (result, error) { return pool.Query("FROM t") },
	} {
		b.Run(name, func(b *testing.B) {
			targets := []any{new(int64), new(time.Time), new(string), new(float64)}
			for b.Loop() {
				rows := must(run())(b)
				for rows.Next() {
					if err := rows.Scan(targets...); err != nil {
						b.Fatal(err)
					}
				}
				check(b, rows.Err())
			}
		})
	}
}
