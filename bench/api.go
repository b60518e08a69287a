package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/bench/internal/worker/apijobs"
	sqlengine "github.com/cairn/cairn/query/engine"
)

// goAPI moves a million rows, at scale 1, between Go values and a database on disk. DuckDB's side
// is its Appender, or its database/sql driver. An append is timed until it is durable.
type goAPI struct{}

var apiJobs = []string{"append-rows", "append-slice", "append-columns", "read-driver", "read-structs", "read-columns", "open-and-query"}

const (
	apiSummary    = "SELECT route, count(*), sum(id), min(ts), max(ts), sum(ms) FROM events GROUP BY route"
	apiFirstQuery = "SELECT route, ms FROM events WHERE id = 777"
)

// run times each job on both workers, and then reopens their databases to record the time to open and the size on disk.
func (goAPI) run(h *harness, name string) (_ *report, err error) {
	folder := filepath.Join(h.data, name)
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)); err != nil {
		return nil, err
	}
	var sides [2]apiSide
	for i, command := range []string{"apicairn", "apiduckdb"} {
		sides[i] = apiSide{newEngine(command, i == 1, h.config), filepath.Join(folder, command+".db"), max(1000, int(h.scale*1e6))}
	}
	defer func() { err = errors.Join(err, sides[0].close(), sides[1].close(), os.RemoveAll(folder)) }()
	r := &report{Suite: name, Scale: h.scale, Threads: h.settings.Threads, Runs: h.runs}
	for _, job := range apiJobs {
		if h.queries == nil || slices.Contains(h.queries, job) {
			r.add(measureAPI(h, sides, job))
		}
	}
	for i, stored := range []*storage{&r.Cairn, &r.DuckDB} {
		opening, err := sides[i].open(sides[i].path)
		if err != nil {
			return r, err
		}
		stored.OpenMillis = millis(opening.Wall)
		if stored.Bytes, err = sizeOnDisk(sides[i].path); err != nil {
			return r, err
		}
	}
	return r, nil
}

func measureAPI(h *harness, sides [2]apiSide, job string) outcome {
	var usages [2][]worker.Usage
	err := errors.Join(sides[0].load(job), sides[1].load(job))
	if err == nil && h.profile != "" && job != "open-and-query" {
		_, err = sides[0].call(worker.Request{Op: worker.StartProfile, Path: h.profile + "." + job})
		defer sides[0].call(worker.Request{Op: worker.StopProfile}) //nolint:errcheck // the timings stand without it
	}
	for run := 0; run <= h.runs && err == nil; run++ {
		var answers [2][]row
		for i := 0; i < len(sides) && err == nil; i++ {
			var response worker.Response
			response, err = sides[i].perform(job)
			answers[i], usages[i] = response.Result.Rows, append(usages[i], response.Usage)
		}
		if err == nil {
			err = compare(answers[0], answers[1], sqlengine.Ordering{})
		}
	}
	if err != nil {
		return outcome{Name: job, Error: err.Error()}
	}
	return outcome{Name: job, Cairn: summarizeWarm(usages[0]), DuckDB: summarizeWarm(usages[1])}
}

type apiSide struct {
	*engine
	path string
	rows int
}

// load readies a fresh process for a job. Only one that appends keeps the rows on its heap.
func (s apiSide) load(job string) error {
	if _, err := s.open(s.path); err != nil {
		return err
	}
	if _, err := s.call(worker.Request{Op: worker.Exec, Rows: s.rows}); err != nil || strings.HasPrefix(job, "append") {
		return err
	}
	if _, err := s.perform("append-slice"); err != nil {
		return err
	}
	_, err := s.open(s.path)
	return err
}

// perform runs a job once, and returns its cost with an answer that both engines must share.
func (s apiSide) perform(job string) (response worker.Response, err error) {
	switch {
	case strings.HasPrefix(job, "read"):
		return s.call(worker.Request{Op: worker.Fetch, Job: job, Label: job})
	case strings.HasPrefix(job, "append"):
		if _, err := s.exec("DROP TABLE IF EXISTS events", apijobs.Create, "CHECKPOINT"); err != nil {
			return response, err
		}
		if response, err = s.call(worker.Request{Op: worker.Exec, Job: job, Label: job}); err == nil {
			response.Result, err = s.fetch(apiSummary)
		}
		return response, err
	}
	opening, err := s.open(s.path)
	if err != nil {
		return response, err
	}
	response, err = s.call(worker.Request{Op: worker.Fetch, SQL: apiFirstQuery})
	response.Wall, response.CPU = response.Wall+opening.Wall, response.CPU+opening.CPU
	return response, err
}
