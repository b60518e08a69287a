package main

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/bench/internal/worker"
	sqlengine "github.com/cairn/cairn/query/engine"
)

// rowsOf reads rows such as "a 1; b ~2.5; NULL 3", where ~ marks a float.
func rowsOf(text string) (rows []row) {
	for line := range strings.SplitSeq(text, ";") {
		var r row
		for field := range strings.FieldsSeq(line) {
			text, float := strings.CutPrefix(field, "~")
			r = append(r, worker.Cell{Text: text, Float: float, Null: field == "NULL"})
		}
		rows = append(rows, r)
	}
	return rows
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		clauses, got, want string
		equal              bool
	}{
		{"", "a 1; b 2", "b 2; a 1", true},
		{"", "a 1; a 1; b 2", "a 1; b 2; b 2", false},
		{"", "a 1", "a 1; a 1", false},
		{"", "a NULL", "a 0", false},
		{"", "a ~1.0000000001", "a ~1", true},
		{"", "a ~1.00000001", "a ~1", false},
		{"", "a ~0", "a ~1e-34", true},
		{"", "a ~0", "a ~1e-20", false},
		{"", "a ~+Inf", "a ~1", false},
		{"", "a 1.0000000001", "a 1", false},
		{"ORDER BY n", "b 2; a 1", "a 1; b 2", false},
		{"ORDER BY 2", "b 1; a 1", "a 1; b 1", true},
		{"ORDER BY n LIMIT 2", "a 1; c 2", "a 1; b 2", true},
		{"ORDER BY n LIMIT 2", "c 1; b 2", "a 1; b 2", false},
		{"ORDER BY n LIMIT 3", "a 1; c 2", "a 1; b 2", false},
	} {
		order, err := sqlengine.OrderingOf("SELECT s, n FROM t "+c.clauses, []string{"s", "n"})
		if err != nil {
			t.Fatal(err)
		}
		if err := compare(rowsOf(c.got), rowsOf(c.want), order); (err == nil) != c.equal {
			t.Errorf("%q against %q with %q: got %v, want equal = %t", c.got, c.want, c.clauses, err, c.equal)
		}
	}
}
