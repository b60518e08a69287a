package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
)

// roundsSlack is the growth of resident memory that means nothing. Over half of 10,000 rounds it is 1.7 KB a round.
const roundsSlack = 8 << 20

// runRounds repeats what a service does all day, and fails if the process grows. Run it with cgo and
// without: with it Pebble allocates outside Go's heap, where only the resident size shows a leak.
func runRounds(ctx context.Context, s *setup) error {
	const (
		load  = "INSERT INTO t SELECT i, hash(i) // 2, 'kind ' || i % 50 FROM range(20000) r(i)"
		query = "SELECT count(*) FROM t WHERE v % 2 >= 0 AND kind <> ''"
	)
	path, options := s.path("db"), &db.Options{MemoryLimit: soakMemory, Threads: 2}
	err := using(ctx, path, options, func(store *db.DB) error {
		if _, err := store.Exec(ctx, "CREATE TABLE t (i BIGINT, v BIGINT, kind VARCHAR); CREATE TABLE counter AS SELECT 0 AS n"); err != nil {
			return err
		}
		err := s.staysFlat("load, query and delete", func() error {
			_, loadErr := store.Exec(ctx, load)
			queryErr := expect(ctx, store, 20000, query)
			_, deleteErr := store.Exec(ctx, "DELETE FROM t")
			return errors.Join(loadErr, queryErr, deleteErr)
		})
		_, loadErr := store.Exec(ctx, load)
		return errors.Join(err, loadErr)
	})
	reopen := func(write string) func() error {
		return func() error {
			return using(ctx, path, options, func(store *db.DB) error {
				_, err := store.Exec(ctx, write)
				return errors.Join(err, expect(ctx, store, 20000, query))
			})
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(s.staysFlat("open, query and close", reopen("")), s.staysFlat("open, write and close", reopen("UPDATE counter SET n = n + 1")))
}

func (s *setup) staysFlat(name string, round func() error) error {
	if !s.wants(name) {
		return nil
	}
	const samples = 20
	rounds, resident := max(s.scaled(10_000)/samples, 1), make([]int64, samples)
	for i := range resident {
		for range rounds {
			if err := round(); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		debug.FreeOSMemory()
		resident[i] = worker.ResidentBytes()
	}
	early, late := settledLeast(resident)
	s.logf("%s: %d rounds; resident %.1f MiB in the second quarter, and %.1f in the last", name, rounds*samples, float64(early)/(1<<20), float64(late)/(1<<20))
	if late > early+roundsSlack {
		return fmt.Errorf("%s: resident memory grew from %d to %d", name, early, late)
	}
	return nil
}
