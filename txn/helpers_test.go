package txn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/columntest"
)

var ctx = context.Background()

type row = []column.Value

func num(n int) column.Value     { return column.NewInt(column.BigInt, int64(n)) }
func text(s string) column.Value { return column.NewText(column.Varchar, s) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a database that is checked and closed when the test ends, unless it is closed by then.
func open(t testing.TB, path string, options Options) *DB {
	t.Helper()
	db, err := Open(path, options)
	must(t, err)
	t.Cleanup(func() {
		if !db.closed.Load() {
			must(t, db.Check(ctx))
			must(t, db.Close())
		}
	})
	return db
}

func begin(t testing.TB, db *DB, options TxOptions) *Tx {
	t.Helper()
	tx, err := db.Begin(options)
	must(t, err)
	t.Cleanup(tx.Rollback)
	return tx
}

// A step is part of a statement.
type step func(*Tx) error

// run makes one statement of some steps.
func run(tx *Tx, steps ...step) error {
	return tx.Statement(ctx, func() error {
		for _, s := range steps {
			if err := s(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// exec commits one statement.
func exec(db *DB, steps ...step) error {
	return db.Update(ctx, TxOptions{}, func(tx *Tx) error { return run(tx, steps...) })
}

func apply(change catalog.Change) step { return func(tx *Tx) error { return tx.Apply(ctx, change) } }

// pairs defines a table (id BIGINT, v BIGINT, note VARCHAR).
func pairs(name string, keyed bool) *catalog.TableDef {
	def := &catalog.TableDef{Name: name, Columns: []catalog.ColumnDef{
		{Name: "id", Type: column.BigInt}, {Name: "v", Type: column.BigInt}, {Name: "note", Type: column.Varchar},
	}}
	if keyed {
		def.Keys = []catalog.KeyDef{{Columns: []int{0}, Primary: true}}
	}
	return def
}

func create(def *catalog.TableDef) step { return apply(catalog.CreateTable{Def: def}) }

func pair(id, v int) row { return row{num(id), num(v), text(fmt.Sprint("note ", v%7))} }

// series returns pairs for the ids from first up to end, whose values do not compress.
func series(first, end int) (rows []row) {
	for id := first; id < end; id++ {
		rows = append(rows, pair(id, int(mix(uint64(id))>>1)))
	}
	return rows
}

func onTable(name string, do func(catalog.Table) error) step {
	return func(tx *Tx) error {
		table, ok := tx.Table(name)
		if !ok {
			return missing(catalog.ObjectTable, name)
		}
		return do(table)
	}
}

func insert(name string, rows ...row) step {
	return onTable(name, func(table catalog.Table) error {
		sink, err := table.Append(ctx)
		if err != nil {
			return err
		}
		return columntest.Write(ctx, sink, table.Schema(), rows)
	})
}

func between(index int, lo, hi column.Value) column.Filter {
	return columntest.DomainFilter(index, &column.Domain{Min: lo, Max: hi})
}

func deleteWhere(name string, filters ...column.Filter) step {
	return onTable(name, func(table catalog.Table) error {
		found, err := columntest.Scan(ctx, table, column.ScanRequest{Columns: []int{catalog.RowID}, Filters: filters})
		if err != nil {
			return err
		}
		ids := make([]int64, len(found))
		for i, r := range found {
			ids[i] = r[0].Int()
		}
		removed, err := table.Delete(ctx, append(ids, ids...))
		if err == nil && removed != len(ids) {
			err = fmt.Errorf("Delete counts %d of %d rows", removed, len(ids))
		}
		return err
	})
}

// remove deletes the pairs with ids from first to last.
func remove(name string, first, last int) step {
	return deleteWhere(name, between(0, num(first), num(last)))
}

func scanRows(tx *Tx, name string, filters ...column.Filter) (rows []row, err error) {
	err = onTable(name, func(table catalog.Table) error {
		request := columntest.All(table)
		request.Filters = filters
		rows, err = columntest.Scan(ctx, table, request)
		return err
	})(tx)
	return rows, err
}

func format(rows []row) string {
	var out strings.Builder
	for _, r := range rows {
		for _, value := range r {
			out.WriteString(value.SQL() + ",")
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func wantSeen(t testing.TB, tx *Tx, name string, want []row, filters ...column.Filter) {
	t.Helper()
	got, err := scanRows(tx, name, filters...)
	must(t, err)
	same := len(got) == len(want)
	for i := 0; same && i < len(got); i++ {
		if same = column.NewNested(column.Null, got[i]).Identical(column.NewNested(column.Null, want[i])); !same {
			t.Fatalf("row %d of %s is %swant %s", i, name, format(got[i:i+1]), format(want[i:i+1]))
		}
	}
	if !same {
		t.Fatalf("%s has %d rows, want %d:\n%.500s\nwant\n%.500s", name, len(got), len(want), format(got), format(want))
	}
}

func wantRows(t testing.TB, db *DB, name string, want ...row) {
	t.Helper()
	tx := begin(t, db, TxOptions{ReadOnly: true})
	defer tx.Rollback()
	wantSeen(t, tx, name, want)
}

// dump returns all definitions and rows as text.
func dump(db *DB) (string, error) {
	tx, err := db.Begin(TxOptions{ReadOnly: true})
	if err != nil {
		return "", err
	}
	defer tx.Rollback()
	var out strings.Builder
	for _, def := range tx.Definitions() {
		fmt.Fprintln(&out, def.Kind, def.Name)
	}
	for _, name := range tx.Names() {
		if view, ok := tx.View(name); ok {
			fmt.Fprintln(&out, view.Name, view.Query, view.Materialized)
			if view.Storage() == "" {
				continue
			}
			name = view.Storage()
		}
		table, _ := tx.Table(name)
		rows, err := scanRows(tx, name)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&out, "%v\n%s", *table.Def(), format(rows))
	}
	return out.String(), nil
}

// mix scatters numbers over all 64 bits.
func mix(n uint64) uint64 { return rand.NewPCG(n, 1).Uint64() }
