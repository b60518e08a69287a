package segment

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
)

// The first byte of a segment says how its body is wrapped.
const (
	wrapNone    = iota
	wrapZstd    // the body's length, then one frame
	wrapHuffman // the body's length, then blocks of zstd's entropy coder alone
)

const (
	// A part of a large body, at least zstdProbeBytes, is tried first, since most bodies do not shrink.
	zstdProbeBytes = 16 << 10
	// A body above zstdSmallBytes takes long enough to load that it must save more.
	zstdSmallBytes = 160 << 10
	// A body from zstdLongBytes on holds long values. Their matches lie too far apart for a probe to see.
	zstdLongBytes = 16 * MaxRows
	// huffmanRatio is what the entropy coder must reach alone, which takes a fraction of the time.
	huffmanRatio = 0.96
	// zstdMaxRatio is more than the format can reach.
	zstdMaxRatio = 1 << 16
)

var (
	quickEncoder   = newEncoder(zstd.SpeedFastest)
	settledEncoder = newEncoder(zstd.SpeedBetterCompression)
	zstdDecoder    = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
)

func newEncoder(level zstd.EncoderLevel) func() (*zstd.Encoder, error) {
	return sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	})
}

// appendWrapped appends the wrapped form of body, if that is forced or worth the time to undo it.
func appendWrapped(dst, body []byte, forced, quick bool) (out []byte, ok bool, err error) {
	encoderFor := settledEncoder
	if quick {
		encoderFor = quickEncoder
	}
	encoder, err := encoderFor()
	if err != nil {
		return dst, false, err
	}
	// ratio is the compressed size, as a fraction, that the body must reach. A probe need only reach
	// promising, since the whole body has more to match against.
	ratio, promising, probeBytes := 0.96, 0.97, max(zstdProbeBytes, len(body)/12)
	if quick {
		ratio, promising, probeBytes = 0.7, 0.75, max(zstdProbeBytes/4, len(body)/32)
	}
	switch {
	case quick && len(body) >= zstdLongBytes:
		ratio, promising = 0.8, huffmanRatio
	case !quick && len(body) > zstdSmallBytes:
		ratio = 0.9
	}
	found := 0.0
	if !forced && len(body) > 2*probeBytes {
		probe := body[len(body)/2:][:probeBytes]
		out = encoder.EncodeAll(probe, dst)
		found = float64(len(out)-len(dst)) / float64(len(probe))
	}
	reaches := func(ratio float64) bool { return float64(len(out)-len(dst)) <= ratio*float64(len(body)) }
	if found <= promising {
		if out = encoder.EncodeAll(body, compress.AppendCount(append(dst, wrapZstd), len(body))); forced || reaches(ratio) {
			return out, true, nil
		}
	}
	if quick && len(body) > zstdSmallBytes && found < huffmanRatio {
		out = compress.AppendHuffman(compress.AppendCount(append(dst, wrapHuffman), len(body)), body)
		return out, reaches(huffmanRatio), nil
	}
	return out, false, nil
}

// unwrap undoes appendWrapped. It checks the stated length before it allocates, since the bytes may be damaged.
func unwrap(data []byte, slabs *resource.Slabs) ([]byte, error) {
	c := compress.NewCursor(data)
	c.Slabs = slabs
	wrapping := c.Count(wrapHuffman)
	if wrapping == wrapNone {
		return c.Rest(), c.Err()
	}
	size := c.Count(min(maxBytes, zstdMaxRatio*len(data)))
	if wrapping == wrapHuffman {
		body := compress.ParseHuffman(c, size)
		c.Require(len(c.Rest()) == 0, "its length is wrong")
		return body, c.Err()
	}
	// A frame states its own length unless it is tiny. Both must agree before memory is taken.
	const unstatedBytes = 256
	var header zstd.Header
	stated := header.Decode(c.Rest()) == nil && header.HasFCS && header.FrameContentSize == uint64(size)
	if !c.Require(stated || size <= unstatedBytes, "its length is wrong") {
		return nil, c.Err()
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	const slack = 16 // lets the decoder copy in whole registers
	body, err := decoder.DecodeAll(c.Rest(), slabs.Take(size + slack)[:0])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	c.Require(len(body) == size, "its length is wrong")
	return body, c.Err()
}

// wrappedSize returns the bytes that a part of a body would take under zstd, if that is less than its own.
func wrappedSize(part []byte) int {
	out, ok, _ := appendWrapped(nil, part, false, false)
	if ok {
		return len(out)
	}
	return len(part)
}
