package sqlgen

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Null stands for NULL in an answer.
const Null = "<null>"

var overflow = regexp.MustCompile(`(?i)overflow|out of range|does not fit|could not cast value`)

// Overflowed reports whether a query failed on a number too large for its type. Whether it does may
// depend on the plan, so such a query proves nothing.
func Overflowed(err error) bool { return err != nil && overflow.MatchString(err.Error()) }

// Difference describes how two answers to the query differ, or is empty. It may reorder their rows.
func (q Query) Difference(got, want [][]string) string {
	if !q.ordered {
		for _, rows := range [][][]string{got, want} {
			slices.SortFunc(rows, q.compareRows)
		}
	}
	for i := range min(len(got), len(want)) {
		if q.compareRows(got[i], want[i]) != 0 {
			return fmt.Sprintf("row %d is %q of %d rows, want %q of %d", i+1, got[i], len(got), want[i], len(want))
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("got %d rows, want %d", len(got), len(want))
	}
	return ""
}

func (q Query) compareRows(a, b []string) int {
	for i, k := range q.kinds {
		if a[i] == b[i] {
			continue
		}
		switch {
		case a[i] == Null:
			return -1
		case b[i] == Null:
			return 1
		case k != double && k != rounded:
			return strings.Compare(a[i], b[i])
		}
		x, y := parseFloat(a[i]), parseFloat(b[i])
		near := !math.IsInf(x, 0) && math.Abs(x-y) <= 1e-9*max(1, min(math.Abs(x), math.Abs(y)))
		if order := cmp.Compare(x, y); order != 0 && !near {
			return order
		}
	}
	return 0
}

func parseFloat(text string) float64 {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil { // such as -nan
		return math.NaN()
	}
	return f
}
