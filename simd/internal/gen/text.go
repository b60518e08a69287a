package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The layouts of simd's TemplateStep and Strand, with their sizes as powers of two.
const (
	textStart, textLen, stepStrand, stepShift        = 0, 4, 8, 4
	strandSpans, strandHeap, strandNext, strandShift = 0, 24, 48, 6
	spanLenBits                                      = 28
)

// fillKernel follows the twin in Templates.Fill. A short string is one move, whatever its length.
func fillKernel() {
	kernel("fill", "(dst *byte, spans *uint64, templates *int64, rows int, starts *uint32, lists *uint16, steps, text, strands *byte)", "fills the holes of some templates.")
	out, steps, text, strands, lists := argument("dst"), argument("steps"), argument("text"), argument("strands"), argument("lists")
	row, began := zeroed(), AllocLocal(8)
	// move appends a string, and uses up from.
	move := func(from, length GPVirtual) {
		VMOVDQU(load(Mem{Base: from}), Mem{Base: out})
		CMPQ(length, U8(registerBytes))
		unless(JBE, func() {
			SUBQ(out, from)
			more := here("more")
			ADDQ(U8(registerBytes), out)
			VMOVDQU(load(Mem{Base: from, Index: out, Scale: 1}), Mem{Base: out})
			SUBQ(U8(registerBytes), length)
			CMPQ(length, U8(registerBytes))
			JA(more)
		})
		ADDQ(length, out)
	}
	nextRow, nextStep, done := here("row"), newLabel("step"), newLabel("done")
	template, starts, at, end := argument("templates"), argument("starts"), GP64(), GP64()
	MOVQ(Mem{Base: template, Index: row, Scale: 8}, template)
	MOVL(Mem{Base: starts, Index: template, Scale: 4}, at.As32())
	MOVL(Mem{Base: starts, Index: template, Scale: 4, Disp: 4}, end.As32())
	MOVQ(out, began)
	place(nextStep)
	CMPQ(at, end)
	JAE(done)
	step, from, length := GP64(), GP64(), GP64()
	MOVWLZX(Mem{Base: lists, Index: at, Scale: 2}, step.As32())
	INCQ(at)
	SHLQ(U8(stepShift), step)
	field := func(base GPVirtual, offset int) Mem { return Mem{Base: base, Index: step, Scale: 1, Disp: offset} }
	MOVL(field(steps, textStart), from.As32())
	MOVL(field(steps, textLen), length.As32())
	ADDQ(text, from)
	move(from, length)
	MOVQ(field(steps, stepStrand), step)
	SHLQ(U8(strandShift), step)
	JS(nextStep)
	MOVQ(field(strands, strandNext), length)
	INCQ(field(strands, strandNext))
	MOVQ(field(strands, strandSpans), from)
	MOVQ(Mem{Base: from, Index: length, Scale: 8}, from)
	MOVL(from.As32(), length.As32())
	ANDL(U32(1<<spanLenBits-1), length.As32())
	SHRQ(U8(spanLenBits), from)
	ADDQ(field(strands, strandHeap), from)
	move(from, length)
	JMP(nextStep)

	place(done)
	start, size, longest := copyOf(began), copyOf(out), copyOf(U32(1<<spanLenBits-1))
	SUBQ(start, size)
	CMPQ(size, longest)
	CMOVQHI(longest, size)
	SUBQ(argument("dst"), start)
	SHLQ(U8(spanLenBits), start)
	ORQ(size, start)
	MOVQ(start, Mem{Base: argument("spans"), Index: row, Scale: 8})
	INCQ(row)
	CMPQ(row, argument("rows"))
	JB(nextRow)
	leave()
}

// digitsKernel follows EightDigits, with the multipliers that suit lanes of 16 bits.
func digitsKernel() {
	kernel("digits", "(words *uint64, steps int)", "spells four numbers a step.")
	const short, long = lane(2), lane(8)
	words := pointer("words")
	over10000, over100, over10 := long.constant(1<<40/10000+1), short.constant(1<<19/100+1), short.constant(1<<16/10+1)
	by10000, by100, by10, zeros := long.constant(10000), short.constant(100), short.constant(10), long.constant(0x3030303030303030)
	or := variadic(VPOR)
	repeat(argument("steps"), func() {
		n := load(words)
		high := apply(VPSRLQ, U8(40), apply(VPMULUDQ, over10000, n))
		n = apply(or, high, apply(VPSLLQ, U8(32), apply(VPSUBQ, apply(VPMULUDQ, by10000, high), n)))
		high = apply(VPSRLW, U8(3), apply(VPMULHUW, over100, n))
		n = apply(or, high, apply(VPSLLD, U8(16), apply(VPSUBW, apply(VPMULLW, by100, high), n)))
		high = apply(VPMULHUW, over10, n)
		n = apply(or, high, apply(VPSLLW, U8(8), apply(VPSUBW, apply(VPMULLW, by10, high), n)))
		VMOVDQU(apply(or, zeros, n), words)
		advance(words, registerBytes)
	})
	leave()
}
