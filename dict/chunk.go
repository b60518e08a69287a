package dict

import (
	"encoding/binary"
	"fmt"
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
	// chunkBytes bounds a chunk of several entries, so that no value in the store is huge.
	chunkBytes = 256 << 10
	// A shorter body gains nothing from zstd.
	smallestCompressed = 128
)

// The codecs fail only on bad options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithWindowSize(chunkBytes), zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(2))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(column.MaxValueBytes+binary.MaxVarintLen32))
		return d
	})
)

// Chunks serialises the entries with codes from up to to, for Options.Load to hand back.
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
		for body = body[:0]; end < to && (end == from || len(body)+t.spans[end].End()-start < chunkBytes); end++ {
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

// A tableLoader builds a table from chunks.
type tableLoader struct {
	*table
	// expected is the number of entries that the store is said to have.
	expected int
	body     []byte
}

// reserve makes room for the expected entries, if they are like some that take that many bytes.
func (t *tableLoader) reserve(entries, bytes int) {
	const mostBytes = 64 << 20 // since the number could be damaged
	if entries > 0 && t.expected > entries {
		expected := min(t.expected, mostBytes/(spanBytes+bytes/entries))
		bytes, entries = int(float64(bytes)/float64(entries)*float64(expected)*1.05), expected
	}
	t.spans, t.heap = make([]column.Span, 0, entries), make([]byte, 0, bytes)
}

// addChunk appends a chunk's entries. Those that t already has must be the same.
func (t *tableLoader) addChunk(chunk []byte) error {
	from, count, body, err := t.openChunk(chunk)
	if err != nil {
		return err
	}
	if from > uint64(len(t.spans)) {
		return fmt.Errorf("%w: entries %d to %d are missing", ErrDamaged, len(t.spans), from-1)
	}
	text := body
	for range count {
		if _, text = cutUvarint(text); text == nil {
			return errMalformedChunk
		}
	}
	if t.spans == nil {
		t.reserve(int(count), len(text))
	}
	t.spans, t.heap = withRoom(t.spans, int(count)), withRoom(t.heap, len(text))
	for code := from; code < from+count; code++ {
		var length uint64
		if length, body = cutUvarint(body); length > uint64(min(len(text), column.MaxValueBytes)) {
			return errMalformedChunk
		}
		if code == uint64(len(t.spans)) {
			t.spans = append(t.spans, column.NewSpan(len(t.heap), int(length)))
			end := len(t.heap)
			column.NewSpan(0, int(length)).CopyTo(t.heap[end:cap(t.heap)], text)
			t.heap = t.heap[:end+int(length)]
		} else if string(t.entry(uint32(code))) != string(text[:length]) {
			return fmt.Errorf("%w: two chunks disagree on entry %d", ErrDamaged, code)
		}
		text = text[length:]
	}
	if len(text) > 0 {
		return errMalformedChunk
	}
	return nil
}

func (t *tableLoader) openChunk(chunk []byte) (from, count uint64, body []byte, err error) {
	from, chunk = cutUvarint(chunk)
	count, chunk = cutUvarint(chunk)
	if len(chunk) == 0 || chunk[0] > zstdBody {
		return 0, 0, nil, errMalformedChunk
	}
	body = chunk[1:]
	if chunk[0] == zstdBody {
		if body, err = decompressor().DecodeAll(body, t.body[:0]); err != nil {
			return 0, 0, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		t.body = body
	}
	return from, count, body, nil
}

// cutUvarint returns a nil rest if data does not begin with a number.
func cutUvarint(data []byte) (value uint64, rest []byte) {
	value, size := binary.Uvarint(data)
	if size <= 0 {
		return 0, nil
	}
	return value, data[size:]
}
