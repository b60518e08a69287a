package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// searchKernel tests the needle's first, middle and last byte at 64 offsets a
// step, and compares the rest only where all three match. It gives up once
// those comparisons outweigh the scan, which keeps the time linear.
func searchKernel() {
	kernel("index", "(haystack *byte, end int, needle *byte, last int) (at int, found bool)",
		"looks for needle[:last+1] at the offsets below end, a multiple of 64. No match lies before at.")
	const l = lane(1)
	haystack, needle, last := argument("haystack"), argument("needle"), argument("last")
	middle, at, budget := copyOf(last), zeroed(), copyOf(U32(1024))
	SHRQ(U8(1), middle)
	byteAt := func(base, offset Register) Mem { return Mem{Base: base, Index: offset, Scale: 1} }
	firsts, middles, lasts := l.broadcast(Mem{Base: needle}), l.broadcast(byteAt(needle, middle)), l.broadcast(byteAt(needle, last))
	end, verify, step, stop := argument("end"), newLabel("verify"), newLabel("step"), newLabel("stop")
	finish := func(found uint8) {
		flag := GP8()
		MOVB(U8(found), flag)
		Store(at, Return("at"))
		Store(flag, Return("found"))
		leave()
	}

	scan := here("scan")
	window := addressOf(byteAt(haystack, at))
	candidates := l.testWord(func(offset int) VecVirtual {
		ends := and(l.equal(firsts, Mem{Base: window, Disp: offset}), l.equal(lasts, byteAt(window, last).Offset(offset)))
		return and(ends, l.equal(middles, byteAt(window, middle).Offset(offset)))
	})
	JNZ(verify)
	place(step)
	ADDQ(U8(64), at)
	ADDQ(U8(64), budget)
	CMPQ(at, end)
	JB(scan)
	place(stop)
	finish(0)

	place(verify)
	candidate, i, mismatch := GP64(), copyOf(last), newLabel("mismatch")
	TZCNTQ(candidates, candidate)
	ADDQ(window, candidate)
	repeat(i, func() {
		CMPB(l.loadScalar(byteAt(needle, i)).As8(), byteAt(candidate, i))
		JNE(mismatch)
	})
	SUBQ(haystack, candidate)
	MOVQ(candidate, at)
	finish(1)

	place(mismatch)
	ADDQ(i, budget)
	SUBQ(last, budget)
	JL(stop)
	BLSRQ(candidates, candidates)
	JNZ(verify)
	JMP(step)
}
