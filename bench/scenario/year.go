package main

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
)

const (
	yearMemory = 128 << 20
	// The callers. Each writer adds the rows of one lane, whose numbers leave that remainder.
	yearWriters, yearUpdaters, yearAnalysts, yearReaders = 20, 20, 9, 150
	// The run is cut into windows, of which the last is held against the fifth.
	yearWindows, yearSettled = 30, 5
	yearGrowth               = 1.5

	// Tenants come and go with time, so their dictionary has to shed entries.
	insertEvents = `INSERT INTO events SELECT n, md5(n::VARCHAR)::UUID, 'tenant ' || (n // 100000 * 50 + n % 50), md5('note ' || n), n % 97
		FROM range(?::BIGINT, ?::BIGINT, ?::BIGINT) r(n)`
)

// A year is a service that keeps its newest events, under random keys, and never vacuums.
type year struct {
	*setup
	store *db.DB
	kept  int64
	// A row is there if its number is below the next of its lane, and not below floor.
	next  [yearWriters]atomic.Int64
	floor atomic.Int64
	added [yearUpdaters]map[int64]int64 // to the amounts, by each updater

	mu        sync.Mutex
	latencies map[string][]time.Duration // in this window
}

func runYear(ctx context.Context, s *setup) error {
	return using(ctx, s.path("db"), &db.Options{MemoryLimit: yearMemory}, func(store *db.DB) error {
		y := &year{setup: s, store: store, latencies: map[string][]time.Duration{}}
		if err := y.load(ctx); err != nil {
			return err
		}
		windows, err := y.serve(ctx)
		if err != nil {
			return err
		}
		return errors.Join(y.agreesWithModel(ctx), y.stayedLevel(windows), store.BackgroundErr())
	})
}

func (y *year) load(ctx context.Context) error {
	_, err := y.store.Exec(ctx, "CREATE TABLE events (n BIGINT, id UUID PRIMARY KEY, tenant VARCHAR, note VARCHAR, amount BIGINT)")
	step := int64(y.scaled(25_000)) * yearWriters
	for err == nil && y.store.Stats().DiskBytes < int64(y.scaled(5*yearMemory)) {
		_, err = y.store.Exec(ctx, insertEvents, y.kept, y.kept+step, 1)
		y.kept += step
	}
	for lane := range y.next {
		y.next[lane].Store(y.kept + int64(lane))
	}
	y.logf("%d rows in %d MiB", y.kept, y.store.Stats().DiskBytes>>20)
	return err
}

// A caller repeats a step, with pauses of about rest.
type caller struct {
	kind  string
	count int
	rest  time.Duration
	step  func(ctx context.Context, number int, random *rand.Rand) error
}

// serve runs the callers, and returns the measures of each window.
func (y *year) serve(ctx context.Context) (windows []map[string]float64, _ error) {
	length := y.lasts(30 * time.Minute)
	beat := min(length/300, time.Second)
	group, failed := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(failed)
	defer stop()
	for i, c := range []caller{
		{"insert", yearWriters, beat, y.insert}, {"update", yearUpdaters, beat, y.update}, {"lookup", yearReaders, beat / 5, y.lookUp},
		{"report", yearAnalysts, 5 * beat, y.report}, {"expire", 1, 5 * beat, y.expire},
	} {
		for number := range c.count {
			group.Go(func() error {
				return y.call(ctx, running, c, number, rand.New(rand.NewPCG(y.seed, uint64(1000*i+number))))
			})
		}
	}
	for len(windows) < yearWindows && running.Err() == nil {
		windows = append(windows, y.window(running, length/yearWindows))
	}
	stop()
	return windows, group.Wait()
}

func (y *year) call(ctx, running context.Context, c caller, number int, random *rand.Rand) error {
	for pause(running, time.Duration(random.Int64N(int64(2*c.rest)))) {
		start := time.Now()
		if err := c.step(ctx, number, random); err != nil {
			return fmt.Errorf("%s %d: %w", c.kind, number, err)
		}
		y.mu.Lock()
		y.latencies[c.kind] = append(y.latencies[c.kind], time.Since(start))
		y.mu.Unlock()
	}
	return nil
}

// insert adds rows at a rate that replaces the table in about half an hour.
func (y *year) insert(ctx context.Context, lane int, random *rand.Rand) error {
	first := y.next[lane].Load()
	end := first + yearWriters*(1+random.Int64N(2*y.kept/1800/yearWriters+1))
	_, err := y.store.Exec(ctx, insertEvents, first, end, yearWriters)
	y.next[lane].Store(end)
	return err
}

// complete returns the number below which all rows have been added.
func (y *year) complete() int64 {
	least := y.next[0].Load()
	for lane := range y.next {
		least = min(least, y.next[lane].Load())
	}
	return least
}

