package hashjoin

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/column"
)

var errNoRangeKeys = errors.New("internal error: an ASOF join cannot compute its keys")

// takeNearest is expand for an ASOF join, whose range keys are exact. It pairs each row with the last right row of its id
// that is not past it, or else with the first, which the condition then refuses.
//
// All rows take each step of their binary searches together and without a branch, so that their cache misses overlap.
func (p *probe) takeNearest(b *column.Batch, rows []uint16, ids []uint32) error {
	if p.rangeKeyer == nil || !p.rangeKeyer.compute(b, true) {
		return errNoRangeKeys
	}
	starts, listed := p.table.index.Lists()
	p.rightRows, p.candidates = slices.Grow(p.rightRows[:0], len(rows))[:len(rows)], slices.Grow(p.candidates[:0], len(rows))[:len(rows)]
	firsts, lengths, limits, longest := p.rightRows, p.candidates, p.rangeKeyer.keys[0], uint32(0)
	for i, id := range ids {
		firsts[i], lengths[i] = starts[id], starts[id+1]-starts[id]
		longest = max(longest, lengths[i])
		if p.table.ranges.by[0].Strict {
			limits[rows[i]]--
		}
	}
	for ; longest > 1; longest -= longest / 2 {
		halve(firsts, lengths, rows, limits, p.table.ranges.first)
	}
	for i, first := range firsts {
		firsts[i] = listed[first]
	}
	return p.takePairs(b, rows, firsts)
}

// halve narrows each row's range of keys to the half that has the last one within its limit.
func halve(firsts, lengths []uint32, rows []uint16, limits, keys []int64) {
	for i, first := range firsts {
		half := lengths[i] / 2
		var within uint32
		if keys[first+half] <= limits[rows[i]] {
			within = 1
		}
		firsts[i], lengths[i] = first+half&-within, lengths[i]-half
	}
}
