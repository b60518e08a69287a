package function

import (
	"fmt"
	"math/bits"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

func arithmeticOperators() []definition {
	return []definition{
		{"+, add", "Adds numbers, or days or an interval to a date or time. Joins lists.", "1.5 + 2", "3.5",
			either(unaryPlus, sumOrProduct('+'), overloads(temporalSums()...), sumOfLists)},
		{"-, subtract", "Subtracts or negates. Two dates differ by days, two timestamps by an interval.", "DATE '2024-03-01' - DATE '2024-02-01'", "29",
			either(negation, sumOrProduct('-'), overloads(temporalDifferences()...))},
		{"*, multiply", "Multiplies numbers, or an interval by a number.", "1.5 * 0.25", "0.375",
			either(sumOrProduct('*'), overloads(intervalProducts()...))},
		{"/", "Divides in floating point.", "7 / 2", "3.5", either(division, overloads(intervalQuotient()))},
		{"//, divide", "Divides integers and drops the remainder.", "7 // 2", "3", either(integerDivision, overloads(intervalQuotient()))},
		{"%, mod", "The remainder of a division, with the sign of the dividend.", "-7 % 4", "-3", remainder},
		{"**, ^, pow, power", "Raises a number to a power.", "2 ** 10", "1024.0", overloads(signature(column.Double, kernel{compute: raise}, column.Double, column.Double))},
		{"&", "Bitwise and.", "12 & 10", "8", bitwise('&')},
		{"|", "Bitwise or.", "12 | 10", "14", bitwise('|')},
		{"xor", "Bitwise exclusive or.", "xor(12, 10)", "6", bitwise('^')},
		{"~", "Bitwise not.", "~5", "-6", complement},
		{"<<", "Shifts bits left.", "3 << 4", "48", shift(true)},
		{">>", "Shifts bits right.", "48 >> 4", "3", shift(false)},
	}
}

func addInt(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0
}

func subInt(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (a^b)&(a^difference) >= 0
}

func mulInt(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return int64(lo), int64(hi)-a>>63&b-b>>63&a == int64(lo)>>63
}

// checked turns the result of an operation that reports whether it fits into one with an error.
func checked[T any](v T, fits bool) (T, error) {
	if !fits {
		return v, errOverflow
	}
	return v, nil
}

func sumOfLists(args []Arg, settings Settings) (Scalar, error) {
	if len(args) != 2 || args[0].Type.Kind != column.KindList || args[1].Type.Kind != column.KindList {
		return Scalar{}, nil
	}
	return listConcatenation(true)(args, settings)
}

func unaryPlus(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 1 || !args[0].Type.IsNumeric() {
		return Scalar{}, nil
	}
	return signature(args[0].Type, relabel, args[0].Type).ascending(), nil
}

// ownNumericType is numericType for a function that keeps the type of its one argument.
func ownNumericType(args []Arg) (column.Type, bool) {
	if len(args) != 1 {
		return column.Null, false
	}
	if args[0].Type.IsNumeric() {
		return args[0].Type, true
	}
	return numericType(args)
}

func negation(args []Arg, _ Settings) (Scalar, error) {
	t, ok := ownNumericType(args)
	switch {
	case !ok:
		return Scalar{}, nil
	case isFloat(t):
		return signature(t, whole(func(out, in []float64) {
			for i, v := range in {
				out[i] = -v
			}
		}), t), nil
	}
	k := exactUnary(t, func(v column.Int128) (column.Int128, bool) { return column.Int128{}.Sub(v) })
	k.direct = func(c *call, args []*column.Vector) bool { return scaleLanes(c, args[0], -1) }
	return signature(t, k, t).failsIf(!isDecimal(t)), nil
}

func sumOrProduct(op byte) resolver {
	exact, float := exactArithmetic(op), floatArithmetic(op)
	return func(args []Arg, _ Settings) (Scalar, error) {
		t, ok := numericType(args)
		switch {
		case !ok || len(args) != 2:
			return Scalar{}, nil
		case isFloat(t):
			return signature(t, float, t, t), nil
		case !isDecimal(t):
			return signature(t, exact, t, t).fallible(), nil
		}
		return decimalArithmetic(op, exact, args[0].Type, args[1].Type)
	}
}

// decimalArithmetic types +, - or * on decimals as DuckDB does. A sum takes the greater scale and one more digit; a
// product takes the sums of the precisions and of the scales, but stays within 64 bits if its operands do. The overload
// can overflow only where the precision had to be capped.
func decimalArithmetic(op byte, k kernel, a, b column.Type) (Scalar, error) {
	if a.Kind == column.KindNull {
		a = b
	} else if b.Kind == column.KindNull {
		b = a
	}
	aPrecision, aScale := a.Digits()
	bPrecision, bScale := b.Digits()
	needed, scale, most := aPrecision+bPrecision, aScale+bScale, column.MaxPrecision
	if op != '*' {
		scale = max(aScale, bScale)
		needed, aScale, bScale = max(aPrecision-aScale, bPrecision-bScale)+scale+1, scale, scale
	} else if max(aPrecision, bPrecision) <= column.MaxIntPrecision && scale < column.MaxIntPrecision {
		most = column.MaxIntPrecision
	}
	if scale > column.MaxPrecision {
		return Scalar{}, fmt.Errorf("the product of %s and %s needs more than %d digits after the point", a, b, column.MaxPrecision)
	}
	result := column.Decimal(min(needed, most), scale)
	operand := func(t column.Type, scale int) column.Type {
		precision, own := t.Digits()
		if own == scale {
			return t
		}
		return column.Decimal(min(precision-own+scale, column.MaxPrecision), scale)
	}
	return signature(result, k, operand(a, aScale), operand(b, bScale)).failsIf(needed > most), nil
}

// combineSmallWides computes 128-bit sums, differences or products without checking each for overflow. It ORs the
// magnitudes of the operands and the results as it goes, and reports false unless those prove that nothing wrapped or
// passed ±greatest.
func combineSmallWides(out, a, b []column.Int128, op byte, greatest column.Int128) bool {
	a, b = a[:len(out)], b[:len(out)]
	var magnitudes, excess uint64 // the results' high halves; what the operands have beyond the safe range
	for i, x := range a {
		y, v := b[i], &out[i]
		switch op {
		case '*':
			hi, lo := bits.Mul64(x.Lo, y.Lo)
			v.Lo, v.Hi = lo, int64(hi)+x.Hi*int64(y.Lo)+y.Hi*int64(x.Lo)
			excess |= uint64(x.Hi^int64(x.Lo)>>63) | uint64(y.Hi^int64(y.Lo)>>63)
		case '+':
			lo, carry := bits.Add64(x.Lo, y.Lo, 0)
			v.Lo, v.Hi = lo, x.Hi+y.Hi+int64(carry)
			excess |= uint64(x.Hi^x.Hi<<1|(y.Hi^y.Hi<<1)) >> 63
		default:
			lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
			v.Lo, v.Hi = lo, x.Hi-y.Hi-int64(borrow)
			excess |= uint64(x.Hi^x.Hi<<1|(y.Hi^y.Hi<<1)) >> 63
		}
		magnitudes |= uint64(v.Hi ^ v.Hi>>63)
	}
	return excess == 0 && int64(magnitudes) < greatest.Hi
}

// exactArithmetic is the kernel of +, - or * on the numbers that two arguments are held as.
func exactArithmetic(op byte) kernel {
	wide := map[byte]func(a, b column.Int128) (column.Int128, bool){'+': column.Int128.Add, '-': column.Int128.Sub, '*': column.Int128.Mul}[op]
	return kernel{
		direct: func(c *call, args []*column.Vector) bool { return combineLanes(c, op, args[0], args[1]) },
		compute: func(c *call) error {
			if c.f.Result.Class() == column.ClassInt { // and so are the arguments
				return combineInts(c, op)
			}
			lo, hi := c.f.Result.Range()
			out, a, b := column.Values[column.Int128](c.out), c.wides(0), c.wides(1)
			if combineSmallWides(out, a, b, op, hi) {
				return nil
			}
			for _, i := range c.rows {
				v, fits := wide(a[i], b[i])
				if !fits || v.Compare(lo) < 0 || v.Compare(hi) > 0 {
					return c.explain(i, errOverflow)
				}
				out[i] = v
			}
			return nil
		},
	}
}

// wides returns an argument of ClassInt or ClassWide in 128 bits.
func (c *call) wides(arg int) []column.Int128 {
	if c.args[arg].Type.Class() == column.ClassWide {
		return column.Values[column.Int128](c.args[arg])
	}
	c.temp(arg).Reset(column.HugeInt, c.len)
	wides := column.Values[column.Int128](c.temp(arg))
	for i, v := range c.ints(arg) {
		wides[i] = column.Int128From(v)
	}
	return wides
}

func combineInts(c *call, op byte) error {
	out, a, b, limits := column.Values[int64](c.out), c.ints(0), c.ints(1), resultLimits(c.f.Result)
	for _, i := range c.rows {
		var fits bool
		switch op {
		case '+':
			out[i], fits = addInt(a[i], b[i])
		case '-':
			out[i], fits = subInt(a[i], b[i])
		default:
			out[i], fits = mulInt(a[i], b[i])
		}
		if !fits || !limits.has(out[i]) {
			return c.explain(i, errOverflow)
		}
	}
	return nil
}

func floatArithmetic(op byte) kernel {
	apply := map[byte]func(dst, a, b []float64){'+': simd.FloatAdd, '-': simd.FloatSub, '*': simd.FloatMul, '/': simd.FloatDiv}[op]
	return kernel{compute: func(c *call) error {
		apply(column.Values[float64](c.out), c.floats(0), c.floats(1))
		roundToType(c.out)
		return nil
	}}
}

// roundToType rounds a flat vector of FLOATs to 32 bits.
func roundToType(v *column.Vector) {
	if v.Type.Kind == column.KindFloat {
		values := column.Values[float64](v)
		for i, f := range values {
			values[i] = float64(float32(f))
		}
	}
}

func integerType(args []Arg, count int) (column.Type, bool) {
	t, ok := numericType(args)
	return t, ok && len(args) == count && t.IsInteger()
}
