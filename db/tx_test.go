package db_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

const hits = "CREATE TABLE h (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO h VALUES (1, 0), (2, 0)"

// connect returns a connection on which some SQL has run.
func connect(t *testing.T, store *db.DB, text string) *db.Conn {
	conn := store.Conn()
	t.Cleanup(func() { check(t, conn.Close()) })
	execute(t, conn, text)
	return conn
}

func failure(t *testing.T, on db.Querier, text string) error {
	_, err := on.Exec(t.Context(), text)
	return err
}

func TestNestedUpdate(t *testing.T) {
	ctx, store, errInner := t.Context(), open(t, hits), errors.New("inner")
	check(t, store.Update(ctx, func(tx *db.Tx) error {
		execute(t, tx, "SAVEPOINT outside; INSERT INTO h SELECT i, 1 FROM range(10, 20010) r(i)")
		earlier := must(tx.Query(ctx, "FROM h"))(t)
		var later *db.Rows
		wantIs(t, tx.Update(ctx, func(tx *db.Tx) error {
			check(t, tx.Update(ctx, func(tx *db.Tx) error { return failure(t, tx, "UPDATE h SET n = 7") }))
			later = must(tx.Query(ctx, "FROM h"))(t)
			wantError(t, failure(t, tx, "ROLLBACK TO outside"), "there is no savepoint outside")
			return errInner
		}), errInner)
		_, err := linesOf(later)
		wantError(t, err, "rolled back to a savepoint")
		if rows := len(must(linesOf(earlier))(t)); rows != 20002 {
			t.Errorf("a query from before the savepoint has %d rows", rows)
		}
		func() {
			defer func() { _ = recover() }()
			_ = tx.Update(ctx, func(tx *db.Tx) error { panic(execute(t, tx, "DELETE FROM h")) })
		}()
		return tx.Update(ctx, func(tx *db.Tx) error { return failure(t, tx, "UPDATE h SET n = 5 WHERE id = 1") })
	}))
	wantRows(t, store, "20002 | 20005", "SELECT count(*), sum(n) FROM h")
}

// increments are ways to add one to the counter with id 1. Each reads its value first if it has a query.
var increments = []struct{ lock, query, write string }{
	{write: "UPDATE h SET n = n + 1 WHERE id = 1"},
	{lock: "SAVEPOINT s", write: "INSERT INTO h VALUES (1, 1) ON CONFLICT DO UPDATE SET n = n + 1"},
	{query: "SELECT n FROM h WHERE id = 1 FOR UPDATE", write: "UPDATE h SET n = ? WHERE id = 1"},
	{lock: "LOCK TABLE h", query: "SELECT n FROM h WHERE id = 1", write: "UPDATE h SET n = ? WHERE id = 1"},
}

func increment(pool *sql.DB, way int) error {
	tx, err := pool.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	steps, args := increments[way], []any(nil)
	if _, err := tx.Exec(steps.lock); err != nil {
		return err
	}
	if steps.query != "" {
		var n int
		if err := tx.QueryRow(steps.query).Scan(&n); err != nil {
			return err
		}
		args = append(args, n+1)
	}
	if _, err := tx.Exec(steps.write, args...); err != nil {
		return err
	}
	return tx.Commit()
}

func TestContendedTransactionsAllCommit(t *testing.T) {
	const writers, each = 16, 20
	for _, ways := range [][]int{{0}, {1}, {2}, {0, 1, 2, 3}} {
		pool := must(sql.Open("cairn", ":memory:?lock_timeout=1min"))(t)
		must(pool.Exec(hits))(t)
		if ways[0] == 1 {
			must(pool.Exec("DELETE FROM h"))(t) // so that they fight over a key that no row has
		}
		var group errgroup.Group
		for writer := range writers {
			group.Go(func() (err error) {
				for i := 0; i < each && err == nil; i++ {
					switch {
					case writer == 0:
						_, err = pool.Exec("INSERT INTO h VALUES (1, 1) ON CONFLICT DO UPDATE SET n = n + 1; CHECKPOINT")
					case writer == 1 && len(ways) > 1:
						_, err = pool.Exec("BEGIN IMMEDIATE; SELECT * FROM h; UPDATE h SET n = n + 1 WHERE id = 1; COMMIT")
					default:
						err = increment(pool, ways[writer%len(ways)])
					}
				}
				if err != nil {
					err = fmt.Errorf("writer %d, among the ways %v: %w", writer, ways, err)
				}
				return err
			})
		}
		check(t, group.Wait())
		var n int
		check(t, errors.Join(pool.QueryRow("SELECT n FROM h WHERE id = 1").Scan(&n), pool.Close()))
		if n != writers*each {
			t.Errorf("in the ways %v the counter reached %d", ways, n)
		}
	}
}

