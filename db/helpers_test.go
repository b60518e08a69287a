package db_test

import (
	"context"
	"errors"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
)

// must is used as must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func wantIs(t testing.TB, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want %v", err, target)
	}
}

// open returns a database in memory, after running some SQL. It is checked for damage and leaks at the end.
func open(t testing.TB, setup string) *db.DB {
	t.Helper()
	checkGoroutines(t)
	store := must(db.Open(db.InMemory, &db.Options{Threads: 2}))(t)
	t.Cleanup(func() { closeChecked(t, store) })
	must(store.Exec(t.Context(), setup))(t)
	return store
}

func closeChecked(t testing.TB, store *db.DB) {
	t.Helper()
	if held := store.Stats().QueryBytes; held != 0 {
		t.Errorf("queries still hold %d bytes", held)
	}
	if err := errors.Join(store.Check(context.Background()), store.Close()); err != nil {
		t.Error(err)
	}
}

// checkGoroutines fails the test if it ends with more goroutines than it has now.
func checkGoroutines(t testing.TB) {
	before := runtime.NumGoroutine()
	t.Cleanup(func() {
		if !eventually(func() bool { return runtime.NumGoroutine() <= before }) {
			var stacks strings.Builder
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
			t.Errorf("goroutines were left behind:\n%s", &stacks)
		}
	})
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// wantRows compares a query's rows, with "; " between them.
func wantRows(t testing.TB, on db.Querier, want, text string, args ...any) {
	t.Helper()
	rows := must(on.Query(t.Context(), text, args...))(t)
	if got := strings.Join(must(linesOf(rows))(t), "; "); got != want {
		t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
	}
}

func wantAs[E error](t testing.TB, err error) {
	t.Helper()
	if found, ok := errors.AsType[E](err); !ok {
		t.Errorf("got the error %v, want a %T", err, found)
	}
}
