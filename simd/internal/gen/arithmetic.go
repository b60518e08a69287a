package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// stepLen is the number of values in one step of the element-wise kernels.
const stepLen = 32

func arithmeticKernels() {
	binaryKernel("add", "a+b+k", func(l lane, a VecVirtual, b Mem, k VecVirtual) VecVirtual { return l.add(l.add(a, b), k) })
	binaryKernel("sub", "a-b+k", func(l lane, a VecVirtual, b Mem, k VecVirtual) VecVirtual { return l.add(l.sub(a, b), k) })
	binaryKernel("mul", "a*b+k", func(l lane, a VecVirtual, b Mem, k VecVirtual) VecVirtual { return l.add(l.mul(a, load(b)), k) })
	binaryKernel("mulAdd", "a*k+b", func(l lane, a VecVirtual, b Mem, k VecVirtual) VecVirtual { return l.add(l.mul(a, k), b) })
	laneKernel("scale", "dst, a *byte, steps int, factor, add uint64", "computes a*factor+add.", func(l lane) {
		dst, a := pointer("dst"), pointer("a")
		factor, add := l.broadcast(argument("factor")), l.broadcast(argument("add"))
		eachRegister(l, []Mem{dst, a}, func(at int) {
			VMOVDQU(l.add(l.mul(load(a.Offset(at)), factor), add), dst.Offset(at))
		})
	})
	floatKernel()
	floatKeysKernel()
	convertKernel()
}

// eachRegister emits body for each register's worth of values, by byte offset.
func eachRegister(l lane, slices []Mem, body func(at int)) {
	repeat(argument("steps"), func() {
		for at := 0; at < stepLen*int(l); at += registerBytes {
			body(at)
		}
		for _, slice := range slices {
			advance(slice, stepLen*int(l))
		}
	})
}

func binaryKernel(name, formula string, compute func(l lane, a VecVirtual, b Mem, k VecVirtual) VecVirtual) {
	laneKernel(name, "dst, a, b *byte, steps int, k uint64", "computes "+formula+".", func(l lane) {
		dst, a, b, k := pointer("dst"), pointer("a"), pointer("b"), l.broadcast(argument("k"))
		eachRegister(l, []Mem{dst, a, b}, func(at int) {
			VMOVDQU(compute(l, load(a.Offset(at)), b.Offset(at), k), dst.Offset(at))
		})
	})
}

// mul gives the low half of each product. AVX2 has that for 16 and 32 bits only.
func (l lane) mul(a, b VecVirtual) VecVirtual {
	switch l {
	case 1:
		even := l.shiftRight(l.shiftLeft(apply(VPMULLW, b, a), U8(8)), U8(8))
		odd := apply(VPMULLW, l.shiftRight(b, U8(8)), l.shiftRight(a, U8(8)))
		return or(even, l.shiftLeft(odd, U8(8)))
	case 2:
		return apply(VPMULLW, b, a)
	case 4:
		return apply(VPMULLD, b, a)
	}
	cross := l.add(apply(VPMULUDQ, b, l.shiftRight(a, U8(32))), apply(VPMULUDQ, a, l.shiftRight(b, U8(32))))
	return l.add(apply(VPMULUDQ, b, a), l.shiftLeft(cross, U8(32)))
}

func floatKernel() {
	kernel("float", "(operator int, dst, a, b *float64, steps int)", "applies the operator '+', '-', '*' or '/'.")
	operator, dst, a, b := argument("operator"), pointer("dst"), pointer("a"), pointer("b")
	for i, instruction := range []func(...Op){VADDPD, VSUBPD, VMULPD, VDIVPD} {
		CMPQ(operator, U8("+-*/"[i]))
		unless(JNE, func() {
			eachRegister(8, []Mem{dst, a, b}, func(at int) {
				VMOVUPD(apply(instruction, b.Offset(at), load(a.Offset(at))), dst.Offset(at))
			})
		})
	}
	leave()
}

func floatKeysKernel() {
	kernel("floatKeys", "(dst *int64, src *float64, steps int)", "computes FloatKey.")
	const l = lane(8)
	dst, src, zero, greatest := pointer("dst"), pointer("src"), zeroVector(), l.constant(1<<63-1)
	eachRegister(l, []Mem{dst, src}, func(at int) {
		v, isNaN, key := apply(VADDPD, src.Offset(at), zero), YMM(), YMM()
		VCMPPD(unordered, v, v, isNaN)
		VBLENDVPD(isNaN, greatest, xor(v, l.shiftRight(l.greater(zero, v), U8(1))), key)
		VMOVDQU(key, dst.Offset(at))
	})
	leave()
}

func convertKernel() {
	shuffles := map[[2]lane]Mem{}
	for i, from := range allLanes {
		for _, to := range allLanes[:i] {
			shuffles[[2]lane{from, to}] = truncation(from, to)
		}
	}
	kernel("convert", "(dstSize, srcSize int, dst, src *byte, steps int, add uint64)", "converts between lane sizes and adds.")
	eachLane("dstSize", allLanes, func(to lane) {
		eachLane("srcSize", allLanes, func(from lane) {
			convert(from, to, shuffles[[2]lane{from, to}])
			leave()
		})
	})
}

// truncation is the byte shuffle that leaves the low bytes of each lane where
// they belong once the register's two halves are merged by OR.
func truncation(from, to lane) Mem {
	return table(fmt.Sprintf("truncate%dTo%d", from.bits(), to.bits()), 1, registerBytes, func(i int) uint64 {
		perHalf := from.perRegister() / 2
		value := i%16/int(to) - i/16*perHalf
		if value < 0 || value >= perHalf {
			return 0x80
		}
		return uint64(value*int(from) + i%int(to))
	})
}

func convert(from, to lane, shuffle Mem) {
	dst, src, add := pointer("dst"), pointer("src"), max(from, to).broadcast(argument("add"))
	perRegister := max(from, to).perRegister()
	repeat(argument("steps"), func() {
		for i := 0; i < stepLen; i += perRegister {
			in, out := src.Offset(i*int(from)), dst.Offset(i*int(to))
			switch {
			case from == to:
				VMOVDQU(to.add(add, in), out)
			case from < to:
				VMOVDQU(to.add(from.widen(in, to), add), out)
			default:
				v, merged := apply(VPSHUFB, shuffle, from.add(add, in)), XMM()
				VEXTRACTI128(U8(1), v, merged)
				VPOR(v.AsX(), merged, merged)
				storeLow(merged, perRegister*int(to), out)
			}
		}
		advance(dst, stepLen*int(to))
		advance(src, stepLen*int(from))
	})
}

// storeLow stores the first 4, 8 or 16 bytes of x.
func storeLow(x Register, bytes int, to Mem) {
	map[int]func(from, to Op){4: VMOVD, 8: VMOVQ, 16: VMOVDQU}[bytes](x, to)
}
