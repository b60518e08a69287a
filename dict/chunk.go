package dict

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
)

// ErrDamaged marks stored entries that are malformed, missing or contradictory.
var ErrDamaged = sqlstate.DataCorrupted.New("damaged dictionary")

// A Chunk is the stored form of the entries with codes From up to To. Its data is:
//
//	uvarint  From
//	uvarint  To-From
//	byte     0: the body follows as it is; 1: as one zstd frame
//	body     a uvarint length for each entry, then the bytes of all
type Chunk struct {
	From, To int
	Data     []byte
}

const (
	plainBody = iota
	zstdBody
)

const (
	// chunkBytes bounds a chunk of several entries. Reading one entry decompresses its whole chunk, and a smaller one
	// compresses less well.
	chunkBytes = 8 << 10
	// The first headBytes of the entries may be one chunk. Most dictionaries end there, and stay in memory.
	headBytes = 256 << 10
	// A shorter body gains nothing from zstd.
	smallestCompressed = 128
)

// The codecs fail only on bad options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithWindowSize(headBytes), zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(2))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(column.MaxValueBytes+binary.MaxVarintLen32))
		return d
	})
)

// Chunks serialises the entries with codes from up to to, for the Store to hand back.
// Call MarkStored once the store has them.
func (d *Dict) Chunks(from, to int) ([]Chunk, error) {
	if from >= to {
		return nil, nil
	}
	_, t, err := d.loadUpTo(to)
	if err != nil {
		return nil, err
	}
	var chunks []Chunk
	var body []byte
	for from < to {
		start, end := t.spans[from].Start(), from
		most := max(chunkBytes, headBytes-start)
		for body = body[:0]; end < to && (end == from || len(body)+t.spans[end].End()-start < most); end++ {
			body = binary.AppendUvarint(body, uint64(t.spans[end].Len()))
		}
		body = append(body, t.heap[start:t.spans[end-1].End()]...)
		chunks = append(chunks, newChunk(from, end, body))
		from = end
	}
	return chunks, nil
}

func newChunk(from, to int, body []byte) Chunk {
	header := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(from)), uint64(to-from))
	if len(body) < smallestCompressed {
		return Chunk{from, to, append(append(header, plainBody), body...)}
	}
	return Chunk{from, to, compressor().EncodeAll(body, append(header, zstdBody))}
}

var errMalformedChunk = fmt.Errorf("%w: malformed chunk", ErrDamaged)

// A page is a decoded chunk.
type page struct {
	from   int
	starts []uint32 // of each entry in text, and then the end of the last
	text   []byte
	body   []byte // backs text
}

func (p *page) to() int           { return p.from + len(p.starts) - 1 }
func (p *page) has(code int) bool { return p.from <= code && code < p.to() }

func (p *page) entry(code int) []byte {
	return p.text[p.starts[code-p.from]:p.starts[code-p.from+1]]
}

func (p *page) footprint() int64 { return int64(cap(p.body) + 4*cap(p.starts)) }

// decode reuses the page's memory, and keeps no reference to the chunk.
func (p *page) decode(chunk []byte) (err error) {
	from, chunk := cutUvarint(chunk)
	count, chunk := cutUvarint(chunk)
	if len(chunk) == 0 || chunk[0] > zstdBody {
		return errMalformedChunk
	}
	if chunk[0] == plainBody {
		p.body = append(p.body[:0], chunk[1:]...)
	} else if p.body, err = decompressor().DecodeAll(chunk[1:], p.body[:0]); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if count == 0 || count > uint64(len(p.body)) || from > math.MaxInt32 {
		return errMalformedChunk
	}
	p.from, p.starts = int(from), append(slices.Grow(p.starts[:0], int(count)+1), 0)
	text, total := p.body, uint64(0)
	for range count {
		var length uint64
		length, text = cutUvarint(text)
		if total += length; text == nil || length > column.MaxValueBytes || total > uint64(len(text)) {
			return errMalformedChunk
		}
		p.starts = append(p.starts, uint32(total))
	}
	if p.text = text; total != uint64(len(text)) {
		return errMalformedChunk
	}
	return nil
}

// cutUvarint returns a nil rest if data does not begin with a number.
func cutUvarint(data []byte) (value uint64, rest []byte) {
	if len(data) > 0 && data[0] < 0x80 {
		return uint64(data[0]), data[1:]
	}
	value, size := binary.Uvarint(data)
	if size <= 0 {
		return 0, nil
	}
	return value, data[size:]
}
