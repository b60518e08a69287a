package bind

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

func fold(name string) string { return strings.ToLower(name) }

func sameName(a, b string) bool { return strings.EqualFold(a, b) }

// A nameIndex finds names in a list, in any letter case. It searches until the list proves both long and much used, and
// only then builds a map, so that neither a point query nor a query of 5,000 columns pays for the other.
type nameIndex struct {
	searched  int
	positions map[string][]int
}

// each visits the positions of name in a list of n names, which must be the same list on every call.
func (x *nameIndex) each(name string, n int, nameAt func(int) string, visit func(int)) {
	if x.searched < 256+4*n {
		x.searched += n
		for i := range n {
			if sameName(nameAt(i), name) {
				visit(i)
			}
		}
		return
	}
	if x.positions == nil {
		x.positions = make(map[string][]int, n)
		for i := range n {
			key := fold(nameAt(i))
			x.positions[key] = append(x.positions[key], i)
		}
	}
	for _, i := range x.positions[fold(name)] {
		visit(i)
	}
}

// A nameList is names that can be looked up.
type nameList struct {
	names []string
	index nameIndex
}

// find returns the last position of name, or -1.
func (l *nameList) find(name string) int {
	found := -1
	l.index.each(name, len(l.names), func(i int) string { return l.names[i] }, func(i int) { found = i })
	return found
}

// position returns where a column of a table is.
func (l *nameList) position(table string, id ast.Ident) int {
	i := l.find(id.Name)
	if i < 0 {
		failAs(sqlstate.UndefinedColumn, id, "%q has no column %q%s", table, id.Name, suggest(id.Name, l.names))
	}
	return i
}

// positions is position for a list, in which no column may come twice.
func (l *nameList) positions(table string, ids []ast.Ident) []int {
	seen := make([]bool, len(l.names))
	return mapped(ids, func(id ast.Ident) int {
		i := l.position(table, id)
		if seen[i] {
			failAs(sqlstate.DuplicateColumn, id, "column %q is named twice", id.Name)
		}
		seen[i] = true
		return i
	})
}

// uniqueNames turns x, x, x into x, x_1, x_2.
func uniqueNames(names []string) []string {
	if len(names) < 2 {
		return names
	}
	uses := make(map[string]int, len(names))
	return mapped(names, func(name string) string {
		key := fold(name)
		for base := name; uses[fold(name)] > 0; uses[key]++ {
			name = base + "_" + strconv.Itoa(uses[key])
		}
		uses[fold(name)]++
		return name
	})
}

// counted returns "1 column" or "2 columns".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// longestSuggestion bounds the quadratic work of comparing two names.
const longestSuggestion = 64

// suggest returns the end of a message that offers the candidate nearest to name, or nothing if none is near.
func suggest(name string, candidates []string) string {
	best, least := "", math.MaxInt
	for _, candidate := range candidates {
		if len(name) > longestSuggestion || len(candidate) > longestSuggestion {
			continue
		}
		if distance, near := slipsBetween(fold(name), fold(candidate)); near && distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + strconv.Quote(best) + "?"
}

// slipsBetween counts the slips of typing that turn a candidate into name, and reports whether they are few for the
// words that differ. Words that both have do not count, or list_zip would pass for list_min.
func slipsBetween(name, candidate string) (distance int, near bool) {
	if len(name) > 2 && (strings.HasSuffix(candidate, "_"+name) || strings.HasPrefix(candidate, name) && 2*len(name) > len(candidate)) {
		return min(len(candidate)-len(name), 3), true // it has been cut short
	}
	words, differing := strings.Split(candidate, "_"), 0
	for word := range strings.SplitSeq(name, "_") {
		if !slices.Contains(words, word) {
			differing += len(word)
		}
	}
	distance = editDistance(name, candidate)
	return distance, distance < len(name) && distance <= 1+differing/7
}

// editDistance counts the insertions, deletions, changes and swaps of bytes that turn a into b.
func editDistance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), sequence(len(b)+1)
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
