package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A byteTable has 256 entries in four registers.
type byteTable [4]VecVirtual

func loadByteTable(from Mem) (t byteTable) {
	for i := range t {
		t[i] = loadWide(from.Offset(i * wideBytes))
	}
	return t
}

// lookUp takes the indexes, and the mask of those from 128 on.
func (t byteTable) lookUp(indexes VecVirtual, upper OpmaskVirtual) VecVirtual {
	low, high := loadWide(indexes), loadWide(indexes)
	VPERMI2B(t[1], t[0], low)
	VPERMI2B(t[3], t[2], high)
	return applyWide(VPBLENDMB, high, low, upper)
}

// A history has the last 32 words of a sequence.
type history struct{ before VecVirtual }

// behind returns, for each of the next 32 words, the one that lies 1, 2 or 4 places earlier.
func (h history) behind(v VecVirtual, places int) VecVirtual {
	earlier := applyWide(VALIGND, U8(16-(places+1)/2), h.before, v)
	VMOVDQU64(v, h.before)
	if places == 1 {
		return applyWide(VPSHRDD, U8(16), v, earlier)
	}
	return earlier
}

// sieveSymbols follows the comment on simd.SymbolSieve.
func sieveSymbols() {
	// Interleaving bytes works within each 128 bits. This order of the quadwords undoes that in advance.
	interleaved := table("interleaved", qword, 8, func(i int) uint64 { return uint64(i/2 + i%2*4) })
	kernel("sieveSymbols", "(mask *uint64, tables *[3][256]uint8, matched uint64, codes *byte, n int)", "marks the codes in which a match may end.")
	const word = lane(2)
	mask, tables, codes, n := pointer("mask"), pointer("tables"), pointer("codes"), argument("n")
	low, high, lengths := loadByteTable(tables), loadByteTable(tables.Offset(256)), loadByteTable(tables.Offset(512))
	order, zero, ones := loadWide(interleaved), zeroWide(), qword.broadcastWide(copyOf(I32(-1)))
	matched, escapesBefore := word.broadcastWide(argument("matched")), zeroed()
	states := []history{{loadWide(ones)}, {loadWide(ones)}, {loadWide(ones)}}
	spans := []history{{loadWide(zero)}, {loadWide(zero)}}
	endings := func(state, length VecVirtual) OpmaskVirtual {
		span := length
		for step := range states {
			state = applyWide(VPORQ, state, applyWide(VPSLLVW, span, states[step].behind(state, 1<<step)))
			if step < len(spans) {
				span = applyWide(VPADDW, span, spans[step].behind(span, 1<<step))
			}
		}
		// Only the bits of matches that end within this symbol count.
		ignored := applyWide(VPORQ, state, applyWide(VPSLLVW, length, matched))
		return compareWide(VPTESTMW, matched, applyWide(VPXORQ, ones, ignored))
	}

	top, left := here("loop"), copyOf(n)
	CMPQ(left, U8(wideBytes))
	CMOVQGT(copyOf(U32(wideBytes)), left)
	present := lowBits(left)
	PREFETCHT0(codes.Offset(2048))
	v, upper := applyWide(variadic(VMOVDQU8_Z), codes, toMask(present)), K()
	VPMOVB2M(v, upper)
	escapes := fromMask(compareWide(VPCMPEQB, ones, v))
	escapesAt := func(back U8) GPVirtual {
		bits := copyOf(escapes)
		SHLQ(back, escapesBefore, bits)
		return bits
	}
	// After two bytes of 255 it is unclear which is the escape, so what follows them is always reported.
	literals, suspects := escapesAt(1), escapesAt(2)
	MOVQ(escapes, escapesBefore)
	ANDQ(literals, suspects)
	NOTQ(literals)
	symbols := toMask(literals)
	entries := func(t byteTable) VecVirtual {
		return applyWide(VPERMQ, applyWide(variadic(VMOVDQU8_Z), t.lookUp(v, upper), symbols), order)
	}
	lows, highs, counts := entries(low), entries(high), entries(lengths)
	first := endings(applyWide(VPUNPCKLBW, highs, lows), applyWide(VPUNPCKLBW, zero, counts))
	second := endings(applyWide(VPUNPCKHBW, highs, lows), applyWide(VPUNPCKHBW, zero, counts))
	KUNPCKDQ(first, second, first)
	ORQ(fromMask(first), suspects)
	ANDQ(present, suspects)
	MOVQ(suspects, mask)
	advance(mask, 8)
	advance(codes, wideBytes)
	SUBQ(left, n)
	JNZ(top)
	leave()
}
