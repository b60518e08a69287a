// Package chunk cuts text files into runs of whole records, which workers parse in parallel, and
// writes such runs in order.
package chunk

import (
	"bufio"
	"bytes"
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
	// chunksPerLimit keeps the chunks of all workers a small part of the memory limit.
	chunksPerLimit = 128
)

// A Chunk is whole records. The last of a file ends with a line break.
type Chunk struct {
	Data   []byte
	Number int
	// Offset and line are those of the first byte.
	Offset, line int64
	Last         bool
}

// A Reader gives the head of a file, or cuts its Body into chunks for several goroutines.
type Reader struct {
	boundary func(data []byte, from int) int
	byLine   bool
	// size is that of a chunk, and line that of the next byte.
	size int
	line int64

	name   string
	memory *resource.Account
	limit  int

	mu     sync.Mutex
	stream *format.Stream
	text   io.Reader
	ended  bool
	err    error
	rest   []byte
	number int
	offset int64

	direct *io.SectionReader // the text, if it needs no decoding
	claims []claim
	lines  []int64 // with which the claims begin, as far as they have been counted
}

// Open opens a file as UTF-8 without a byte order mark.
func Open(file *format.File, s Settings, memory *resource.Account) (*Reader, error) {
	return openAt(file, s, 0, memory)
}

// openAt starts at a position in that text.
func openAt(file *format.File, s Settings, offset int64, memory *resource.Account) (*Reader, error) {
	stream, err := file.Stream()
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(stream, int(min(stream.Size, 64<<10)))
	c := &Reader{name: file.Name, memory: memory, limit: s.RecordBytes, stream: stream, text: buffered}
	c.size = int(min(int64(format.BufferSize(memory, s.chunkBytes, chunksPerLimit)), max(stream.Size+1, 4<<10)))
	first, _ := buffered.Peek(1) // an error comes again with the next read
	if s.encoding != nil {
		c.text = transform.NewReader(buffered, unicode.BOMOverride(s.encoding.NewDecoder()))
	} else if len(first) > 0 && first[0] >= 0xef { // other text cannot have a mark, and is spared the copies
		c.text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	} else if raw, ok := stream.Reader.(*io.SectionReader); ok {
		c.direct = io.NewSectionReader(raw, offset, raw.Size()-offset)
	}
	if _, err := io.CopyN(io.Discard, c.text, offset); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file.Name, err), stream.Close())
	}
	return c, nil
}

// Close closes the file.
func (c *Reader) Close() error { return c.stream.Close() }

// Ended reports whether all of the file has been read. No other call may be in progress.
func (c *Reader) Ended() bool { return c.ended }

// TextSize returns the size of the file's text, or a guess if it is compressed.
func (c *Reader) TextSize() int64 { return c.stream.Size }

// Fill reads until data has that length or the file ends.
func (c *Reader) Fill(data []byte, length int) ([]byte, error) {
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
func (c *Reader) next(dst *Chunk) (ok bool, err error) {
	if c.cutsLines() {
		return c.nextLines(dst)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = c.cut(dst)
	}
	if c.err != nil || len(dst.Data) == 0 {
		return false, c.err
	}
	dst.Number, dst.line, dst.Offset, dst.Last = c.number, c.line, c.offset, c.ended
	c.offset += int64(len(dst.Data))
	c.number++
	c.line += CountLines(dst.Data)
	return true, nil
}

// cut fills dst with the next whole records. It reads about one chunk, looks for a record boundary near the end, and keeps
// what follows for the next call. While there is no boundary it reads twice as much, up to the limit on a record.
func (c *Reader) cut(dst *Chunk) (err error) {
	dst.Data = dst.Data[:0]
	if c.ended && len(c.rest) == 0 {
		return nil
	}
	length := max(c.size-chunkSlack, 2*len(c.rest), 2)
	dst.Data = resource.Grow(c.memory, dst.Data, length+chunkSlack)[:len(c.rest)]
	copy(dst.Data, c.rest)
	c.rest = c.rest[:0]
	for from := length - min(cutMargin, length/2); ; length *= 2 {
		if dst.Data, err = c.Fill(dst.Data, min(length, from+c.limit+2)); err != nil {
			return err
		}
		if c.ended {
			dst.Data = endLine(dst.Data)
			return nil
		}
		if end := c.boundary(dst.Data, from); end >= 0 {
			dst.Data, c.rest = dst.Data[:end], append(c.rest, dst.Data[end:]...)
			return nil
		}
		if len(dst.Data) > from+c.limit {
			return c.tooLong(dst.Data)
		}
	}
}

// endLine adds the line break that a file's last line may lack.
func endLine(data []byte) []byte {
	if n := len(data); n > 0 && data[n-1] != '\n' && data[n-1] != '\r' {
		return append(data, '\n')
	}
	return data
}

// tooLong describes the unfinished record with which data ends.
func (c *Reader) tooLong(data []byte) error {
	start := 0
	for {
		length := c.boundary(data[start:], 0)
		if length < 0 {
			return &format.RowError{File: c.name, Line: c.line + CountLines(data[:start]), Problem: LongRecord(c.limit)}
		}
		start += length
	}
}

// LongRecord describes a record that passes the limit.
func LongRecord(limit int) string {
	return fmt.Sprintf("the record is longer than %d bytes; close its quote, or raise max_line_size", limit)
}

// CountLines returns the number of line breaks: LF or, in text without one, CR.
func CountLines(data []byte) int64 {
	if lines := bytes.Count(data, []byte{'\n'}); lines > 0 {
		return int64(lines)
	}
	return int64(bytes.Count(data, []byte{'\r'}))
}
