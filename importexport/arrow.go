package importexport

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/arrow"
)

// Batches are the rows of a result, as db.Rows gives them.
type Batches interface {
	Schema() column.Schema
	// NextBatch returns rows that are all live, or nil at the end.
	NextBatch() *column.Batch
	// Close returns the error that ended the rows, if any. It may be called again.
	Close() error
}

// ToArrow returns rows as Arrow record batches, in memory from the allocator or, if that is nil, the Go heap.
// Releasing the reader closes the rows. The VARCHAR and BLOB columns that are named become dictionary arrays.
func ToArrow(rows Batches, allocator memory.Allocator, dictionaryColumns ...string) array.RecordReader {
	if allocator == nil {
		allocator = memory.DefaultAllocator
	}
	return arrow.NewReader(rows, allocator, dictionaryColumns)
}

// An ArrowSource is the rows of Arrow record batches. It can be scanned once.
type ArrowSource struct{ column.Source }

// FromArrow returns the rows of a reader, which stays the caller's to release. Nanoseconds in a type that
// holds microseconds are an error, but see [ArrowSource.Into].
func FromArrow(reader array.RecordReader) (*ArrowSource, error) {
	source, err := arrow.NewSource(reader)
	if err != nil {
		return nil, err
	}
	return &ArrowSource{source}, nil
}

// Into returns the same rows with the types that their columns have in a table. Times are rounded to the
// resolution that the table declares, and the zone is that of timestamps that name none.
func (s *ArrowSource) Into(table column.Schema, zone *time.Location) column.Source {
	return arrow.Into(s.Source, table, zone)
}
