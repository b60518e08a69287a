package aggregate

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// exactSum adds integers or decimals. It adds in 64 bits with no checks for as long as the bounds of
// its input prove that safe, and moves the sums into wider ones whenever the proof runs out.
type exactSum struct {
	states[total[int64]]
	packed packedTotals
	// reach bounds the magnitude of every 64-bit sum.
	reach float64
	// wide is empty until it is needed.
	wide   states[wideSum]
	result column.Type // DOUBLE for a mean
	scale  int

	flat, widened column.Vector
	halves        []uint64
}

// safeReach leaves room for the rounding of reach.
const safeReach = 1 << 62

// wideSum has 192 bits, so that whether a sum overflows does not depend on the order of the rows.
type wideSum struct{ lo, mid, hi uint64 }

func (w *wideSum) add(other wideSum) {
	var carry uint64
	w.lo, carry = bits.Add64(w.lo, other.lo, 0)
	w.mid, carry = bits.Add64(w.mid, other.mid, carry)
	w.hi += other.hi + carry
}

func widen(v column.Int128) wideSum { return wideSum{v.Lo, uint64(v.Hi), uint64(v.Hi >> 63)} }

func (w wideSum) int128() (column.Int128, bool) {
	v := column.Int128{Lo: w.lo, Hi: int64(w.mid)}
	return v, widen(v) == w
}

func (w wideSum) float64() float64 {
	v, fits := w.int128()
	if fits {
		return v.Float64()
	}
	return math.Ldexp(column.Int128{Lo: w.mid, Hi: int64(w.hi)}.Float64(), 64)
}

func newExactSum(memory *resource.Account, result column.Type, scale int) *exactSum {
	s := &exactSum{result: result, scale: scale}
	s.memory, s.wide.memory, s.packed.memory = memory, memory, memory
	return s
}

func (s *exactSum) Free() {
	s.states.Free()
	s.wide.Free()
	s.packed.Free()
	s.reach, s.packed.met, s.packed.rows, s.packed.reach = 0, 0, 0, 0
}

// extend makes room for each 64-bit sum to grow by that much, if it can be done cheaply.
func (s *exactSum) extend(reach float64, rows int) bool {
	if s.reach+reach >= safeReach {
		// Moving the sums costs a pass over the groups, which must be rare compared with the rows.
		if reach*max(1, float64(len(s.all))/float64(rows)) >= safeReach {
			return false
		}
		s.packed.emptyInto(s.all)
		s.wide.Grow(len(s.all))
		for group := range s.all {
			s.wide.all[group].add(widen(column.Int128From(s.all[group].sum)))
			s.all[group].sum = 0
		}
		s.reach = 0
	}
	s.reach += reach
	return true
}

// Update bounds what the batch can add to any sum by its greatest magnitude times its length. If the 64-bit sums have
// room for that, it adds in the vector's own lane with no overflow checks; otherwise it adds to the 192-bit sums.
func (s *exactSum) Update(args []*column.Vector, rows *Rows) error {
	v := args[0]
	if v.Form == column.Constant {
		if s.addRepeated(v, rows) {
			return nil
		}
		v = v.Narrowed(&s.flat)
	}
	lo, hi, ok := v.Bounds()
	reach := max(-float64(lo), float64(hi)) * float64(v.Len)
	if !ok || !s.extend(reach, v.Len) {
		s.addWide(v, rows)
		return nil
	}
	switch v.ElementSize() {
	case 1:
		addOffsets(s, reach, column.Values[uint8](v), v.Base, rows)
	case 2:
		addOffsets(s, reach, column.Values[uint16](v), v.Base, rows)
	case 4:
		addOffsets(s, reach, column.Values[uint32](v), v.Base, rows)
	default:
		addOffsets(s, reach, column.Values[uint64](v), v.Base, rows)
	}
	return nil
}

func (s *exactSum) addWide(v *column.Vector, rows *Rows) {
	s.wide.Grow(len(s.all))
	if v.Type.Class() == column.ClassInt || v.HasOffsets() {
		s.widened.Reset(column.BigInt, v.Len)
		column.ConvertOffsets(column.Values[uint64](&s.widened), v, uint64(v.Base))
		s.addLarge(column.Values[int64](&s.widened), rows)
		return
	}
	values := column.Values[column.Int128](v.Flatten(&s.widened))
	if masks, ok := rows.Masks(); ok {
		for _, m := range masks {
			s.wide.all[m.Group].add(sumMasked(values, m.Rows))
			s.all[m.Group].count += int64(m.Count)
		}
		return
	}
	for row, group := range rows.Groups() {
		s.wide.all[group].add(widen(values[row]))
		s.all[group].count++
	}
}

// addLarge adds int64s whose sums may not be.
func (s *exactSum) addLarge(values []int64, rows *Rows) {
	masks, masked := rows.Masks()
	if !masked {
		for row, group := range rows.Groups() {
			s.wide.all[group].add(widen(column.Int128From(values[row])))
			s.all[group].count++
		}
		return
	}
	// The high halves have a sum of their own, and the low ones what that lacks of the wrapped sum.
	s.halves = slices.Grow(s.halves[:0], len(values))[:len(values)]
	for i, value := range values {
		s.halves[i] = uint64(value >> 32)
	}
	for _, m := range masks {
		high := simd.Sum(s.halves, m.Rows)
		low := simd.Sum(resource.Cast[uint64](values), m.Rows) - high<<32
		s.wide.all[m.Group].add(widen(column.Int128{Lo: high << 32, Hi: int64(high) >> 32}))
		s.wide.all[m.Group].add(wideSum{lo: low})
		s.all[m.Group].count += int64(m.Count)
	}
}

