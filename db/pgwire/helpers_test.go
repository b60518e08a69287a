package pgwire_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
)

var ctx = context.Background()

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shortDir returns a folder whose path suits a socket, which that of t.TempDir may not.
func shortDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "pg") //nolint:usetesting // see above
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

type fixture struct {
	*testing.T
	store  *db.DB
	server *pgwire.Server
}

// serve opens a database whose own SQL may reach any file, with a table of three items.
func serve(t *testing.T, options *pgwire.Options) fixture {
	store, err := db.Open(filepath.Join(shortDir(t), "db"), &db.Options{AnyFile: true})
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	_, err = store.Exec(ctx, `CREATE TABLE items (id INTEGER PRIMARY KEY, name VARCHAR, price DECIMAL(9, 2)); CREATE SEQUENCE numbers;
		INSERT INTO items VALUES (1, 'lamp', 58), (2, 'tent', 189.5), (3, NULL, NULL)`)
	check(t, err)
	server, err := pgwire.Serve(store, options)
	check(t, err)
	t.Cleanup(func() { check(t, server.Close()) })
	return fixture{t, store, server}
}

func (f fixture) try(settings string) (*pgx.Conn, error) {
	conn, err := pgx.Connect(ctx, "user=anyone port=5432 host="+f.store.Dir()+" "+settings)
	if err == nil {
		f.Cleanup(func() { _ = conn.Close(ctx) })
	}
	return conn, err
}

func (f fixture) connect(settings string) *pgx.Conn {
	f.Helper()
	conn, err := f.try(settings)
	check(f, err)
	return conn
}

func exec(t testing.TB, conn *pgx.Conn, sql string) string {
	t.Helper()
	tag, err := conn.Exec(ctx, sql)
	check(t, err)
	return tag.String()
}

func want[T comparable](t testing.TB, conn *pgx.Conn, expected T, sql string, args ...any) {
	t.Helper()
	var got T
	if err := conn.QueryRow(ctx, sql, args...).Scan(&got); err != nil || got != expected {
		t.Errorf("%s gives %v and %v, want %v", sql, got, err, expected)
	}
}

func wantCode(t testing.TB, err error, code string) *pgconn.PgError {
	t.Helper()
	fault, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || fault.Code != code {
		t.Fatalf("the error is %v, want one with the code %s", err, code)
	}
	return fault
}

func wantFailure(t testing.TB, conn *pgx.Conn, code, sql string, args ...any) *pgconn.PgError {
	t.Helper()
	_, err := conn.Exec(ctx, sql, args...)
	return wantCode(t, err, code)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until", what)
		}
	}
}
