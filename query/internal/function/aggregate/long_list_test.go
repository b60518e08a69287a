package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/resource"
)

func TestLongListFindsWhatSortingDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	shapes := map[string]func(i int) int64{
		"random":    func(int) int64 { return int64(r.Uint64()) },
		"ascending": func(i int) int64 { return int64(i - 1000) },
		"periodic":  func(i int) int64 { return int64(i % 64) },
		"equal":     func(int) int64 { return 7 },
		"extremes":  func(int) int64 { return []int64{math.MinInt64, 0, math.MaxInt64}[r.IntN(3)] },
	}
	for name, item := range shapes {
		for _, length := range []int{2, 100, 5000, 70_001} {
			items := make([]int64, length)
			for i := range items {
				items[i] = item(i)
			}
			ours, theirs := resource.NewAccount(0), resource.NewAccount(0)
			list, other := &longList{memory: ours}, &longList{memory: theirs}
			list.add(items[:length/3])
			other.add(items[length/3 : length-1])
			list.takeOver(other)
			list.add(items[length-1:])
			slices.Sort(items)
			for _, n := range []int{0, length / 3, length/2 - 1, length - 2} {
				if got, next := list.neighbours(n, n+1); got != items[n] || next != items[n+1] {
					t.Errorf("%s, %d items, at %d: %d and %d, want %d and %d", name, length, n, got, next, items[n], items[n+1])
				}
				// Bounds at, beside and past the wanted items.
				for range 20 {
					first := min(max(n+r.IntN(5)-3, 0), length-1)
					lo, hi := items[first], items[min(first+r.IntN(5), length-1)]
					got, next, found := list.neighboursWithin(lo, hi, n, n+1)
					if found != (lo <= items[n] && items[n+1] <= hi) || found && (got != items[n] || next != items[n+1]) {
						t.Errorf("%s, %d items, at %d, from %d to %d: %d, %d, %t", name, length, n, lo, hi, got, next, found)
					}
				}
			}
			if got, _ := list.neighbours(length-1, length-1); got != items[length-1] {
				t.Errorf("%s, %d items: the last is %d, want %d", name, length, got, items[length-1])
			}
			if list.free(); ours.Used() != 0 || theirs.Used() != 0 {
				t.Errorf("%s, %d items: %d and %d bytes stay charged", name, length, ours.Used(), theirs.Used())
			}
		}
	}
}
