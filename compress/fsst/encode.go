package fsst

import (
	"encoding/binary"
	"slices"
)

// A match is a symbol's length above its code. An escape has length 1.
type match = uint16

func newMatch(code int, length uint8) match { return match(length)<<8 | match(code) }

const longBits = 10

// An index finds the longest symbol at a position without a loop or a branch.
type index struct {
	// Symbols of three bytes or more, by a hash of the first three. Training admits one to a slot.
	long [1 << longBits]longSymbol
	// The best shorter symbol is short[rowOf[first byte]+second byte]. Bytes that begin no
	// two-byte symbol share a row of zeros, which stand for single[first byte].
	rowOf  [256]uint32
	short  []match
	single [256]match
}

type longSymbol struct {
	value  uint64
	unused uint8 // the bits of a word that lie past the symbol
	match  match
}

func longSlot(word uint64) uint32 { return uint32(word) << 8 * 0x9e3779b1 >> (32 - longBits) }

func (x *index) build(t *Table) {
	clear(x.long[:])
	for b := range x.single {
		x.single[b], x.rowOf[b] = newMatch(escape, 1), 0
	}
	x.short = append(x.short[:0], make([]match, 256)...)
	for code := range maxSymbols {
		s := t.symbol(code)
		m, first := newMatch(code, s.length), byte(s.value)
		switch s.length {
		case 1:
			x.single[first] = m
		case 2:
			if x.rowOf[first] == 0 {
				x.rowOf[first] = uint32(len(x.short))
				x.short = append(x.short, make([]match, 256)...)
			}
			x.short[x.rowOf[first]+uint32(s.value>>8)] = m
		default:
			unused := 64 - 8*s.length
			x.long[longSlot(s.value)] = longSymbol{s.value << unused, unused, m}
		}
	}
}

// find returns the longest symbol that word begins with, and the longest of up to two bytes.
func (x *index) find(word uint64) (longest, short match) {
	short = max(x.single[byte(word)], x.short[x.rowOf[byte(word)]+uint32(byte(word>>8))])
	long := &x.long[longSlot(word)]
	return max(short, long.match&-isZero(word<<(long.unused&63)^long.value)), short
}

func isZero(word uint64) match {
	if word == 0 {
		return 1
	}
	return 0
}

// findWithin is find for a word of which only the first left bytes count.
func (x *index) findWithin(word uint64, left int) match {
	longest, short := x.find(word)
	switch {
	case int(longest>>8) <= left:
		return longest
	case left > 1:
		return short
	}
	return x.single[byte(word)]
}

// AppendEncoded appends the encoded form of one string, which is at most twice as long.
// It may write to dst's spare capacity.
func (t *Table) AppendEncoded(dst, src []byte) []byte {
	t.indexOnce.Do(func() {
		t.index = new(index)
		t.index.build(t)
	})
	x, in, out := t.index, 0, len(dst)
	dst = slices.Grow(dst, 2*len(src))[:out+2*len(src)]
	// The literal is always written, and kept only after an escape.
	emit := func(m match, word uint64) {
		binary.LittleEndian.PutUint16(dst[out:out+2], m&0xff|uint16(word)<<8)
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
