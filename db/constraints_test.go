package db_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
)

type orderLine struct {
	ID    int64  `cairn:"id,key"`
	Order int64  `cairn:"ord,references=orders ON DELETE CASCADE"`
	Qty   int32  `cairn:"qty,check=qty NOT IN (0, 13)"`
	Size  string `cairn:"size,type=size"`
	Twice int64  `cairn:"twice,generated=2 * qty"`
}

const shop = `CREATE SCHEMA shop; CREATE TYPE shop.size AS ENUM ('S', 'M'); CREATE TABLE shop.orders (id INTEGER PRIMARY KEY);
	INSERT INTO shop.orders FROM range(20)`

// openShop returns a database with shop.lines, and a connection that finds it by its search path.
func openShop(t *testing.T) (*db.DB, *db.Conn) {
	store := open(t, shop)
	conn := store.Conn()
	t.Cleanup(func() { check(t, conn.Close()) })
	must(conn.Exec(t.Context(), "SET search_path = shop"))(t)
	check(t, db.CreateTable[orderLine](t.Context(), conn, "lines"))
	return store, conn
}

func TestEveryWayOfWritingKeepsTheRules(t *testing.T) {
	ctx := t.Context()
	store, conn := openShop(t)
	appender := must(db.NewAppender[orderLine](ctx, store, "shop.lines"))(t)
	id := int64(0)
	for name, write := range map[string]func(orderLine) error{
		"Insert": func(l orderLine) error { return db.Insert(ctx, conn, "lines", []orderLine{l}) },
		"Upsert": func(l orderLine) error { return db.Upsert(ctx, store, "shop.lines", []orderLine{l}) },
		"InsertSeq": func(l orderLine) error {
			return store.Update(ctx, func(tx *db.Tx) error { return db.InsertSeq(ctx, tx, "shop.lines", slices.Values([]orderLine{l})) })
		},
		"Append": func(l orderLine) error { return appender.Append(ctx, l) },
		"parameters": func(l orderLine) error {
			_, err := conn.Exec(ctx, "INSERT INTO lines VALUES (?, ?, ?, ?)", l.ID, l.Order, l.Qty, l.Size)
			return err
		},
		"Import": func(l orderLine) error {
			path := filepath.Join(t.TempDir(), "lines.csv")
			check(t, os.WriteFile(path, fmt.Appendf(nil, "size,id,ord,qty\n%s,%d,%d,%d\n", l.Size, l.ID, l.Order, l.Qty), 0o600))
			_, err := conn.Import(ctx, "lines", []string{path}, nil)
			return err
		},
	} {
		id++
		for state, bad := range map[string]orderLine{"23503": {id, 99, 1, "S", 0}, "23514": {id, 1, 13, "S", 0}} {
			if broken, ok := errors.AsType[*db.ConstraintError](write(bad)); !ok || broken.SQLState() != state {
				t.Errorf("%s of %v gives %v", name, bad, broken)
			}
		}
		wantError(t, write(orderLine{id, 1, 1, "XL", 0}), "XL")
		check(t, write(orderLine{id, 1, 4, "M", 0}))
	}
	wantRows(t, conn, "6", "SELECT count(*) FROM lines WHERE twice = 8 AND size = ?", "M")
	got := must(db.Collect[orderLine](ctx, store, query.Table("shop.lines").Filter(query.Col("id").Eq(1))))(t)
	if want := []orderLine{{1, 1, 4, "M", 8}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Statements on their own are run again after a conflict, so each child either goes with its parent or is refused.
func TestChildrenRaceWithTheirParents(t *testing.T) {
	store, conn := openShop(t)
	var writers sync.WaitGroup
	for order := range int64(20) {
		writers.Go(func() {
			err := db.Insert(t.Context(), store, "shop.lines", []orderLine{{order, order, 1, "S", 0}})
			if _, refused := errors.AsType[*db.ConstraintError](err); err != nil && !refused {
				t.Error(err)
			}
		})
		writers.Go(func() {
			if _, err := store.Exec(t.Context(), "DELETE FROM shop.orders WHERE id = ?", order); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	wantRows(t, conn, "0", "SELECT count(*) FROM lines")
}

func TestReadOnlyTransactionTakesNoNumber(t *testing.T) {
	conn := open(t, "CREATE SEQUENCE s").Conn()
	defer conn.Close()
	wantRows(t, conn, "1", "SELECT nextval('s')")
	_, err := conn.Exec(t.Context(), "BEGIN READ ONLY; SELECT nextval('s')")
	wantIs(t, err, db.ErrReadOnly)
}
