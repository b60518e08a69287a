package main

import (
	"cmp"
	"fmt"

	"github.com/cairn/cairn/bench/internal/worker"
	sqlengine "github.com/cairn/cairn/query/engine"
)

// A side is an engine and, for Cairn, the interface to it.
type side struct {
	*engine
	via string
}

// sides returns those of Cairn that run in its worker, and then DuckDB's.
func (h *harness) sides() (sides []side) {
	for _, via := range h.vias {
		if via != worker.ViaCLI {
			sides = append(sides, side{h.cairn, via})
		}
	}
	return append(sides, side{engine: h.duckdb})
}

type runsBySide map[side][]worker.Usage

// A trial is the runs of one query. Each side's first is the one whose answer is checked.
type trial struct {
	query
	runs runsBySide
	// The runs after reopening, those on one thread, and those on all that took turns with the latter.
	fresh, serial, parallel runsBySide
	err                     error
}

func (t *trial) check(h *harness) error {
	sides := h.sides()
	want, err := t.runOn(sides[len(sides)-1], worker.Fetch)
	if err != nil {
		return err
	}
	for _, ours := range sides[:len(sides)-1] {
		got, err := t.runOn(ours, worker.Fetch)
		if err == nil {
			err = t.compare(got, want)
		}
		if err != nil {
			return fmt.Errorf("via %s: %w", ours.via, err)
		}
	}
	return nil
}

func (t *trial) compare(got, want worker.Result) error {
	if t.large {
		return compareInOrder(got.Rows, want.Rows)
	}
	order, err := sqlengine.OrderingOf(t.sql, want.Names)
	if err != nil { // it sorts by something that it does not show, so no rows can be taken for ties
		return compareInOrder(got.Rows, want.Rows)
	}
	return compare(got.Rows, want.Rows, order)
}

func (t *trial) time(h *harness) { t.alternate(h, h.runs, false) }

// firstRuns bounds the reopenings for one query, since each starts two processes.
const firstRuns = 3

func (t *trial) timeFirst(h *harness) {
	again := trial{query: t.query, runs: runsBySide{}, err: t.err}
	again.alternate(h, max(1, min(h.runs, firstRuns)), true)
	t.fresh, t.err = again.runs, again.err
}

// timeScaling lets one thread and all take turns, since a machine's speed drifts by more than is to be measured.
func (t *trial) timeScaling(h *harness) {
	t.serial, t.parallel = runsBySide{}, runsBySide{}
	runWith := func(threads int, runs runsBySide) {
		again := trial{query: t.query, runs: runs, err: t.err}
		for _, e := range h.engines() {
			_, err := e.exec(fmt.Sprint("SET threads = ", threads))
			again.err = cmp.Or(again.err, err)
		}
		again.alternate(h, 1, false)
		t.err = again.err
	}
	for range 1 + h.runs { // the first warms the caches
		runWith(1, t.serial)
		runWith(h.settings.Threads, t.parallel)
	}
}

// alternate lets the engines take turns until a run fails.
func (t *trial) alternate(h *harness, runs int, reopen bool) {
	for range runs {
		for _, e := range h.sides() {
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
func (t *trial) runOn(e side, op worker.Op) (result worker.Result, err error) {
	request := worker.Request{Op: op, SQL: t.sql, Label: t.name, Via: e.via}
	if t.framed {
		request.Job = t.name
	}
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
		result, err = digest(e.engine, t.sql)
	}
	if _, dropErr := e.exec("DROP TABLE result"); err == nil {
		err = dropErr
	}
	return result, err
}

func (t *trial) outcome(ours, peer side) outcome {
	if t.err != nil {
		return outcome{via: ours.via, Name: t.name, Error: t.err.Error()}
	}
	timingOf := func(e side) *timing {
		result := summarizeWarm(t.runs[e])
		if t.fresh != nil {
			result.First = summarize(t.fresh[e][0], t.fresh[e]...).Median
		}
		if t.serial != nil {
			result.Speedup = summarizeWarm(t.serial[e]).Median / summarizeWarm(t.parallel[e]).Median
		}
		return result
	}
	return outcome{via: ours.via, Name: t.name, Cairn: timingOf(ours), DuckDB: timingOf(peer)}
}

// summarizeWarm leaves the first run out of the median, unless it is the only one.
func summarizeWarm(runs []worker.Usage) *timing {
	return summarize(runs[0], runs[min(1, len(runs)-1):]...)
}
