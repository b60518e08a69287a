// Package shorttext hashes and compares short strings as three words, and caches their dictionary codes.
package shorttext

import "encoding/binary"

// MaxBytes is the length up to which strings can be hashed and compared as a Text. That takes
// no branch on the length, which would be mispredicted.
const MaxBytes = 24

// A Text is a string as three words padded with zeros. It does not hold the length.
type Text struct{ A, B, C uint64 }

// shortMasks[n] keeps the first n bytes of three words.
var shortMasks = func() (masks [MaxBytes + 1][3]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// Of returns the first length bytes of text.
func Of(text *[MaxBytes]byte, length int) Text {
	masks, le := &shortMasks[length], binary.LittleEndian
	return Text{le.Uint64(text[:]) & masks[0], le.Uint64(text[8:]) & masks[1], le.Uint64(text[16:]) & masks[2]}
}

// Difference is zero if the texts are equal.
func (t Text) Difference(other Text) uint64 {
	return (t.A ^ other.A) | (t.B ^ other.B) | (t.C ^ other.C)
}

// Pad returns a string of at most MaxBytes, more slowly than Of.
func Pad(value []byte) Text {
	var buffer [MaxBytes]byte
	return Of(&buffer, copy(buffer[:], value))
}

const codeCacheBits = 10

// A CodeCache remembers the codes of recent short strings. The zero value is empty.
type CodeCache [1 << codeCacheBits]CodeSlot

// A CodeSlot has a string and its code, or nothing.
type CodeSlot struct {
	text Text
	size uint32 // the length plus one
	Code uint32
}

// SlotFor returns the only slot that may hold a string.
func (c *CodeCache) SlotFor(t Text) *CodeSlot {
	return &c[(t.A*0x9e3779b97f4a7c15+t.B*0xc2b2ae3d27d4eb4f+t.C*0x165667b19e3779f9)>>(64-codeCacheBits)]
}

// Holds reports whether the slot's code is that of a string.
func (s *CodeSlot) Holds(text Text, length int) bool {
	return s.text.Difference(text)|uint64(s.size^uint32(length+1)) == 0
}

// Set replaces the slot's string.
func (s *CodeSlot) Set(text Text, length int, code uint32) {
	*s = CodeSlot{text, uint32(length + 1), code}
}
