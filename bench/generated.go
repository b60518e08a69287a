package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/internal/sqlgen"
)

// generated times random queries, to find the slow corners that nobody thought of. It compares only the number of
// rows, since package differ holds the answers of the same generator against DuckDB's.
type generated struct{}

const (
	queriesPerSeed = 200
	// In a query that takes DuckDB less, fixed costs count for more than the work.
	leastTimedMillis = 5
	// Some random queries take either engine far longer than all the others together.
	generatedPatience = 20 * time.Second
	slowestShown      = 25
)

// A generatedRun is the best time of one query in each engine.
type generatedRun struct {
	name          string
	cairn, duckdb float64
}

func (r generatedRun) ratio() float64 { return r.duckdb / r.cairn }

func (s generated) run(h *harness, name string) (*report, error) {
	var runs []generatedRun
	var failures error
	for seed := h.seed; seed < h.seed+h.seeds; seed++ {
		more, err := s.runSeed(h, filepath.Join(h.data, fmt.Sprintf("%s-%g", name, h.scale), fmt.Sprint(seed)), seed)
		runs, failures = append(runs, more...), errors.Join(failures, err)
	}
	slices.SortFunc(runs, func(a, b generatedRun) int { return cmp.Compare(a.ratio(), b.ratio()) })
	r := h.newFigures(name, "the slowest queries, in ms; their texts are beside the databases", "seed/query", "ratio", "Cairn", "DuckDB")
	var logs, losses float64
	for i, run := range runs {
		if i < slowestShown {
			r.Figures.add(run.name, run.ratio(), run.cairn, run.duckdb)
		}
		if run.ratio() < 1 {
			losses++
		}
		logs += math.Log(run.ratio())
	}
	if count := float64(len(runs)); count > 0 {
		r.Targets = []target{
			{Name: "geometric mean", Value: math.Exp(logs / count), AtLeast: 2, Detail: fmt.Sprintf("of %d queries", len(runs))},
			{Name: "worst ratio", Value: runs[0].ratio(), AtLeast: 0.5},
			{Name: "under 1", Value: 100 * losses / count, AtMost: 2, Detail: "percent"},
		}
	}
	return r, failures
}

// runSeed makes one seed's database in a folder, and times that seed's queries on it.
func (s generated) runSeed(h *harness, folder string, seed uint64) (runs []generatedRun, failures error) {
	progress("generating %s", folder)
	g, rows := sqlgen.New(seed), rowsAt(h.scale)/5
	g.MaxWork = max(g.MaxWork, 4*rows)
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)); err != nil {
		return nil, err
	}
	script := g.Database(rows)
	for _, e := range []*engine{h.duckdb, h.cairn} {
		if err := s.create(e, filepath.Join(folder, e.name+".db"), script, e == h.duckdb); err != nil {
			return nil, fmt.Errorf("seed %d: %w", seed, err)
		}
		defer func(timeout time.Duration) { e.timeout = timeout }(e.timeout)
		e.timeout = min(e.timeout, generatedPatience)
	}
	for number := range queriesPerSeed {
		run, sql := generatedRun{name: fmt.Sprint(seed, "/", number)}, g.Query().SQL
		if h.queries != nil && !slices.Contains(h.queries, run.name) {
			continue
		}
		timed, err := run.time(h, sql)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", run.name, err))
		}
		if timed {
			runs = append(runs, run)
		}
		if timed || err != nil {
			failures = errors.Join(failures, os.WriteFile(filepath.Join(folder, fmt.Sprint(number, ".sql")), []byte(sql+";\n"), 0o644))
		}
	}
	return runs, failures
}

func (generated) create(e *engine, path string, script []sqlgen.Statement, portable bool) error {
	var statements []string
	for _, s := range script {
		if !portable {
			statements = append(statements, s.SQL)
		} else if s.Portable != "" {
			statements = append(statements, s.Portable)
		}
	}
	_, err := e.open(path)
	if err == nil {
		_, err = e.exec(append(statements, "CHECKPOINT")...)
	}
	return err
}

// time lets the engines take turns. It reports false for a query that DuckDB fails or answers at once, or that overflows.
func (r *generatedRun) time(h *harness, sql string) (timed bool, _ error) {
	r.cairn, r.duckdb = math.Inf(1), math.Inf(1)
	for range 1 + min(h.runs, 1) {
		theirs, want, err := fillResult(h.duckdb, sql)
		if r.duckdb = min(r.duckdb, millis(theirs.Wall)); err != nil || r.duckdb <= leastTimedMillis {
			return false, nil
		}
		ours, got, err := fillResult(h.cairn, sql)
		switch {
		case sqlgen.Overflowed(err):
			return false, nil
		case err != nil:
			return false, err
		case got != want:
			return false, fmt.Errorf("the answers differ: Cairn has %s rows and DuckDB %s", got, want)
		}
		r.cairn = min(r.cairn, millis(ours.Wall))
	}
	return true, nil
}

// fillResult runs a query into a TEMP table, and counts its rows.
func fillResult(e *engine, sql string) (usage worker.Usage, rows string, err error) {
	if usage, err = e.exec("CREATE TEMP TABLE result AS " + sql); err != nil {
		return usage, "", err
	}
	count, err := e.fetch("SELECT count(*) FROM result")
	if err != nil {
		return usage, "", err
	}
	_, err = e.exec("DROP TABLE result")
	return usage, count.Rows[0][0].Text, err
}
