// Package segment is one column of one row group: its format, its statistics and its filtered scan.
package segment

import (
	"errors"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
)

// MaxRows is the most rows in a row group.
const MaxRows = 1 << 16

const (
	maxBytes     = 1<<31 - 1
	constantName = "constant"
)

// Options says how a column is to be stored.
type Options struct {
	// Dict is the column's dictionary, or nil. If it is Shared, every segment uses it.
	Dict   *dict.Dict
	Shared bool
	// Encoding forces an encoding that CheckEncoding accepts. Empty leaves the choice to the builder.
	Encoding string
}

// CheckEncoding returns an error unless an encoding of that name exists and suits a type.
func CheckEncoding(name string, t column.Type) error { return errors.ErrUnsupported }

// A Builder encodes segments, for one goroutine. The zero value is ready.
type Builder struct{}

// Build encodes from 1 to MaxRows rows. The bytes are valid until the next call, and are empty if the Meta IsConstant.
func (b *Builder) Build(t column.Type, parts []*column.Vector, options Options) ([]byte, Meta, error) {
	return nil, Meta{}, errors.ErrUnsupported
}

// A Segment is parsed, immutable and safe for concurrent use.
type Segment struct{}

// Open validates the bytes that Build gave for a type. The segment keeps data, which must not change.
func Open(data []byte, t column.Type) (*Segment, error) { return nil, errors.ErrUnsupported }

// Size returns the bytes of memory that the segment holds.
func (s *Segment) Size() int { return 0 }

// A Scanner filters and decodes one row group after another, for one goroutine.
type Scanner struct{}

// NewScanner returns a scanner. The types of the columns come from the segments and their Metas.
func NewScanner(request column.ScanRequest) (*Scanner, error) { return nil, errors.ErrUnsupported }

// Start moves to a row group and applies the filters to it.
func (s *Scanner) Start(g RowGroup) error { return errors.ErrUnsupported }

// StartAt is Start for only the rows at positions, in any order. They come out in the row group's order.
func (s *Scanner) StartAt(g RowGroup, positions []uint16) error { return errors.ErrUnsupported }

// Next returns the next batch, valid until the next call, or nil at the end of the row group.
func (s *Scanner) Next() (*column.Batch, error) { return nil, errors.ErrUnsupported }

// Close gives the scanner's memory back.
func (s *Scanner) Close() {}

// A Fetcher reads single rows, deleted or not, for one goroutine. The zero value is ready.
type Fetcher struct{}

// Fetch makes dst the rows of a column (or column.RowID) at positions, which may repeat and come
// in any order. dst shares no memory with the fetcher.
func (f *Fetcher) Fetch(dst *column.Vector, g RowGroup, index int, positions []uint16) error {
	return errors.ErrUnsupported
}

// Search returns the positions from start up to end that equal value, within the positions from
// lo up to hi, over which the column must ascend: all rows if its Meta says Ascending.
func (f *Fetcher) Search(g RowGroup, index int, value column.Value, lo, hi int) (start, end int, err error) {
	return 0, 0, errors.ErrUnsupported
}
