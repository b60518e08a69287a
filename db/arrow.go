package db

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

// Arrow returns the rows that are left as Arrow record batches, in memory from the allocator or,
// if that is nil, the Go heap. Releasing the reader closes the rows. The VARCHAR and BLOB columns
// that are named become dictionary arrays, whose codes keep their meaning from batch to batch.
func (r *Rows) Arrow(allocator memory.Allocator, dictionaryColumns ...string) array.RecordReader {
	return importexport.ToArrow(r, allocator, dictionaryColumns...)
}

// FromArrow returns a frame of a reader's rows, which can be run once. The caller releases the reader.
func FromArrow(reader array.RecordReader) (query.Frame, error) {
	source, err := importexport.FromArrow(reader)
	if err != nil {
		return query.Frame{}, err
	}
	return query.From(source), nil
}

// ImportArrow is Import for the rows of a reader, which the caller releases. Of the options, those
// that concern the table apply. Since the reader cannot start again, a conflict is not retried.
func (s *scope) ImportArrow(ctx context.Context, table string, reader array.RecordReader, options *FileOptions) (int64, error) {
	source, err := importexport.FromArrow(reader)
	if err != nil {
		return 0, err
	}
	rows, err := s.runOne(ctx, &statement{spendsInput: true, build: func(j *job, cat catalog.Catalog) (*engine.Statement, error) {
		if existing, exists := cat.Table(table); exists {
			return options.load(j.ctx, cat, table, source.Into(existing.Schema(), j.Settings.Zone))
		}
		return options.load(j.ctx, cat, table, source)
	}}, discardRows)
	if err != nil {
		return 0, err
	}
	return rows.changed, nil
}
