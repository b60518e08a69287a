package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/bench/internal/documents"
	"github.com/cairn/cairn/db"
)

// runJSON holds shredded documents against plain columns, and against the same documents stored as strings.
func runJSON(ctx context.Context, s *setup) (faults error) {
	for _, shape := range documents.Shapes {
		if s.wants(shape.Name) {
			faults = errors.Join(faults, using(ctx, s.path(shape.Name), &db.Options{Files: s.folder}, func(store *db.DB) error { return s.compareJSON(ctx, store, shape) }))
		}
	}
	return faults
}

// inTurns returns the median times of two kinds of work.
func inTurns(runs int, first, second func() error) (medians [2]time.Duration, _ error) {
	var times [2][]time.Duration
	for range runs {
		for i, work := range []func() error{first, second} {
			began := time.Now()
			if err := work(); err != nil {
				return medians, err
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	for i := range times {
		medians[i] = slices.Sorted(slices.Values(times[i]))[runs/2]
	}
	return medians, nil
}

func (s *setup) compareJSON(ctx context.Context, store *db.DB, shape documents.Shape) (faults error) {
	run := func(sql string) func() error {
		return func() error {
			_, err := store.Exec(ctx, sql)
			return err
		}
	}
	compare := func(name string, most float64, runs int, first, second func() error) {
		times, err := inTurns(runs, first, second)
		ratio := float64(times[0]) / float64(times[1])
		s.logf("%s, %s: %.2f ms against %.2f, %.2f times", shape.Name, name, times[0].Seconds()*1e3, times[1].Seconds()*1e3, ratio)
		if err == nil && s.timed && ratio > most {
			err = fmt.Errorf("%s, %s: %.2f times, of %g allowed", shape.Name, name, ratio, most)
		}
		faults = errors.Join(faults, err)
	}
	if err := run("COPY (" + shape.Query(max(s.scaled(3_000_000), 10_000)) + ") TO 'rows.parquet'")(); err != nil {
		return err
	}
	load := func(table, encoding string) func() error {
		return run(fmt.Sprintf("CREATE OR REPLACE TABLE %s (plan VARCHAR, ms INTEGER, props JSON %s); COPY %[1]s FROM 'rows.parquet'", table, encoding))
	}
	compare("loading, against strings", 1.5, 3, load("shredded", ""), load("strings", "ENCODING fsst"))
	var share float64
	const bytesOf = `(SELECT sum(bytes) FROM cairn_segments('%s') WHERE "column" = 'props')`
	faults = errors.Join(faults, scan(ctx, store, fmt.Sprintf("SELECT "+bytesOf+" / "+bytesOf, "shredded", "strings"), nil, &share))
	if s.logf("%s: %.2f of the space of strings", shape.Name, share); share > 0.6 && s.timed {
		faults = errors.Join(faults, fmt.Errorf("%s takes %.2f of the space of strings", shape.Name, share))
	}
	read := func(table string) func() error {
		return func() error {
			rows, err := store.Query(ctx, "SELECT props FROM "+table)
			if err != nil {
				return err
			}
			_, err = db.ScanAll[string](rows)
			return err
		}
	}
	compare("reading whole, against strings", 1.5, 5, read("shredded"), read("strings"))
	for _, q := range documents.Questions {
		compare(q.Name+", against a column", 3, 21, run(q.ByPath("shredded", shape)), run(q.ByColumn("shredded")))
		faults = errors.Join(faults, expect(ctx, store, 0, "SELECT count(*) FROM ("+q.ByPath("shredded", shape)+" EXCEPT "+q.ByColumn("shredded")+")"))
	}
	const rare = "SELECT count(props->>'flag7'), count(DISTINCT props->>'value') FROM "
	compare("a rare key and one of mixed types, against strings", 1, 5, run(rare+"shredded"), run(rare+"strings"))
	return errors.Join(faults, expect(ctx, store, 0, "SELECT (SELECT sum(hash(props)) FROM shredded) - (SELECT sum(hash(props)) FROM strings)"))
}
