package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/bench/internal/worker"
	sqlengine "github.com/cairn/cairn/query/engine"
)

// transfers times loads, each into a new database and up to a checkpoint, and exports, which DuckDB reads back.
type transfers struct{}

var transferData = dataset{
	tables: []string{"lineitem", "strings"},
	generate: func(scale float64) []string {
		var columns []string
		for i := range 10 {
			columns = append(columns, fmt.Sprintf(`word(z(i, %[1]d, 50)) AS tag%[1]d, word(u(i, 10 + %[1]d, 4096)) || ' ' || word(z(i, 20 + %[1]d, 30)) AS name%[1]d,
				word(u(i, %[1]d, 4096)) || ', ' || word(u(i, 21 + %[1]d, 4096)) || ' #' || i AS note%[1]d`, i))
		}
		return []string{fmt.Sprintf("CALL dbgen(sf = %g)", scale), uniformMacro, skewedMacro, wordMacro,
			fmt.Sprintf("CREATE TABLE strings AS SELECT %s FROM range(%d) r(i)", strings.Join(columns, ", "), rowsAt(scale)/10)}
	},
}

// A transfer is the loading and export of one table in one format.
type transfer struct {
	*harness
	folder, table, format string
}

func (transfers) run(h *harness, name string) (*report, error) {
	folder := filepath.Join(h.data, fmt.Sprintf("%s-%g", name, h.scale))
	if err := transferData.ensureFiles(h, folder); err != nil {
		return nil, err
	}
	r := &report{Suite: name, Scale: h.scale, Threads: h.settings.Threads, Runs: h.runs}
	for _, table := range transferData.tables {
		for _, format := range []string{"csv", "parquet", "ndjson"} {
			name := table + "-" + format
			if h.queries != nil && !slices.Contains(h.queries, name) {
				continue
			}
			progress("timing %s", name)
			load, export := &trial{query: query{name: "load-" + name}}, &trial{query: query{name: "export-" + name}}
			load.err = transfer{h, folder, table, format}.measure(load, export)
			export.err = load.err
			r.add(load.outcome(side{engine: h.cairn}, side{engine: h.duckdb}))
			r.add(export.outcome(side{engine: h.cairn}, side{engine: h.duckdb}))
		}
	}
	return r, nil
}

// measure has DuckDB write the input file, and then lets the engines take turns to load and export it, each time with a
// new database. It checks Cairn's last results at the end.
func (t transfer) measure(load, export *trial) (err error) {
	scratch := filepath.Join(t.folder, "scratch")
	defer func() { err = errors.Join(err, t.cairn.close(), t.duckdb.close(), os.RemoveAll(scratch)) }()
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o755)); err != nil {
		return err
	}
	if _, err := t.duckdb.open(filepath.Join(scratch, "judge.db")); err != nil {
		return err
	}
	input := filepath.Join(scratch, "input."+t.format)
	if _, err := t.duckdb.exec(t.copy("(FROM "+parquetFile(t.folder, t.table)+")", input)); err != nil {
		return err
	}
	load.runs, export.runs = runsBySide{}, runsBySide{}
	for range 1 + t.runs {
		for _, e := range t.engines() {
			home, output := filepath.Join(scratch, e.name), filepath.Join(scratch, e.name+"."+t.format)
			if err := errors.Join(os.RemoveAll(home), os.RemoveAll(output), os.Mkdir(home, 0o755)); err != nil {
				return err
			}
			database := filepath.Join(home, databaseName)
			if err := load.record(e, database, "CREATE TABLE t AS FROM "+sqlengine.QuoteString(input), "CHECKPOINT"); err != nil {
				return err
			}
			if err := export.record(e, database, t.copy("t", output)); err != nil {
				return err
			}
			if err := export.addSync(e, output); err != nil {
				return err
			}
		}
	}
	return t.check(scratch)
}

func (t transfer) copy(from, path string) string {
	return fmt.Sprintf("COPY %s TO %s (FORMAT %s)", from, sqlengine.QuoteString(path), strings.TrimPrefix(t.format, "nd"))
}

// record runs statements in a fresh process, which it ends.
func (t *trial) record(e *engine, database string, statements ...string) error {
	if _, err := e.open(database); err != nil {
		return err
	}
	usage, err := e.exec(statements...)
	t.runs[side{engine: e}] = append(t.runs[side{engine: e}], usage)
	return errors.Join(err, e.close())
}

// addSync counts the time that it takes to make an export durable, for an engine that has not.
func (t *trial) addSync(e *engine, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	runs := t.runs[side{engine: e}]
	runs[len(runs)-1].Wall += worker.Measure(func() { err = file.Sync() }).Wall
	return errors.Join(err, file.Close())
}

// check has DuckDB compare what Cairn loaded and exported with the original.
func (t transfer) check(scratch string) error {
	outputs := []string{sqlengine.QuoteString(filepath.Join(scratch, "cairn."+t.format))}
	if t.format == "parquet" {
		lake, key := filepath.Join(scratch, "lake"), map[string]string{"lineitem": "l_shipmode", "strings": "tag0"}[t.table]
		if _, err := t.cairn.open(filepath.Join(scratch, "cairn", databaseName)); err != nil {
			return err
		}
		if _, err := t.cairn.exec(fmt.Sprintf("COPY t TO %s (FORMAT parquet, PARTITION_BY (%s))", sqlengine.QuoteString(lake), key)); err != nil {
			return err
		}
		outputs = append(outputs, sqlengine.QuoteString(filepath.Join(lake, "*", "*.parquet")))
	}
	if _, err := t.duckdb.open(filepath.Join(scratch, "judge.db")); err != nil {
		return err
	}
	const checksum = "SELECT count(*) || ' ' || sum(hash(r)) FROM %s r"
	original := parquetFile(t.folder, t.table)
	want, err := t.duckdb.fetch(fmt.Sprintf(checksum, original))
	if err != nil {
		return err
	}
	for _, output := range outputs {
		if _, err := t.duckdb.exec("CREATE OR REPLACE TABLE back AS FROM "+original+" LIMIT 0", "INSERT INTO back BY NAME FROM "+output); err != nil {
			return err
		}
		got, err := t.duckdb.fetch(fmt.Sprintf(checksum, "back"))
		if err == nil {
			err = compareInOrder(got.Rows, want.Rows)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", output, err)
		}
	}
	return nil
}
