package function

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"math"
	mathrand "math/rand/v2"
	"sync"

	"github.com/cairn/cairn/column"
)

// randomFunction resolves a volatile function whose values shape makes from random bits. The bits are an AES-CTR key
// stream, which each Invoker seeds from the operating system, or from the connection's Seed.
func randomFunction(result column.Type, shape func(out *column.Vector)) resolver {
	f := stateful(result, func(c *call) (kernel, error) {
		var seed [32]byte
		var source *Seed
		if result.Kind != column.KindUUID { // a seed must not make keys repeat
			source = c.environment().Seed
		}
		source.fill(seed[:])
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

// A Seed is the state that setseed gives to one connection. The zero value has none.
type Seed struct {
	mu     sync.Mutex
	source *mathrand.ChaCha8
}

// fill draws the key of one Invoker. s may be nil.
func (s *Seed) fill(key []byte) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	if s != nil && s.source != nil {
		_, _ = s.source.Read(key) // neither source fails
	} else {
		_, _ = rand.Read(key)
	}
}

func setSeed(args []Arg, _ Settings) (Scalar, error) {
	f := signature(column.Null, perRow(func(c *call, row uint16) (int64, error) {
		number := c.floats(0)[row]
		if !(math.Abs(number) <= 1) {
			return 0, errors.New("the seed is not from -1 to 1")
		}
		if s := c.environment().Seed; s != nil {
			var key [32]byte
			binary.LittleEndian.PutUint64(key[:], math.Float64bits(number))
			s.mu.Lock()
			s.source = mathrand.NewChaCha8(key)
			s.mu.Unlock()
		}
		c.out.SetNull(int(row))
		return 0, nil
	}), column.Double).fallible()
	f.Volatile = true
	return cheapest(args, []Scalar{f}), nil
}
