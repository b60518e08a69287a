package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/query/sql/ast"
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
}

func listed(queries ...query) func(*engine) ([]query, error) {
	return func(*engine) ([]query, error) { return queries, nil }
}

func (s querySuite) run(h *harness, name string) (*report, error) {
	folder := filepath.Join(h.data, fmt.Sprintf("%s-%g", name, h.scale))
	if err := s.ensureFiles(h, folder); err != nil {
		return nil, err
	}
	r := &report{Suite: name, Scale: h.scale, Threads: h.settings.Threads, Runs: h.runs}
	var err error
	if r.DuckDB, err = s.open(h, h.duckdb, folder); err != nil {
		return nil, err
	}
	if r.Cairn, err = s.open(h, h.cairn, folder); err != nil {
		return nil, err
	}
	queries, err := s.chosen(h)
	if err != nil {
		return nil, err
	}
	progress("checking the answers")
	trials := make([]trial, len(queries))
	for i, q := range queries {
		trials[i] = trial{query: q, runs: map[*engine][]worker.Usage{}}
		trials[i].err = trials[i].check(h)
	}
	progress("timing")
	err = h.profiled(func() {
		for i := range trials {
			trials[i].time(h)
			r.add(trials[i].outcome(h))
		}
	})
	return r, err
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
	err  error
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
	var order ordering
	if !t.large {
		if order, err = orderingOf(t.sql, want.Names); err != nil {
			return err
		}
	}
	return compare(got.Rows, want.Rows, order)
}

func (t *trial) time(h *harness) {
	for range h.runs {
		for _, e := range h.engines() {
			if t.err == nil {
				_, t.err = t.runOn(e, worker.Drain)
			}
		}
	}
}

// runOn runs the query once. With Fetch it returns the rows or, of a large result, their checksums.
func (t *trial) runOn(e *engine, op worker.Op) (result worker.Result, err error) {
	request := worker.Request{Op: op, SQL: t.sql, Label: t.name}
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
		result, err = checksums(e)
	}
	if _, dropErr := e.exec("DROP TABLE result"); err == nil {
		err = dropErr
	}
	return result, err
}

// checksums sums each column of the table "result", and its product with the one before, which
// tells whether the values are in the right rows.
func checksums(e *engine) (worker.Result, error) {
	empty, err := e.fetch("SELECT * FROM result LIMIT 0")
	if err != nil {
		return empty, err
	}
	sums := []string{"count(*)"}
	previous := "1"
	for i, name := range empty.Names {
		name = ast.QuoteName(name)
		number := name
		if empty.Types[i] == "VARCHAR" {
			number = fmt.Sprintf("(length(%[1]s) + 10 * ascii(right(%[1]s, 1)) + 1000 * ascii(right(%[1]s, 2)))", name)
		}
		sums = append(sums, fmt.Sprintf("count(%[1]s), min(%[1]s), max(%[1]s), sum(%[2]s), sum(%[2]s::DOUBLE * %[3]s)", name, number, previous))
		previous = number
	}
	return e.fetch("SELECT " + strings.Join(sums, ", ") + " FROM result")
}

func (t *trial) outcome(h *harness) outcome {
	if t.err != nil {
		return outcome{Name: t.name, Error: t.err.Error()}
	}
	timingOf := func(e *engine) *timing {
		runs := t.runs[e]
		return summarize(runs[0], runs[min(1, len(runs)-1):]...)
	}
	return outcome{Name: t.name, Cairn: timingOf(h.cairn), DuckDB: timingOf(h.duckdb)}
}
