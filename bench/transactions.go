package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/bench/internal/worker"
	sqlengine "github.com/cairn/cairn/query/engine"
)

// transactions times small writes and lookups by key on Cairn, DuckDB and SQLite, and then what a
// table's size and fresh updates cost Cairn.
type transactions struct{}

// A keyedJob is a series of statements, and how many times as fast as each peer Cairn should run it.
type keyedJob struct {
	name, sql      string
	series         worker.Series
	duckdb, sqlite float64
}

const insertAccount = "INSERT INTO accounts VALUES (?, 'new', 1, 0.5)"

func keyedJobs(rows int64, scale float64) []keyedJob {
	count := func(n float64) int64 { return int64(max(n*min(scale, 1), 64)) }
	lookups := worker.Series{Count: count(10_000), Among: rows, Clients: 1, Reads: true}
	byUUID := lookups
	byUUID.UUID = true
	return []keyedJob{
		{name: "lookup-integer", sql: "SELECT name, n, x FROM accounts WHERE id = ?", series: lookups, sqlite: 2},
		{name: "lookup-uuid", sql: "SELECT name, n, x FROM devices WHERE id = ?", series: byUUID, sqlite: 2},
		{name: "update", sql: "UPDATE accounts SET n = n + 1 WHERE id = ?", series: worker.Series{Count: count(1000), Among: rows, Clients: 1}, duckdb: 3},
		{name: "commit-1", sql: insertAccount, series: worker.Series{First: rows, Count: count(2000), Clients: 1}, duckdb: 3},
		{name: "commit-16", sql: insertAccount, series: worker.Series{First: 2*rows + 1e6, Count: count(5000), Clients: 16}, duckdb: 10, sqlite: 3},
	}
}

// keyedTables returns an engine's statements that make accounts, whose keys ascend, and devices, whose
// keys are UUIDs in no order. SQLite gets the layouts that it is quickest with.
func keyedTables(e *engine, rows int64) (accounts, devices []string) {
	const columns, values = "name VARCHAR, n BIGINT, x DOUBLE", "'name ' || (i * i % 99991 % 1000), i * i % 100003, (i * i % 5003) * 0.25"
	digits := worker.UUIDDigits()
	if e.name == "sqlite" {
		numbers := fmt.Sprintf("WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i + 1 < %d) ", rows)
		return []string{
				"CREATE TABLE accounts (id INTEGER PRIMARY KEY, " + columns + ")",
				numbers + "INSERT INTO accounts SELECT i, " + values + " FROM r",
			}, []string{
				"CREATE TABLE devices (id BLOB PRIMARY KEY, " + columns + ") WITHOUT ROWID",
				numbers + "INSERT INTO devices SELECT unhex(" + digits + "), " + values + " FROM r ORDER BY 1",
				"PRAGMA wal_checkpoint(TRUNCATE)",
			}
	}
	numbers := fmt.Sprintf(" FROM range(%d) r(i)", rows)
	return []string{
			"CREATE TABLE accounts (id BIGINT PRIMARY KEY, " + columns + ")",
			"INSERT INTO accounts SELECT i, " + values + numbers,
			"CHECKPOINT",
		}, []string{
			"CREATE TABLE devices (id UUID PRIMARY KEY, " + columns + ")",
			"INSERT INTO devices SELECT " + digits + "::UUID, " + values + numbers,
			"CHECKPOINT",
		}
}

// loadKeyed makes a database in a new folder, and opens it afresh.
func loadKeyed(e *engine, home string, statements []string) (result storage, err error) {
	progress("loading %s", home)
	path := filepath.Join(home, databaseName)
	if err := errors.Join(os.RemoveAll(home), os.MkdirAll(home, 0o755)); err != nil {
		return result, err
	}
	if _, err := e.open(path); err != nil {
		return result, err
	}
	loading, err := e.exec(statements...)
	if err = errors.Join(err, e.close()); err != nil {
		return result, err
	}
	if result.Bytes, err = sizeOnDisk(home); err != nil {
		return result, err
	}
	opening, err := e.open(path)
	result.Load, result.OpenMillis = summarize(loading, loading), millis(opening.Wall)
	return result, err
}

// run loads the three engines and times the keyed jobs on them. Then it measures growth and scans, on Cairn alone.
func (transactions) run(h *harness, name string) (_ *report, err error) {
	folder, rows := filepath.Join(h.data, name), int64(rowsAt(h.scale))
	sqlite := newEngine("sqlite", false, h.config)
	engines := append(h.engines(), sqlite)
	defer func() { // the runs change the databases, so none can be reused
		err = errors.Join(err, h.cairn.close(), h.duckdb.close(), sqlite.close(), os.RemoveAll(folder))
	}()
	stored := make([]storage, len(engines))
	for i, e := range engines {
		if stored[i], err = loadKeyed(e, filepath.Join(folder, e.name), slices.Concat(keyedTables(e, rows))); err != nil {
			return nil, err
		}
	}
	r := &report{Suite: name, Scale: h.scale, Threads: h.settings.Threads, Runs: h.runs, Cairn: stored[0], DuckDB: stored[1]}
	progress("timing")
	var jobErr error
	err = h.profiled(func() {
		for _, job := range keyedJobs(rows, h.scale) {
			if h.wants(job.name) {
				jobErr = errors.Join(jobErr, job.compare(h, engines, r))
			}
		}
	})
	if err = errors.Join(err, jobErr); err == nil && h.wants("growth") {
		err = measureGrowth(h, folder, rows, r)
	}
	if err == nil && h.wants("scans") {
		err = measureScans(h, folder, rows, r)
	}
	return r, err
}

func (h *harness) wants(name string) bool {
	return h.queries == nil || slices.Contains(h.queries, name)
}

