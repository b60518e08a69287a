package main

import (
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
	r, bytes := h.newFigures(name, "TPC-H on disk", "engine", "MB"), map[*engine]float64{}
	for _, e := range h.engines() {
		stored, err := tpch.open(h, e, folder)
		if err != nil {
			return nil, err
		}
		bytes[e] = float64(stored.Bytes)
		r.Figures.add(e.name, bytes[e]/1e6)
	}
	r.Targets = []target{{Name: "share of DuckDB's file", Value: bytes[h.cairn] / bytes[h.duckdb], AtMost: 0.72}}
	return r, r.oversized()
}

// realSizes gives each real table a database of its own. It needs no peer.
type realSizes struct{}

func (realSizes) run(h *harness, name string) (*report, error) {
	tables, err := realTables()
	if tables == nil {
		return nil, err
	}
	empty, err := h.directorySize("CHECKPOINT")
	if err != nil {
		return nil, err
	}
	r, logs := h.newFigures(name, "whole directories, less an empty one", "table", "kB", "Parquet zstd kB", "share"), 0.0
	for _, t := range tables {
		bytes, err := h.directorySize(t.load(1))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Name, err)
		}
		share := float64(bytes-empty) / float64(t.ParquetBytes)
		r.Figures.add(t.Name, float64(bytes-empty)/1e3, float64(t.ParquetBytes)/1e3, share)
		logs += math.Log(share)
	}
	r.Targets = []target{{Name: "share of Parquet zstd", Value: math.Exp(logs / float64(len(tables))), AtMost: 0.8, Detail: "geometric mean"}}
	return r, r.oversized()
}

func (h *harness) directorySize(sql string) (bytes int64, err error) {
	err = h.withScratchDB(func(s scratchDB) error {
		if err := s.exec(sql); err != nil {
			return err
		}
		bytes, err = sizeOnDisk(s.path)
		return err
	})
	return bytes, err
}
