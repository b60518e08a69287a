package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The words of simd's logConstants, and then those of the scale.
const (
	toMantissa = iota
	mantissa
	rootOfHalf
	wholeBits
	leadingBits
	bias
	one
	two
	half
	ln2Hi
	ln2Lo
	series
	scaleHi = series + 10
	scaleLo = scaleHi + 1
)

// A pair is two registers that take each step together, so that neither waits for its last result.
type pair [2]Op

func (a pair) with(instruction func(...Op), b pair) (out pair) {
	for i := range out {
		out[i] = apply(instruction, b[i], a[i])
	}
	return out
}

func (a pair) plus(b pair) pair  { return a.with(VADDPD, b) }
func (a pair) minus(b pair) pair { return a.with(VSUBPD, b) }
func (a pair) times(b pair) pair { return a.with(VMULPD, b) }

// logKernel follows logOf step by step.
func logKernel() {
	kernel("log", "(dst, src *float64, steps int, constants *uint64, hi, lo float64)", "computes eight logarithms a step.")
	dst, src, constants, spread := pointer("dst"), pointer("src"), pointer("constants"), AllocLocal(registerBytes*(scaleLo+1))
	for i := range scaleLo + 1 {
		var from Op = constants.Offset(8 * i)
		if i >= scaleHi {
			from = Load(Param([]string{"hi", "lo"}[i-scaleHi]), XMM())
		}
		v := YMM()
		VBROADCASTSD(from, v)
		VMOVDQU(v, spread.Offset(i*registerBytes))
	}
	c := func(i int) pair { return pair{spread.Offset(i * registerBytes), spread.Offset(i * registerBytes)} }
	repeat(argument("steps"), func() {
		shifted := pair{load(src), load(src.Offset(registerBytes))}.with(VPADDQ, c(toMantissa))
		f := shifted.with(variadic(VPAND), c(mantissa)).with(VPADDQ, c(rootOfHalf)).minus(c(one))
		k := shifted.with(VPSRLQ, pair{U8(52), U8(52)}).with(variadic(VPOR), c(wholeBits)).minus(c(bias))
		s := f.with(VDIVPD, f.plus(c(two)))
		square := s.times(s)
		fourth := square.times(square)
		even, odd := fourth.times(c(series+8)).plus(c(series+6)), fourth.times(c(series+9)).plus(c(series+7))
		for i := 4; i >= 0; i -= 2 {
			even, odd = even.times(fourth).plus(c(series+i)), odd.times(fourth).plus(c(series+i+1))
		}
		rest := even.times(square).plus(odd.times(fourth))
		halfSquare := f.times(f).times(c(half))
		small := s.times(halfSquare.plus(rest)).plus(k.times(c(ln2Lo))).minus(halfSquare)
		whole := k.times(c(ln2Hi))
		hi := whole.plus(f)
		lo := whole.minus(hi).plus(f).plus(small)
		leading := hi.with(variadic(VPAND), c(leadingBits))
		tail := hi.plus(lo).times(c(scaleLo)).plus(hi.minus(leading).plus(lo).times(c(scaleHi)))
		for i, result := range leading.times(c(scaleHi)).plus(tail) {
			VMOVUPD(result.(VecVirtual), dst.Offset(i*registerBytes))
		}
		advance(src, 2*registerBytes)
		advance(dst, 2*registerBytes)
	})
	leave()
}
