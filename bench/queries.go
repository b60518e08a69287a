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
	// framed says that Cairn's worker has a Frame of the same name.
	framed bool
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
	if h.workers {
		return h.timeByWorkers(name, queries)
	}
	var trials []*trial
	if len(h.sides()) > 1 {
		trials, err = h.try(queries)
	}
	for _, t := range trials {
		for _, ours := range h.sides()[:len(h.sides())-1] {
			r.add(t.outcome(ours, side{engine: h.duckdb}))
		}
	}
	if err == nil && slices.Contains(h.vias, worker.ViaCLI) {
		err = h.tryCommandLine(queries, r)
	}
	return r, errors.Join(err, h.checkPeaks(r.Cairn.Load, trials))
}

// try checks and times queries on the open databases.
func (h *harness) try(queries []query) (trials []*trial, err error) {
	progress("checking the answers")
	for _, q := range queries {
		t := &trial{query: q, runs: runsBySide{}}
		t.err = t.check(h)
		trials = append(trials, t)
	}
	progress("timing")
	err = h.profiled(func() {
		for _, t := range trials {
			t.time(h)
		}
	})
	if h.scaling && err == nil {
		progress("timing one thread against all")
		for _, t := range trials {
			t.timeScaling(h)
		}
	}
	if h.first && err == nil {
		progress("timing first queries")
		for _, t := range trials {
			t.timeFirst(h)
		}
	}
	return trials, err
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
