package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
)

// tpchSize compares whole directories after the same load.
type tpchSize struct{}

func (tpchSize) run(h *harness, name string) (*report, error) {
	folder := filepath.Join(h.data, fmt.Sprintf("tpch-%g", h.scale))
	if err := tpch.ensureFiles(h, folder); err != nil {
		return nil, err
	}
	r := h.newFigures(name, "TPC-H on disk", "engine", "MB")
	measure := func(label string, e *engine, vacuum bool) (float64, error) {
		c := *h.config
		c.vacuum = vacuum
		stored, err := tpch.open(&harness{&c, h.cairn, h.duckdb}, e, folder)
		r.Figures.add(label, float64(stored.Bytes)/1e6)
		return float64(stored.Bytes), err
	}
	loaded, loadErr := measure("cairn", h.cairn, false)
	settled, vacuumErr := measure("cairn after VACUUM", h.cairn, true)
	theirs, err := measure("duckdb", h.duckdb, false)
	if err := errors.Join(loadErr, vacuumErr, err); err != nil {
		return nil, err
	}
	r.Targets = []target{
		{Name: "share of DuckDB's file", Value: loaded / theirs, AtMost: 0.72},
		{Name: "after VACUUM", Value: settled / theirs, AtMost: 0.62},
	}
	return r, r.oversized()
}

// realSizes gives each real table a database of its own. It needs no peer.
type realSizes struct{}

func (realSizes) run(h *harness, name string) (*report, error) {
	tables, err := realTables()
	if tables == nil {
		return nil, err
	}
	empty, err := h.directorySizes("CHECKPOINT")
	if err != nil {
		return nil, err
	}
	r := h.newFigures(name, "whole directories, less an empty one", "table", "loaded kB", "after VACUUM kB", "Parquet zstd kB", "share loaded", "share after VACUUM")
	measure := func(name, load string, parquet int64) (loaded, settled float64, _ error) {
		sizes, err := h.directorySizes(load, "VACUUM")
		if err != nil {
			return 0, 0, fmt.Errorf("%s: %w", name, err)
		}
		before, after := float64(sizes[0]-empty[0]), float64(sizes[1]-empty[0])
		loaded, settled = before/float64(parquet), after/float64(parquet)
		r.Figures.add(name, before/1e3, after/1e3, float64(parquet)/1e3, loaded, settled)
		return loaded, settled, nil
	}
	var loadedLogs, logs, largest float64
	for _, t := range tables {
		loaded, settled, err := measure(t.Name, t.load(1), t.ParquetBytes)
		if err != nil {
			return nil, err
		}
		loadedLogs, logs, largest = loadedLogs+math.Log(loaded), logs+math.Log(settled), max(largest, settled)
		if t.Name != "nycflights13_flights" {
			continue
		}
		// Parquet's row groups share nothing, so each year is taken to add as much as the first.
		years := max(2, int(12*h.scale))
		more := ""
		for n := 1; n < years; n++ {
			more += fmt.Sprintf("; INSERT INTO t SELECT * REPLACE (year + %d AS year) FROM t WHERE year = 2013", n)
		}
		_, ofYears, err := measure(fmt.Sprintf("the same for %d years", years), t.load(1)+more+"; CHECKPOINT", int64(years)*t.ParquetBytes)
		if err != nil {
			return nil, err
		}
		r.Targets = append(r.Targets, target{Name: "the flights", Value: max(settled, ofYears), AtMost: 0.7, Detail: "of one year or of many"})
	}
	count := float64(len(tables))
	r.Targets = append(r.Targets,
		target{Name: "share of Parquet zstd", Value: math.Exp(logs / count), AtMost: 0.65, Detail: fmt.Sprintf("geometric mean after VACUUM; %.2f before", math.Exp(loadedLogs/count))},
		target{Name: "largest share", Value: largest, AtMost: 0.9})
	return r, r.oversized()
}

// directorySizes runs scripts on a new database, and returns its size after each.
func (h *harness) directorySizes(scripts ...string) (sizes []int64, err error) {
	err = h.withScratchDB(func(s scratchDB) error {
		for _, sql := range scripts {
			if err := s.exec(sql); err != nil {
				return err
			}
			bytes, err := sizeOnDisk(s.path)
			if err != nil {
				return err
			}
			sizes = append(sizes, bytes)
		}
		return nil
	})
	return sizes, err
}
