package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
)

const (
	soakAccounts = 1000
	soakMemory   = 64 << 20
	soakSamples  = 40
)

// A soak keeps the amount of data steady, so that whatever grows is a leak. Every snapshot must
// have balances that sum to zero, and a ledger that describes the events exactly.
type soak struct {
	*setup
	store        *db.DB
	keptEvents   int
	next, column atomic.Int64
	cancelled    atomic.Int64
}

type soakActor struct {
	name string
	rest time.Duration
	step func(context.Context, *rand.Rand) error
}

func runSoak(ctx context.Context, s *setup) error {
	goroutines := runtime.NumGoroutine()
	err := using(ctx, s.path("db"), &db.Options{MemoryLimit: soakMemory, Threads: 2}, func(store *db.DB) error {
		return (&soak{setup: s, store: store, keptEvents: s.scaled(300_000)}).run(ctx)
	})
	for wait := 0; err == nil && runtime.NumGoroutine() > goroutines; wait++ {
		pause(ctx, 10*time.Millisecond)
		if wait == 500 {
			err = fmt.Errorf("%d goroutines are left after closing", runtime.NumGoroutine()-goroutines)
		}
	}
	return err
}

// run lets each actor repeat its step on a goroutine of its own, with pauses that keep the process within its allowance
// of processor time. It samples resources meanwhile, and fails if they grow, or if the invariants do not hold at the
// end.
func (s *soak) run(ctx context.Context) error {
	_, err := s.store.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE accounts (id BIGINT PRIMARY KEY, balance BIGINT NOT NULL);
		INSERT INTO accounts SELECT i, 0 FROM range(%d) r(i);
		CREATE TABLE events (id BIGINT PRIMARY KEY, kind VARCHAR, note VARCHAR, amount BIGINT);
		CREATE TABLE ledger (slot BIGINT PRIMARY KEY, events BIGINT, amount BIGINT);
		INSERT INTO ledger SELECT i, 0, 0 FROM range(4) r(i)`, soakAccounts))
	if err == nil {
		err = s.add(ctx, 0, s.keptEvents)
	}
	if err != nil {
		return err
	}
	length := s.lasts(20 * time.Minute)
	beat := min(length/200, 100*time.Millisecond)
	actors := []soakActor{
		{"transfer", beat / 4, s.transfer}, {"transfer", beat / 4, s.transfer}, {"append", beat, s.append}, {"append", beat, s.append},
		{"expire", 10 * beat, s.expire}, {"read", 5 * beat, s.read}, {"cancel", 5 * beat, s.cancel}, {"alter", 20 * beat, s.alter},
		{"backup", 50 * beat, s.backup}, {"vacuum", 100 * beat, func(ctx context.Context, _ *rand.Rand) error { return s.store.Vacuum(ctx) }},
	}
	group, failed := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(failed)
	defer stop()
	start, cpu := time.Now(), worker.CPUTime()
	overdrawn := func() time.Duration {
		return max(time.Duration(float64(worker.CPUTime()-cpu)/s.busy)-time.Since(start), 0)
	}
	for i, actor := range actors {
		group.Go(func() error {
			random, steps := rand.New(rand.NewPCG(s.seed, uint64(i))), 0
			for ; pause(running, actor.rest+overdrawn()); steps++ {
				if err := actor.step(ctx, random); err != nil {
					return fmt.Errorf("%s, step %d: %w", actor.name, steps, err)
				}
			}
			s.logf("%s: %d steps", actor.name, steps)
			return nil
		})
	}
	var samples []soakSample
	for len(samples) < soakSamples && pause(running, length/soakSamples) {
		samples = append(samples, s.sample())
	}
	stop()
	if err := group.Wait(); err != nil {
		return err
	}
	s.logf("%d statements were cancelled in time to stop them; %+v", s.cancelled.Load(), s.store.Stats())
	if held := s.store.Stats().QueryBytes; held != 0 {
		return fmt.Errorf("queries still hold %d bytes", held)
	}
	return errors.Join(invariants(ctx, s.store), flat(samples))
}

func (s *soak) transfer(ctx context.Context, random *rand.Rand) error {
	from, to, amount := random.IntN(soakAccounts), random.IntN(10), random.IntN(100)
	return s.store.Update(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE accounts SET balance = balance - ? WHERE id = ?;
			UPDATE accounts SET balance = balance + ? WHERE id = ?`, amount, from, amount, to)
		return err
	})
}

func (s *soak) append(ctx context.Context, random *rand.Rand) error {
	rows := 1 + random.IntN(100)
	if random.IntN(20) == 0 {
		rows = 1 + random.IntN(s.keptEvents/20)
	}
	return s.add(ctx, random.IntN(3), rows)
}

func (s *soak) add(ctx context.Context, slot, rows int) error {
	end := s.next.Add(int64(rows))
	return s.store.Update(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, fmt.Sprintf(`
			INSERT INTO events (id, kind, note, amount) SELECT i, 'kind ' || (i // 1000), 'note ' || (i * 7919), i %% 97 FROM range(%[1]d, %[2]d) r(i);
			UPDATE ledger SET events = events + %[2]d - %[1]d, amount = amount + (SELECT sum(i %% 97) FROM range(%[1]d, %[2]d) r(i)) WHERE slot = %[3]d`,
			end-int64(rows), end, slot))
		return err
	})
}