func sumMasked(values []column.Int128, mask []uint64) wideSum {
	var lo, mid, hi, carry uint64
	for i, word := range mask {
		for ; word != 0; word &= word - 1 {
			v := values[i<<6+bits.TrailingZeros64(word)]
			lo, carry = bits.Add64(lo, v.Lo, 0)
			mid, carry = bits.Add64(mid, uint64(v.Hi), carry)
			hi, _ = bits.Add64(hi, uint64(v.Hi>>63), carry)
		}
	}
	return wideSum{lo, mid, hi}
}

// addRepeated adds a Constant to one group by multiplying, if 64 bits will do.
func (s *exactSum) addRepeated(v *column.Vector, rows *Rows) bool {
	value, _, ok := v.Bounds()
	if !ok || !rows.OneGroup() || !s.extend(math.Abs(float64(value))*float64(v.Len), v.Len) {
		return false
	}
	m := rows.masks[0]
	s.all[m.Group].sum += value * int64(m.Count)
	s.all[m.Group].count += int64(m.Count)
	return true
}

func addOffsets[T simd.Lane](s *exactSum, reach float64, offsets []T, base int64, rows *Rows) {
	all := s.all
	if masks, ok := rows.Masks(); ok {
		addMasked(all, offsets, base, masks)
		return
	}
	groups := rows.Groups()[:len(offsets)]
	if s.packed.admit(reach, len(offsets), all) {
		addPacked(s.packed.all, offsets, base, groups)
		return
	}
	for i, offset := range offsets {
		state := &all[groups[i]]
		state.sum += base + int64(offset)
		state.count++
	}
}

// masksAtOnce is how many groups share a pass over the values.
const masksAtOnce = 4

func addMasked[T simd.Lane](all []total[int64], offsets []T, base int64, masks []GroupMask) {
	var sums [masksAtOnce]uint64
	var selections [masksAtOnce][]uint64
	for len(masks) > 0 {
		some := masks[:min(len(masks), masksAtOnce)]
		for i, m := range some {
			selections[i] = m.Rows
		}
		if some[0].Count == len(offsets) { // then it is the only group
			sums[0] = simd.Sum(offsets, nil)
		} else {
			simd.SumEach(sums[:], offsets, selections[:len(some)])
		}
		for i, m := range some {
			all[m.Group].sum += int64(sums[i]) + base*int64(m.Count)
			all[m.Group].count += int64(m.Count)
		}
		masks = masks[len(some):]
	}
}

func (s *exactSum) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*exactSum)
	s.packed.met = max(s.packed.met, theirs.packed.met)
	var reach float64
	for _, group := range from {
		reach += math.Abs(float64(theirs.total(group).sum))
	}
	if s.extend(reach, len(from)) && len(theirs.wide.all) == 0 {
		for i, group := range to {
			added := theirs.total(from[i])
			s.all[group].sum += added.sum
			s.all[group].count += added.count
		}
		return nil
	}
	s.wide.Grow(len(s.all))
	for i, group := range to {
		s.wide.all[group].add(theirs.sum(from[i]))
		s.all[group].count += theirs.total(from[i]).count
	}
	return nil
}

func (s *exactSum) total(group uint32) total[int64] { return s.packed.plus(s.all[group], group) }

func (s *exactSum) sum(group uint32) wideSum {
	sum := widen(column.Int128From(s.total(group).sum))
	if int(group) < len(s.wide.all) {
		sum.add(s.wide.all[group])
	}
	return sum
}

func (s *exactSum) Finish(groups []uint32, out *column.Vector) error {
	switch {
	case s.result.Kind == column.KindDouble:
		s.finishMeans(groups, out)
	case len(s.wide.all) == 0:
		s.finishNarrow(groups, out)
	default:
		out.Reset(s.result, len(groups))
		least, greatest := s.result.Range()
		for i, group := range groups {
			sum, fits := s.sum(group).int128()
			if !fits || sum.Compare(least) < 0 || sum.Compare(greatest) > 0 {
				return fmt.Errorf("overflow: the sum does not fit in %s", s.result)
			}
			column.Values[column.Int128](out)[i] = sum
		}
	}
	for i, group := range groups {
		if s.total(group).count == 0 {
			out.SetNull(i)
		}
	}
	return nil
}

func (s *exactSum) finishMeans(groups []uint32, out *column.Vector) {
	out.Reset(s.result, len(groups))
	results, unit := column.Values[float64](out), math.Pow10(s.scale)
	for i, group := range groups {
		sum := float64(s.total(group).sum)
		if len(s.wide.all) > 0 {
			sum = s.sum(group).float64()
		}
		results[i] = sum / (float64(s.total(group).count) * unit)
	}
}

func (s *exactSum) finishNarrow(groups []uint32, out *column.Vector) {
	out.ResetNarrow(s.result, len(groups), column.Lane64, 0, 0)
	results := column.Values[int64](out)
	for i, group := range groups {
		results[i] = s.total(group).sum
	}
	lo, hi := simd.MinMaxInt64(results)
	column.ConvertOffsets(column.Values[uint64](out), out, uint64(-lo))
	out.Base, out.Spread = lo, uint64(hi-lo)
}
