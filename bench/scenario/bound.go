package main

import (
	"context"
	"runtime/debug"

	"github.com/cairn/cairn/db"
)

// tightLimit is the memory limit of the scenarios that check the documented bound on resident memory.
const tightLimit = 256 << 20

// withinBound runs work, and fails if resident memory passes twice tightLimit and 50 MiB.
func (s *setup) withinBound(work func() error) error {
	debug.FreeOSMemory() // what earlier work has left is not this one's
	return s.within(2*tightLimit+50<<20, work)
}

// usingTight is using with tightLimit, after some SQL.
func (s *setup) usingTight(ctx context.Context, threads int, sql string, work func(*db.DB) error) error {
	return using(ctx, s.path("db"), &db.Options{MemoryLimit: tightLimit, Threads: threads, Files: s.folder}, func(store *db.DB) error {
		if _, err := store.Exec(ctx, sql); err != nil {
			return err
		}
		return work(store)
	})
}

// countRows reads a whole result.
func countRows(ctx context.Context, on db.Querier, sql string) (count int, _ error) {
	rows, err := on.Query(ctx, sql)
	if err != nil {
		return 0, err
	}
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		count += b.Len
	}
	return count, rows.Close()
}
