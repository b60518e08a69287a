package db_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/db"
)

const eventsSetup = `CREATE TABLE events (id BIGINT, code VARCHAR, n INT CHECK (n >= 0));
	INSERT INTO events SELECT i, i, 1 FROM range(5000) r(i); INSERT INTO events VALUES (5000, '5000', 1)`

// Each migration meets a row that its snapshot lacks: one that suits it, or one that does not.
var migrations = []struct{ sql, bad, fault, query, want string }{
	{"ALTER TABLE events ALTER code TYPE INT", "(-1, 'x', 1)", "cannot cast 'x' to INTEGER", "min(code + 0)", "-1"},
	{"ALTER TABLE events ALTER n TYPE DOUBLE USING 2 - n", "(-1, '-1', 3)", "CHECK constraint events_n_check", "sum(n)", "5002.0"},
	{"ALTER TABLE events ALTER code SET NOT NULL", "(-1, NULL, 1)", "NOT NULL constraint failed", "count(code)", "5002"},
	{"CREATE UNIQUE INDEX by_code ON events (code)", "(-1, '17', 1)", "duplicate key", "count(*) FILTER (code = '-1')", "1"},
	{"CREATE UNIQUE INDEX by_code ON events (trim(code), n + 1) WHERE n > 0", "(-1, ' 17', 1)", "duplicate key", "count(*)", "5002"},
	{"ALTER TABLE events ALTER code TYPE INT, ADD PRIMARY KEY (code)", "(-1, '017', 1)", "duplicate key", "min(code)", "-1"},
	{"ALTER TABLE events ADD CONSTRAINT small CHECK (n < 9)", "(-1, '-1', 9)", "CHECK constraint small", "sum(n)", "5002"},
	{"ALTER TABLE events ADD twice INT AS (code::INT * 2) STORED", "(-1, 'x', 1)", "cannot cast 'x' to INTEGER", "min(twice)", "-2"},
}

func TestMigrationMeetsConcurrentRows(t *testing.T) {
	for _, m := range migrations {
		for _, row := range []string{"(-1, '-1', 1)", m.bad} {
			for _, migratorFirst := range []bool{true, false} {
				t.Run(fmt.Sprint(m.sql, row, migratorFirst), func(t *testing.T) {
					ctx, store := t.Context(), open(t, eventsSetup)
					migrator, writer := must(store.Begin(ctx, nil))(t), must(store.Begin(ctx, nil))(t)
					must(migrator.Exec(ctx, m.sql))(t)
					must(writer.Exec(ctx, "INSERT INTO events VALUES "+row))(t)
					first, second := writer, migrator
					if migratorFirst {
						first, second = migrator, writer
					}
					check(t, first.Commit())
					switch err := second.Commit(); {
					case row != m.bad:
						check(t, err)
						wantRows(t, store, m.want, "SELECT "+m.query+" FROM events")
					case migratorFirst:
						wantAs[*db.ConflictError](t, err)
						wantRows(t, store, "5001", "SELECT count(*) FROM events")
					default:
						wantError(t, err, m.fault)
						must(store.Exec(ctx, "INSERT INTO events VALUES "+row))(t)
					}
				})
			}
		}
	}
}

// Each commit races with inserts, a bulk update, VACUUM and a backup.
func TestMigrationsUnderIngest(t *testing.T) {
	ctx, store := t.Context(), must(db.Open(t.TempDir(), nil))(t)
	defer closeChecked(t, store)
	must(store.Exec(ctx, eventsSetup))(t)
	var last atomic.Int64
	var writers sync.WaitGroup
	last.Store(5000)
	// Each value in the channel is a batch to insert. Several wait there whenever a migration commits.
	batches := make(chan int64, 8)
	for range 3 {
		writers.Go(func() {
			for rows := range batches {
				end := last.Add(rows) + 1
				if _, err := store.Exec(ctx, "INSERT INTO events (id, code, n) SELECT i, i, 1 FROM range($1, $2) r(i)", end-rows, end); err != nil {
					t.Error(err)
				}
			}
		})
	}
	upkeep := make(chan string)
	writers.Go(func() {
		for path := range upkeep {
			_, err := store.Exec(ctx, "UPDATE events SET n = 2 WHERE id % 2 = 0 AND id < 5000; UPDATE events SET n = 1 WHERE id = 4; VACUUM")
			if err = errors.Join(err, store.Backup(ctx, path)); err != nil {
				t.Error(err)
			}
		}
	})
	var backups []string
	for _, sql := range []string{
		"ALTER TABLE events ALTER code TYPE INT", "CREATE UNIQUE INDEX by_code ON events (code)",
		"ALTER TABLE events ALTER code TYPE VARCHAR, ALTER id SET NOT NULL, ADD CHECK (id >= 0)", "CREATE UNIQUE INDEX by_text ON events ('#' || id)",
		"ALTER TABLE events ADD same BOOLEAN AS (id = code::BIGINT) STORED",
	} {
		tx := must(store.Begin(ctx, nil))(t)
		must(tx.Exec(ctx, sql))(t)
		for i := range 20 {
			batches <- []int64{1, 3000, 7, 5000}[i%4]
		}
		backups = append(backups, filepath.Join(t.TempDir(), "copy"))
		upkeep <- backups[len(backups)-1]
		if err := tx.Commit(); err != nil {
			t.Errorf("%s: %v", sql, err)
		}
	}
	close(batches)
	close(upkeep)
	writers.Wait()
	for _, path := range backups {
		copied := must(db.Open(path, nil))(t)
		wantRows(t, copied, "0 | 2499", "SELECT count(*) FILTER (code::BIGINT IS DISTINCT FROM id), count(*) FILTER (n = 2 AND id <> 4) FROM events")
		closeChecked(t, copied)
	}
	wantRows(t, store, fmt.Sprint(last.Load()+1), "SELECT count(DISTINCT code) FROM events WHERE same")
	wantRows(t, store, fmt.Sprint(last.Load()+1), "SELECT count(*) FROM events")
}

func TestMigrationKeepsToTheMemoryLimit(t *testing.T) {
	store := must(db.Open(db.InMemory, &db.Options{MemoryLimit: 32 << 20}))(t)
	defer closeChecked(t, store)
	must(store.Exec(t.Context(), eventsSetup))(t)
	for _, action := range []string{"ALTER code TYPE VARCHAR USING repeat(code, 100000)", "ADD CHECK (md5(repeat(code, 100000)) <> '')"} {
		_, err := store.Exec(t.Context(), "ALTER TABLE events "+action)
		wantError(t, err, "out of memory")
	}
}

func TestRetypedChildKeepsItsForeignKey(t *testing.T) {
	ctx, store := t.Context(), open(t, `CREATE TABLE parents (id INT PRIMARY KEY); INSERT INTO parents VALUES (1), (2);
		CREATE TABLE children (parent INT REFERENCES parents, age VARCHAR); INSERT INTO children VALUES (1, '7')`)
	tx := must(store.Begin(ctx, nil))(t)
	must(tx.Exec(ctx, "ALTER TABLE children ALTER age TYPE INT; INSERT INTO children VALUES (2, 9)"))(t)
	must(store.Exec(ctx, "DELETE FROM parents WHERE id = 2"))(t)
	wantAs[*db.ConflictError](t, tx.Commit())
}
