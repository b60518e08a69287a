package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/shopspring/decimal"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

// These tests are here to keep the libraries that they use out of the module that users get.

type payment struct {
	ID     uuid.UUID        `db:"id" cairn:",key"`
	Parent uuid.NullUUID    `db:"parent" cairn:",type=UUID"`
	Amount decimal.Decimal  `db:"amount" cairn:",type=DECIMAL(30,4)"`
	At     time.Time        `db:"paid" cairn:"paid"`
	Took   time.Duration    `db:"took"`
	Note   sql.Null[string] `db:"note"`
	Doc    json.RawMessage  `db:"doc"`
}

func TestSQLXAndTheUsualValueTypes(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	store, err := db.Open(db.InMemory, nil)
	ok(err)
	defer store.Close()
	pool := sqlx.NewDb(sql.OpenDB(store.Connector()), "cairn")
	defer pool.Close()

	var want []payment
	for i, amount := range []string{"12345678901234567890.1234", "-0.0001", "7.5001", "0.1235"} {
		want = append(want, payment{
			uuid.UUID{0xf0, 15: byte(i)}, uuid.NullUUID{UUID: uuid.UUID{byte(i % 2)}, Valid: i%2 == 1}, decimal.RequireFromString(amount),
			time.Date(2026, 3, 1, i, 0, 0, 1000, time.UTC), 90 * time.Minute, sql.Null[string]{V: "it's"[:i], Valid: i > 0}, json.RawMessage(`{"a":1}`),
		})
	}
	ok(db.CreateTable[payment](ctx, store, "payments"))
	const insert = "INSERT INTO payments (id, parent, amount, paid, took, note, doc) VALUES (:id, :parent, :amount, :paid, :took, :note, :doc)"
	tx := pool.MustBeginTx(ctx, nil)
	_, err = tx.NamedExec(insert, want[:2])
	ok(errors.Join(err, tx.Commit()))
	ok(db.Insert(ctx, store, "payments", want[2:]))

	var selected []payment
	text, args, err := sqlx.In("SELECT * FROM payments WHERE id IN (?) ORDER BY id", []uuid.UUID{want[0].ID, want[1].ID, want[2].ID, want[3].ID})
	ok(err)
	ok(pool.Select(&selected, pool.Rebind(text), args...))
	collected, err := db.Collect[payment](ctx, store, q.Table("payments"))
	ok(err)
	if !reflect.DeepEqual(selected, want) || !reflect.DeepEqual(collected, want) {
		t.Errorf("sqlx gave %v\nCollect gave %v\nwant %v", selected, collected, want)
	}

	var total decimal.Decimal
	ok(pool.Get(&total, "SELECT sum(amount) FROM payments WHERE amount > ?::DECIMAL(9,5)", decimal.RequireFromString("0.12345")))
	if total.String() != "12345678901234567897.747" {
		t.Errorf("the sum is %s", total)
	}
	if _, err := pool.NamedExec(insert, want[0]); !errors.As(err, new(*db.ConstraintError)) {
		t.Errorf("a repeated key gave %v", err)
	}
	if err := pool.Get(&selected[0], "SELECT * FROM payments WHERE false"); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("no rows gave %v", err)
	}
}