// expire deletes the oldest events, and a scattering of the others.
func (s *soak) expire(ctx context.Context, random *rand.Rand) error {
	doomed := fmt.Sprintf("FROM events WHERE id < %d OR id %% 5003 = %d", s.next.Load()-int64(s.keptEvents), random.IntN(5003))
	return s.store.Update(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE ledger SET events = events - (SELECT count(*) `+doomed+`),
			amount = amount - (SELECT coalesce(sum(amount), 0) `+doomed+`) WHERE slot = 3; DELETE `+doomed)
		return err
	})
}

func invariants(ctx context.Context, on db.Querier) error {
	return errors.Join(
		expect(ctx, on, fmt.Sprint(soakAccounts, " 0"), `SELECT count(*) || ' ' || sum(balance) FROM accounts`),
		expect(ctx, on, true, `SELECT count(*) = (SELECT sum(events) FROM ledger) AND sum(amount) = (SELECT sum(amount) FROM ledger) FROM events`))
}

// soakQueries all count nothing.
var soakQueries = []string{
	`SELECT count(*) FROM events WHERE kind <> 'kind ' || (id // 1000) OR note <> 'note ' || (id * 7919)`,
	`SELECT count(*) FROM (SELECT note FROM events GROUP BY 1 HAVING count(*) > 1)`,
	`SELECT count(*) FROM events a JOIN events b USING (note) WHERE a.id <> b.id`,
	`SELECT count(*) FROM (SELECT id - lag(id) OVER (PARTITION BY kind ORDER BY id) AS step FROM events) WHERE step <= 0`,
}

func (s *soak) read(ctx context.Context, random *rand.Rand) error {
	return s.store.View(ctx, func(tx *db.Tx) error {
		return errors.Join(invariants(ctx, tx), expect(ctx, tx, 0, soakQueries[random.IntN(len(soakQueries))]))
	})
}

// cancel stops a statement at a random moment, or leaves its result half read. The write changes no sum.
func (s *soak) cancel(ctx context.Context, random *rand.Rand) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(random.Int64N(int64(30*time.Millisecond))))
	defer cancel()
	statements := append([]string{`SELECT * FROM events ORDER BY note`, `UPDATE events SET amount = id % 97 WHERE id % 50 = 0`}, soakQueries...)
	rows, err := s.store.Query(ctx, statements[random.IntN(len(statements))])
	if err == nil {
		err = rows.Close()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		s.cancelled.Add(1)
		return nil
	}
	return err
}

func (s *soak) alter(ctx context.Context, _ *rand.Rand) error {
	n := s.column.Add(1)
	_, err := s.store.Exec(ctx, fmt.Sprintf(`ALTER TABLE events ADD COLUMN fresh BIGINT DEFAULT %[1]d;
		ALTER TABLE events RENAME COLUMN fresh TO extra%[1]d; ALTER TABLE events DROP COLUMN IF EXISTS extra%[2]d;
		CREATE OR REPLACE TABLE summary AS SELECT kind, count(*) AS n FROM events GROUP BY 1`, n, n-1))
	if err != nil {
		return err
	}
	return expect(ctx, s.store, 0, fmt.Sprintf(`SELECT count(*) FROM events WHERE extra%[1]d IS DISTINCT FROM %[1]d`, n))
}

func (s *soak) backup(ctx context.Context, _ *rand.Rand) error {
	path := s.path("backup")
	if err := s.store.Backup(ctx, path); err != nil {
		return err
	}
	err := using(ctx, path, &db.Options{MemoryLimit: soakMemory, MustExist: true}, func(copied *db.DB) error { return invariants(ctx, copied) })
	return errors.Join(err, os.RemoveAll(path))
}

// A soakSample has a value for each of soakMeasures.
type soakSample [len(soakMeasures)]int64

var soakMeasures = [...]struct {
	name string
	// slack is the growth that means nothing: buffers that fill once, and chance.
	slack int64
}{{"live heap", 24 << 20}, {"charged memory", 16 << 20}, {"goroutines", 12}, {"disk", 32 << 20}, {"resident memory", 32 << 20}}

func (s *soak) sample() soakSample {
	var memory runtime.MemStats
	debug.FreeOSMemory()
	runtime.ReadMemStats(&memory)
	stats := s.store.Stats()
	sample := soakSample{int64(memory.HeapAlloc), stats.MemoryBytes - stats.QueryBytes, int64(runtime.NumGoroutine()), stats.DiskBytes, worker.ResidentBytes()}
	s.logf("heap %d MiB, charged %d MiB, %d goroutines, disk %d MiB, resident %d MiB, %d commits",
		sample[0]>>20, sample[1]>>20, sample[2], sample[3]>>20, sample[4]>>20, stats.Commits)
	return sample
}

func flat(samples []soakSample) (err error) {
	for i, measure := range soakMeasures {
		values := make([]int64, len(samples))
		for j, sample := range samples {
			values[j] = sample[i]
		}
		if early, late := settledLeast(values); late > early+measure.slack {
			err = errors.Join(err, fmt.Errorf("%s grew from %d to %d", measure.name, early, late))
		}
	}
	return err
}

// settledLeast returns the least values of the second and the last quarter, since work in progress only adds.
func settledLeast(values []int64) (early, late int64) {
	quarter := len(values) / 4
	return slices.Min(values[quarter : 2*quarter]), slices.Min(values[3*quarter:])
}
