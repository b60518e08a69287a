package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/bench/internal/worker"
	sqlengine "github.com/cairn/cairn/query/engine"
)

type row = []worker.Cell

const (
	// floatTolerance is the relative difference below which two floats are the same answer.
	floatTolerance = 1e-9
	// zeroNoise is what rounding may leave in place of an exact zero, to which nothing is relatively close.
	zeroNoise = 1e-24
)

// compare returns an error unless the answers have the same sort keys in the same order, and the same
// rows as multisets. Where a LIMIT has cut among ties, only the keys of those rows count.
func compare(got, want []row, order sqlengine.Ordering) error {
	if len(got) != len(want) {
		return fmt.Errorf("the answers differ: Cairn has %d rows and DuckDB %d", len(got), len(want))
	}
	sameKeys := func(a, b row) bool {
		return !slices.ContainsFunc(order.Keys, func(key int) bool { return !sameCell(a[key], b[key]) })
	}
	for i := range want {
		if len(got[i]) != len(want[i]) || !sameKeys(got[i], want[i]) {
			return fmt.Errorf("the answers differ in row %d: Cairn has %v and DuckDB %v", i+1, got[i], want[i])
		}
	}
	settled := len(want)
	if settled == order.Limit {
		for settled > 0 && sameKeys(want[settled-1], want[len(want)-1]) {
			settled--
		}
	}
	got, want = slices.Clone(got[:settled]), slices.Clone(want[:settled])
	floats := floatColumns(got, want)
	sortRows(got, floats)
	sortRows(want, floats)
	return compareInOrder(got, want)
}

// compareInOrder returns an error unless the answers are equal row for row.
func compareInOrder(got, want []row) error {
	if len(got) != len(want) {
		return fmt.Errorf("the answers differ: Cairn has %d rows and DuckDB %d", len(got), len(want))
	}
	for i := range want {
		if !slices.EqualFunc(got[i], want[i], sameCell) {
			return fmt.Errorf("the answers differ: Cairn has %v where DuckDB has %v", got[i], want[i])
		}
	}
	return nil
}

func floatColumns(answers ...[]row) map[int]bool {
	floats := map[int]bool{}
	for _, r := range slices.Concat(answers...) {
		for i, cell := range r {
			floats[i] = floats[i] || cell.Float
		}
	}
	return floats
}

// sortRows sorts by the exact columns first, so that rounding in a float seldom changes the order.
func sortRows(rows []row, floats map[int]bool) {
	slices.SortFunc(rows, func(a, b row) int {
		byFloats := 0
		for i := range a {
			if floats[i] {
				byFloats = cmp.Or(byFloats, cmp.Compare(number(a[i]), number(b[i])))
			} else if order := strings.Compare(a[i].String(), b[i].String()); order != 0 {
				return order
			}
		}
		return byFloats
	})
}

func number(c worker.Cell) float64 {
	f, err := strconv.ParseFloat(c.Text, 64)
	if err != nil {
		return math.NaN()
	}
	return f
}

func sameCell(a, b worker.Cell) bool {
	if a.Null == b.Null && a.Text == b.Text {
		return true
	}
	x, y := number(a), number(b)
	bothZero := math.Abs(x) < zeroNoise && math.Abs(y) < zeroNoise
	return (a.Float || b.Float) && (bothZero || math.Abs(x-y) <= floatTolerance*min(math.Abs(x), math.Abs(y)))
}
