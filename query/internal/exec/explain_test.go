package exec_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/cairn/cairn/db"
)

var timing = regexp.MustCompile(` time=[0-9.]+ms`)

// TestExplainAnalyze holds what each node reports, but for its time, on a real database. Run it with -rewrite to update that.
// The arguments of a command are the values of the statement's parameters.
func TestExplainAnalyze(t *testing.T) {
	store, err := db.Open(db.InMemory, &db.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	datadriven.RunTest(t, "testdata/analyze", func(t *testing.T, d *datadriven.TestData) string {
		var args []any
		for _, arg := range d.CmdArgs {
			args = append(args, arg.Key)
		}
		text := d.Input
		if d.Cmd == "analyze" {
			text = "EXPLAIN ANALYZE " + text
		}
		rows, err := store.Query(t.Context(), text, args...)
		if err != nil {
			t.Fatal(err)
		}
		var lines []string
		for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
			for row := range b.Len {
				lines = append(lines, b.Columns[0].Value(row).String())
			}
		}
		if err := rows.Close(); err != nil {
			t.Fatal(err)
		}
		return timing.ReplaceAllString(strings.Join(lines, "\n"), "")
	})
}
