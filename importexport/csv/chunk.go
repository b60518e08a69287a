package csv

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

const (
	// chunkSlack is spare capacity after a chunk, so that whole words can be loaded from any field.
	chunkSlack = 16
	// cutMargin is how far before the end of what was read the search for a boundary begins.
	cutMargin = 32 << 10
)

// A chunk is whole records, ending with a line break.
type chunk struct {
	data   []byte
	number int
	// line is that of the first byte.
	line int64
}

// A chunker cuts a file into chunks. It is safe for concurrent use.
type chunker struct {
	name    string
	memory  *resource.Account
	dialect dialect
	// size is that of a chunk, and limit that of a record.
	size, limit int

	mu     sync.Mutex
	stream *format.Stream
	text   io.Reader
	ended  bool
	err    error
	rest   []byte
	number int
	line   int64
}

// newChunker opens a file as UTF-8 without a byte order mark, from a position in that text.
func newChunker(file *format.File, s *settings, offset int64, memory *resource.Account) (*chunker, error) {
	stream, err := file.Stream()
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(stream, int(min(stream.Size, 64<<10)))
	c := &chunker{name: file.Name, memory: memory, limit: s.recordBytes, stream: stream, text: buffered, line: 1}
	c.size = int(min(int64(s.chunkBytes), max(stream.Size+1, 4<<10)))
	first, _ := buffered.Peek(1) // an error comes again with the next read
	if s.encoding != nil {
		c.text = transform.NewReader(buffered, unicode.BOMOverride(s.encoding.NewDecoder()))
	} else if len(first) > 0 && first[0] >= 0xef { // other text cannot have a mark, and is spared the copies
		c.text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	if _, err := io.CopyN(io.Discard, c.text, offset); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file.Name, err), stream.Close())
	}
	return c, nil
}

func (c *chunker) close() error { return c.stream.Close() }

// fill reads until data has that length or the file ends.
func (c *chunker) fill(data []byte, length int) ([]byte, error) {
	if err := c.memory.Need(int64(max(0, length-cap(data)))); err != nil {
		return data, err
	}
	filled := len(data)
	data = resource.Grow(c.memory, data, length+chunkSlack)
	for filled < length && !c.ended {
		n, err := c.text.Read(data[filled:length])
		filled += n
		if c.ended = err != nil; c.ended && err != io.EOF { //nolint:errorlint // a wrapped EOF is a truncated file
			return data[:filled], fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return data[:filled], nil
}

// next reads the next chunk into dst, whose buffer it reuses. The caller frees the buffer.
func (c *chunker) next(dst *chunk) (ok bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = c.cut(dst)
	}
	if c.err != nil || len(dst.data) == 0 {
		return false, c.err
	}
	dst.number, dst.line = c.number, c.line
	c.number++
	c.line += countLines(dst.data)
	return true, nil
}

func (c *chunker) cut(dst *chunk) (err error) {
	if dst.data = dst.data[:0]; c.ended && len(c.rest) == 0 {
		return nil
	}
	length := max(c.size-chunkSlack, 2*len(c.rest), 2)
	dst.data = resource.Grow(c.memory, dst.data, length+chunkSlack)[:len(c.rest)]
	copy(dst.data, c.rest)
	c.rest = c.rest[:0]
	for from := length - min(cutMargin, length/2); ; length *= 2 {
		if dst.data, err = c.fill(dst.data, min(length, from+c.limit+2)); err != nil {
			return err
		}
		if c.ended {
			if n := len(dst.data); n > 0 && !isLineBreak(dst.data[n-1]) {
				dst.data = append(dst.data, '\n')
			}
			return nil
		}
		if end := c.dialect.boundary(dst.data, from); end >= 0 {
			dst.data, c.rest = dst.data[:end], append(c.rest, dst.data[end:]...)
			return nil
		}
		if len(dst.data) > from+c.limit {
			return c.tooLong(dst.data)
		}
	}
}

// tooLong describes the unfinished record with which data ends.
func (c *chunker) tooLong(data []byte) error {
	start := 0
	for {
		length := c.dialect.boundary(data[start:], 0)
		if length < 0 {
			return &format.RowError{File: c.name, Line: c.line + countLines(data[:start]), Problem: longRecord(c.limit)}
		}
		start += length
	}
}

func longRecord(limit int) string {
	return fmt.Sprintf("the record is longer than %d bytes; close its quote, or raise max_line_size", limit)
}
