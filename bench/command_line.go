package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/query/sql/ast"
)

// interfaceJobs each have a Frame of the same name in the native worker.
var interfaceJobs = []query{
	{job: "point", sql: `SELECT num, name, dbl FROM w WHERE id = 777`},
	{job: "group", sql: `SELECT tag, count(*), avg(dbl) FROM w GROUP BY tag`},
	{job: "join", sql: `SELECT region, max(num) FROM w JOIN d ON fk = k GROUP BY region`},
	{job: "rows", sql: `SELECT id, num, name, dbl FROM w WHERE tiny <= 5`},
}

// interfaces sends the same jobs through each way into Cairn. DuckDB's side is its database/sql
// driver or, against the command line, a fresh process that opens the database and writes CSV.
type interfaces struct{}

func interfaceQueries(*engine) (queries []query, _ error) {
	for _, via := range []string{"sql", "frame", "driver", "arrow", "cli"} {
		for _, q := range interfaceJobs {
			q.name, q.via = via+"-"+q.job, via
			queries = append(queries, q)
		}
	}
	return queries, nil
}

func (interfaces) run(h *harness, name string) (_ *report, err error) {
	s := querySuite{dataset: wideData, queries: interfaceQueries}
	r, err := s.prepare(h, "wide")
	if err != nil {
		return nil, err
	}
	r.Suite = name
	queries, err := s.chosen(h)
	if err != nil {
		return nil, err
	}
	line := commandLine{h, filepath.Join(h.data, "bin", "cli"), h.cairn.database, h.duckdb.database}
	native := &harness{config: h.config, cairn: newEngine("native", false, h.config), duckdb: h.duckdb}
	defer func() { err = errors.Join(err, native.cairn.close()) }()
	if err := errors.Join(h.cairn.close(), goBuild(line.binary, "../cmd/cairn", false)); err != nil {
		return nil, err
	}
	var inProcess []query
	for _, q := range queries {
		if q.via == "cli" {
			r.add(line.measure(q))
		} else {
			inProcess = append(inProcess, q)
		}
	}
	if _, err := native.cairn.open(line.cairnPath); err != nil {
		return nil, err
	}
	trials, err := native.try(inProcess)
	for _, t := range trials {
		r.add(t.outcome(native))
	}
	return r, err
}

// A commandLine times whole processes.
type commandLine struct {
	*harness
	binary, cairnPath, duckdbPath string
}

func (c commandLine) measure(q query) outcome {
	var ours, theirs []worker.Usage
	for run := range 1 + c.runs {
		got, usage, err := c.runCairn(q.sql)
		want, peerUsage, peerErr := c.runDuckDB(q.sql)
		if err = errors.Join(err, peerErr); err == nil && run == 0 {
			err = compareCSV(got, want)
		}
		if err != nil {
			return outcome{Name: q.name, Error: err.Error()}
		}
		ours, theirs = append(ours, usage), append(theirs, peerUsage)
	}
	return outcome{Name: q.name, Cairn: summarizeWarm(ours), DuckDB: summarizeWarm(theirs)}
}

func (c commandLine) runCairn(sql string) (output []byte, usage worker.Usage, err error) {
	command := exec.Command(c.binary, "sql", c.cairnPath, sql, "--format", "csv", "--threads", strconv.Itoa(c.settings.Threads))
	if c.settings.MemoryLimit != "" {
		command.Args = append(command.Args, "--memory-limit", c.settings.MemoryLimit)
	}
	command.Stderr = os.Stderr
	start := time.Now()
	if output, err = command.Output(); err != nil {
		return nil, usage, fmt.Errorf("cairn sql: %w", err)
	}
	return output, worker.Usage{Wall: time.Since(start), CPU: command.ProcessState.UserTime() + command.ProcessState.SystemTime()}, nil
}

func (c commandLine) runDuckDB(sql string) (output []byte, usage worker.Usage, err error) {
	if err := c.duckdb.close(); err != nil {
		return nil, usage, err
	}
	file, start := filepath.Join(c.data, "interfaces.csv"), time.Now()
	defer os.Remove(file)
	opening, err := c.duckdb.open(c.duckdbPath)
	if err != nil {
		return nil, usage, err
	}
	if usage, err = c.duckdb.exec(fmt.Sprintf("COPY (%s) TO %s", sql, ast.QuoteString(file))); err != nil {
		return nil, usage, err
	}
	usage = worker.Usage{Wall: time.Since(start), CPU: opening.CPU + usage.CPU}
	output, err = os.ReadFile(file)
	return output, usage, err
}

// compareCSV compares the rows below the headers.
func compareCSV(got, want []byte) error {
	var answers [2][]row
	for i, text := range [][]byte{got, want} {
		records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		if err != nil {
			return err
		}
		for _, record := range records[min(1, len(records)):] {
			var r row
			for _, field := range record {
				r = append(r, worker.Cell{Text: field, Float: strings.Contains(field, ".")})
			}
			answers[i] = append(answers[i], r)
		}
	}
	return compare(answers[0], answers[1], ordering{})
}
