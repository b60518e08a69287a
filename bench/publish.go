package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// publish reads the reports that -json printed, draws their chart in a file, and prints their tables.
func publish(in io.Reader, out io.Writer, chartFile string) error {
	var reports []*report
	for decoder := json.NewDecoder(in); ; {
		r := new(report)
		if err := decoder.Decode(r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("reading report %d: %w", len(reports)+1, err)
		}
		reports = append(reports, r)
	}
	compared := slices.DeleteFunc(slices.Clone(reports), func(r *report) bool { return r.Outcomes == nil })
	if len(compared) == 0 {
		return errors.New("standard input has no report that compares the engines; make one with -json")
	}
	var chart bytes.Buffer
	drawChart(&chart, compared)
	if err := os.WriteFile(chartFile, chart.Bytes(), 0o644); err != nil {
		return err
	}
	writeOverview(out, compared)
	writeGrowth(out, compared)
	for _, r := range reports {
		fmt.Fprintf(out, "\n### %s\n\n", r.title())
		switch {
		case r.Figures != nil:
			writeFigures(out, r)
		case r.Kernels != nil:
			writeKernels(out, r)
		default:
			writeQueries(out, r)
		}
	}
	return nil
}

func writeRow(w io.Writer, cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

func writeHeader(w io.Writer, names ...string) {
	writeRow(w, names...)
	writeRow(w, append([]string{"---"}, slices.Repeat([]string{"---:"}, len(names)-1)...)...)
}

// ratioCell shows a loss in bold, and nothing for what was not measured.
func ratioCell(ratio float64) string {
	switch {
	case !(ratio > 0):
		return ""
	case ratio < 1:
		return fmt.Sprintf("**%.2f**", ratio)
	}
	return fmt.Sprintf("%.2f", ratio)
}

// writeOverview writes a Markdown table with a row for each suite. Failed queries count as neither the worst nor a
// loss.
func writeOverview(w io.Writer, reports []*report) {
	writeHeader(w, "Suite", "Geometric mean", "Worst", "Losses", "Failures", "First query", "Speedup over one thread", "Size on disk")
	for _, r := range reports {
		var worst outcome
		var losses int
		for _, o := range r.Outcomes {
			if o.Error == "" && (worst.Name == "" || o.Ratio < worst.Ratio) {
				worst = o
			}
			if o.Error == "" && o.Ratio < 1 {
				losses++
			}
		}
		var first, size string
		if r.Fresh {
			first = ratioCell(r.FirstRatio)
		}
		if r.DuckDB.Bytes > 0 {
			size = fmt.Sprintf("%.2f", float64(r.Cairn.Bytes)/float64(r.DuckDB.Bytes))
		}
		speedup, _, _ := r.speedups()
		writeRow(w, r.title(), ratioCell(r.Ratio), fmt.Sprintf("%s (%s)", ratioCell(worst.Ratio), worst.Name),
			fmt.Sprintf("%d of %d", losses, len(r.Outcomes)), fmt.Sprint(len(r.failed())), first, ratioCell(speedup), size)
	}
}

// writeQueries writes a Markdown table with a row for each query of a suite, and columns only for what was measured.
func writeQueries(w io.Writer, r *report) {
	_, _, scaled := r.speedups()
	header := []string{"Query", "Ratio", "Cairn ms", "DuckDB ms", "CPU ms, Cairn / DuckDB", "Peak MiB, Cairn / DuckDB"}
	if r.Fresh {
		header = append(header, "Ratio as first query")
	}
	if scaled {
		header = append(header, "Speedup over one thread")
	}
	writeHeader(w, header...)
	for _, o := range r.Outcomes {
		if o.Error != "" {
			writeRow(w, o.Name, "**failed**")
			continue
		}
		median := func(t *timing) string { return fmt.Sprintf("%s ±%.0f%%", figure(t.Median), t.spread()) }
		cells := []string{o.Name, ratioCell(o.Ratio), median(o.Cairn), median(o.DuckDB),
			figure(o.Cairn.CPU) + " / " + figure(o.DuckDB.CPU), fmt.Sprintf("%d / %d", o.Cairn.PeakBytes>>20, o.DuckDB.PeakBytes>>20)}
		if r.Fresh {
			cells = append(cells, ratioCell(o.DuckDB.First/o.Cairn.First))
		}
		if scaled {
			cells = append(cells, ratioCell(o.Cairn.Speedup))
		}
		writeRow(w, cells...)
	}
}

func writeKernels(w io.Writer, r *report) {
	writeHeader(w, "Kernel", "Assembly, values/ns", "Portable, values/ns")
	for _, k := range r.Kernels {
		writeRow(w, k.Name, figure(k.Assembly), figure(k.Portable))
	}
}
