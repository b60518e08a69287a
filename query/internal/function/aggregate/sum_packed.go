package aggregate

import "github.com/cairn/cairn/simd"

const (
	packedCountBits = 22
	packedReach     = 1 << (62 - packedCountBits)
	// Packing pays once the groups have this many rows each, between two emptyings too.
	packedRowsPerGroup = 8
)

// packedTotals is a first tier of sums for groups that get many rows. A sum lies above its count in
// one word, so that a row is one addition, and the groups take half the cache.
type packedTotals struct {
	states[int64]
	met, rows int // in all, and since the last emptying
	reach     float64
}

// admit reports whether a batch should be added here. If a sum or a count could overflow its bits, it first moves them
// all into totals.
func (p *packedTotals) admit(reach float64, rows int, totals []total[int64]) bool {
	p.met += rows
	needed := packedRowsPerGroup * len(totals)
	if p.met < needed || needed >= 1<<packedCountBits || reach*max(1, float64(needed)/float64(rows)) >= packedReach {
		return false
	}
	if p.reach+reach >= packedReach || p.rows+rows >= 1<<packedCountBits {
		p.emptyInto(totals)
	}
	p.reach, p.rows = p.reach+reach, p.rows+rows
	p.Grow(len(totals))
	return true
}

func (p *packedTotals) emptyInto(totals []total[int64]) {
	for group := range p.all {
		totals[group] = p.plus(totals[group], uint32(group))
	}
	clear(p.all)
	p.reach, p.rows = 0, 0
}

// plus adds what a group has here to its total.
func (p *packedTotals) plus(t total[int64], group uint32) total[int64] {
	if int(group) < len(p.all) {
		t.sum += p.all[group] >> packedCountBits
		t.count += p.all[group] & (1<<packedCountBits - 1)
	}
	return t
}

// addPacked walks the halves of a batch side by side, as countGroups does its quarters. More would not fit in registers.
//
//go:noinline
func addPacked[T simd.Lane](packed []int64, offsets []T, base int64, groups []uint32) {
	one, half := base<<packedCountBits+1, len(offsets)/2
	first, second := offsets[:half], offsets[half:][:half]
	firstGroups, secondGroups := groups[:half], groups[half:][:half]
	for i := range first {
		packed[firstGroups[i]] += one + int64(first[i])<<packedCountBits
		packed[secondGroups[i]] += one + int64(second[i])<<packedCountBits
	}
	if last := len(offsets) - 1; last == 2*half {
		packed[groups[last]] += one + int64(offsets[last])<<packedCountBits
	}
}
