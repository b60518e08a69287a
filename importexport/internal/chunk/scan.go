package chunk

import (
	"context"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

// A Body is the part of a text file that has its rows. The sources of text formats embed one.
type Body struct {
	File     *format.File
	Settings Settings
	// Offset and Line are those of the first row, in the decoded text. Size, of that text, and Rows may be guesses.
	Offset, Line, Size, Rows int64
	// Boundary returns the end of a record at or after from, or -1. data begins with a record.
	Boundary func(data []byte, from int) int
	// ByLine says that Boundary finds line feeds, and nothing else.
	ByLine bool
}

// EstimateRows implements column.Source.
func (b *Body) EstimateRows() int64 { return b.Rows }

// Stats implements column.Source.
func (b *Body) Stats(int) column.Stats { return column.Stats{} }

func (b *Body) open(memory *resource.Account) (*Reader, error) {
	c, err := openAt(b.File, b.Settings, b.Offset, memory)
	if err == nil {
		c.boundary, c.byLine, c.line = b.Boundary, b.ByLine, b.Line
	}
	return c, err
}

// A NewReader returns a reader of the cursor's chunks that applies a sieve, and what frees its buffers.
type NewReader func(*Cursor, *column.Sieve) (reader column.Reader, free func())

// ScanWith returns a scan with a morsel for each chunk.
func (b *Body) ScanWith(ctx context.Context, request column.ScanRequest, newReader NewReader) (column.Scan, error) {
	chunks, err := b.open(request.Memory)
	if err != nil {
		return nil, err
	}
	return &scan{ctx: ctx, chunks: chunks, textBytes: b.Size, request: request, newReader: newReader}, nil
}

type scan struct {
	ctx       context.Context
	chunks    *Reader
	textBytes int64
	request   column.ScanRequest
	newReader NewReader

	mu    sync.Mutex
	frees []func()
}

func (s *scan) Parallelism() int { return int(s.textBytes)/s.chunks.size + 1 }

func (s *scan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	if err != nil {
		return nil, err
	}
	cursor := &Cursor{scan: s}
	reader, free := s.newReader(cursor, sieve)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frees = append(s.frees, free, func() { resource.Free(s.request.Memory, cursor.Data) })
	return reader, nil
}

func (s *scan) Close() error {
	for _, free := range s.frees {
		free()
	}
	s.frees = nil
	return s.chunks.Close()
}

// A Cursor is the chunk that one reader of a scan is in.
type Cursor struct {
	Chunk
	scan *scan
	// counted and lines remember how far the chunk's lines have been counted.
	counted int
	lines   int64
}

// NextMorsel moves to the next chunk that no other reader has.
func (c *Cursor) NextMorsel() (int, bool, error) {
	if err := c.scan.ctx.Err(); err != nil {
		return 0, false, err
	}
	ok, err := c.scan.chunks.next(&c.Chunk)
	c.counted, c.lines = 0, 0
	return c.Number, ok, err
}

// Locate completes an error with the file and line of a position. Those of a chunk must come in order.
func (c *Cursor) Locate(bad *format.RowError, at int) *format.RowError {
	c.lines += CountLines(c.Data[c.counted:at])
	c.counted = at
	bad.File, bad.Line = c.scan.chunks.name, c.scan.chunks.lineOf(&c.Chunk)+c.lines
	return bad
}
