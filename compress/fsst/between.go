package fsst

import (
	"cmp"
	"math/bits"
)

// KeepMaybeBetween clears the strings whose first symbol shows that they sort before least or after
// greatest. Either may be empty, for no bound.
func (t *Table) KeepMaybeBetween(mask []uint64, src []byte, starts []uint32, least, greatest []byte) {
	var opens [256]uint8
	for code := range opens {
		s := t.symbol(code)
		opens[code] = uint8(bit(code == escape || s.compareStart(least) >= 0 && s.compareStart(greatest) <= 0))
	}
	for w := range mask {
		if mask[w] == 0 || len(src) == 0 {
			continue
		}
		var passed uint64
		for i := min(64*w+64, len(starts)-1) - 1; i >= 64*w; i-- {
			passed = passed<<1 | uint64(opens[src[min(int(starts[i]), len(src)-1)]]) | uint64(bit(starts[i] == starts[i+1]))
		}
		mask[w] &= passed
	}
}

// compareStart orders a symbol and a text as far as both go.
func (s symbol) compareStart(text []byte) int {
	unused := 64 - 8*uint(min(int(s.length), len(text)))
	return cmp.Compare(bits.ReverseBytes64(s.value)>>unused, bits.ReverseBytes64(wordAt(text, 0))>>unused)
}
