package simd

import "math"

// MaxSieveNeedle is the longest needle of a SymbolSieve. Its matches must move through seven more bits of 16.
const MaxSieveNeedle = 9

// A SymbolSieve finds where, in FSST's codes, a substring may end. It is the shift-or algorithm with states of 16 bits:
// each symbol shifts the state by its length and sets its own bits. That step is associative, so the state after the last
// eight codes is found for 64 places at once, by doubling, as in a parallel prefix sum.
//
// It may mark a place that has no match. An escape counts as one byte that matches anything. Each string with a match
// gets a mark: where that ends or, if an escaped byte of 255 comes before, right after this.
type SymbolSieve struct {
	tables  [3][256]uint8 // by code: the low and the high bits, and the length
	matched uint16
}

const sieveEscape = math.MaxUint8

// HasSieve reports whether this processor has the kernel. Without it an exact search is faster, so a sieve marks every code.
func HasSieve() bool { return wide }

// Init takes the length of the needle, and for each code its symbol's length and shift-or bits.
func (s *SymbolSieve) Init(needle int, lengths *[256]uint8, bits *[256]uint64) {
	s.matched, s.tables[2] = math.MaxUint16<<(needle-1), *lengths
	for code, own := range bits {
		s.tables[0][code], s.tables[1][code] = uint8(own), uint8(own>>8)
	}
	s.tables[0][sieveEscape], s.tables[1][sieveEscape], s.tables[2][sieveEscape] = 0, 0, 1
}

// Mark sets the bits of the codes in which a match may end, and clears the others. The first code begins a string.
func (s *SymbolSieve) Mark(mask []uint64, codes []byte) {
	if mask = prefix(mask, maskWords(len(codes))); !sieveVector(mask, s, codes) {
		for w := range mask {
			mask[w] = lowBits(len(codes) - 64*w)
		}
	}
}
