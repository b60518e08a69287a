// Command symbols writes the amd64 kernel of simd.SymbolWalk. It has no vector instructions: it keeps
// all walks in registers and selects with conditional moves, neither of which the compiler does.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// These follow simd.SymbolSlot, and the layouts of simd.LongSymbol and simd.SymbolWalk.
const (
	slotFactor, slotBits    = 0x3779b100, 10
	valueAt, maskAt, stepAt = 0, 8, 16

	shortAt  = 24 << slotBits
	textAt   = shortAt + 4<<16
	codesAt  = textAt + 1<<16 + 32
	codeAtAt = codesAt + 1<<16 + 32

	walkCount = 8
)

func main() {
	ConstraintExpr("!purego")
	TEXT("walkSymbolsKernel", NOSPLIT, "func(tables *uint64, walks *uint32, ends *uint16)")
	Doc("walkSymbolsKernel advances the walks until one has reached its end.")
	Pragma("noescape")
	argument := func(name string) Register { return Load(Param(name), GP64()) }
	var walks [walkCount]GPVirtual
	stored, limits, ends := argument("walks"), AllocLocal(2*walkCount), XMM()
	MOVOU(Mem{Base: argument("ends")}, ends)
	MOVOU(ends, limits)
	for i := range walks {
		walks[i] = GP32()
		MOVL(Mem{Base: stored, Disp: 4 * i}, walks[i])
	}
	tables := argument("tables")

	Label("loop")
	for i, walk := range walks {
		CMPW(walk.As16(), limits.Offset(2*i))
		JAE(LabelRef("done"))
	}
	for _, walk := range walks {
		advance(tables, walk)
	}
	JMP(LabelRef("loop"))

	Label("done")
	stored = argument("walks")
	for i, walk := range walks {
		MOVL(walk, Mem{Base: stored, Disp: 4 * i})
	}
	RET()
	Generate()
}

func advance(tables Register, walk GPVirtual) {
	in, out, word, slot, step := GP64(), GP64(), GP64(), GP64(), GP64()
	MOVWLZX(walk.As16(), in.As32())
	MOVL(walk, out.As32())
	SHRL(U8(16), out.As32())
	MOVQ(Mem{Base: tables, Disp: textAt, Index: in, Scale: 1}, word)
	MOVW(out.As16(), Mem{Base: tables, Disp: codeAtAt, Index: in, Scale: 2})
	MOVB(word.As8(), Mem{Base: tables, Disp: codesAt + 1, Index: out, Scale: 1})

	IMUL3L(U32(slotFactor), word.As32(), slot.As32())
	SHRL(U8(32-slotBits), slot.As32())
	LEAQ(Mem{Base: slot, Index: slot, Scale: 2}, slot) // a symbol takes three words
	long := Mem{Base: tables, Index: slot, Scale: 8}
	MOVWLZX(word.As16(), step.As32())
	MOVL(Mem{Base: tables, Disp: shortAt, Index: step, Scale: 4}, step.As32())
	ANDQ(long.Offset(maskAt), word)
	CMPQ(word, long.Offset(valueAt))
	CMOVLEQ(long.Offset(stepAt), step.As32())

	MOVB(step.As8(), Mem{Base: tables, Disp: codesAt, Index: out, Scale: 1})
	SHRL(U8(8), step.As32())
	ADDL(step.As32(), walk)
}
