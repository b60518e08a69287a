package function

import (
	"math"
	"math/bits"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/coerce"
)

func division(args []Arg, settings Settings) (Scalar, error) {
	t, ok := numericType(args)
	switch {
	case !ok || len(args) != 2:
		return Scalar{}, nil
	case settings.IntegerDivision && t.IsInteger():
		return integerDivision(args, settings)
	case t.Kind != column.KindFloat:
		t = column.Double
	}
	return signature(t, floatArithmetic('/'), t, t), nil
}

func integerDivision(args []Arg, _ Settings) (Scalar, error) {
	t, ok := numericType(args)
	switch {
	case !ok || len(args) != 2:
		return Scalar{}, nil
	case t.IsInteger():
		return exactDivision(t, args[1], false), nil
	case isDecimal(t):
		t = column.Double
	}
	return signature(t, floatBinary(func(a, b float64) (float64, error) {
		if b == 0 {
			return 0, errDivisionByZero
		}
		return a / b, nil
	}), t, t).fallible(), nil
}

func remainder(args []Arg, _ Settings) (Scalar, error) {
	t, ok := numericType(args)
	if !ok || len(args) != 2 {
		return Scalar{}, nil
	}
	if isDecimal(t) {
		t, _ = coerce.InExpression.Unify(args[0].Type, args[1].Type)
	}
	if !isFloat(t) {
		return exactDivision(t, args[1], true), nil
	}
	return signature(t, floatBinary(func(a, b float64) (float64, error) { return math.Mod(a, b), nil }), t, t), nil
}

// exactDivision returns the overload that gives the quotient, or else the rest.
func exactDivision(t column.Type, divisor Arg, rest bool) Scalar {
	k := exactRows(t, func(c *call, row int) (column.Int128, error) {
		a, b := c.args[0].Wide(row), c.args[1].Wide(row)
		if b == (column.Int128{}) {
			return b, errDivisionByZero
		}
		quotient, left := quoRem(a, b)
		if rest {
			return left, nil
		}
		return checked(quotient, a.Hi >= 0 || b.Hi >= 0 || quotient.Hi >= 0)
	})
	if t.Class() == column.ClassInt {
		k.compute = func(c *call) error { return divideInts(c, rest) }
	} else {
		k = k.after(func(c *call) bool { return divideUnsigned(c, rest) })
	}
	k.direct = func(c *call, args []*column.Vector) bool { return divideLanes(c, args[0], args[1], rest) }
	by, known := divisor.known()
	f := signature(t, k, t, t).failsIf(!known || !isExact(by.Type) || by.Wide().Compare(column.Int128{}) <= 0)
	f.Ascending = !rest && !f.Fallible
	return f
}

// divideUnsigned reports whether all rows, which are of ClassWide, could be divided as 64 unsigned bits.
func divideUnsigned(c *call, rest bool) bool {
	out, a, b := column.Values[column.Int128](c.out), c.wides(0), c.wides(1)
	for _, i := range c.rows {
		if a[i].Hi|b[i].Hi != 0 || b[i].Lo == 0 {
			return false
		}
		quotient, left := bits.Div64(0, a[i].Lo, b[i].Lo)
		out[i] = column.Int128{Lo: quotient}
		if rest {
			out[i].Lo = left
		}
	}
	return true
}

func divideInts(c *call, rest bool) error {
	out, a, b, least := column.Values[int64](c.out), c.ints(0), c.ints(1), limitsOf(c.f.Result).lo
	for _, i := range c.rows {
		switch {
		case b[i] == 0:
			return c.explain(i, errDivisionByZero)
		case rest:
			out[i] = a[i] % b[i]
		case b[i] == -1 && a[i] == least:
			return c.explain(i, errOverflow)
		default:
			out[i] = a[i] / b[i]
		}
	}
	return nil
}

// divideLanes divides numbers of 32 unsigned bits by a constant, by multiplying with its reciprocal.
func divideLanes(c *call, a, b *column.Vector, rest bool) bool {
	if b.Form != column.Constant || !hasLanes(a) {
		return false
	}
	in, _ := boundsOf(a)
	by, ok := boundsOf(b)
	if !ok || in.lo < 0 || in.hi > math.MaxUint32 || by.lo < 2 || by.lo > math.MaxUint32 {
		return false
	}
	r := bounds{in.lo / by.lo, in.hi / by.lo}
	if rest {
		r = bounds{0, min(by.lo-1, in.hi)}
	}
	room := c.room(0, column.Lane32)
	room.Base, room.Spread = r.lo, r.spread()
	out, divisor, reciprocal := column.Values[uint32](room), uint32(by.lo), math.MaxUint64/uint64(by.lo)+1
	for i, v := range offsetsIn(room, a, uint32(a.Base)) {
		quotient, _ := bits.Mul64(reciprocal, uint64(v))
		out[i] = uint32(quotient) - uint32(r.lo)
		if rest {
			out[i] = v - uint32(quotient)*divisor
		}
	}
	c.resetNarrow(r)
	c.out.WriteOffsets(0, room)
	return true
}

// quoRem is Int128.QuoRem, with a short cut for small numbers.
func quoRem(a, b column.Int128) (quotient, rest column.Int128) {
	if small, fits := a.Int64(); fits && b.Hi == 0 && int64(b.Lo) > 0 {
		return column.Int128From(small / int64(b.Lo)), column.Int128From(small % int64(b.Lo))
	}
	return a.QuoRem(b)
}
