package column

import "encoding/binary"

// ShortBytes is the length up to which strings can be hashed and compared as a ShortText. That takes
// no branch on the length, which would be mispredicted.
const ShortBytes = 24

// A ShortText is a string as three words padded with zeros. It does not hold the length.
type ShortText struct{ A, B, C uint64 }

// shortMasks[n] keeps the first n bytes of three words.
var shortMasks = func() (masks [ShortBytes + 1][3]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// ShortTextOf returns the first length bytes of text.
func ShortTextOf(text *[ShortBytes]byte, length int) ShortText {
	masks, le := &shortMasks[length], binary.LittleEndian
	return ShortText{le.Uint64(text[:]) & masks[0], le.Uint64(text[8:]) & masks[1], le.Uint64(text[16:]) & masks[2]}
}

// Difference is zero if the texts are equal.
func (t ShortText) Difference(other ShortText) uint64 {
	return (t.A ^ other.A) | (t.B ^ other.B) | (t.C ^ other.C)
}

// PadShort returns a string of at most ShortBytes, more slowly than ShortTextOf.
func PadShort(value []byte) ShortText {
	var buffer [ShortBytes]byte
	return ShortTextOf(&buffer, copy(buffer[:], value))
}

const codeCacheBits = 10

// A CodeCache remembers the codes of recent short strings. The zero value is empty.
type CodeCache [1 << codeCacheBits]CodeSlot

// A CodeSlot has a string and its code, or nothing.
type CodeSlot struct {
	text ShortText
	size uint32 // the length plus one
	Code uint32
}

// SlotFor returns the only slot that may hold a string.
func (c *CodeCache) SlotFor(t ShortText) *CodeSlot {
	return &c[(t.A*0x9e3779b97f4a7c15+t.B*0xc2b2ae3d27d4eb4f+t.C*0x165667b19e3779f9)>>(64-codeCacheBits)]
}

// Holds reports whether the slot's code is that of a string.
func (s *CodeSlot) Holds(text ShortText, length int) bool {
	return s.text.Difference(text)|uint64(s.size^uint32(length+1)) == 0
}

// Set replaces the slot's string.
func (s *CodeSlot) Set(text ShortText, length int, code uint32) {
	*s = CodeSlot{text, uint32(length + 1), code}
}
