package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// selectionTables turn mask bits into whole lanes.
type selectionTables struct {
	byteOfRow Mem
	bitOfRow  map[lane]Mem // for 8 and 16 bits: the row's bit, to compare with
	toSign    map[lane]Mem // for 32 and 64 bits: the shift that makes the row's bit the sign
}

func reduceKernels() {
	tables := selectionTables{
		byteOfRow: table("byteOfRow", 1, 32, func(i int) uint64 { return uint64(i / 8) }),
		bitOfRow: map[lane]Mem{
			1: table("bitOfRow8", 1, 32, func(i int) uint64 { return 1 << (i % 8) }),
			2: table("bitOfRow16", 2, 16, func(i int) uint64 { return 1 << i }),
		},
		toSign: map[lane]Mem{
			4: table("toSign32", 4, 32, func(i int) uint64 { return uint64(31 - i) }),
			8: table("toSign64", 8, 64, func(i int) uint64 { return uint64(63 - i) }),
		},
	}
	kernel("sum", "(size int, values *byte, mask *uint64, words int) uint64",
		"adds up the selected values, or all if mask is nil. 16-bit sums are exact for up to 16,384 words.")
	eachLane("size", allLanes, func(l lane) { sum(l, tables) })
	sumFloat(tables)

	kernel("minMax", "(size int, values *byte, steps int, flip uint64) (lo, hi uint64)",
		"finds the extremes of v^flip, in the low bits of its results. Only 64-bit lanes are flipped.")
	eachLane("size", allLanes, minMax)
}

// eachSelected emits add for each register of values, in order, with the rows
// that the mask leaves out as zeros. A nil mask selects every row.
func (t selectionTables) eachSelected(l lane, add func(index int, v VecVirtual)) {
	values, mask, masked, done := pointer("values"), argument("mask"), newLabel("masked"), newLabel("summed")
	registers := 64 / l.perRegister()
	TESTQ(mask, mask)
	JNZ(masked)
	repeat(argument("words"), func() {
		for i := range registers {
			add(i, load(values.Offset(i*registerBytes)))
		}
		advance(values, 64*int(l))
	})
	JMP(done)

	place(masked)
	var bitOfRow VecVirtual
	if l <= 2 {
		bitOfRow = load(t.bitOfRow[l])
	}
	eachMaskWord(l, []Mem{values}, func(mask Mem, _ GPVirtual) {
		var bits VecVirtual
		for i := range registers {
			row, from := i*l.perRegister(), values.Offset(i*registerBytes)
			switch {
			case l == 1:
				bits = apply(VPSHUFB, t.byteOfRow, dword.broadcast(mask.Offset(row/8)))
			case row%l.bits() == 0:
				bits = l.broadcast(mask.Offset(row / 8))
			}
			if l <= 2 {
				add(i, and(l.equal(and(bits, bitOfRow), bitOfRow), from))
				continue
			}
			signs := apply(l.pick(nil, nil, VPSLLVD, VPSLLVQ), t.toSign[l].Offset(row%l.bits()*int(l)), bits)
			add(i, apply(l.pick(nil, nil, variadic(VPMASKMOVD), variadic(VPMASKMOVQ)), from, signs))
		}
	})
	place(done)
}

// sum adds 16- and 32-bit lanes in pairs, as lanes of twice the size, and the
// high halves once more on their own. The two totals give those of both halves.
func sum(l lane, tables selectionTables) {
	const qword = lane(8)
	total, highs, zero := zeroVector(), zeroVector(), zeroVector()
	pair := min(2*l, qword)
	addPairs := pair.pick(nil, nil, VPADDD, VPADDQ)
	tables.eachSelected(l, func(i int, v VecVirtual) {
		switch {
		case l == 1:
			VPADDQ(apply(variadic(VPSADBW), zero, v), total, total)
		case l == 8:
			into := []VecVirtual{total, highs}[i%2]
			VPADDQ(v, into, into)
		default:
			addPairs(v, total, total)
			addPairs(pair.shiftRight(v, U8(l.bits())), highs, highs)
		}
	})
	if l == 2 || l == 4 {
		total = pair.sub(total, pair.shiftLeft(highs, U8(l.bits())))
	}
	if l == 2 {
		widen := func(v VecVirtual) VecVirtual {
			return qword.add(apply(VPUNPCKLDQ, zero, v), apply(VPUNPCKHDQ, zero, v))
		}
		total, highs = widen(total), widen(highs)
	}
	Store(qword.fold(qword.add(total, highs), func(a, b VecVirtual) VecVirtual { return qword.add(a, b) }), ReturnIndex(0))
	leave()
}

// fold combines all lanes of v into the low bits of a general register.
func (l lane) fold(v VecVirtual, combine func(a, b VecVirtual) VecVirtual) GPVirtual {
	v = combine(v, apply(VPERMQ, U8(0x4e), v))
	for bytes := 8; bytes >= int(l); bytes /= 2 {
		v = combine(v, apply(variadic(VPSRLDQ), U8(bytes), v))
	}
	r := GP64()
	VMOVQ(v.AsX(), r)
	return r
}

func sumFloat(tables selectionTables) {
	kernel("sumFloat", "(sums *[16]float64, values *float64, mask *uint64, words int)",
		"sets sums[j] to the sum of the selected rows i with i%16 == j.")
	sums := []VecVirtual{zeroVector(), zeroVector(), zeroVector(), zeroVector()}
	tables.eachSelected(8, func(i int, v VecVirtual) { VADDPD(v, sums[i%len(sums)], sums[i%len(sums)]) })
	out := pointer("sums")
	for i, v := range sums {
		VMOVUPD(v, out.Offset(i*registerBytes))
	}
	leave()
}

// extreme returns the lesser or the greater of each pair of lanes: unsigned up
// to 32 bits, and signed for 64, which is all that AVX2 compares.
func (l lane) extreme(greatest bool) func(a, b VecVirtual) VecVirtual {
	return func(a, b VecVirtual) VecVirtual {
		switch {
		case l < 8 && greatest:
			return apply(l.pick(VPMAXUB, VPMAXUW, VPMAXUD), b, a)
		case l < 8:
			return apply(l.pick(VPMINUB, VPMINUW, VPMINUD), b, a)
		}
		v := YMM()
		if greatest {
			VBLENDVPD(l.greater(a, b), a, b, v)
		} else {
			VBLENDVPD(l.greater(a, b), b, a, v)
		}
		return v
	}
}

func minMax(l lane) {
	values, next := pointer("values"), load
	if l == 8 {
		flip := xor(l.signs(), l.broadcast(argument("flip")))
		next = func(from Mem) VecVirtual { return xor(flip, from) }
	}
	// Several chains hide the latency of compare and blend.
	extremes := make([][2]VecVirtual, min(int(l), 4))
	for i := range extremes {
		extremes[i] = [2]VecVirtual{next(values), next(values)}
	}
	eachRegister(l, []Mem{values}, func(at int) {
		v := next(values.Offset(at))
		for side, best := range extremes[at/registerBytes%len(extremes)] {
			VMOVDQA(l.extreme(side == 1)(best, v), best)
		}
	})
	for side, best := range extremes[0] {
		combine := l.extreme(side == 1)
		for _, chain := range extremes[1:] {
			best = combine(best, chain[side])
		}
		result := l.fold(best, combine)
		if l == 8 {
			BTCQ(U8(63), result)
		}
		Store(result, ReturnIndex(side))
	}
	leave()
}