func (y *year) expire(ctx context.Context, _ int, _ *rand.Rand) error {
	y.floor.Store(max(y.complete()-y.kept, 0))
	_, err := y.store.Exec(ctx, "DELETE FROM events WHERE n < ?", y.floor.Load())
	return err
}

func (y *year) someRow(random *rand.Rand) int64 {
	floor := y.floor.Load()
	return floor + random.Int64N(y.complete()-floor)
}

func md5Of(prefix string, n int64) string {
	return fmt.Sprintf("%x", md5.Sum(strconv.AppendInt([]byte(prefix), n, 10)))
}

func (y *year) lookUp(ctx context.Context, _ int, random *rand.Rand) error {
	n := y.someRow(random)
	var tenant, note string
	err := scan(ctx, y.store, "SELECT tenant, note FROM events WHERE id = ?::UUID", []any{md5Of("", n)}, &tenant, &note)
	switch {
	case n < y.floor.Load(): // it may have expired meanwhile
		return nil
	case err == nil && (tenant != fmt.Sprint("tenant ", n/100000*50+n%50) || note != md5Of("note ", n)):
		return fmt.Errorf("row %d has %q and %q", n, tenant, note)
	}
	return err
}

func (y *year) update(ctx context.Context, updater int, random *rand.Rand) error {
	n := y.someRow(random)
	if y.added[updater] == nil {
		y.added[updater] = map[int64]int64{}
	}
	y.added[updater][n] += 100
	_, err := y.store.Exec(ctx, "UPDATE events SET amount = amount + 100 WHERE id = ?::UUID", md5Of("", n))
	return err
}

// report groups a recent stretch of the events.
func (y *year) report(ctx context.Context, _ int, random *rand.Rand) error {
	rows := 1 + y.kept/50
	first := y.complete() - rows - random.Int64N(rows)
	return expect(ctx, y.store, rows, "SELECT sum(c) FROM (SELECT count(*) AS c, sum(amount) FROM events WHERE n >= ? AND n < ? GROUP BY tenant)", first, first+rows)
}

// window waits for its length. Its measures of resources are means, since merges and the garbage collector make them swing.
func (y *year) window(ctx context.Context, length time.Duration) map[string]float64 {
	const samples = 20
	measures := map[string]float64{}
	for range samples {
		pause(ctx, length/samples)
		measures["resident MiB"] += float64(worker.ResidentBytes()) / (samples << 20)
		measures["disk MiB"] += float64(y.store.Stats().DiskBytes) / (samples << 20)
		measures["descriptors"] += float64(openDescriptors()) / samples
	}
	y.mu.Lock()
	latencies := y.latencies
	y.latencies = map[string][]time.Duration{}
	y.mu.Unlock()
	var all []time.Duration
	detail := ""
	for _, kind := range []string{"lookup", "insert", "update", "report"} {
		all, detail = append(all, latencies[kind]...), detail+fmt.Sprintf(" %s %.1f", kind, p99Millis(latencies[kind]))
	}
	measures["p99 ms"] = p99Millis(all)
	y.logf("p99 %.1f ms of %d calls (%s ); resident %.0f MiB, disk %.0f MiB, %.0f descriptors; %d rows expired",
		measures["p99 ms"], len(all), detail, measures["resident MiB"], measures["disk MiB"], measures["descriptors"], y.floor.Load())
	return measures
}

func p99Millis(latencies []time.Duration) float64 {
	if len(latencies) == 0 {
		return 0
	}
	slices.Sort(latencies)
	return float64(latencies[len(latencies)*99/100]) / float64(time.Millisecond)
}

func openDescriptors() int {
	entries, _ := os.ReadDir("/dev/fd") // none, where the system has no such folder
	return len(entries)
}

// stayedLevel is a deadline of a kind: a short run on a busy machine has not settled by its fifth window.
func (y *year) stayedLevel(windows []map[string]float64) (err error) {
	for name, late := range windows[len(windows)-1] {
		if early := windows[yearSettled-1][name]; y.timed && late > yearGrowth*early {
			err = errors.Join(err, fmt.Errorf("%s grew from %.1f to %.1f", name, early, late))
		}
	}
	return err
}

func (y *year) agreesWithModel(ctx context.Context) error {
	floor := y.floor.Load()
	var rows, amount int64
	for lane := range int64(yearWriters) {
		for n, end := lane, y.next[lane].Load(); n < end; n += yearWriters {
			if n >= floor {
				rows, amount = rows+1, amount+n%97
			}
		}
	}
	for _, added := range y.added {
		for n, more := range added {
			if n >= floor {
				amount += more
			}
		}
	}
	return expect(ctx, y.store, fmt.Sprint(rows, " ", amount, " 0"), `SELECT count(*) || ' ' || sum(amount) || ' ' ||
		count(*) FILTER (id <> md5(n::VARCHAR)::UUID OR note <> md5('note ' || n) OR tenant <> 'tenant ' || (n // 100000 * 50 + n % 50)) FROM events`)
}