func TestOnlyAFirstStatementMovesItsSnapshot(t *testing.T) {
	store := open(t, hits)
	first, reader, elsewhere := connect(t, store, "BEGIN"), connect(t, store, "BEGIN; FROM h"), connect(t, store, "BEGIN")
	execute(t, store, "UPDATE h SET n = 10 WHERE id = 1; CHECKPOINT")
	wantRows(t, first, "11", "UPDATE h SET n = n + 1 WHERE id = 1 RETURNING n")
	wantRows(t, reader, "1", "UPDATE h SET n = n + 1 WHERE id = 1 RETURNING n")
	// It meets no one, so it neither waits nor moves.
	execute(t, elsewhere, "SET lock_timeout = '1h'; UPDATE h SET n = 1 WHERE id = 2")
	wantRows(t, elsewhere, "0", "SELECT n FROM h WHERE id = 1")
	execute(t, first, "COMMIT")
	execute(t, elsewhere, "COMMIT")
	wantAs[*db.ConflictError](t, failure(t, reader, "COMMIT"))

	// A later FOR UPDATE must not give a row that is out of date. New rows do not matter to it.
	execute(t, reader, "BEGIN; FROM h")
	execute(t, store, "INSERT INTO h VALUES (3, 0)")
	execute(t, reader, "FROM h FOR UPDATE; ROLLBACK; BEGIN; FROM h")
	execute(t, store, "DELETE FROM h WHERE id = 3")
	_, err := db.Collect[int](t.Context(), reader, q.SQL("SELECT n FROM h FOR UPDATE"))
	wantAs[*db.ConflictError](t, err)
}

func TestWaitsEnd(t *testing.T) {
	store := open(t, hits)
	holder := connect(t, store, "BEGIN; UPDATE h SET n = 1 WHERE id = 1")
	waiter := connect(t, store, "SET lock_timeout = '1h'; BEGIN")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := waiter.Exec(ctx, "UPDATE h SET n = 2 WHERE id = 1")
	wantIs(t, err, context.DeadlineExceeded)
	wantRows(t, waiter, "0", "SELECT n FROM h WHERE id = 1")
	wantIs(t, failure(t, waiter, "LOCK h NOWAIT"), db.ErrLockTimeout)

	// When the wait for a row runs out, the first to commit wins.
	execute(t, waiter, "ROLLBACK; SET lock_timeout = 5; BEGIN; UPDATE h SET n = 2 WHERE id = 1; COMMIT")
	wantAs[*db.ConflictError](t, failure(t, holder, "COMMIT"))

	execute(t, holder, "BEGIN IMMEDIATE")
	wantRows(t, waiter, "2", "SELECT max(n) FROM h")
	for _, text := range []string{"BEGIN IMMEDIATE", "BEGIN; LOCK h", "BEGIN; FROM h FOR UPDATE", "INSERT INTO h VALUES (3, 0)"} {
		err := failure(t, waiter, text)
		wantIs(t, err, db.ErrLockTimeout)
		wantAs[*db.ConflictError](t, err)
		if waiter.InTransaction() {
			t.Fatalf("%s leaves a transaction open", text)
		}
	}
	execute(t, holder, "ROLLBACK")
	execute(t, waiter, "INSERT INTO h VALUES (3, 0)")
	wantIs(t, failure(t, waiter, "BEGIN READ ONLY; FROM h FOR UPDATE"), db.ErrReadOnly)
}

func TestDeadlockFailsOneAtOnce(t *testing.T) {
	store := open(t, "CREATE TABLE t0 (n INTEGER); CREATE TABLE t1 (n INTEGER)")
	conns := []*db.Conn{connect(t, store, "SET lock_timeout = '1h'; BEGIN; LOCK t0"), connect(t, store, "SET lock_timeout = '1h'; BEGIN; LOCK t1")}
	outcomes := make(chan error)
	for i, conn := range conns {
		go func() {
			err := failure(t, conn, fmt.Sprint("LOCK t", 1-i))
			outcomes <- errors.Join(err, failure(t, conn, "ROLLBACK"))
		}()
	}
	a, b := <-outcomes, <-outcomes
	if (a == nil) == (b == nil) {
		t.Fatalf("the outcomes are %v and %v", a, b)
	}
	wantAs[*db.ConflictError](t, errors.Join(a, b))
}
