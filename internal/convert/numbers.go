package convert

import (
	"bytes"
	"math"
	"strconv"

	"github.com/cairn/cairn/column"
)

func isFloat(t column.Type) bool  { return t.Class() == column.ClassFloat }
func isNumber(t column.Type) bool { return t.IsNumeric() || t.Kind == column.KindBoolean }

// isExact reports whether t holds numbers as scaled integers. A BOOLEAN is 0 or 1.
func isExact(t column.Type) bool { return isNumber(t) && !isFloat(t) }

func floatBits(t column.Type) int {
	if t.Kind == column.KindFloat {
		return 32
	}
	return 64
}

// roundingFault returns why an exact type refuses digits beyond its scale, or nil if it rounds them.
func roundingFault(t column.Type) error {
	switch {
	case t.Kind != column.KindDecimal:
		return errFraction
	case t.ScaleOrigin != column.ScaleDeclared:
		return errScale
	}
	return nil
}

func numbers(from, to column.Type) (wholeFunc, rowFunc) {
	switch {
	case isFloat(from) && isFloat(to):
		return floatToFloat(to)
	case isFloat(from):
		return floatToExact(from, to)
	case isFloat(to):
		return exactToFloat(from, to)
	case to.Scale >= from.Scale:
		return scaleUp(from, to)
	}
	return nil, scaleDown(from, to)
}

// A bounded writes the numbers of an exact type that are in its range.
type bounded struct{ lo, hi column.Int128 }

func rangeOf(t column.Type) bounded {
	lo, hi := t.Range()
	return bounded{lo, hi}
}

func (b bounded) has(n column.Int128) bool { return n.Compare(b.lo) >= 0 && n.Compare(b.hi) <= 0 }

func (b bounded) set(dst *column.Vector, row int, n column.Int128, fits bool) error {
	switch {
	case !fits || !b.has(n):
		return errRange
	case dst.Type.Class() == column.ClassWide:
		column.Values[column.Int128](dst)[row] = n
	default:
		column.Values[int64](dst)[row] = int64(n.Lo)
	}
	return nil
}

func scaleUp(from, to column.Type) (wholeFunc, rowFunc) {
	factor, limits := column.Pow10(int(to.Scale-from.Scale)), rangeOf(to)
	row := func(dst *column.Vector, row int, src *column.Vector, at int) error {
		n, fits := src.Wide(at).Mul(factor)
		return limits.set(dst, row, n, fits)
	}
	if from.Scale == to.Scale && from.Class() == to.Class() && to.Holds(from) {
		return relabelAs(to), row
	}
	return multiplied(to, factor, limits), row
}

// multiplied scales the vectors whose bounds show that every product is within limits, and fits in 64 bits.
func multiplied(to column.Type, factor column.Int128, limits bounded) wholeFunc {
	var flat, scratch column.Vector
	fits := func(n int64) bool {
		product, ok := column.Int128From(n).Mul(factor)
		_, small := product.Int64()
		return ok && small && limits.has(product)
	}
	return func(dst, src *column.Vector) bool {
		if lo, hi, ok := src.Bounds(); !ok || !fits(lo) || !fits(hi) {
			return false
		}
		if factor != column.Int128From(1) {
			if src.Type.Class() != column.ClassInt {
				return false
			}
			src = src.Flatten(&flat)
			scratch.Reset(column.BigInt, src.Len)
			scratch.Nulls = src.Nulls
			products := column.Values[int64](&scratch)
			for i, n := range column.Values[int64](src) {
				products[i] = n * int64(factor.Lo)
			}
			src = &scratch
		}
		if src.Type.Class() != to.Class() {
			src = src.Narrowed(dst) // this form serves both classes
		}
		dst.Alias(src)
		dst.Type = to
		return true
	}
}

func scaleDown(from, to column.Type) rowFunc {
	divisor, limits, fault := column.Pow10(int(from.Scale-to.Scale)), rangeOf(to), roundingFault(to)
	half, _ := divisor.QuoRem(column.Int128From(2))
	return func(dst *column.Vector, row int, src *column.Vector, at int) error {
		n, rest := src.Wide(at).QuoRem(divisor)
		switch {
		case rest != column.Int128{} && fault != nil:
			return fault
		case rest.Compare(half) >= 0:
			n, _ = n.Add(column.Int128From(1))
		case rest.Neg().Compare(half) >= 0:
			n, _ = n.Sub(column.Int128From(1))
		}
		return limits.set(dst, row, n, true)
	}
}

// flatLoop returns the wholeFunc of a loop over the elements of flat vectors.
func flatLoop[From, To int64 | float64](to column.Type, loop func(out []To, in []From) bool) wholeFunc {
	var scratch column.Vector
	return func(dst, src *column.Vector) bool {
		src = src.Flatten(&scratch)
		dst.Reset(to, src.Len)
		dst.Nulls = src.Nulls
		return loop(column.Values[To](dst), column.Values[From](src))
	}
}

