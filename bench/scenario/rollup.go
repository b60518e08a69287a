package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
)

const hourlyQuery = "SELECT date_trunc('hour', ts) AS hour, plan, count(*) AS events, sum(bytes) AS bytes, avg(ms) AS ms, max(ms) AS slowest FROM usage GROUP BY ALL"

type usage struct {
	Time  time.Time `cairn:"ts"`
	Plan  string
	Bytes int64
	Ms    float64
}

// runRollup reads an hourly rollup of 90 days during an ingest that goes as fast as it can, and measures what the view costs that.
func runRollup(ctx context.Context, s *setup) error {
	return using(ctx, s.path("db"), nil, func(store *db.DB) error {
		_, err := store.Exec(ctx, fmt.Sprintf(`CREATE TABLE usage AS SELECT now() - to_microseconds((%[1]d - i) * (90 * 86400000000 // %[1]d)) AS ts,
			'plan ' || hash(i) %% 4 AS plan, (hash(-i) %% 100000)::BIGINT AS bytes, hash(i) // 4 %% 90000 / 100 AS ms FROM range(%[1]d) r(i)`, s.scaled(100_000_000)))
		if err != nil {
			return err
		}
		length := s.lasts(10 * time.Second)
		var without, with float64
		var answers []time.Duration
		for range 2 { // in turns, since the table grows
			rate, _, err := ingestUsage(ctx, store, length, false)
			if without += rate / 2; err != nil {
				return err
			}
			began := time.Now()
			if _, err := store.Exec(ctx, "CREATE MATERIALIZED VIEW hourly AS "+hourlyQuery+"; CHECKPOINT"); err != nil {
				return err
			}
			s.logf("the rollup has caught up after %d ms", time.Since(began).Milliseconds())
			rate, times, err := ingestUsage(ctx, store, length, true)
			with, answers = with+rate/2, append(answers, times...)
			const exact = "SELECT hour, plan, events, bytes, slowest FROM "
			err = errors.Join(err, expect(ctx, store, 0, "SELECT count(*) FROM ("+exact+"("+hourlyQuery+") EXCEPT "+exact+"hourly)"))
			if _, dropErr := store.Exec(ctx, "DROP VIEW hourly"); err != nil || dropErr != nil {
				return errors.Join(err, dropErr)
			}
		}
		slices.Sort(answers)
		median := answers[len(answers)/2]
		s.logf("%d answers: median %.1f ms, p99 %.1f ms", len(answers), median.Seconds()*1e3, p99Millis(answers))
		s.logf("ingest: %.0f rows a second alone, and %.0f with the rollup and its reader", without, with)
		if s.timed && (median > 10*time.Millisecond || with < 0.8*without) {
			return errors.New("an answer must take under 10 ms, and the ingest lose under a fifth of its rate")
		}
		return nil
	})
}

// ingestUsage commits batches for some time, and returns their rows a second. With reads it times the view ten times a second.
func ingestUsage(ctx context.Context, store *db.DB, length time.Duration, reads bool) (rate float64, answers []time.Duration, _ error) {
	group, ctx := errgroup.WithContext(ctx)
	running, stop := context.WithTimeout(ctx, length)
	defer stop()
	group.Go(func() error {
		batch, began := make([]usage, 1000), time.Now()
		for rows := 0; running.Err() == nil; rows += len(batch) {
			now := time.Now()
			for i := range batch {
				n := int64(rows+i) * 2654435761 >> 8
				batch[i] = usage{now, [...]string{"plan 0", "plan 1", "plan 2", "plan 3"}[n%4], n % 100000, float64(n%90001) / 100}
			}
			if err := db.Insert(ctx, store, "usage", batch); err != nil {
				return err
			}
			rate = float64(rows+len(batch)) / time.Since(began).Seconds()
		}
		return nil
	})
	group.Go(func() error {
		for more := reads; more; more = pause(running, 100*time.Millisecond) {
			began := time.Now()
			if _, err := countRows(ctx, store, "FROM hourly"); err != nil {
				return err
			}
			answers = append(answers, time.Since(began))
		}
		return nil
	})
	err := group.Wait()
	return rate, answers, err
}
