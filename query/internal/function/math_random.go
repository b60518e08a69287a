package function

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"

	"github.com/cairn/cairn/column"
)

// randomFunction resolves a volatile function whose values shape makes from random bits. The bits are an AES-CTR key
// stream, which each Invoker seeds from the operating system.
func randomFunction(result column.Type, shape func(out *column.Vector)) resolver {
	f := stateful(result, func(*call) (kernel, error) {
		var seed [32]byte
		_, _ = rand.Read(seed[:]) // it never fails
		block, err := aes.NewCipher(seed[:16])
		if err != nil {
			return kernel{}, err
		}
		stream := cipher.NewCTR(block, seed[16:])
		return kernel{compute: func(c *call) error {
			bits := column.Values[uint8](c.out)
			stream.XORKeyStream(bits, bits)
			shape(c.out)
			return nil
		}}, nil
	})
	f.Volatile = true
	return overloads(f)
}

func randomFractions(out *column.Vector) {
	fractions := column.Values[float64](out)
	for i, bits := range column.Values[uint64](out) {
		fractions[i] = float64(int64(bits>>11)) / (1 << 53)
	}
}

func randomUUIDs(out *column.Vector) {
	const version, variant = 4 << 12, 2 << 62
	ids := column.Values[column.Int128](out)
	for i, bits := range ids {
		ids[i] = column.Int128{Hi: bits.Hi&^0xf000 | version, Lo: bits.Lo>>2 | variant}
	}
}
