package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/column/texttable"
	"github.com/cairn/cairn/db"
)

// An output is standard output. On a terminal it replaces control characters, whoever writes them.
type output struct {
	raw, safe io.Writer
	// progress is hidden by a write. It is nil for a file, whose contents cannot reach the screen.
	progress *progress
}

func newOutput(w io.Writer, p *progress) *output {
	o := &output{raw: w, safe: w, progress: p}
	if o.width() > 0 {
		o.safe = transform.NewWriter(w, runes.Map(texttable.Harmless))
	} else if file, ok := w.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			o.progress = nil
		}
	}
	return o
}

func (o *output) width() int { return terminalWidth(o.raw) }

func (o *output) Write(data []byte) (int, error) {
	if o.progress != nil {
		o.progress.hide()
	}
	return o.safe.Write(data)
}

// An outputFormat is the value of --format. Empty means a table on a terminal, and otherwise CSV.
type outputFormat string

var outputFormats = []string{"table", "csv", "json", "ndjson"}

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return "name" }

func (f *outputFormat) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains(outputFormats, name) {
		return fmt.Errorf("the formats are %s", strings.Join(outputFormats, ", "))
	}
	*f = outputFormat(name)
	return nil
}

func (f *outputFormat) addFlag(cmd *cobra.Command) {
	cmd.Flags().Var(f, "format", "table, csv, json or ndjson (default: table on a terminal, and otherwise csv)")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(outputFormats, cobra.ShellCompDirectiveNoFileComp))
}

// print shows a result, if the statement has one.
func (a *app) print(ctx context.Context, rows *db.Rows, format outputFormat) (err error) {
	defer rows.Close()
	screen, schema := a.out.width(), rows.Schema()
	switch {
	case len(schema) == 0:
	case len(schema) == 1 && schema[0].Name == db.PlanColumn && (format == "" || format == "table"):
		err = printLines(a.out, rows)
	case format == "table" || format == "" && screen > 0:
		err = texttable.Print(a.out, rows, screen)
	default:
		err = rows.Encode(ctx, a.out, &db.FileOptions{Format: string(format)})
	}
	if err == nil {
		a.printReport(rows.FileReport())
	}
	return err
}

func printLines(w io.Writer, rows *db.Rows) error {
	lines, err := db.ScanAll[string](rows)
	if err == nil && len(lines) > 0 {
		_, err = fmt.Fprintln(w, strings.Map(texttable.Harmless, strings.Join(lines, "\n")))
	}
	return err
}

func (a *app) printReport(report db.FileReport) {
	for _, note := range report.Notes {
		a.note("note: %s", note)
	}
	if report.Rejected > 0 {
		a.note("skipped %s", texttable.Counted(report.Rejected, "bad row"))
	}
}
