package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The selecting kernels store whole registers, of which only a part counts.
// They stop at the first word whose stores could pass the room they were given.
const (
	positionArguments = "(dst *uint16, room int, mask *uint64, words int, first uint64) (read, written int)"
	sparseStep        = 4
)

func selectKernels() {
	// Entry b lists the set bits of the byte b.
	setBits := table("setBits", 1, 256*8, func(i int) uint64 { return nthSetBit(i/8, i%8) })
	// Entry b lists both 32-bit halves of the 64-bit lanes that the nibble b selects.
	setPairs := table("setPairs", 1, 16*8, func(i int) uint64 { return 2*nthSetBit(i/8, i%8/2) + uint64(i%2) })

	lookupKernel()
	densePositions(setBits)
	sparsePositions()
	kernel("compact", "(size int, dst *byte, room int, mask *uint64, words int, src *byte) (read, written int)",
		"copies the selected values.")
	eachLane("size", allLanes, func(l lane) {
		if l == 8 {
			compact(l, 4, setPairs)
		} else {
			compact(l, 8, setBits)
		}
	})
	prefetch()
}

func nthSetBit(mask, n int) uint64 {
	for bit := range 8 {
		n -= mask >> bit & 1
		if n < 0 {
			return uint64(bit)
		}
	}
	return 0
}

// eachWordWithRoom emits a whole kernel around body, which writes the output of
// one mask word from out onwards, and may overshoot by slack values.
func eachWordWithRoom(l lane, slack int, body func(word GPVirtual, out Mem)) {
	dst, room, mask, words := argument("dst"), argument("room"), argument("mask"), argument("words")
	read, written, full := zeroed(), zeroed(), newLabel("full")
	SUBQ(U8(slack), room)
	top := here("loop")
	word, after := copyOf(Mem{Base: mask, Index: read, Scale: 8}), GP64()
	POPCNTQ(word, after)
	ADDQ(written, after)
	CMPQ(after, room)
	JG(full)
	body(word, Mem{Base: addressOf(Mem{Base: dst, Index: written, Scale: uint8(l)})})
	MOVQ(after, written)
	INCQ(read)
	CMPQ(read, words)
	JB(top)
	place(full)
	Store(read, ReturnIndex(0))
	Store(written, ReturnIndex(1))
	leave()
}

// eachChunk emits body for each group of rows bits of word, and moves out past the set ones.
func eachChunk(l lane, word GPVirtual, rows int, out Mem, body func(row int, chunk GPVirtual)) {
	for row := 0; row < 64; row += rows {
		chunk := GP64()
		MOVBLZX(word.As8(), chunk.As32())
		if rows < 8 {
			ANDL(U8(1<<rows-1), chunk.As32())
		}
		SHRQ(U8(rows), word)
		body(row, chunk)
		POPCNTQ(chunk, chunk)
		LEAQ(out.Idx(chunk, uint8(l)), out.Base)
	}
}

func densePositions(setBits Mem) {
	kernel("densePositions", positionArguments, "lists set bits a byte at a time.")
	const l = lane(2)
	lists, first, eight := addressOf(setBits), l.broadcast(argument("first")).AsX(), l.constant(8).AsX()
	eachWordWithRoom(l, 8, func(word GPVirtual, out Mem) {
		eachChunk(l, word, 8, out, func(_ int, chunk GPVirtual) {
			x := XMM()
			VPMOVZXBW(Mem{Base: lists, Index: chunk, Scale: 8}, x)
			VPADDW(first, x, x)
			VMOVDQU(x, out)
			VPADDW(eight, first, first)
		})
	})
}

func sparsePositions() {
	kernel("sparsePositions", positionArguments, "lists set bits four at a time, so that most words take no branch.")
	first := argument("first")
	eachWordWithRoom(2, sparseStep, func(word GPVirtual, out Mem) {
		more := here("more")
		for i := range sparseStep {
			row := GP64()
			TZCNTQ(word, row)
			ADDQ(first, row)
			MOVW(row.As16(), out.Offset(2*i))
			BLSRQ(word, word)
		}
		LEAQ(out.Offset(2*sparseStep), out.Base)
		JNZ(more)
		ADDQ(U8(64), first)
	})
}

func compact(l lane, rows int, table Mem) {
	src, lists := pointer("src"), addressOf(table)
	var bothBytes, highByte Register
	if l == 2 {
		bothBytes, highByte = l.constant(0x0202).AsX(), l.constant(0x0100).AsX()
	}
	move := func(from, list, to Mem) {
		if l >= 4 {
			VMOVDQU(apply(VPERMD, from, lane(1).widen(list, dword)), to)
			return
		}
		values, order := XMM(), XMM()
		if l == 1 {
			VMOVQ(from, values)
			VMOVQ(list, order)
		} else {
			VMOVDQU(from, values)
			VPMOVZXBW(list, order)
			VPMULLW(bothBytes, order, order)
			VPADDW(highByte, order, order)
		}
		VPSHUFB(order, values, values)
		storeLow(values, rows*int(l), to)
	}
	eachWordWithRoom(l, rows, func(word GPVirtual, out Mem) {
		TESTQ(word, word)
		unless(JZ, func() {
			eachChunk(l, word, rows, out, func(row int, chunk GPVirtual) {
				move(src.Offset(row*int(l)), Mem{Base: lists, Index: chunk, Scale: 8}, out)
			})
		})
		advance(src, 64*int(l))
	})
}

func prefetch() {
	kernel("prefetch", "(table *byte, stride int, indexes *uint32, n int)", "prefetches table+stride*i for n indexes.")
	table, stride, indexes := argument("table"), argument("stride"), pointer("indexes")
	repeat(argument("n"), func() {
		offset := dword.loadScalar(indexes)
		IMULQ(stride, offset)
		PREFETCHT0(Mem{Base: table, Index: offset, Scale: 1})
		advance(indexes, 4)
	})
	RET()
}

func lookupKernel() {
	kernel("lookup", "(dst, src *byte, steps int, table *[16]byte)", "sets each byte to the table's entry for its low four bits.")
	const l = lane(1)
	dst, src, entries, nibble := pointer("dst"), pointer("src"), YMM(), l.constant(15)
	VBROADCASTI128(pointer("table"), entries)
	eachRegister(l, []Mem{dst, src}, func(at int) {
		VMOVDQU(apply(VPSHUFB, and(load(src.Offset(at)), nibble), entries), dst.Offset(at))
	})
	leave()
}
