package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// lane is a lane's size in bytes. Its methods pick the instructions for that size.
type lane int

const registerBytes = 32

var allLanes = []lane{1, 2, 4, 8}

// eachLane emits body once for each lane, chosen at run time by the named argument.
// A body must not fall out of its end.
func eachLane(name string, lanes []lane, body func(lane)) {
	size := argument(name)
	for _, l := range lanes[:len(lanes)-1] {
		CMPQ(size, U8(l))
		unless(JNE, func() { body(l) })
	}
	body(lanes[len(lanes)-1])
}

// laneKernel emits a kernel without results that has a body for every lane.
func laneKernel(name, arguments, doc string, body func(lane)) {
	kernel(name, "(size int, "+arguments+")", doc)
	eachLane("size", allLanes, func(l lane) {
		body(l)
		leave()
	})
}

func (l lane) bits() int        { return 8 * int(l) }
func (l lane) perRegister() int { return registerBytes / int(l) }

func log2(n int) U8 { return U8(bits.TrailingZeros(uint(n))) }

func (l lane) pick(choices ...func(...Op)) func(...Op) { return choices[log2(int(l))] }

func (l lane) add(a VecVirtual, b Op) VecVirtual {
	return apply(l.pick(VPADDB, VPADDW, VPADDD, VPADDQ), b, a)
}

func (l lane) sub(a VecVirtual, b Op) VecVirtual {
	return apply(l.pick(VPSUBB, VPSUBW, VPSUBD, VPSUBQ), b, a)
}

func (l lane) equal(a VecVirtual, b Op) VecVirtual {
	return apply(l.pick(VPCMPEQB, VPCMPEQW, VPCMPEQD, VPCMPEQQ), b, a)
}

// greater compares signed lanes.
func (l lane) greater(a VecVirtual, b Op) VecVirtual {
	return apply(l.pick(VPCMPGTB, VPCMPGTW, VPCMPGTD, VPCMPGTQ), b, a)
}

// AVX2 has no byte shifts, so these two let bits cross between neighbouring bytes.

func (l lane) shiftLeft(a VecVirtual, count Op) VecVirtual {
	return apply(l.pick(VPSLLW, VPSLLW, VPSLLD, VPSLLQ), count, a)
}

func (l lane) shiftRight(a VecVirtual, count Op) VecVirtual {
	return apply(l.pick(VPSRLW, VPSRLW, VPSRLD, VPSRLQ), count, a)
}

func and(a VecVirtual, b Op) VecVirtual { return apply(variadic(VPAND), b, a) }
func or(a VecVirtual, b Op) VecVirtual  { return apply(variadic(VPOR), b, a) }
func xor(a VecVirtual, b Op) VecVirtual { return apply(variadic(VPXOR), b, a) }

// without returns a with the bits of b cleared.
func without(a Op, b VecVirtual) VecVirtual { return apply(variadic(VPANDN), a, b) }

// toVector moves r to the low lane of a register, where shifts expect their count.
func toVector(r Register) VecVirtual {
	x := XMM()
	VMOVQ(r, x)
	return x
}

// broadcast fills a register from memory or from a general register.
func (l lane) broadcast(from Op) VecVirtual {
	if r, ok := from.(Register); ok {
		from = toVector(r)
	}
	v := YMM()
	l.pick(VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ)(from, v)
	return v
}

func (l lane) constant(value uint64) VecVirtual { return l.broadcast(copyOf(U64(value))) }

func (l lane) signs() VecVirtual { return l.constant(1 << (l.bits() - 1)) }

// widen loads as many lanes as fill a register when zero-extended to the lane to.
func (l lane) widen(from Mem, to lane) VecVirtual {
	v := YMM()
	map[[2]lane]func(...Op){
		{1, 2}: VPMOVZXBW, {1, 4}: VPMOVZXBD, {1, 8}: VPMOVZXBQ,
		{2, 4}: VPMOVZXWD, {2, 8}: VPMOVZXWQ, {4, 8}: VPMOVZXDQ,
	}[[2]lane{l, to}](from, v)
	return v
}

func (l lane) loadScalar(from Mem) GPVirtual {
	r := GP64()
	switch l {
	case 1:
		MOVBQZX(from, r)
	case 2:
		MOVWQZX(from, r)
	case 4:
		MOVL(from, r.As32())
	default:
		MOVQ(from, r)
	}
	return r
}

func (l lane) storeScalar(r GPVirtual, to Mem) {
	switch l {
	case 1:
		MOVB(r.As8(), to)
	case 2:
		MOVW(r.As16(), to)
	case 4:
		MOVL(r.As32(), to)
	default:
		MOVQ(r, to)
	}
}

// signBits collects the top bit of each lane. 16-bit lanes go through signBitsOfPair.
func (l lane) signBits(v VecVirtual) GPVirtual {
	r := GP64()
	map[lane]func(from, to Op){1: VPMOVMSKB, 4: VMOVMSKPS, 8: VMOVMSKPD}[l](v, r.As32())
	return r
}

// signBitsOfPair collects the top bits of the 16-bit lanes of two registers.
func signBitsOfPair(low, high VecVirtual) GPVirtual {
	return lane(1).signBits(inOrder(apply(VPACKSSWB, high, low)))
}

// inOrder undoes the interleaving left by instructions that work on each half of two registers.
func inOrder(v VecVirtual) VecVirtual { return apply(VPERMQ, U8(0xd8), v) }
