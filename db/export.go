package db

import (
	"context"
	"io"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

// Export writes the rows of a frame to a file, which appears only when it is whole, and returns
// their number. The path is not confined to Options.Files; "-" is Options.Output.
func (s *scope) Export(ctx context.Context, frame query.Frame, path string, options *FileOptions) (int64, error) {
	rowsToWrite, err := frame.Statement()
	if err != nil {
		return 0, err
	}
	t, err := options.transfer(path)
	if err != nil {
		return 0, err
	}
	if t.spec.Format != "" {
		t.spec.Options["format"] = text(t.spec.Format)
	}
	st := &statement{Statement: engine.CopyTo(rowsToWrite, path, t.spec.Options), transfer: t}
	rows, err := s.runOne(ctx, st, discardRows)
	if err != nil {
		return 0, err
	}
	return rows.changed, nil
}

// Encode writes the rows that are left to w, as CSV unless the options name a format, and closes them.
func (r *Rows) Encode(ctx context.Context, w io.Writer, options *FileOptions) (err error) {
	defer r.Close()
	defer resource.Recover(&err)
	t, err := options.transfer(importexport.StreamPath)
	if err != nil {
		return err
	}
	sink, err := importexport.NoFiles(importexport.Config{Output: w, Zone: r.zone}).CreateSink(ctx, t.spec, r.schema)
	if err != nil {
		return err
	}
	if err = r.feed(ctx, sink); err == nil {
		err = sink.Finish(ctx)
	}
	if err != nil {
		sink.Abort()
	}
	return err
}

// feed cuts the batches into chunks of the size that the sink asks for, or smaller ones where the rows are wide.
func (r *Rows) feed(ctx context.Context, sink column.Sink) error {
	var chunk column.Chunk
	number, room, bytes := 0, sink.ChunkRows(), 0
	for b := r.NextBatch(); b != nil; b = r.NextBatch() {
		for _, v := range b.Columns {
			bytes += v.Footprint()
		}
		for start := 0; start < b.Len; {
			part := new(column.Batch)
			part.Slice(b, start, min(b.Len, start+room))
			chunk, start, room = append(chunk, part), start+part.Len, room-part.Len
			if room > 0 && bytes < column.ChunkBytes {
				continue
			}
			if err := sink.Write(ctx, number, chunk); err != nil {
				return err
			}
			chunk, number, room, bytes = nil, number+1, sink.ChunkRows(), 0
		}
	}
	if r.err != nil || chunk == nil {
		return r.err
	}
	return sink.Write(ctx, number, chunk)
}
