package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func keepKernels() {
	laneKernel("keepRange", "mask *uint64, words int, values *byte, lo, span uint64",
		"keeps the rows with v-lo <= span.", func(l lane) {
			values, outside := pointer("values"), rangeTest(l)
			eachMaskWord(l, []Mem{values}, func(mask Mem, word GPVirtual) {
				drop(mask, word, l.testWord(func(at int) VecVirtual { return outside(load(values.Offset(at))) }))
			})
		})
	pairKernel("keepEqual", "keeps the rows with a == b, or the others if want is 0.",
		func(l lane) func(a, b Mem) VecVirtual {
			return func(a, b Mem) VecVirtual { return l.equal(load(a), b) }
		})
	pairKernel("keepLess", "keeps the rows with a < b, or the others if want is 0.",
		func(l lane) func(a, b Mem) VecVirtual {
			signs := l.signs()
			return func(a, b Mem) VecVirtual { return l.greater(xor(signs, b), xor(signs, a)) }
		})
	keepFloatRange()
}

// eachMaskWord emits body for each nonzero word of the mask, and moves the inputs along.
func eachMaskWord(l lane, inputs []Mem, body func(mask Mem, word GPVirtual)) {
	mask := pointer("mask")
	repeat(argument("words"), func() {
		word := copyOf(mask)
		TESTQ(word, word)
		unless(JZ, func() { body(mask, word) })
		advance(mask, 8)
		for _, input := range inputs {
			advance(input, 64*int(l))
		}
	})
}

func drop(mask Mem, word, failed GPVirtual) {
	ANDNQ(word, failed, word)
	MOVQ(word, mask)
}

// testWord collects the top bits that test gives for 64 rows, by their byte offset.
func (l lane) testWord(test func(at int) VecVirtual) GPVirtual {
	var word GPVirtual
	for row := 0; row < 64; row += l.perRegister() {
		var bits GPVirtual
		first := row
		if l == 2 {
			row += l.perRegister()
			bits = signBitsOfPair(test(2*first), test(2*row))
		} else {
			bits = l.signBits(test(row * int(l)))
		}
		if first == 0 {
			word = bits
			continue
		}
		SHLQ(U8(first), bits)
		ORQ(bits, word)
	}
	return word
}

// rangeTest returns a test for v-lo > span. Flipping the signs of both sides
// turns AVX2's signed comparison into an unsigned one.
func rangeTest(l lane) func(VecVirtual) VecVirtual {
	signs := l.signs()
	lo, span := xor(signs, l.broadcast(argument("lo"))), xor(signs, l.broadcast(argument("span")))
	return func(v VecVirtual) VecVirtual { return l.greater(l.sub(v, lo), span) }
}

func pairKernel(name, doc string, newTest func(lane) func(a, b Mem) VecVirtual) {
	laneKernel(name, "mask *uint64, words int, a, b *byte, want uint64", doc, func(l lane) {
		a, b, want, test := pointer("a"), pointer("b"), argument("want"), newTest(l)
		NEGQ(want)
		eachMaskWord(l, []Mem{a, b}, func(mask Mem, word GPVirtual) {
			held := l.testWord(func(at int) VecVirtual { return test(a.Offset(at), b.Offset(at)) })
			XORQ(want, held)
			drop(mask, word, held)
		})
	})
}

// Predicates of VCMPPD. The ordered ones are false for NaN.
const (
	orderedAtMost  = U8(0x12)
	unordered      = U8(0x03)
	orderedAtLeast = U8(0x1d)
)

func keepFloatRange() {
	kernel("keepFloatRange", "(mask *uint64, words int, values *float64, lo, hi, keepNaN uint64)",
		"keeps the rows between the floats with bits lo and hi, and NaNs if keepNaN is all ones.")
	const l = lane(8)
	values := pointer("values")
	lo, hi, keepNaN := l.broadcast(argument("lo")), l.broadcast(argument("hi")), l.broadcast(argument("keepNaN"))
	compare := func(a VecVirtual, predicate U8, b VecVirtual) VecVirtual {
		v := YMM()
		VCMPPD(predicate, b, a, v)
		return v
	}
	eachMaskWord(l, []Mem{values}, func(mask Mem, _ GPVirtual) {
		ANDQ(l.testWord(func(at int) VecVirtual {
			v := load(values.Offset(at))
			inside := and(compare(v, orderedAtLeast, lo), compare(v, orderedAtMost, hi))
			return or(inside, and(compare(v, unordered, v), keepNaN))
		}), mask)
	})
	leave()
}
