package dict

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/internal/shorttext"
)

func hashShort(text shorttext.Text, length int) uint32 {
	const k1, k2, k3, k4 = 0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f, 0x165667b19e3779f9, 0xd6e8feb86659fd93
	hi, lo := bits.Mul64(text.A^k1, text.B^k2)
	hi, lo = bits.Mul64(hi^lo^k3, (text.C^k4)+uint64(length))
	return uint32(hi ^ lo)
}

func hashOf(value []byte) uint32 {
	if len(value) > shorttext.MaxBytes {
		return uint32(xxh3.Hash(value))
	}
	return hashShort(shorttext.Pad(value), len(value))
}
