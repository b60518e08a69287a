package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cairn/cairn/db"
)

// medianLookup times lookups of random keys from first up to end. Each statement gives first the row's key, and then strings.
func (s *setup) medianLookup(ctx context.Context, store *db.DB, queries []string, first, end, strings int) (time.Duration, error) {
	const lookups = 4000
	random, times := rand.New(rand.NewPCG(s.seed, uint64(end))), make([]time.Duration, max(s.scaled(lookups), 100))
	var found int
	targets := []any{&found}
	for range strings {
		targets = append(targets, new(string))
	}
	for i := range times {
		key, start := first+random.IntN(end-first), time.Now()
		if err := scan(ctx, store, queries[i%len(queries)], []any{key}, targets...); err != nil {
			return 0, err
		}
		if times[i] = time.Since(start); found != key {
			return 0, fmt.Errorf("the lookup of %d found %d", key, found)
		}
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// runRetention keeps the newest rows of eight tables, whose strings repeat four times and then never again. Two of
// the tables share a dictionary. Nothing is vacuumed.
func runRetention(ctx context.Context, s *setup) error {
	const tables, kept, rounds, roundsPerCheck = 8, 20_000, 240, 20
	// A quarter of the rows is replaced in one round, and all of them in the next.
	steps := [...]int{kept / 4, kept}
	return using(ctx, s.path("db"), &db.Options{MemoryLimit: 256 << 20}, func(store *db.DB) error {
		ddl, queries := "CREATE DICTIONARY tokens;", make([]string, tables)
		for t := range tables {
			shared := ""
			if t < 2 {
				shared = "DICTIONARY tokens"
			}
			ddl += fmt.Sprintf("CREATE TABLE t%d (id BIGINT PRIMARY KEY, token VARCHAR %s);", t, shared)
			queries[t] = fmt.Sprintf("SELECT id, token FROM t%d WHERE id = ?", t)
		}
		end := 0
		advance := func(rows int) (err error) {
			for t := 0; t < tables && err == nil; t++ {
				_, err = store.Exec(ctx, fmt.Sprintf(`INSERT INTO t%d SELECT i, md5('%[1]d ' || i // 4) || md5(i // 4 || ' %[1]d') FROM range(%d, %d) r(i);
					DELETE FROM t%[1]d WHERE id < %[4]d`, t, end, end+rows, end+rows-kept))
			}
			end += rows
			return err
		}
		measure := func() (lookup time.Duration, disk int64, err error) {
			awaitMerger(ctx, store)
			lookup, err = s.medianLookup(ctx, store, queries, end-kept, end, 1)
			return lookup, store.Stats().DiskBytes, errors.Join(err,
				expect(ctx, store, kept, "SELECT count(*) FROM t1 WHERE token = md5('1 ' || id // 4) || md5(id // 4 || ' 1')"))
		}
		if _, err := store.Exec(ctx, ddl); err != nil {
			return err
		}
		if err := advance(kept); err != nil {
			return err
		}
		freshLookup, freshDisk, err := measure()
		s.logf("fresh: a lookup takes %v, and the disk %.1f MB", freshLookup, float64(freshDisk)/1e6)
		for round, last := 1, max(s.scaled(rounds), 10); round <= last && err == nil; round++ {
			if err = advance(steps[round%len(steps)]); err != nil || round%roundsPerCheck != 0 && round != last {
				continue
			}
			lookup, disk, err := measure()
			s.logf("round %d: a lookup takes %v, and the disk %.1f MB", round, lookup, float64(disk)/1e6)
			switch {
			case err != nil:
				return err
			case disk > 4*freshDisk:
				return fmt.Errorf("the disk has grown from %d to %d bytes", freshDisk, disk)
			case s.timed && lookup > 2*freshLookup:
				return fmt.Errorf("a lookup has slowed from %v to %v", freshLookup, lookup)
			case store.Stats().Conflicts > 0:
				return errors.New("a lone writer met a conflict")
			}
		}
		return errors.Join(err, store.BackgroundErr())
	})
}

// awaitMerger returns when the database has not changed by itself for a moment.
func awaitMerger(ctx context.Context, store *db.DB) {
	for before := store.Stats(); pause(ctx, 200*time.Millisecond); {
		now := store.Stats()
		if now.Merges == before.Merges && now.DiskBytes == before.DiskBytes {
			return
		}
		before = now
	}
}

// runPages loads three large dictionaries with ample memory, and uses them with little.
func runPages(ctx context.Context, s *setup) error {
	const slowestLookup = 300 * time.Microsecond
	const values = "'user-' || i // 3, left(md5((i // 3)::VARCHAR), 16), '/item/' || hash(i // 3) % 1000000000000"
	path, rows := s.path("db"), max(s.scaled(4_000_000), 30_000)
	err := using(ctx, path, &db.Options{MemoryLimit: 2 << 30}, func(store *db.DB) error {
		_, err := store.Exec(ctx, fmt.Sprintf(`CREATE TABLE t (id BIGINT PRIMARY KEY, a VARCHAR, b VARCHAR, c VARCHAR);
			INSERT INTO t SELECT i, %s FROM range(%d) r(i)`, values, rows))
		return errors.Join(err, expect(ctx, store, 3, "SELECT count(*) FROM cairn_dictionaries() WHERE entries >= ?", rows/3*99/100))
	})
	for _, limit := range []int64{64 << 20, 128 << 20, 256 << 20, 1 << 30} {
		if err != nil {
			break
		}
		err = using(ctx, path, &db.Options{MemoryLimit: limit}, func(store *db.DB) error {
			lookup, err := s.medianLookup(ctx, store, []string{"SELECT id, a, b, c FROM t WHERE id = ?"}, 0, rows, 3)
			held := store.Stats().MemoryBytes
			s.logf("%d MiB: a lookup takes %v, and %d MiB are held", limit>>20, lookup, held>>20)
			if err == nil && (s.timed && lookup > slowestLookup || held > limit) {
				err = fmt.Errorf("with %d MiB a lookup takes %v, and %d MiB are held", limit>>20, lookup, held>>20)
			}
			timed := func(name string, want int, sql string) error {
				start := time.Now()
				err := expect(ctx, store, want, sql)
				s.logf("%d MiB: %s takes %v", limit>>20, name, time.Since(start).Round(time.Millisecond))
				return err
			}
			return errors.Join(err,
				timed("an equality filter", 3, "SELECT count(*) FROM t WHERE b = left(md5('7777'), 16)"),
				timed("a scan of all strings", rows, "SELECT count(*) FROM (SELECT id AS i, a, b, c FROM t) WHERE (a, b, c) = ("+values+")"))
		})
	}
	return err
}

// runFailedLoads has each of 24 tables refuse a load at its end, for a repeated key.
func runFailedLoads(ctx context.Context, s *setup) error {
	const loads, slack = 24, 1 << 20
	rows := max(s.scaled(600_000), 20_000)
	return using(ctx, s.path("db"), &db.Options{MemoryLimit: 128 << 20}, func(store *db.DB) error {
		held := func() int64 {
			awaitMerger(ctx, store)
			stats := store.Stats()
			return stats.MemoryBytes - 2*stats.CacheBytes // the cache counts twice, for the garbage collector
		}
		for t := range loads {
			if _, err := store.Exec(ctx, fmt.Sprintf("CREATE TABLE t%d (id BIGINT PRIMARY KEY, token VARCHAR); INSERT INTO t%[1]d VALUES (0, '')", t)); err != nil {
				return err
			}
		}
		before := held()
		for t := range loads {
			_, err := store.Exec(ctx, fmt.Sprintf("INSERT INTO t%d SELECT i, md5((i // 4)::VARCHAR) FROM range(%d) r(i)", t, rows))
			if _, refused := errors.AsType[*db.ConstraintError](err); !refused {
				return errors.Join(err, fmt.Errorf("load %d was not refused for its key", t))
			}
		}
		after := held()
		s.logf("apart from the cache, %.1f MiB were held before the loads and %.1f after", float64(before)/(1<<20), float64(after)/(1<<20))
		if after > before+slack {
			return fmt.Errorf("the failed loads have left %d bytes", after-before)
		}
		return expect(ctx, store, 0, "SELECT count(*) FROM cairn_dictionaries()")
	})
}
