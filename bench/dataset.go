package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	sqlengine "github.com/cairn/cairn/query/engine"
)

// A dataset is tables that DuckDB generates, and that both engines load from Parquet files.
type dataset struct {
	tables []string
	// generate returns DuckDB statements that create the tables.
	generate func(scale float64) []string
	// changes are statements that both engines run after the load's checkpoint.
	changes []string
	// cairnChanges follow those in Cairn alone, for the suites that measure one of its features.
	cairnChanges []string
	// inPlace makes each table a view of its file.
	inPlace bool
}

func parquetFile(folder, table string) string {
	return sqlengine.QuoteString(filepath.Join(folder, table+".parquet"))
}

// ensureFiles makes the folder of Parquet files, unless an earlier run has.
func (d dataset) ensureFiles(h *harness, folder string) error {
	if _, err := os.Stat(folder); err == nil {
		return nil
	}
	progress("generating %s", folder)
	partial := folder + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return err
	}
	scratch := filepath.Join(partial, "scratch.duckdb")
	if _, err := h.duckdb.open(scratch); err != nil {
		return err
	}
	statements := d.generate(h.scale)
	for _, table := range d.tables {
		statements = append(statements, fmt.Sprintf("COPY %s TO %s", table, parquetFile(partial, table)))
	}
	if _, err := h.duckdb.exec(statements...); err != nil {
		return err
	}
	if err := h.duckdb.close(); err != nil {
		return err
	}
	if err := os.Remove(scratch); err != nil {
		return err
	}
	return os.Rename(partial, folder)
}

// open loads an engine's database in the folder, unless it is to be reused, and opens it afresh.
func (d dataset) open(h *harness, e *engine, folder string) (result storage, err error) {
	home := filepath.Join(folder, e.name)
	if h.vacuum && e == h.cairn { // a database of its own, so that -reuse finds the other as it was loaded
		home, d.cairnChanges = home+"-vacuumed", append(slices.Clip(d.cairnChanges), "VACUUM")
	}
	if _, err := os.Stat(home); err != nil || !h.reuse {
		progress("loading %s", home)
		if result.Load, err = d.load(e, folder, home); err != nil {
			return result, err
		}
	}
	if result.Bytes, err = sizeOnDisk(home); err != nil {
		return result, err
	}
	opening, err := e.open(filepath.Join(home, databaseName))
	result.OpenMillis = millis(opening.Wall)
	return result, err
}

const databaseName = "bench.db"

// load gives the folder its name last, so that a load that failed is never reused.
func (d dataset) load(e *engine, folder, home string) (*timing, error) {
	partial := home + ".partial"
	for _, old := range []string{home, partial} {
		if err := os.RemoveAll(old); err != nil {
			return nil, err
		}
	}
	if err := os.Mkdir(partial, 0o755); err != nil {
		return nil, err
	}
	if _, err := e.open(filepath.Join(partial, databaseName)); err != nil {
		return nil, err
	}
	var statements []string
	kind := "TABLE"
	if d.inPlace {
		kind = "VIEW"
	}
	for _, table := range d.tables {
		statements = append(statements, fmt.Sprintf("CREATE %s %s AS SELECT * FROM %s", kind, table, parquetFile(folder, table)))
	}
	usage, err := e.exec(append(statements, "CHECKPOINT")...)
	if err != nil {
		return nil, err
	}
	changes := d.changes
	if e.name == "cairn" {
		changes = slices.Concat(changes, d.cairnChanges)
	}
	if _, err := e.exec(changes...); err != nil {
		return nil, err
	}
	if err := e.close(); err != nil {
		return nil, err
	}
	return summarize(usage, usage), os.Rename(partial, home)
}

func sizeOnDisk(folder string) (bytes int64, err error) {
	err = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			bytes += info.Size()
		}
		return err
	})
	return bytes, err
}
