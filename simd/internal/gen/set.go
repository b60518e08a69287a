package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	dword = lane(4)

	// Below this many live rows in a word, testing them one by one beats eight gathers.
	fewLiveRows = 16

	setArguments = "(size int, mask *uint64, words int, values *byte, set *uint64, lo, span, first uint64)"
)

func setKernels() {
	keepBytesInSet()
	keepInBloom()

	kernel("keepInSmallSet", setArguments, "is keepInLargeSetKernel for a set of 256 bits, held in a register.")
	eachLane("size", allLanes[1:], func(l lane) {
		values, set, test := pointer("values"), load(pointer("set")), newSetTest(l)
		eachMaskWord(l, []Mem{values}, func(mask Mem, _ GPVirtual) {
			ANDQ(test.word(values, func(index VecVirtual) VecVirtual { return apply(VPERMD, set, index) }), mask)
		})
		leave()
	})

	kernel("keepInLargeSet", setArguments, "keeps the rows with v-lo <= span and bit v-lo+first set. Bit numbers fit 32 bits.")
	eachLane("size", allLanes[1:], func(l lane) {
		keepInLargeSet(l)
		leave()
	})
}

func keepBytesInSet() {
	powers := table("powersOfTwo", 1, registerBytes, func(i int) uint64 { return 1 << (i % 8) })
	kernel("keepBytesInSet", "(mask *uint64, words int, values *byte, set *[4]uint64)", "keeps the bytes v with bit v of set.")
	const l = lane(1)
	values, set, lowHalf, highHalf := pointer("values"), pointer("set"), YMM(), YMM()
	VBROADCASTI128(set, lowHalf)
	VBROADCASTI128(set.Offset(16), highHalf)
	nibble, bitOf := l.constant(15), load(powers)
	eachMaskWord(l, []Mem{values}, func(mask Mem, _ GPVirtual) {
		ANDQ(l.testWord(func(at int) VecVirtual {
			v, setByte := load(values.Offset(at)), YMM()
			index := and(l.shiftRight(v, U8(3)), nibble)
			VPBLENDVB(v, apply(VPSHUFB, index, highHalf), apply(VPSHUFB, index, lowHalf), setByte)
			bit := apply(VPSHUFB, and(v, nibble), bitOf)
			return l.equal(and(setByte, bit), bit)
		}), mask)
	})
	leave()
}

// setTest brings lanes of any size to 32 bits, and tests eight at a time.
type setTest struct {
	lane
	lo, span, first, lastBit VecVirtual
}

func newSetTest(l lane) setTest {
	return setTest{
		l, max(l, dword).broadcast(argument("lo")), dword.broadcast(argument("span")),
		dword.broadcast(argument("first")), dword.constant(31),
	}
}

// word tests 64 rows. fetch returns the 32-bit words of the set with the given indexes.
func (t setTest) word(values Mem, fetch func(index VecVirtual) VecVirtual) GPVirtual {
	return dword.testWord(func(at int) VecVirtual {
		offset := t.offsets(values.Offset(at / int(dword) * int(t.lane)))
		clamped := apply(VPMINUD, t.span, offset)
		bit := dword.add(clamped, t.first)
		found := apply(VPSLLVD, without(t.lastBit, bit), fetch(dword.shiftRight(bit, U8(5))))
		return and(found, dword.equal(clamped, offset))
	})
}

// clustered tests 64 rows against the 256 bits of the set from the first row's on, which needs no
// gather. Keys that ascend slowly fit there; if these do not, it jumps to otherwise.
func (t setTest) clustered(values Mem, set Register, otherwise LabelRef) GPVirtual {
	const windowBits = 8 * registerBytes
	start, reach := t.loadScalar(values), t.loadScalar(values.Offset(63*int(t.lane)))
	SUBQ(start, reach)
	CMPQ(reach, U32(windowBits))
	JAE(otherwise)
	SUBQ(argument("lo"), start)
	limit := argument("span")
	SUBQ(U32(windowBits), limit)
	CMPQ(start, limit)
	JA(otherwise)
	ADDQ(argument("first"), start)
	SHRQ(U8(5), start)
	window, base, seen := load(Mem{Base: set, Index: start, Scale: 4}), dword.broadcast(start), zeroVector()
	kept := t.word(values, func(index VecVirtual) VecVirtual {
		index = dword.sub(index, base)
		VPOR(index, seen, seen)
		return apply(VPERMD, window, index)
	})
	beyond := dword.shiftRight(seen, U8(3))
	VPTEST(beyond, beyond)
	JNZ(otherwise)
	return kept
}

