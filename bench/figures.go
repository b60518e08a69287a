package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cairn/cairn/db"
)

// A figureTable is what a suite found that is no comparison of times with DuckDB's.
type figureTable struct {
	Title  string     `json:"title"`
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
}

// A target is a figure with the bound, one of the two, that it should keep at scale 1.
type target struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	AtLeast float64 `json:"at_least,omitempty"`
	AtMost  float64 `json:"at_most,omitempty"`
	Detail  string  `json:"detail,omitempty"`
}

func (t target) String() string {
	bound, met := fmt.Sprint("at least ", t.AtLeast), t.Value >= t.AtLeast
	if t.AtMost > 0 {
		bound, met = fmt.Sprint("at most ", t.AtMost), t.Value <= t.AtMost
	}
	if !met {
		bound += ", MISSED"
	}
	return fmt.Sprintf("%s: %s (%s)", t.Name, strings.TrimSpace(figure(t.Value)+" "+t.Detail), bound)
}

func (t *figureTable) add(name string, figures ...float64) {
	cells := []string{name}
	for _, f := range figures {
		cells = append(cells, figure(f))
	}
	t.Rows = append(t.Rows, cells)
}

func (h *harness) newFigures(suite, title string, header ...string) *report {
	return &report{Suite: suite, Scale: h.scale, Threads: h.settings.Threads, Runs: h.runs, Figures: &figureTable{Title: title, Header: header}}
}

func (r *report) printFigures(w io.Writer) error {
	fmt.Fprintf(w, "\n%s, scale %g: %s\n\n", r.Suite, r.Scale, r.Figures.Title)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, cells := range append([][]string{r.Figures.Header}, r.Figures.Rows...) {
		fmt.Fprintln(table, strings.Join(cells, "\t")+"\t")
	}
	fmt.Fprintln(table)
	return errors.Join(printTargets(table, r.Targets), table.Flush())
}

func printTargets(w io.Writer, targets []target) error {
	for _, t := range targets {
		if _, err := fmt.Fprintln(w, t); err != nil {
			return err
		}
	}
	return nil
}

func writeFigures(w io.Writer, r *report) {
	fmt.Fprintf(w, "%s\n\n", r.Figures.Title)
	writeHeader(w, r.Figures.Header...)
	for _, cells := range r.Figures.Rows {
		writeRow(w, cells...)
	}
}

// oversized fails a suite whose sizes, which no other load on the machine can change, pass their limits at full scale.
func (r *report) oversized() (err error) {
	for _, t := range r.Targets {
		if r.Scale == 1 && t.Value > t.AtMost {
			err = errors.Join(err, fmt.Errorf("%s is %s, and may be %g", t.Name, figure(t.Value), t.AtMost))
		}
	}
	return err
}

// A scratchDB is a database that the harness's own process opens.
type scratchDB struct {
	path    string
	threads int
}

func (h *harness) withScratchDB(work func(scratchDB) error) error {
	if err := os.MkdirAll(h.data, 0o755); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(h.data, "scratch")
	if err != nil {
		return err
	}
	return errors.Join(work(scratchDB{path: filepath.Join(folder, databaseName)}), os.RemoveAll(folder))
}

func (s scratchDB) use(work func(*db.DB) error) error {
	store, err := db.Open(s.path, &db.Options{AnyFile: true, Threads: s.threads})
	if err != nil {
		return err
	}
	return errors.Join(work(store), store.Close())
}

func (s scratchDB) exec(sql string) error {
	return s.use(func(store *db.DB) error {
		_, err := store.Exec(context.Background(), sql)
		return err
	})
}

// queryNumber returns the first value of a query's result.
func queryNumber(store *db.DB, sql string) (n int64, err error) {
	rows, err := store.Query(context.Background(), sql)
	if err != nil {
		return 0, err
	}
	if rows.Next() {
		err = rows.Scan(&n)
	}
	return n, errors.Join(err, rows.Close())
}

// fastest returns the least nanoseconds that work takes, over a first run and more for each of -runs.
func (h *harness) fastest(work func() error) (float64, error) {
	var least time.Duration
	for run := range 1 + 4*h.runs {
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		if took := time.Since(start); run == 0 || took < least {
			least = took
		}
	}
	return float64(least), nil
}
