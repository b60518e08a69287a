package db_test

import (
	"context"
	"testing"

	"github.com/cairn/cairn/db"
)

func TestProgress(t *testing.T) {
	const rows = 300_000
	store := open(t, "CREATE TABLE t AS FROM range(300000) r(i); CHECKPOINT")
	ctx, progress := db.WithProgress(t.Context())
	result := must(store.Query(ctx, "FROM range(1000000000)"))(t)
	if done, total := progress(); done == 0 || done > total/10 || total != 1e9 {
		t.Errorf("a query that waits for its reader is at %d of %d", done, total)
	}
	check(t, result.Close())

	ends := func(name string, want int64, work func(context.Context) error) {
		ctx, progress := db.WithProgress(t.Context())
		check(t, work(ctx))
		if done, total := progress(); done != want || total != want {
			t.Errorf("%s ended at %d of %d, want %d", name, done, total, want)
		}
	}
	ends("a filtered join", 2*rows, func(ctx context.Context) error {
		_, err := store.Exec(ctx, "SELECT count(*) FROM t a JOIN t b USING (i) WHERE a.i < 10")
		return err
	})
	ends("Check", rows, store.Check)
	must(store.Exec(t.Context(), "DELETE FROM t WHERE i % 1000 = 0"))(t)
	ends("Vacuum", rows, store.Vacuum)
}
