package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// wideBytes is the size of an AVX-512 register.
const wideBytes = 64

// wideKernels emits those for AVX-512.
func wideKernels() {
	laneKernel("sumFourWide", "sums *uint64, values *byte, a, b, c, d *uint64, words int", "is sumFourKernel with mask registers.", sumFourWide)
	sieveSymbols()
}

// applyWide is apply for AVX-512. The operands are in Go's order, and may end in a mask.
func applyWide(instruction func(...Op), operands ...Op) VecVirtual {
	v := ZMM()
	instruction(append(operands, v)...)
	return v
}

// compareWide emits a comparison into a fresh mask register.
func compareWide(instruction func(...Op), operands ...Op) OpmaskVirtual {
	k := K()
	instruction(append(operands, k)...)
	return k
}

func loadWide(from Op) VecVirtual { return applyWide(VMOVDQU64, from) }

func zeroWide() VecVirtual { return dword.broadcastWide(zeroed()) }

func (l lane) broadcastWide(r GPVirtual) VecVirtual {
	return applyWide(l.pick(VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ), toVector(r))
}

func toMask(bits Op) OpmaskVirtual {
	k := K()
	KMOVQ(bits, k)
	return k
}

func fromMask(k OpmaskVirtual) GPVirtual {
	bits := GP64()
	KMOVQ(k, bits)
	return bits
}

// loadMask reads the bits for the i-th register of the rows of a mask's word.
func (l lane) loadMask(word Mem, i int) OpmaskVirtual {
	k := K()
	map[lane]func(from, to Op){1: KMOVQ, 2: KMOVD, 4: KMOVW, 8: KMOVB}[l](word.Offset(i*8/int(l)), k)
	return k
}

// sumFourWide adds each lane in its own size, where it wraps, and the high halves of the lanes apart. With no more
// additions than a half has values, neither those nor the low halves can overflow, so the two totals give the true one.
func sumFourWide(l lane) {
	values, zero := pointer("values"), zeroWide()
	masks := []Mem{pointer("a"), pointer("b"), pointer("c"), pointer("d")}
	var totals, highs [4]VecVirtual
	for k := range masks {
		totals[k], highs[k] = loadWide(zero), loadWide(zero)
	}
	add, half := l.pick(nil, VPADDW, VPADDD, VPADDQ), U8(l.bits()/2)
	shiftRight, shiftLeft := l.pick(nil, VPSRLW, VPSRLD, nil), l.pick(nil, VPSLLW, VPSLLD, nil)
	repeat(argument("words"), func() {
		for i := range int(l) {
			v := loadWide(values.Offset(i * wideBytes))
			var high VecVirtual
			if shiftRight != nil {
				high = applyWide(shiftRight, half, v)
			}
			for k, mask := range masks {
				selected := l.loadMask(mask, i)
				if l == 1 {
					VPADDQ(applyWide(variadic(VPSADBW), zero, applyWide(variadic(VMOVDQU8_Z), v, selected)), totals[k], totals[k])
					continue
				}
				add(v, totals[k], selected, totals[k])
				if high != nil {
					add(high, highs[k], selected, highs[k])
				}
			}
		}
		advance(values, 64*int(l))
		for _, mask := range masks {
			advance(mask, 8)
		}
	})
	sums := pointer("sums")
	for k, total := range totals {
		if shiftRight != nil {
			lows := applyWide(l.pick(nil, VPSUBW, VPSUBD), applyWide(shiftLeft, half, highs[k]), total)
			total = applyWide(VPADDQ, l.toQuadwords(lows), applyWide(VPSLLQ, half, l.toQuadwords(highs[k])))
		}
		total = applyWide(VPADDQ, total, applyWide(VALIGNQ, U8(4), total, total))
		for _, lanes := range []U8{2, 1} {
			total = applyWide(VPADDQ, total, applyWide(VALIGNQ, lanes, total, total))
		}
		VMOVQ(total.AsX(), sums.Offset(8*k))
	}
}

// toQuadwords adds up the lanes within each 64 bits.
func (l lane) toQuadwords(v VecVirtual) VecVirtual {
	for ; l < 8; l *= 2 {
		pair, bits := 2*l, U8(l.bits())
		right := pair.pick(nil, nil, VPSRLD, VPSRLQ)
		low := applyWide(right, bits, applyWide(pair.pick(nil, nil, VPSLLD, VPSLLQ), bits, v))
		v = applyWide(VPADDQ, low, applyWide(right, bits, v))
	}
	return v
}