// offsets returns v-lo for eight values, or all ones where that exceeds 32 bits.
func (t setTest) offsets(values Mem) VecVirtual {
	switch t.lane {
	case 2:
		return dword.sub(t.widen(values, dword), t.lo)
	case 4:
		return dword.sub(load(values), t.lo)
	}
	a, b := t.sub(load(values), t.lo), t.sub(load(values.Offset(registerBytes)), t.lo)
	low, high, zero := YMM(), YMM(), zeroVector()
	VSHUFPS(U8(0x88), b, a, low)
	VSHUFPS(U8(0xdd), b, a, high)
	return inOrder(or(low, dword.equal(dword.equal(high, zero), zero)))
}

func keepInLargeSet(l lane) {
	values, set, test := pointer("values"), argument("set"), newSetTest(l)
	lo, span, first := argument("lo"), argument("span"), argument("first")
	eachMaskWord(l, []Mem{values}, func(mask Mem, word GPVirtual) {
		few, done, live, kept := newLabel("few"), newLabel("tested"), GP64(), GP64()
		POPCNTQ(word, live)
		CMPQ(live, U8(fewLiveRows))
		JB(few)
		scattered := newLabel("scattered")
		MOVQ(test.clustered(values, set, scattered), kept)
		JMP(done)

		place(scattered)
		gathered := test.word(values, func(index VecVirtual) VecVirtual {
			words := zeroVector()
			VPGATHERDD(dword.equal(index, index), Mem{Base: set, Index: index, Scale: 4}, words)
			return words
		})
		MOVQ(gathered, kept)
		JMP(done)

		place(few)
		XORL(kept.As32(), kept.As32())
		repeat(live, func() {
			row, inside := GP64(), zeroed()
			TZCNTQ(word, row)
			BLSRQ(word, word)
			bit := l.loadScalar(values.Idx(row, uint8(l)))
			SUBQ(lo, bit)
			CMPQ(bit, span)
			SETLS(inside.As8())
			CMOVQHI(span, bit)
			ADDQ(first, bit)
			found := copyOf(bit)
			SHRQ(U8(6), found)
			SHRXQ(bit, Mem{Base: set, Index: found, Scale: 8}, found)
			ANDQ(inside, found)
			SHLXQ(row, found, found)
			ORQ(found, kept)
		})
		place(done)
		ANDQ(kept, mask)
	})
}

// keepInBloom follows bloomBits, and fetches words only for the rows that are live.
func keepInBloom() {
	rowBits := table("rowBits", dword, 8, func(i int) uint64 { return 1 << i })
	kernel("keepInBloom", "(mask *uint64, words int, values *uint64, filter *uint32, shift uint64, factors *uint32)", "keeps the rows that pass a Bloom filter.")
	values, filter, shift, factors := pointer("values"), argument("filter"), toVector(argument("shift")), pointer("factors")
	factor := func(i int) VecVirtual { return dword.broadcast(factors.Offset(4 * i)) }
	stir := func(v VecVirtual, i int) VecVirtual { return dword.mul(xor(v, dword.shiftRight(v, U8(15))), factor(i)) }
	rowBit, one, lastBit := load(rowBits), dword.constant(1), dword.constant(31)
	eachMaskWord(8, []Mem{values}, func(mask Mem, _ GPVirtual) {
		ANDQ(dword.testWord(func(at int) VecVirtual {
			a, b, low, high := load(values.Offset(2*at)), load(values.Offset(2*at+registerBytes)), YMM(), YMM()
			VSHUFPS(U8(0x88), b, a, low)
			VSHUFPS(U8(0xdd), b, a, high)
			hash := inOrder(dword.add(dword.mul(low, factor(0)), dword.mul(high, factor(1))))
			hash = stir(hash, 2)
			live, words := and(lane(1).broadcast(mask.Offset(at/registerBytes)), rowBit), zeroVector()
			VPGATHERDD(dword.equal(live, rowBit), Mem{Base: filter, Index: dword.shiftRight(hash, shift), Scale: 4}, words)
			choice := stir(hash, 3)
			bit := func(from U8) VecVirtual { return apply(VPSLLVD, and(dword.shiftRight(choice, from), lastBit), one) }
			pattern := or(or(bit(27), bit(22)), bit(17))
			return dword.equal(and(words, pattern), pattern)
		}), mask)
	})
	leave()
}
