package importexport

import (
	"context"
	"errors"
	"io"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// A Table is the rows of a stream. It can be scanned any number of times until it is closed.
type Table struct {
	column.Source
	opener *Opener
}

// Report tells what reading decided and left out.
func (t *Table) Report() Report { return t.opener.Report() }

// Close removes the temporary copy of the stream.
func (t *Table) Close() error { return t.opener.Close() }

// Read reads r to its end and returns its rows. The spec needs no Paths; its Format defaults to CSV.
func Read(ctx context.Context, r io.Reader, spec column.FileSpec) (*Table, error) {
	opener := NoFiles(Config{Input: r, InferWhole: true})
	spec.Paths = []string{StreamPath}
	source, err := opener.OpenSource(ctx, spec)
	if err != nil {
		return nil, errors.Join(err, opener.Close())
	}
	return &Table{source, opener}, nil
}

// Write writes all rows of a source to w. The spec needs no Paths; its Format defaults to CSV.
func Write(ctx context.Context, w io.Writer, spec column.FileSpec, source column.Source) error {
	spec.Paths = []string{StreamPath}
	sink, err := NoFiles(Config{Output: w}).CreateSink(ctx, spec, source.Schema())
	if err != nil {
		return err
	}
	return writeAll(ctx, sink, source)
}

// writeAll finishes or aborts the sink.
func writeAll(ctx context.Context, sink column.Sink, source column.Source) (err error) {
	if err = copyRows(ctx, sink, source); err == nil {
		err = sink.Finish(ctx)
	}
	if err != nil {
		sink.Abort()
	}
	return err
}

func copyRows(ctx context.Context, sink column.Sink, source column.Source) error {
	var request column.ScanRequest
	for i := range source.Schema() {
		request.Columns = append(request.Columns, i)
	}
	c := chunker{sink: sink, arena: resource.NewArena(nil)}
	defer c.arena.Free()
	if err := scanBatches(ctx, source, request, func(batch *column.Batch) error { return c.take(ctx, batch) }); err != nil {
		return err
	}
	return c.flush(ctx)
}

// scanBatches calls visit with each batch of a scan, in order, until it fails.
func scanBatches(ctx context.Context, source column.Source, request column.ScanRequest, visit func(*column.Batch) error) (err error) {
	scan, err := source.Scan(ctx, request)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scan.Close()) }()
	reader, err := scan.NewReader()
	for more := true; more && err == nil; {
		_, more, err = reader.NextMorsel()
		for more && err == nil {
			var batch *column.Batch
			if batch, err = reader.Next(); batch == nil || err != nil {
				break
			}
			err = visit(batch)
		}
	}
	return err
}

// A chunker cuts batches into the chunks that a sink wants.
type chunker struct {
	sink         column.Sink
	arena        *resource.Arena
	compactor    column.Compactor
	part         column.Batch
	chunk        column.Chunk
	rows, number int
}

func (c *chunker) take(ctx context.Context, batch *column.Batch) error {
	batch = c.compactor.Compact(batch)
	for start := 0; start < batch.Len; start += c.part.Len {
		c.part.Slice(batch, start, min(batch.Len, start+c.sink.ChunkRows()-c.rows))
		c.chunk, c.rows = append(c.chunk, c.part.Clone(c.arena)), c.rows+c.part.Len
		if c.rows < c.sink.ChunkRows() && c.arena.Bytes() < column.ChunkBytes {
			continue
		}
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *chunker) flush(ctx context.Context) error {
	if c.rows == 0 {
		return nil
	}
	err := c.sink.Write(ctx, c.number, c.chunk)
	c.chunk, c.rows, c.number = nil, 0, c.number+1
	c.arena.Free()
	return err
}
