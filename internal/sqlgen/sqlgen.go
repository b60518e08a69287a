// Package sqlgen makes random databases, queries and writes as SQL text, and compares what two
// engines make of them. Every statement has one right answer: whatever depends on the order of
// rows is ordered by all columns, and floats whose sums depend on that order are only ever shown.
package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A Generator makes one database, and then any number of queries and writes on it. The seed decides all.
type Generator struct {
	// MaxWork bounds the pairs of rows that one join or correlated subquery looks at. No query reads a larger table.
	MaxWork int

	random *rand.Rand
	tables []table
	// shared has the common table expressions in scope.
	shared []relation
	names  int
	// infallible rules out arithmetic that may overflow.
	infallible bool
}

// New returns the generator for a seed.
func New(seed uint64) *Generator {
	return &Generator{MaxWork: 300_000, random: rand.New(rand.NewPCG(seed, 0))}
}

// A field is a column or an expression.
type field struct {
	sql  string
	kind kind
	// unique says that a join on it multiplies no rows.
	unique bool
}

// A relation is a FROM item, a table's name or a query, with an upper bound on its rows.
type relation struct {
	sql    string
	fields []field
	rows   int
}

func (g *Generator) below(n int) int { return g.random.IntN(n) }

func (g *Generator) chance(percent int) bool { return g.below(100) < percent }

func (g *Generator) oneOf(choices ...string) string { return pick(g, choices) }

// maybe returns the text with that chance, or else nothing.
func (g *Generator) maybe(percent int, text string) string {
	if g.chance(percent) {
		return text
	}
	return ""
}

func (g *Generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func pick[T any](g *Generator, choices []T) T { return choices[g.below(len(choices))] }

func times[T any](n int, next func() T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = next()
	}
	return all
}

func commas(parts []string) string { return strings.Join(parts, ", ") }

func texts(fields []field) []string {
	all := make([]string, len(fields))
	for i, f := range fields {
		all[i] = f.sql
	}
	return all
}
