package function

import (
	"math/bits"

	"github.com/cairn/cairn/column"
)

// bitwise works on the words of either class alike.
func bitwise(op byte) resolver {
	k := kernel{compute: func(c *call) error {
		combineBits(op, column.Values[uint64](c.out), column.Values[uint64](c.args[0]), column.Values[uint64](c.args[1]))
		return nil
	}, direct: func(c *call, args []*column.Vector) bool {
		left, leftOK := boundsOf(args[0])
		right, rightOK := boundsOf(args[1])
		width := bits.Len64(uint64(left.hi | right.hi))
		if !leftOK || !rightOK || left.lo < 0 || right.lo < 0 || width > 32 {
			return false
		}
		r := bounds{0, 1<<width - 1}
		if op == '&' {
			r.hi = min(left.hi, right.hi)
		}
		// Eight bytes of offsets are combined at a time, whatever their lane.
		lane, rows := column.LaneFor(r.spread()), (c.len+7)&^7
		for i, v := range args {
			c.temp(i).ResetNarrow(c.f.Result, rows, lane, 0, r.spread())
			c.temp(i).WriteOffsets(0, v)
		}
		words := column.Values[uint64](c.temp(0))
		combineBits(op, words, words, column.Values[uint64](c.temp(1)))
		c.out.Slice(c.temp(0), 0, c.len)
		return true
	}}
	return func(args []Arg, _ Settings) (Scalar, error) {
		if t, ok := integerType(args, 2); ok {
			return signature(t, k, t, t), nil
		}
		return Scalar{}, nil
	}
}

func combineBits(op byte, out, a, b []uint64) {
	// a|b is a&b with a^b.
	var both, one uint64
	if op != '^' {
		both = ^both
	}
	if op != '&' {
		one = ^one
	}
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i]&b[i]&both | (a[i]^b[i])&one
	}
}

func complement(args []Arg, _ Settings) (Scalar, error) {
	t, ok := integerType(args, 1)
	if !ok {
		return Scalar{}, nil
	}
	lo, hi := t.Range()
	ones, _ := lo.Add(hi)
	k := exactUnary(t, ones.Sub)
	if small, fits := ones.Int64(); fits {
		k.direct = func(c *call, args []*column.Vector) bool {
			r, ok := boundsOf(args[0])
			if ok = ok && r.within(t); ok {
				affine(c, args[0], -1, small, bounds{small - r.hi, small - r.lo})
			}
			return ok
		}
	}
	return signature(t, k, t), nil
}

// shiftByConstant shifts by a constant, if the bounds rule out an error.
func shiftByConstant(c *call, v, count *column.Vector, left bool) bool {
	r, ok := boundsOf(v)
	if count.Form != column.Constant || !ok {
		return false
	}
	by := uint64(saturate(count.Wide(0)))
	switch {
	case limitsOf(c.f.Result).hi>>by == 0:
		return false
	case left:
		return r.lo >= 0 && scaleLanes(c, v, 1<<by)
	}
	room := c.room(0, column.Lane64)
	r = bounds{r.lo >> by, r.hi >> by}
	room.Base, room.Spread = r.lo, r.spread()
	out := column.Values[int64](room)
	for i, n := range offsetsIn(room, v, uint64(v.Base)) {
		out[i] = int64(n)>>(by&63) - r.lo
	}
	c.resetNarrow(r)
	c.out.WriteOffsets(0, room)
	return true
}

// shiftInts reports whether every row was shifted within 64 bits, and without an error.
func shiftInts(c *call, left bool) bool {
	out, in, counts, greatest := column.Values[int64](c.out), c.ints(0), c.ints(1), limitsOf(c.f.Result).hi
	for _, i := range c.rows {
		by := uint64(counts[i])
		out[i] = in[i] >> by
		if left {
			out[i] = in[i] << by
		}
		if greatest>>by == 0 || left && uint64(in[i]) > uint64(greatest>>by) {
			return false
		}
	}
	return true
}

func bitCount(args []Arg, _ Settings) (Scalar, error) {
	t, ok := integerType(args, 1)
	switch {
	case !ok:
		return Scalar{}, nil
	case t.Class() == column.ClassWide: // 128 would not fit in a TINYINT
		result := column.TinyInt
		if t.Kind == column.KindHugeInt {
			result = column.SmallInt
		}
		return signature(result, unary(func(v column.Int128) int64 { return int64(bits.OnesCount64(v.Lo) + bits.OnesCount64(uint64(v.Hi))) }), t), nil
	}
	used := limitsOf(t).spread()
	return signature(column.TinyInt, whole(func(out []int64, in []uint64) {
		for i, v := range in {
			out[i] = int64(bits.OnesCount64(v & used))
		}
	}), t), nil
}

// shift resolves << or >>. A left shift fails if an operand is negative or a bit would be lost. A right shift never
// fails: a count that is negative or beyond the width gives 0. The general kernel works in 128 bits, after short cuts
// for a constant count and for 64 bits.
func shift(left bool) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		t, ok := integerType(args, 2)
		if !ok {
			return Scalar{}, nil
		}
		_, greatest := t.Range()
		width := uint64(bits.Len64(greatest.Lo) + bits.Len64(uint64(greatest.Hi)))
		k := exactRows(t, func(c *call, row int) (column.Int128, error) {
			v, by := c.args[0].Wide(row), c.args[1].Wide(row)
			tooFar := by.Hi != 0 || by.Lo > width
			switch {
			case left && (v.Hi < 0 || by.Hi < 0):
				return v, errNegative
			case tooFar:
				return checked(column.Int128{}, !left || v == column.Int128{})
			case left:
				shifted := shiftLeft(v, by.Lo)
				return checked(shifted, shiftRight(shifted, by.Lo) == v)
			}
			return shiftRight(v, by.Lo), nil
		})
		if t.Class() == column.ClassInt {
			k = k.after(func(c *call) bool { return shiftInts(c, left) })
		}
		k.direct = func(c *call, args []*column.Vector) bool { return shiftByConstant(c, args[0], args[1], left) }
		return signature(t, k, t, t).failsIf(left), nil
	}
}

func shiftLeft(v column.Int128, by uint64) column.Int128 {
	if by >= 64 {
		return column.Int128{Hi: int64(v.Lo << (by - 64))}
	}
	return column.Int128{Lo: v.Lo << by, Hi: v.Hi<<by | int64(v.Lo>>(64-by))}
}

func shiftRight(v column.Int128, by uint64) column.Int128 {
	if by >= 64 {
		return column.Int128From(v.Hi >> (by - 64))
	}
	return column.Int128{Lo: v.Lo>>by | uint64(v.Hi)<<(64-by), Hi: v.Hi >> by}
}
