package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/bench/internal/worker"
)

// A querySuite times queries over a dataset.
type querySuite struct {
	dataset
	queries func(duckdb *engine) ([]query, error)
}

type query struct {
	name, sql string
	// large sends the result to a TEMP table, so that the time is the engine's and not the driver's.
	large bool
	// via and job tell the native worker which interface to use, and which Frame.
	via, job string
}

func listed(queries ...query) func(*engine) ([]query, error) {
	return func(*engine) ([]query, error) { return queries, nil }
}

// prepare opens both engines on the dataset of that name, and starts a report.
func (s querySuite) prepare(h *harness, name string) (*report, error) {
	folder := filepath.Join(h.data, fmt.Sprintf("%s-%g", name, h.scale))
	if err := s.ensureFiles(h, folder); err != nil {
		return nil, err
	}
	r := &report{Suite: name, Scale: h.scale, Threads: h.settings.Threads, Runs: h.runs, Fresh: h.first}
	var err error
	if r.DuckDB, err = s.open(h, h.duckdb, folder); err != nil {
		return nil, err
	}
	r.Cairn, err = s.open(h, h.cairn, folder)
	return r, err
}

func (s querySuite) run(h *harness, name string) (*report, error) {
	r, err := s.prepare(h, name)
	if err != nil {
		return nil, err
	}
	queries, err := s.chosen(h)
	if err != nil {
		return nil, err
	}
	trials, err := h.try(queries)
	for _, t := range trials {
		r.add(t.outcome(h))
	}
	return r, errors.Join(err, h.checkPeaks(r.Cairn.Load, trials))
}

// try checks and times queries on the open databases.
func (h *harness) try(queries []query) (trials []*trial, err error) {
	progress("checking the answers")
	for _, q := range queries {
		t := &trial{query: q, runs: map[*engine][]worker.Usage{}}
		t.err = t.check(h)
		trials = append(trials, t)
	}
	progress("timing")
	err = h.profiled(func() {
		for _, t := range trials {
			t.time(h)
		}
	})
	if h.first && err == nil {
		progress("timing first queries")
		for _, t := range trials {
			t.timeFirst(h)
		}
	}
	if h.scaling && err == nil {
		progress("timing on one thread")
		err = h.onOneThread(func() {
			for _, t := range trials {
				t.timeSerial(h)
			}
		})
	}
	return trials, err
}

func (h *harness) onOneThread(work func()) error {
	for _, e := range h.engines() {
		e.settings.Threads = 1
		defer func() { e.settings.Threads = h.settings.Threads }()
		if _, err := e.open(e.database); err != nil {
			return err
		}
	}
	work()
	return nil
}

func (s querySuite) chosen(h *harness) ([]query, error) {
	all, err := s.queries(h.duckdb)
	if err != nil || h.queries == nil {
		return all, err
	}
	var chosen []query
	for _, name := range h.queries {
		i := slices.IndexFunc(all, func(q query) bool { return q.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no query %q; they go from %s to %s", name, all[0].name, all[len(all)-1].name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func (h *harness) profiled(work func()) error {
	if h.profile == "" {
		work()
		return nil
	}
	if _, err := h.cairn.call(worker.Request{Op: worker.StartProfile, Path: h.profile}); err != nil {
		return err
	}
	work()
	_, err := h.cairn.call(worker.Request{Op: worker.StopProfile})
	return err
}

// A trial is the runs of one query. Each engine's first is the one whose answer is checked.
type trial struct {
	query
	runs map[*engine][]worker.Usage
	// The runs after reopening, and those on one thread.
	fresh, serial map[*engine][]worker.Usage
	err           error
}

func (t *trial) check(h *harness) error {
	want, err := t.runOn(h.duckdb, worker.Fetch)
	if err != nil {
		return err
	}
	got, err := t.runOn(h.cairn, worker.Fetch)
	if err != nil {
		return err
	}
	if t.large {
		return compareInOrder(got.Rows, want.Rows)
	}
	order, err := orderingOf(t.sql, want.Names)
	if err != nil {
		return err
	}
	return compare(got.Rows, want.Rows, order)
}

func (t *trial) time(h *harness) { t.alternate(h, h.runs, false) }

// firstRuns bounds the reopenings for one query, since each starts two processes.
const firstRuns = 3

func (t *trial) timeFirst(h *harness) {
	again := trial{query: t.query, runs: map[*engine][]worker.Usage{}, err: t.err}
	again.alternate(h, max(1, min(h.runs, firstRuns)), true)
	t.fresh, t.err = again.runs, again.err
}

func (t *trial) timeSerial(h *harness) {
	again := trial{query: t.query, runs: map[*engine][]worker.Usage{}, err: t.err}
	again.alternate(h, 1+h.runs, false) // the first warms the caches
	t.serial, t.err = again.runs, again.err
}

// alternate lets the engines take turns until a run fails.
func (t *trial) alternate(h *harness, runs int, reopen bool) {
	for range runs {
		for _, e := range h.engines() {
			if t.err == nil && reopen {
				_, t.err = e.open(e.database)
			}
			if t.err == nil {
				_, t.err = t.runOn(e, worker.Drain)
			}
		}
	}
}

// runOn runs the query once. With Fetch it returns the rows or, of a large result, their checksums.
func (t *trial) runOn(e *engine, op worker.Op) (result worker.Result, err error) {
	request := worker.Request{Op: op, SQL: t.sql, Label: t.name, Via: t.via, Job: t.job}
	if t.large {
		request.Op, request.SQL = worker.Exec, "CREATE TEMP TABLE result AS "+t.sql
	}
	response, err := e.call(request)
	if err != nil {
		return result, err
	}
	t.runs[e] = append(t.runs[e], response.Usage)
	if !t.large {
		return response.Result, nil
	}
	if op == worker.Fetch {
		result, err = digest(e, t.sql)
	}
	if _, dropErr := e.exec("DROP TABLE result"); err == nil {
		err = dropErr
	}
	return result, err
}

func (t *trial) outcome(h *harness) outcome {
	if t.err != nil {
		return outcome{Name: t.name, Error: t.err.Error()}
	}
	timingOf := func(e *engine) *timing {
		result := summarizeWarm(t.runs[e])
		if t.fresh != nil {
			result.First = summarize(t.fresh[e][0], t.fresh[e]...).Median
		}
		if t.serial != nil {
			result.Speedup = summarizeWarm(t.serial[e]).Median / result.Median
		}
		return result
	}
	return outcome{Name: t.name, Cairn: timingOf(h.cairn), DuckDB: timingOf(h.duckdb)}
}

// summarizeWarm leaves the first run out of the median, unless it is the only one.
func summarizeWarm(runs []worker.Usage) *timing {
	return summarize(runs[0], runs[min(1, len(runs)-1):]...)
}
