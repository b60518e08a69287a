package simd

import (
	"bytes"
	"testing"
)

func TestSieveMissesNoMatch(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			text := func(most int) []byte { return generate(1+t.IntN(most), func(int) byte { return "aab\xff"[t.IntN(4)] }) }
			needle, symbols := text(MaxSieveNeedle), generate(sieveEscape, func(int) []byte { return text(8) })
			escapeEvery := []int{3, 40, 1 << 30}[t.IntN(3)]
			var codes, decoded []byte
			var ends []bool // of matches, by code
			for len(codes) < n {
				code, ended := t.IntN(sieveEscape), false
				spelt := symbols[code]
				if codes = append(codes, byte(code)); t.IntN(escapeEvery) == 0 {
					spelt = text(1)
					codes = append(codes[:len(codes)-1], sieveEscape, spelt[0])
				}
				for _, b := range spelt {
					decoded = append(decoded, b)
					ended = ended || bytes.HasSuffix(decoded, needle)
				}
				ends = append(append(ends, ended), make([]bool, len(codes)-len(ends)-1)...)
			}
			mask := t.mask(len(codes))
			newSieve(needle, symbols).Mark(mask, fenced(t, codes))
			// Eight codes reach back over any needle of eight bytes.
			exact := HasSieve() && len(needle) <= 8 && !bytes.Contains(codes, []byte{sieveEscape})
			for i, ended := range ends {
				unclear := bytes.Contains(codes[max(i-16, 0):i], []byte{sieveEscape, sieveEscape})
				if marked := isSet(mask, i); ended && !marked && !unclear || marked && !ended && exact {
					t.Fatalf("code %d of %v is marked: %v, for %q in %q", i, codes, marked, needle, decoded)
				}
				if i >= 2 && codes[i-1] == sieveEscape && codes[i-2] == sieveEscape && !isSet(mask, i) {
					t.Fatalf("code %d of %v follows two bytes of 255, and is not marked", i, codes)
				}
			}
		})
	})
}

func newSieve(needle []byte, symbols [][]byte) *SymbolSieve {
	var lengths [256]uint8
	var bits [256]uint64
	for code, symbol := range symbols {
		lengths[code] = uint8(len(symbol))
		for _, b := range symbol {
			bits[code] <<= 1
			for i, wanted := range needle {
				bits[code] |= bit(b != wanted) << i
			}
		}
	}
	s := new(SymbolSieve)
	s.Init(len(needle), &lengths, &bits)
	return s
}
