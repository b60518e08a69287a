package function

import (
	"math"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// This file computes on offsets without widening them. The bounds of the operands give those of
// the result, and so its lane. Arithmetic that wraps in that lane is then exact, whatever happens
// to the intermediate values, because the true result less its base is known to fit.

// hasLanes reports whether v holds a number or a code of at most 64 bits for each row.
func hasLanes(v *column.Vector) bool {
	return v.HasOffsets() || v.Form == column.Flat && v.Type.Class() == column.ClassInt
}

// bounds are closed limits to some numbers.
type bounds struct{ lo, hi int64 }

func boundsOf(v *column.Vector) (bounds, bool) {
	lo, hi, ok := v.Bounds()
	return bounds{lo, hi}, ok
}

func (a bounds) spread() uint64 { return uint64(a.hi - a.lo) }

func (a bounds) within(t column.Type) bool {
	limits := resultLimits(t)
	return limits.lo <= a.lo && a.hi <= limits.hi
}

func (a bounds) has(v int64) bool { return a.lo <= v && v <= a.hi }

// limitsOf returns the range of a type of ClassInt or ClassWide, cut to that of int64.
func limitsOf(t column.Type) bounds {
	lo, hi := t.Range()
	return bounds{saturate(lo), saturate(hi)}
}

func saturate(v column.Int128) int64 {
	if small, ok := v.Int64(); ok {
		return small
	}
	return v.Hi>>63 ^ math.MaxInt64
}

// combine returns the bounds of a+b, a-b or a*b, and whether they fit in an int64.
func (a bounds) combine(op byte, b bounds) (bounds, bool) {
	switch op {
	case '+':
		lo, loFits := addInt(a.lo, b.lo)
		hi, hiFits := addInt(a.hi, b.hi)
		return bounds{lo, hi}, loFits && hiFits
	case '-':
		lo, loFits := subInt(a.lo, b.hi)
		hi, hiFits := subInt(a.hi, b.lo)
		return bounds{lo, hi}, loFits && hiFits
	}
	r := bounds{math.MaxInt64, math.MinInt64}
	for _, corner := range [...][2]int64{{a.lo, b.lo}, {a.lo, b.hi}, {a.hi, b.lo}, {a.hi, b.hi}} {
		product, fits := mulInt(corner[0], corner[1])
		if !fits {
			return r, false
		}
		r = bounds{min(r.lo, product), max(r.hi, product)}
	}
	return r, true
}

// combineLanes makes c.out a+b, a-b or a*b, if the bounds rule out an overflow.
func combineLanes(c *call, op byte, a, b *column.Vector) bool {
	left, leftOK := boundsOf(a)
	right, rightOK := boundsOf(b)
	r, fits := left.combine(op, right)
	if !leftOK || !rightOK || !fits || !r.within(c.f.Result) {
		return false
	}
	v, k := a, right.lo
	if a.Form == column.Constant {
		v, k = b, left.lo
	}
	switch {
	case a.Form != column.Constant && b.Form != column.Constant:
		c.resetNarrow(r)
		[...]func(*call, byte, *column.Vector, *column.Vector){
			column.Lane8: combineIn[uint8], column.Lane16: combineIn[uint16],
			column.Lane32: combineIn[uint32], column.Lane64: combineIn[uint64],
		}[c.out.Lane](c, op, a, b)
	case op == '*':
		affine(c, v, k, 0, r)
	case op == '+':
		affine(c, v, 1, k, r)
	case v == a:
		affine(c, v, 1, -k, r)
	default:
		affine(c, v, -1, k, r)
	}
	return true
}

// scaleLanes makes c.out v*factor, if the bounds rule out an overflow.
func scaleLanes(c *call, v *column.Vector, factor int64) bool {
	in, ok := boundsOf(v)
	r, fits := in.combine('*', bounds{factor, factor})
	if !ok || !fits || !r.within(c.f.Result) {
		return false
	}
	affine(c, v, factor, 0, r)
	return true
}

func (c *call) resetNarrow(r bounds) {
	c.out.ResetNarrow(c.f.Result, c.len, column.LaneFor(r.spread()), r.lo, r.spread())
}

// affine makes c.out v*factor+add, which is known to lie within r.
func affine(c *call, v *column.Vector, factor, add int64, r bounds) {
	if factor == 1 && v.Form == column.Narrow {
		c.out.Alias(v)
		c.out.Type, c.out.Base = c.f.Result, r.lo
		return
	}
	c.resetNarrow(r)
	add += v.Base*factor - r.lo
	switch c.out.Lane {
	case column.Lane8:
		affineIn(c.out, v, uint8(factor), uint8(add))
	case column.Lane16:
		affineIn(c.out, v, uint16(factor), uint16(add))
	case column.Lane32:
		affineIn(c.out, v, uint32(factor), uint32(add))
	default:
		affineIn(c.out, v, uint64(factor), uint64(add))
	}
}

func affineIn[T lane](out, v *column.Vector, factor, add T) {
	dst := column.Values[T](out)
	if factor == 1 {
		column.ConvertOffsets(dst, v, add)
		return
	}
	simd.Scale(dst, offsetsIn(out, v, T(0)), factor, add)
}

type lane interface {
	uint8 | uint16 | uint32 | uint64
}

// offsetsIn returns v's offsets plus add in the lane of room, which it uses if they must be converted.
func offsetsIn[T lane](room, v *column.Vector, add T) []T {
	if add == 0 && v.ElementSize() == int(room.Lane) {
		return column.Values[T](v)
	}
	converted := column.Values[T](room)
	column.ConvertOffsets(converted, v, add)
	return converted
}

// room returns a scratch vector with space for the call's rows in a lane.
func (c *call) room(i int, lane column.Lane) *column.Vector {
	v := c.temp(i)
	v.ResetNarrow(column.BigInt, c.len, lane, 0, 0)
	return v
}

func combineIn[T lane](c *call, op byte, a, b *column.Vector) {
	dst, room := column.Values[T](c.out), c.room(0, c.out.Lane)
	switch op {
	case '+':
		simd.Add(dst, offsetsIn(c.out, a, T(0)), offsetsIn(room, b, T(0)), T(a.Base+b.Base-c.out.Base))
	case '-':
		simd.Sub(dst, offsetsIn(c.out, a, T(0)), offsetsIn(room, b, T(0)), T(a.Base-b.Base-c.out.Base))
	default:
		simd.Mul(dst, offsetsIn(c.out, a, T(a.Base)), offsetsIn(room, b, T(b.Base)), T(-c.out.Base))
	}
}

// knownBounds returns limits to a vector that hasLanes without reading it.
func knownBounds(v *column.Vector) bounds {
	if v.HasOffsets() {
		return bounds{v.Base, v.Max()}
	}
	return bounds{math.MinInt64, math.MaxInt64}
}

// compareLanes keeps the rows of two vectors that have lanes for which a comparison holds.
func compareLanes(c *call, op Op, a, b *column.Vector, keep bitmap.Mask) {
	if op == OpGreater || op == OpLessOrEqual {
		a, b, op = b, a, op.Mirror()
	}
	left, right := knownBounds(a), knownBounds(b)
	both := bounds{min(left.lo, right.lo), max(left.hi, right.hi)}
	switch lane := column.LaneFor(both.spread()); lane {
	case column.Lane8:
		compareIn[uint8](c, op, a, b, lane, both.lo, keep)
	case column.Lane16:
		compareIn[uint16](c, op, a, b, lane, both.lo, keep)
	case column.Lane32:
		compareIn[uint32](c, op, a, b, lane, both.lo, keep)
	default:
		compareIn[uint64](c, op, a, b, lane, both.lo, keep)
	}
}

func compareIn[T lane](c *call, op Op, a, b *column.Vector, lane column.Lane, base int64, keep bitmap.Mask) {
	if op == OpEqual || op == OpNotEqual { // any common base will do
		simd.KeepEqual(keep, offsetsIn(c.room(0, lane), a, T(0)), offsetsIn(c.room(1, lane), b, T(b.Base-a.Base)), op == OpEqual)
		return
	}
	simd.KeepLess(keep, offsetsIn(c.room(0, lane), a, T(a.Base-base)), offsetsIn(c.room(1, lane), b, T(b.Base-base)), op == OpLess)
}

// KeepTruth clears in keep the rows in which a BOOLEAN vector is NULL or the opposite of want.
func KeepTruth(v *column.Vector, keep bitmap.Mask, want bool) {
	if v.Form != column.Constant {
		keep.AndNot(v.Nulls)
		v.KeepRange(keep, 0, 0, !want)
	} else if v.IsNull(0) || (v.Int(0) != 0) != want {
		clear(keep)
	}
}

// SetBooleans makes out that many BOOLEANs, which are true in the rows of a mask.
func SetBooleans(out *column.Vector, trues bitmap.Mask, rows int) {
	out.ResetNarrow(column.Boolean, rows, column.Lane8, 0, 1)
	eights := column.Values[uint64](out)
	for i := range eights {
		// Copy eight bits to each byte, keep bit k in byte k, and move it to the bottom.
		spread := (trues[i>>3] >> (i & 7 * 8) & 0xff) * 0x0101010101010101 & 0x8040201008040201
		eights[i] = (spread + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101
	}
	for i, bytes := rows&^7, column.Values[uint8](out); i < rows; i++ {
		bytes[i] = uint8(trues.Bit(i))
	}
}
