package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The shifts of a block repeat after as many rows as a lane has bits, which is
// a quarter of it. So the kernels walk the four quarters side by side, and work
// out each shift once for four registers.
const (
	blockLen   = 1024
	quarters   = 4
	quarterLen = blockLen / quarters
)

func packKernels() {
	laneKernel("pack", "dst, src *byte, base uint64, width int", "packs one block.", pack)
	laneKernel("unpack", "dst, src *byte, base uint64, width int", "unpacks one block.", func(l lane) {
		unpack(l, pointer("dst"))
	})
	laneKernel("keepPackedRange", "mask *uint64, src *byte, width int, lo, span uint64",
		"tests one block. lo and span are aligned to the top of the lane.", keepPackedRange)
	laneKernel("gatherFew", gatherArguments, "extracts n values one by one.", gatherFew)

	kernel("gatherMany", "(size int, "+gatherArguments+")", "unpacks a block and picks n values, in fours.")
	scratch := AllocLocal(8*blockLen + registerBytes)
	eachLane("size", allLanes, func(l lane) {
		gatherMany(l, scratch)
		leave()
	})
}

const gatherArguments = "dst, src *byte, base uint64, width int, positions *uint16, n int"

// packedQuarters addresses the same register in each quarter of a packed block.
type packedQuarters struct{ base, stride, stride3 Register }

func newPackedQuarters(base, width Register) packedQuarters {
	stride := copyOf(width)
	SHLQ(log2(registerBytes), stride)
	return packedQuarters{base, stride, addressOf(Mem{Base: stride, Index: stride, Scale: 2})}
}

func (p packedQuarters) at(quarter int) Mem {
	switch quarter {
	case 0:
		return Mem{Base: p.base}
	case 3:
		return Mem{Base: p.base, Index: p.stride3, Scale: 1}
	}
	return Mem{Base: p.base, Index: p.stride, Scale: uint8(quarter)}
}

// lowBits returns a word with n low bits set.
func lowBits(n Register) GPVirtual {
	r := copyOf(I32(-1))
	BZHIQ(n, r, r)
	return r
}

// minus returns total-r.
func minus(total int, r Register) GPVirtual {
	difference := copyOf(U32(total))
	SUBQ(r, difference)
	return difference
}

func pack(l lane) {
	width, src := argument("width"), pointer("src")
	dst := newPackedQuarters(argument("dst"), width)
	base, field := l.broadcast(argument("base")), l.broadcast(lowBits(width))
	var pending, values [quarters]VecVirtual
	for q := range pending {
		pending[q] = zeroVector()
	}
	used := zeroed()
	usedBits := func() VecVirtual {
		if l > 1 {
			return nil
		}
		return l.broadcast(lowBits(used))
	}
	repeat(copyOf(U32(l.bits())), func() {
		shift, taken := toVector(used), usedBits()
		for q := range values {
			values[q] = and(l.sub(load(src.Offset(q*quarterLen*int(l))), base), field)
			shifted := l.shiftLeft(values[q], shift)
			if l == 1 {
				shifted = without(shifted, taken)
			}
			VPOR(shifted, pending[q], pending[q])
		}
		advance(src, registerBytes)
		ADDQ(width, used)
		CMPQ(used, U8(l.bits()))
		unless(JB, func() {
			SUBQ(U8(l.bits()), used)
			written := copyOf(width)
			SUBQ(used, written)
			shift, taken := toVector(written), usedBits()
			for q := range values {
				VMOVDQU(pending[q], dst.at(q))
				rest := l.shiftRight(values[q], shift)
				if l == 1 {
					rest = and(rest, taken)
				}
				VMOVDQA(rest, pending[q])
			}
			advance(dst.at(0), registerBytes)
		})
	})
}

// rowReader walks the rows of a packed block.
type rowReader struct {
	lane
	src    packedQuarters
	width  Register
	unread Register // bits of the current register above the last field read
	ahead  Mem      // runs through the following block, to prefetch it
}

func newRowReader(l lane) rowReader {
	width := argument("width")
	src := newPackedQuarters(argument("src"), width)
	ahead := addressOf(Mem{Base: src.base, Index: src.stride, Scale: quarters, Disp: 512})
	return rowReader{l, src, width, copyOf(U32(l.bits())), Mem{Base: ahead}}
}

// next hands use the next row of each quarter. The fields are aligned to the
// top of their lanes, with rubbish below them.
func (r rowReader) next(use func(rows [quarters]VecVirtual)) {
	var rows [quarters]VecVirtual
	straddle, done := newLabel("straddle"), newLabel("read")
	SUBQ(r.width, r.unread)
	JB(straddle)
	up := toVector(r.unread)
	for q := range rows {
		rows[q] = r.shiftLeft(load(r.src.at(q)), up)
	}
	use(rows)
	JMP(done)

	place(straddle)
	ADDQ(U8(r.bits()), r.unread)
	up = toVector(r.unread)
	down := toVector(minus(r.bits(), r.unread))
	var below VecVirtual
	if r.lane == 1 {
		below = r.broadcast(lowBits(r.unread))
	}
	for q := range rows {
		low := r.shiftRight(load(r.src.at(q)), down)
		high := r.shiftLeft(load(r.src.at(q).Offset(registerBytes)), up)
		if r.lane == 1 {
			low, high = and(low, below), without(high, below)
		}
		rows[q] = or(low, high)
	}
	advance(r.src.at(0), registerBytes)
	PREFETCHT0(r.ahead)
	PREFETCHT0(r.ahead.Offset(64))
	advance(r.ahead, quarters*registerBytes)
	use(rows)
	place(done)
}

