package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
)

// A report is what one suite found. A ratio is DuckDB's time over Cairn's, so above 1 Cairn is faster.
type report struct {
	Suite   string  `json:"suite"`
	Via     string  `json:"via,omitempty"`
	Scale   float64 `json:"scale"`
	Threads int     `json:"threads"`
	Runs    int     `json:"runs"`
	// Fresh says that each first run came straight after opening, and not after other queries.
	Fresh    bool          `json:"fresh,omitempty"`
	Cairn    storage       `json:"cairn"`
	DuckDB   storage       `json:"duckdb"`
	Outcomes []outcome     `json:"queries"`
	Targets  []target      `json:"targets,omitempty"`
	Kernels  []kernelSpeed `json:"kernels,omitempty"`
	Figures  *figureTable  `json:"figures,omitempty"`
	// The geometric means of the ratios of the queries that passed.
	Ratio      float64 `json:"ratio"`
	FirstRatio float64 `json:"first_ratio"`
}

type storage struct {
	Load       *timing `json:"load,omitempty"` // nil if the database was reused
	OpenMillis float64 `json:"open_ms"`
	Bytes      int64   `json:"bytes"`
}

type outcome struct {
	via    string
	Name   string  `json:"name"`
	Error  string  `json:"error,omitempty"`
	Cairn  *timing `json:"cairn,omitempty"`
	DuckDB *timing `json:"duckdb,omitempty"`
	Ratio  float64 `json:"ratio,omitempty"`
}

