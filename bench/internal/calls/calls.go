// Package calls lists SQL calls of every function, for the comparison with DuckDB and for timing.
package calls

import (
	_ "embed"
	"strings"
)

//go:embed calls.txt
var text string

// A Function is the main name of a function, and calls of it on the columns that calls.txt lists.
type Function struct {
	Name string
	// Calls begins with the one that is timed.
	Calls []string
}

// All returns the functions in the order of the file.
func All() (all []Function) {
	for line := range strings.Lines(text) {
		names, calls, ok := strings.Cut(strings.TrimSpace(line), " => ")
		if !ok || line[0] == '#' {
			continue
		}
		for name := range strings.SplitSeq(names, ", ") {
			all = append(all, Function{name, strings.Split(strings.ReplaceAll(calls, "@f", name), "; ")})
		}
	}
	return all
}
