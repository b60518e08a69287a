package dict

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// shortBytes is the length up to which strings are hashed and compared as three words padded with
// zeros. That takes no branch on the length, which would be mispredicted.
const shortBytes = 24

type words struct{ a, b, c uint64 }

// shortMasks[n] keeps the first n bytes of three words.
var shortMasks = func() (masks [shortBytes + 1][3]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// wordsOf returns the first length bytes of text.
func wordsOf(text *[shortBytes]byte, length int) words {
	masks, le := &shortMasks[length], binary.LittleEndian
	return words{le.Uint64(text[:]) & masks[0], le.Uint64(text[8:]) & masks[1], le.Uint64(text[16:]) & masks[2]}
}

// difference is zero if the words are equal.
func (w words) difference(other words) uint64 {
	return (w.a ^ other.a) | (w.b ^ other.b) | (w.c ^ other.c)
}

func (w words) hash(length int) uint32 {
	const k1, k2, k3, k4 = 0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f, 0x165667b19e3779f9, 0xd6e8feb86659fd93
	hi, lo := bits.Mul64(w.a^k1, w.b^k2)
	hi, lo = bits.Mul64(hi^lo^k3, (w.c^k4)+uint64(length))
	return uint32(hi ^ lo)
}

func hashOf(value []byte) uint32 {
	if len(value) > shortBytes {
		return uint32(xxh3.Hash(value))
	}
	var padded [shortBytes]byte
	return wordsOf(&padded, copy(padded[:], value)).hash(len(value))
}
