package segment

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/compress"
)

// The first byte of a segment says how its body is wrapped.
const (
	wrapNone = iota
	wrapZstd // the body's length, then one frame
)

const (
	// A part of a large body, at least zstdProbeBytes, is tried first, since most bodies do not shrink.
	zstdProbeBytes = 16 << 10
	// A body above zstdSmallBytes takes long enough to load that it must save more.
	zstdSmallBytes = 160 << 10
	// zstdMaxRatio is more than the format can reach.
	zstdMaxRatio = 1 << 16
)

var (
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	})
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
)

// appendZstd appends the wrapped form of body, if that is forced or worth the time to undo it.
func appendZstd(dst, body []byte, forced bool) (out []byte, ok bool, err error) {
	encoder, err := zstdEncoder()
	if err != nil {
		return dst, false, err
	}
	share := 0.96
	if len(body) > zstdSmallBytes {
		share = 0.9
	}
	if !forced && len(body) > 2*zstdProbeBytes {
		const promising = 0.97 // the whole has more to match against than a part
		probe := body[len(body)/2:][:max(zstdProbeBytes, len(body)/12)]
		if out = encoder.EncodeAll(probe, dst); float64(len(out)-len(dst)) > promising*float64(len(probe)) {
			return out, false, nil
		}
	}
	out = encoder.EncodeAll(body, compress.AppendCount(append(dst, wrapZstd), len(body)))
	return out, forced || float64(len(out)-len(dst)) <= share*float64(len(body)), nil
}

func unwrap(data []byte) ([]byte, error) {
	c := compress.NewCursor(data)
	if c.Count(wrapZstd) == wrapNone {
		return c.Rest(), c.Err()
	}
	size := c.Count(min(maxBytes, zstdMaxRatio*len(data)))
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	const slack = 16 // lets the decoder copy in whole registers
	body, err := decoder.DecodeAll(c.Rest(), make([]byte, 0, size+slack))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	c.Require(len(body) == size, "its length is wrong")
	return body, c.Err()
}