func unpack(l lane, dst Mem) {
	reader := newRowReader(l)
	base, down := l.broadcast(argument("base")), toVector(minus(l.bits(), reader.width))
	var field VecVirtual
	if l == 1 {
		field = l.broadcast(lowBits(reader.width))
	}
	repeat(copyOf(U32(l.bits())), func() {
		reader.next(func(rows [quarters]VecVirtual) {
			for q, row := range rows {
				row = l.shiftRight(row, down)
				if l == 1 {
					row = and(row, field)
				}
				VMOVDQU(l.add(row, base), dst.Offset(q*quarterLen*int(l)))
			}
		})
		advance(dst, registerBytes)
	})
}

func keepPackedRange(l lane) {
	outside := rangeTest(l)
	reader, mask := newRowReader(l), pointer("mask")
	var failed [quarters]GPVirtual
	for q := range failed {
		failed[q] = zeroed()
	}
	record := func(q int, bits GPVirtual) {
		ORQ(bits, failed[q])
		RORQ(U8(l.perRegister()), failed[q])
	}
	rowsLeft := copyOf(U32(l.bits()))
	top := here("loop")
	reader.next(func(rows [quarters]VecVirtual) {
		for q := 0; q < quarters; q += 2 {
			if l != 2 {
				record(q, l.signBits(outside(rows[q])))
				record(q+1, l.signBits(outside(rows[q+1])))
				continue
			}
			both, low := signBitsOfPair(outside(rows[q]), outside(rows[q+1])), GP64()
			MOVWQZX(both.As16(), low)
			SHRQ(U8(16), both)
			record(q, low)
			record(q+1, both)
		}
	})
	DECQ(rowsLeft)
	TESTQ(U32(64/l.perRegister()-1), rowsLeft)
	JNZ(top)
	for q, word := range failed {
		NOTQ(word)
		ANDQ(word, mask.Offset(q*quarterLen/8))
		XORL(word.As32(), word.As32())
	}
	advance(mask, 8)
	TESTQ(rowsLeft, rowsLeft)
	JNZ(top)
}

// prefetchAhead fetches the block after the next, which the next batch will want, unless the n
// positions are too few to touch much of it. Scattered reads do not wake the processor's prefetcher.
func prefetchAhead(src, width Register) {
	const blockBytesPerBit = blockLen / 8
	n := argument("n")
	SHLQ(U8(2), n)
	CMPQ(n, width)
	unless(JB, func() {
		ahead := Mem{Base: copyOf(width)}
		SHLQ(log2(2*blockBytesPerBit), ahead.Base)
		ADDQ(src, ahead.Base)
		repeat(copyOf(width), func() {
			PREFETCHT1(ahead)
			PREFETCHT1(ahead.Offset(64))
			advance(ahead, blockBytesPerBit)
		})
	})
}

func gatherFew(l lane) {
	dst, src, positions := pointer("dst"), argument("src"), pointer("positions")
	width, base := argument("width"), argument("base")
	prefetchAhead(src, width)
	repeat(argument("n"), func() {
		start := lane(2).loadScalar(positions)
		column := copyOf(start)
		ANDQ(U8(l.perRegister()-1), column)
		LEAQ(Mem{Base: src, Index: column, Scale: uint8(l)}, column)
		ANDQ(U32(blockLen-1), start)
		SHRQ(log2(l.perRegister()), start)
		IMULQ(width, start)
		laneWithBit := func(bit GPVirtual) GPVirtual {
			SHRQ(log2(l.bits()), bit)
			SHLQ(log2(registerBytes), bit)
			return l.loadScalar(Mem{Base: column, Index: bit, Scale: 1})
		}
		value := laneWithBit(copyOf(start))
		last := laneWithBit(addressOf(Mem{Base: start, Index: width, Scale: 1, Disp: -1}))
		if l < 8 {
			SHLQ(U8(l.bits()), last)
			ORQ(last, value)
			ANDQ(U8(l.bits()-1), start)
			SHRXQ(start, value, value)
		} else {
			SHRXQ(start, value, value)
			NEGQ(start)
			SHLXQ(start, last, last)
			ORQ(last, value)
		}
		BZHIQ(width, value, value)
		ADDQ(base, value)
		l.storeScalar(value, dst)
		advance(dst, int(l))
		advance(positions, 2)
	})
}

func gatherMany(l lane, scratch Mem) {
	block := addressOf(scratch.Offset(registerBytes - 1))
	ANDQ(I8(-registerBytes), block)
	unpack(l, Mem{Base: copyOf(block)})
	dst, positions, fours := pointer("dst"), pointer("positions"), argument("n")
	SHRQ(U8(2), fours)
	repeat(fours, func() {
		for i := range 4 {
			position := lane(2).loadScalar(positions.Offset(2 * i))
			ANDQ(U32(blockLen-1), position)
			l.storeScalar(l.loadScalar(Mem{Base: block, Index: position, Scale: uint8(l)}), dst.Offset(i*int(l)))
		}
		advance(dst, 4*int(l))
		advance(positions, 8)
	})
}
