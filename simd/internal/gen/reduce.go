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
	lanesOf   map[lane]Mem // for 32 and 64 bits: a register for each pattern of its rows' bits
}

func reduceKernels() {
	tables := selectionTables{
		byteOfRow: table("byteOfRow", 1, 32, func(i int) uint64 { return uint64(i / 8) }),
		bitOfRow: map[lane]Mem{
			1: table("bitOfRow8", 1, 32, func(i int) uint64 { return 1 << (i % 8) }),
			2: table("bitOfRow16", 2, 16, func(i int) uint64 { return 1 << i }),
		},
		lanesOf: map[lane]Mem{4: lanesOfBits("lanesOfBits32", 4), 8: lanesOfBits("lanesOfBits64", 8)},
	}
	kernel("sum", "(size int, values *byte, mask *uint64, words int) uint64",
		"adds up the selected values, or all if mask is nil. 16-bit sums are exact for up to 16,384 words.")
	eachLane("size", allLanes, func(l lane) { sum(l, tables) })
	laneKernel("sumFour", "sums *uint64, values *byte, a, b, c, d *uint64, words int",
		"sets four sums, as sumKernel would for each mask.", func(l lane) { sumFour(l, tables) })
	sumFloat(tables)
	count()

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
	selection := t.selector(l)
	eachMaskWord(l, []Mem{values}, func(mask Mem, word GPVirtual) {
		for i := range registers {
			add(i, and(load(values.Offset(i*registerBytes)), selection(mask, word, i)))
		}
	})
	place(done)
}

// selector returns what expands the bits of a mask's word, given in memory and in a register, into
// whole lanes for the i-th register of its rows.
func (t selectionTables) selector(l lane) func(mask Mem, word GPVirtual, i int) Op {
	rows := l.perRegister()
	if l > 2 {
		patterns := addressOf(t.lanesOf[l])
		return func(_ Mem, word GPVirtual, i int) Op {
			at := GP64()
			RORXQ((U8(i*rows+64)-log2(registerBytes))%64, word, at)
			ANDL(U32((1<<rows-1)*registerBytes), at.As32())
			return Mem{Base: patterns, Index: at, Scale: 1}
		}
	}
	bitOfRow := load(t.bitOfRow[l])
	return func(mask Mem, _ GPVirtual, i int) Op {
		bits := lane(rows / 8).broadcast(mask.Offset(i * rows / 8))
		if l == 1 {
			bits = apply(VPSHUFB, t.byteOfRow, bits)
		}
		return l.equal(and(bits, bitOfRow), bitOfRow)
	}
}

func lanesOfBits(name string, l lane) Mem {
	rows := l.perRegister()
	return table(name, l, rows<<rows, func(i int) uint64 { return uint64(i/rows>>(i%rows)&1) * (1<<l.bits() - 1) })
}

// An adder adds 16- and 32-bit lanes in pairs, as lanes of twice the size, and the
// high halves once more on their own. The two totals give those of both halves.
type adder struct {
	l                  lane
	total, highs, zero VecVirtual
}

const qword = lane(8)

func newAdder(l lane, zero VecVirtual) adder { return adder{l, zeroVector(), zeroVector(), zero} }

func (a adder) take(i int, v VecVirtual) {
	switch a.l {
	case 1:
		VPADDQ(apply(variadic(VPSADBW), a.zero, v), a.total, a.total)
	case 8:
		into := []VecVirtual{a.total, a.highs}[i%2]
		VPADDQ(v, into, into)
	default:
		pair := 2 * a.l
		addPairs := pair.pick(nil, nil, VPADDD, VPADDQ)
		addPairs(v, a.total, a.total)
		addPairs(pair.shiftRight(v, U8(a.l.bits())), a.highs, a.highs)
	}
}

func (a adder) result() GPVirtual {
	if pair := 2 * a.l; a.l == 2 || a.l == 4 {
		a.total = pair.sub(a.total, pair.shiftLeft(a.highs, U8(a.l.bits())))
	}
	if a.l == 2 {
		widen := func(v VecVirtual) VecVirtual {
			return qword.add(apply(VPUNPCKLDQ, a.zero, v), apply(VPUNPCKHDQ, a.zero, v))
		}
		a.total, a.highs = widen(a.total), widen(a.highs)
	}
	return qword.fold(qword.add(a.total, a.highs), func(a, b VecVirtual) VecVirtual { return qword.add(a, b) })
}

func sum(l lane, tables selectionTables) {
	a := newAdder(l, zeroVector())
	tables.eachSelected(l, a.take)
	Store(a.result(), ReturnIndex(0))
	leave()
}

// sumFour loads each value once for four masks.
func sumFour(l lane, tables selectionTables) {
	values, selection, zero := pointer("values"), tables.selector(l), zeroVector()
	masks := []Mem{pointer("a"), pointer("b"), pointer("c"), pointer("d")}
	var adders [4]adder
	for k := range adders {
		adders[k] = newAdder(l, zero)
	}
	repeat(argument("words"), func() {
		var words [4]GPVirtual
		for k, mask := range masks {
			words[k] = copyOf(mask)
		}
		for i := range 64 / l.perRegister() {
			v := load(values.Offset(i * registerBytes))
			for k, a := range adders {
				a.take(i, and(v, selection(masks[k], words[k], i)))
			}
		}
		advance(values, 64*int(l))
		for _, mask := range masks {
			advance(mask, 8)
		}
	})
	sums := pointer("sums")
	for k, a := range adders {
		MOVQ(a.result(), sums.Offset(8*k))
	}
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

// count spares the test for POPCNT that Go makes at every word.
func count() {
	kernel("count", "(mask *uint64, eights int) int", "counts the set bits of that many times eight words.")
	mask, total := pointer("mask"), zeroed()
	repeat(argument("eights"), func() {
		for i := range 8 {
			bits := copyOf(mask.Offset(8 * i))
			POPCNTQ(bits, bits)
			ADDQ(bits, total)
		}
		advance(mask, 64)
	})
	Store(total, ReturnIndex(0))
	RET()
}