// A timing is in milliseconds. First is the query's first run after the database was opened.
type timing struct {
	Median    float64 `json:"median_ms"`
	Min       float64 `json:"min_ms"`
	Max       float64 `json:"max_ms"`
	First     float64 `json:"first_ms"`
	CPU       float64 `json:"cpu_ms"`
	PeakBytes int64   `json:"peak_bytes"`
	// Speedup is the median on one thread over that on all, or zero if that was not measured.
	Speedup float64 `json:"speedup,omitempty"`
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func summarize(first worker.Usage, runs ...worker.Usage) *timing {
	var wall, cpu []float64
	var peak int64
	for _, run := range runs {
		wall, cpu, peak = append(wall, millis(run.Wall)), append(cpu, millis(run.CPU)), max(peak, run.Peak)
	}
	return &timing{Median: median(wall), Min: slices.Min(wall), Max: slices.Max(wall), First: millis(first.Wall), CPU: median(cpu), PeakBytes: peak}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r *report) add(o outcome) {
	if o.Error == "" {
		o.Ratio = o.DuckDB.Median / o.Cairn.Median
	}
	r.Outcomes = append(r.Outcomes, o)
	var warm, first, passed float64
	for _, o := range r.Outcomes {
		if o.Error == "" {
			warm, first, passed = warm+math.Log(o.Ratio), first+math.Log(o.DuckDB.First/o.Cairn.First), passed+1
			r.Ratio, r.FirstRatio = math.Exp(warm/passed), math.Exp(first/passed)
		}
	}
}

// byInterface returns a report for each interface that was timed. A nil report has none.
func (r *report) byInterface() (parts []*report) {
	if r == nil {
		return nil
	}
	if !slices.ContainsFunc(r.Outcomes, func(o outcome) bool { return o.via != "" && o.via != worker.ViaDriver }) {
		return []*report{r}
	}
	for _, via := range interfaces {
		part := *r
		part.Via, part.Outcomes = via, nil
		for _, o := range r.Outcomes {
			if o.via == via {
				part.add(o)
			}
		}
		if part.Outcomes != nil {
			parts = append(parts, &part)
		}
	}
	return parts
}

func (r *report) title() string {
	if r.Via != "" {
		return fmt.Sprintf("%s via %s, scale %g", r.Suite, r.Via, r.Scale)
	}
	return fmt.Sprintf("%s, scale %g", r.Suite, r.Scale)
}

func (r *report) failed() (names []string) {
	for _, o := range r.Outcomes {
		if o.Error != "" {
			names = append(names, o.Name)
		}
	}
	return names
}

func (r *report) failures() error {
	if names := r.failed(); names != nil {
		return fmt.Errorf("failed or differed: %s", strings.Join(names, ", "))
	}
	return nil
}

// columns returns the cells of one engine: median, spread, first run, CPU time and peak memory.
func (t *timing) columns() string {
	return fmt.Sprintf("%s\t±%.0f%%\t%s\t%s\t%d\t", figure(t.Median), t.spread(), figure(t.First), figure(t.CPU), t.PeakBytes>>20)
}

// spread is half the range, in percent of the median.
func (t *timing) spread() float64 { return 50 * (t.Max - t.Min) / t.Median }

// figure shows about three digits.
func figure(x float64) string {
	decimals := 0
	for limit := 100.0; x < limit && decimals < 3; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

// speedups returns the geometric means of the engines' speedups over one thread, if they were measured.
func (r *report) speedups() (cairn, duckdb float64, measured bool) {
	var count float64
	for _, o := range r.Outcomes {
		if o.Error == "" && o.Cairn.Speedup > 0 {
			cairn, duckdb, count = cairn+math.Log(o.Cairn.Speedup), duckdb+math.Log(o.DuckDB.Speedup), count+1
		}
	}
	return math.Exp(cairn / count), math.Exp(duckdb / count), count > 0
}

func (r *report) meanRatios() string {
	first := "on the first run"
	if r.Fresh {
		first = "as the first query after opening"
	}
	return fmt.Sprintf("%d of %d queries: %.2f warm, %.2f %s", len(r.Outcomes)-len(r.failed()), len(r.Outcomes), r.Ratio, r.FirstRatio, first)
}

// print writes the report as JSON, or as the table that suits its kind. A comparison has a line for each query, then
// the totals, the errors and the targets.
func (r *report) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(r)
	}
	if r.Figures != nil {
		return r.printFigures(w)
	}
	if r.Kernels != nil {
		return r.printKernels(w)
	}
	fmt.Fprintf(w, "\n%s, %d threads, median of %d runs; times in ms, memory in MiB\n\n", r.title(), r.Threads, max(r.Runs, 1))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	header := "\tratio\tCairn\tspread\tfirst\tCPU\tpeak\tDuckDB\tspread\tfirst\tCPU\tpeak\t"
	cairnSpeedup, duckdbSpeedup, scaled := r.speedups()
	if scaled {
		header += "Cairn's speedup\tDuckDB's\t"
	}
	fmt.Fprintln(table, header)
	line := func(name string, cairn, duckdb *timing) {
		fmt.Fprintf(table, "%s\t%.2f\t%s%s", name, duckdb.Median/cairn.Median, cairn.columns(), duckdb.columns())
		if cairn.Speedup > 0 {
			fmt.Fprintf(table, "%.2f\t%.2f\t", cairn.Speedup, duckdb.Speedup)
		}
		fmt.Fprintln(table)
	}
	if r.Cairn.Load != nil && r.DuckDB.Load != nil {
		line("load", r.Cairn.Load, r.DuckDB.Load)
	}
	for _, o := range r.Outcomes {
		if o.Error == "" {
			line(o.Name, o.Cairn, o.DuckDB)
		} else {
			fmt.Fprintf(table, "%s\tFAILED\t%s\n", o.Name, strings.Repeat("\t", 10))
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(w, "\ngeometric mean of %s\n", r.meanRatios())
	if scaled {
		fmt.Fprintf(w, "%d threads against one: Cairn %.2f, DuckDB %.2f\n", r.Threads, cairnSpeedup, duckdbSpeedup)
	}
	fmt.Fprintf(w, "opening: Cairn %.1f ms, DuckDB %.1f ms\n", r.Cairn.OpenMillis, r.DuckDB.OpenMillis)
	fmt.Fprintf(w, "on disk: Cairn %.1f MB, DuckDB %.1f MB (%.2f of its size)\n",
		float64(r.Cairn.Bytes)/1e6, float64(r.DuckDB.Bytes)/1e6, float64(r.Cairn.Bytes)/float64(r.DuckDB.Bytes))
	for _, o := range r.Outcomes {
		if o.Error != "" {
			fmt.Fprintf(w, "\n%s: %s\n", o.Name, o.Error)
		}
	}
	return printTargets(w, r.Targets)
}