func floatToFloat(to column.Type) (wholeFunc, rowFunc) {
	if to.Kind == column.KindDouble {
		return relabelAs(to), func(dst *column.Vector, row int, src *column.Vector, at int) error {
			column.Values[float64](dst)[row] = src.Float(at)
			return nil
		}
	}
	whole := flatLoop(to, func(out, in []float64) bool {
		for i, f := range in {
			out[i] = float64(float32(f))
			if math.Abs(f) > math.MaxFloat32 {
				return false
			}
		}
		return true
	})
	return whole, func(dst *column.Vector, row int, src *column.Vector, at int) error {
		f := src.Float(at)
		narrow := float64(float32(f))
		column.Values[float64](dst)[row] = narrow
		if math.IsInf(narrow, 0) && !math.IsInf(f, 0) {
			return errRange
		}
		return nil
	}
}

// A float64 holds the integers up to maxExactInteger, and the powers of ten up to maxExactScale.
const (
	maxExactInteger = 1 << 53
	maxExactScale   = 22
)

// exactToFloat converts integers and decimals to the nearest float. It divides where both operands are exact, and else
// goes through text, so that the result is rounded only once.
func exactToFloat(from, to column.Type) (whole wholeFunc, _ rowFunc) {
	divisor, bits := column.Pow10(int(from.Scale)).Float64(), floatBits(to)
	// quick rounds only once if the division has exact operands, and a FLOAT needs none.
	canBeQuick := from.Scale == 0 || bits == 64 && from.Scale <= maxExactScale
	quick := func(n int64) (float64, bool) {
		f := float64(n) / divisor
		if bits == 32 {
			f = float64(float32(f))
		}
		return f, -maxExactInteger <= n && n <= maxExactInteger
	}
	if canBeQuick && from.Class() == column.ClassInt {
		whole = flatLoop(to, func(out []float64, in []int64) (ok bool) {
			for i, n := range in {
				if out[i], ok = quick(n); !ok {
					return false
				}
			}
			return true
		})
	}
	format := column.FormatterFor(from, nil)
	var text []byte
	return whole, func(dst *column.Vector, row int, src *column.Vector, at int) error {
		n, small := src.Wide(at).Int64()
		f, ok := quick(n)
		if !canBeQuick || !small || !ok {
			text = format(text[:0], src, at)
			f, _ = strconv.ParseFloat(string(text), bits) // no exact number is beyond a FLOAT
		}
		column.Values[float64](dst)[row] = f
		return nil
	}
}

// floatToExact takes a float with a fraction for the shortest decimal that reads back as it, which is
// how it is written to a text file. So 0.1 is a tenth, and 1.005 rounds up.
func floatToExact(from, to column.Type) (whole wholeFunc, _ rowFunc) {
	scale, bits, limits, fault := int(to.Scale), floatBits(from), rangeOf(to), roundingFault(to)
	unit := column.Pow10(scale).Float64()
	// Below sure, at most one multiple of the unit reads back as a float. A product that is further
	// from a half than the float's own error, which slack bounds, rounds as the decimal would.
	sure, slack := 1e15, 0x1p-50
	if bits == 32 {
		sure, slack = 1e6, 0x1p-21
	}
	if scale > maxExactScale {
		sure = 0
	}
	quick := func(f float64) (int64, bool) {
		scaled := f * unit
		n := math.RoundToEven(scaled)
		return int64(n), math.Abs(n) < sure && (fault == nil && math.Abs(scaled-n) < 0.5-math.Abs(scaled)*slack || n/unit == f)
	}
	if to.Class() == column.ClassInt {
		lo, hi := int64(limits.lo.Lo), int64(limits.hi.Lo)
		whole = flatLoop(to, func(out []int64, in []float64) bool {
			for i, f := range in {
				n, ok := quick(f)
				out[i] = n
				if !ok || n < lo || n > hi {
					return false
				}
			}
			return true
		})
	}
	var text []byte
	return whole, func(dst *column.Vector, row int, src *column.Vector, at int) error {
		f := src.Float(at)
		if n, ok := quick(f); ok {
			return limits.set(dst, row, column.Int128From(n), true)
		}
		places := -1
		if f == math.Trunc(f) {
			places = 0 // all its digits
		}
		text = strconv.AppendFloat(text[:0], f, 'f', places, bits)
		n, fits := column.ParseDecimal(text, scale)
		if fits && fault != nil && hasDigitsBeyond(text, scale) {
			return fault
		}
		return limits.set(dst, row, n, fits)
	}
}

// hasDigitsBeyond reports whether the valid text of a number has a digit other than zero after that many places.
func hasDigitsBeyond(text []byte, places int) bool {
	point, end := -1, len(text)
	for i, c := range text {
		switch c {
		case '.':
			point = i
		case 'x', 'X': // the e of a hexadecimal integer is a digit
			return false
		case 'e', 'E':
			end = i
		}
	}
	if end < len(text) {
		exponent, _ := strconv.Atoi(string(bytes.TrimSpace(text[end+1:])))
		places += exponent
	} else if point < 0 {
		return false
	}
	if point < 0 {
		point = end
	}
	// place counts from 1 after the point, and down from 0 before it.
	place := 0
	for _, c := range text[:point] {
		if c-'0' <= 9 {
			place--
		}
	}
	for _, c := range text[:end] {
		if c-'0' > 9 {
			continue
		}
		place++
		if place > places && c != '0' {
			return true
		}
	}
	return false
}
