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
	sqlengine "github.com/cairn/cairn/query/engine"
)

// tryCommandLine adds the queries' times as whole processes. DuckDB's side is a fresh process too, which writes CSV.
func (h *harness) tryCommandLine(queries []query, r *report) error {
	line := commandLine{h, filepath.Join(h.data, "bin", "cli"), h.cairn.database, h.duckdb.database}
	if err := errors.Join(h.cairn.close(), goBuild(line.binary, "../cmd/cairn", false)); err != nil {
		return err
	}
	progress("timing the command line")
	for _, q := range queries {
		r.add(line.measure(q))
	}
	return nil
}

// A commandLine times whole processes.
type commandLine struct {
	*harness
	binary, cairnPath, duckdbPath string
}

func (c commandLine) measure(q query) outcome {
	var ours, theirs []worker.Usage
	for run := range max(c.runs, 1) {
		got, usage, err := c.runCairn(q.sql)
		want, peerUsage, peerErr := c.runDuckDB(q.sql)
		if err = errors.Join(err, peerErr); err == nil && run == 0 {
			err = compareCSV(got, want)
		}
		if err != nil {
			return outcome{via: worker.ViaCLI, Name: q.name, Error: err.Error()}
		}
		ours, theirs = append(ours, usage), append(theirs, peerUsage)
	}
	return outcome{via: worker.ViaCLI, Name: q.name, Cairn: summarize(ours[0], ours...), DuckDB: summarize(theirs[0], theirs...)}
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
	file, start := filepath.Join(c.data, "result.csv"), time.Now()
	defer os.Remove(file)
	opening, err := c.duckdb.open(c.duckdbPath)
	if err != nil {
		return nil, usage, err
	}
	if usage, err = c.duckdb.exec(fmt.Sprintf("COPY (%s) TO %s", sql, sqlengine.QuoteString(file))); err != nil {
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
	return compare(answers[0], answers[1], sqlengine.Ordering{})
}
