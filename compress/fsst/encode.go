package fsst

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/simd"
)

// A match is a symbol's length above its code. An escape has length 1.
type match = uint32

func newMatch(code int, length uint8) match { return match(length)<<8 | match(code) }

// An index finds the longest symbol at a position without a loop or a branch.
type index struct {
	// Symbols of three bytes or more, by a hash of the first three. Training admits one to a slot.
	// The Step of each is its match.
	long [1 << simd.SymbolSlotBits]simd.LongSymbol
	// The best shorter symbol is single[first byte] ^ pairs[rowOf[first byte]+second byte].
	// Bytes that begin no two-byte symbol share a row of zeros.
	single [256]match
	rowOf  [256]uint32
	pairs  []match
}

// build indexes the symbols of a table by length: one byte, two bytes, and longer.
func (x *index) build(t *Table) {
	for i := range x.long {
		x.long[i] = simd.LongSymbol{Value: 1} // with no mask, it matches nothing
	}
	for b := range x.single {
		x.single[b], x.rowOf[b] = newMatch(escape, 1), 0
	}
	for code, length := range t.lengths {
		if length == 1 {
			x.single[byte(t.values[code])] = newMatch(code, 1)
		}
	}
	x.pairs = append(x.pairs[:0], make([]match, 256)...)
	for code := range t.learned {
		s := t.symbol(code)
		m, first := newMatch(code, s.length), byte(s.value)
		switch {
		case s.length > 2:
			x.long[simd.SymbolSlot(s.value)] = simd.LongSymbol{Value: s.value, Mask: 1<<(8*s.length) - 1, Step: m}
		case s.length == 2:
			if x.rowOf[first] == 0 {
				x.rowOf[first] = uint32(len(x.pairs))
				x.pairs = append(x.pairs, make([]match, 256)...)
			}
			x.pairs[x.rowOf[first]+uint32(s.value>>8)] = m ^ x.single[first]
		}
	}
}

// find returns the longest symbol that word begins with, and the longest of up to two bytes.
// It selects by masking, since the compiler would turn an if into an unpredictable branch.
func (x *index) find(word uint64) (longest, short match) {
	short = x.single[byte(word)] ^ x.pairs[x.rowOf[byte(word)]+uint32(byte(word>>8))]
	long := &x.long[simd.SymbolSlot(word)]
	return short ^ (short^long.Step)&-bit(word&long.Mask == long.Value), short
}

func bit(b bool) match {
	if b {
		return 1
	}
	return 0
}

// findWithin is find for a word of which only the first left bytes count.
func (x *index) findWithin(word uint64, left int) match {
	longest, short := x.find(word)
	short ^= (short ^ x.single[byte(word)]) & -bit(left < 2)
	return longest ^ (longest^short)&-bit(left < int(longest>>8))
}

func (t *Table) indexed() *index {
	t.indexOnce.Do(func() {
		t.index = new(index)
		t.index.build(t)
	})
	return t.index
}

// AppendEncoded appends the encoded form of one string, which is at most twice as long.
// It may write to dst's spare capacity.
func (t *Table) AppendEncoded(dst, src []byte) []byte {
	x, in, out := t.indexed(), 0, len(dst)
	dst = slices.Grow(dst, 2*len(src))[:out+2*len(src)]
	// The literal is always written, and kept only after an escape.
	emit := func(m match, word uint64) {
		binary.LittleEndian.PutUint16(dst[out:out+2], uint16(m&0xff)|uint16(word)<<8)
		out += 1 + int(m&0xff+1)>>8
		in += int(m >> 8)
	}
	for in+8 <= len(src) {
		word := binary.LittleEndian.Uint64(src[in : in+8])
		m, _ := x.find(word)
		emit(m, word)
	}
	for word := wordAt(src, in); in < len(src); {
		m := x.findWithin(word, len(src)-in)
		emit(m, word)
		word >>= m >> 8 * 8 & 63
	}
	return dst[:out]
}