// time runs the job on the engines in turn, once to warm them and then for each timed run. They must
// agree on what they read or changed.
func (j keyedJob) time(h *harness, engines []*engine) ([]*timing, error) {
	runs := make([][]worker.Usage, len(engines))
	for range 1 + h.runs {
		var want worker.Cell
		for i, e := range engines {
			request := worker.Request{Op: worker.Repeat, SQL: j.sql, Label: j.name, Series: j.series, Keys: j.series.Keys()}
			if j.series.UUID && e.name == "sqlite" {
				request.SQL = j.sql[:len(j.sql)-len("?")] + "unhex(?, '-')"
			}
			response, err := e.call(request)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", j.name, err)
			}
			if got := response.Result.Rows[0][0]; i == 0 {
				want = got
			} else if got != want {
				return nil, fmt.Errorf("%s: %s counts %s and %s counts %s", j.name, engines[0].name, want, e.name, got)
			}
			runs[i] = append(runs[i], response.Usage)
		}
		j.series.First += j.series.Count
	}
	timings := make([]*timing, len(engines))
	for i := range timings {
		timings[i] = summarizeWarm(runs[i])
	}
	return timings, nil
}

// each describes a timing by the statement.
func (j keyedJob) each(t *timing) string {
	micros := 1000 / float64(j.series.Count)
	return fmt.Sprintf("%s µs (CPU %s)", figure(t.Median*micros), figure(t.CPU*micros))
}

func (j keyedJob) compare(h *harness, engines []*engine, r *report) error {
	timings, err := j.time(h, engines)
	if err != nil {
		return err
	}
	r.add(outcome{Name: j.name, Cairn: timings[0], DuckDB: timings[1]})
	for i, least := range []float64{j.duckdb, j.sqlite} {
		if peer := timings[1+i]; least > 0 {
			r.Targets = append(r.Targets, target{
				Name: j.name + ", times " + engines[1+i].name, Value: peer.Median / timings[0].Median, AtLeast: least,
				Detail: j.each(timings[0]) + " against " + j.each(peer),
			})
		}
	}
	return nil
}

// measureGrowth compares a tenth of the rows with ten times as many.
func measureGrowth(h *harness, folder string, rows int64, r *report) (err error) {
	small, large := newEngine("cairn", false, h.config), newEngine("cairn", false, h.config)
	small.build, large.build = h.cairn.build, h.cairn.build
	defer func() { err = errors.Join(err, small.close(), large.close()) }()
	for e, rows := range map[*engine]int64{small: rows / 10, large: rows * 10} {
		accounts, _ := keyedTables(e, rows)
		if _, err := loadKeyed(e, filepath.Join(folder, fmt.Sprint(rows)), accounts); err != nil {
			return err
		}
	}
	var openings []float64
	for range max(h.runs, 1) {
		opening, err := large.open(large.database)
		if err != nil {
			return err
		}
		openings = append(openings, millis(opening.Wall))
	}
	jobs := keyedJobs(rows*10, h.scale)
	job := jobs[slices.IndexFunc(jobs, func(j keyedJob) bool { return j.name == "commit-1" })]
	timings, err := job.time(h, []*engine{small, large})
	if err != nil {
		return err
	}
	const noise = 1.1
	r.Targets = append(r.Targets, target{
		Name: "commit time, large over small", Value: timings[1].Median / timings[0].Median, AtMost: noise,
		Detail: fmt.Sprintf("%s at %d rows, %s at %d", job.each(timings[1]), rows*10, job.each(timings[0]), rows/10),
	}, target{Name: "opening, ms", Value: median(openings), AtMost: 50, Detail: fmt.Sprintf("%d rows", rows*10)})
	return nil
}

// measureScans compares scans of a table that has one row in a hundred updated with those of a clean copy.
func measureScans(h *harness, folder string, rows int64, r *report) error {
	accounts, _ := keyedTables(h.cairn, rows)
	if _, err := loadKeyed(h.cairn, filepath.Join(folder, "scans"), append(accounts, "CREATE TABLE clean AS FROM accounts", "CHECKPOINT")); err != nil {
		return err
	}
	if _, err := h.cairn.exec("UPDATE accounts SET id = id WHERE hash(id) % 100 = 7"); err != nil {
		return err
	}
	for _, scan := range []query{
		{name: "sum", sql: "SELECT sum(n) FROM %s"},
		{name: "filter", sql: "SELECT count(*), sum(x) FROM %s WHERE n < 20000"},
		{name: "group", sql: "SELECT name, sum(n), max(x) FROM %s GROUP BY name ORDER BY name"},
	} {
		var runs [2][]worker.Usage
		for range 1 + 4*h.runs {
			var answers [2][]row
			for i, table := range []string{"clean", "accounts"} {
				response, err := h.cairn.call(worker.Request{Op: worker.Fetch, SQL: fmt.Sprintf(scan.sql, table)})
				if err != nil {
					return err
				}
				runs[i], answers[i] = append(runs[i], response.Usage), response.Result.Rows
			}
			if err := compare(answers[1], answers[0], sqlengine.Ordering{}); err != nil {
				return fmt.Errorf("%s after updates: %w", scan.name, err)
			}
		}
		clean, updated := summarizeWarm(runs[0]), summarizeWarm(runs[1])
		r.Targets = append(r.Targets, target{
			Name: scan.name + ", updated over clean", Value: updated.Median / clean.Median, AtMost: 1.5,
			Detail: fmt.Sprintf("%s ms (CPU %s) against %s ms (CPU %s)", figure(updated.Median), figure(updated.CPU), figure(clean.Median), figure(clean.CPU)),
		})
	}
	return nil
}
