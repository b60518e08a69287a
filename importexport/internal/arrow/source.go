package arrow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

const morselRows = 32 * column.BatchRows

// records are one pass over some record batches.
type records struct {
	// next returns a batch that is valid until the next call, or io.EOF.
	next  func() (arrow.RecordBatch, error)
	close func() error
}

type source struct {
	name   string
	schema column.Schema
	rows   int64
	open   func(*resource.Account) (records, error)
	note   func(string)
	// rounds marks the columns whose resolution a table declares, and zone is that of the load.
	rounds []bool
	zone   *time.Location
}

// NewSource returns the rows of a reader, which can be scanned once. The reader stays the caller's
// to release. Nanoseconds in a type that holds microseconds are an error, but see [Into].
func NewSource(reader array.RecordReader) (column.Source, error) {
	schema, err := schemaOf(reader.Schema().Fields())
	if err != nil {
		return nil, err
	}
	var used atomic.Bool
	return &source{name: "the Arrow records", schema: format.WithImportedScales(schema), rows: morselRows, open: func(*resource.Account) (records, error) {
		if used.Swap(true) {
			return records{}, errors.New("a RecordReader can be read only once; load it into a table first, or start again with a new one")
		}
		return records{next: nextOf(reader), close: func() error { return nil }}, nil
	}}, nil
}

func nextOf(reader array.RecordReader) func() (arrow.RecordBatch, error) {
	return func() (arrow.RecordBatch, error) {
		if reader.Next() {
			return reader.RecordBatch(), nil
		}
		if err := reader.Err(); err != nil {
			return nil, fmt.Errorf("reading a record batch: %w", err)
		}
		return nil, io.EOF
	}
}

func (s *source) Schema() column.Schema  { return s.schema }
func (s *source) EstimateRows() int64    { return s.rows }
func (s *source) Stats(int) column.Stats { return column.Stats{} }

func (s *source) Scan(ctx context.Context, request column.ScanRequest) (_ column.Scan, err error) {
	defer s.describe(&err)
	defer catch(&err, damaged)
	in, err := s.open(request.Memory)
	if err != nil {
		return nil, err
	}
	return &scan{source: s, ctx: ctx, request: request, in: in}, nil
}

// damaged is what a panic in reading means: Arrow's library has no other way to report some faults.
const damaged = "the data is damaged"

// catch, when deferred, turns a panic into an error with that meaning, unless the allocator has refused.
func catch(err *error, meaning string) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause
	default:
		*err = fmt.Errorf("%s: %v", meaning, cause)
	}
	if refused, ok := errors.AsType[refusal](*err); ok { // the library may have caught it, and called it unknown
		*err = refused.error
	}
}

// describe names the source in an error.
func (s *source) describe(err *error) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", s.name, *err)
	}
}

// A scan cuts record batches into morsels.
type scan struct {
	*source
	ctx     context.Context
	request column.ScanRequest

	mu      sync.Mutex
	in      records
	current arrow.RecordBatch
	ended   bool
	// taken counts the rows of current that are in morsels.
	taken, morsels int
	readers        []*reader
}

func (s *scan) Parallelism() int { return runtime.GOMAXPROCS(0) }

func (s *scan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	if err != nil {
		return nil, err
	}
	r := &reader{scan: s, sieve: sieve, batch: column.Batch{Columns: make([]*column.Vector, len(sieve.Columns))}}
	for _, index := range sieve.Columns {
		note := s.note
		if note == nil && s.rounds != nil && s.rounds[index] {
			note = func(string) {}
		}
		r.converters = append(r.converters, newConverter(s.schema[index], note, s.zone))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers = append(s.readers, r)
	return r, nil
}

func (s *scan) Close() error {
	for _, r := range s.readers {
		r.drop()
		for _, c := range r.converters {
			c.release()
		}
	}
	return s.in.close()
}

type reader struct {
	scan       *scan
	sieve      *column.Sieve
	converters []*converter
	batch      column.Batch
	// record is retained, and its rows from row up to end are left of the morsel.
	record   arrow.RecordBatch
	row, end int
}

func (r *reader) drop() {
	if r.record != nil {
		r.record.Release()
		r.record = nil
	}
}

func (r *reader) NextMorsel() (_ int, _ bool, err error) {
	s := r.scan
	defer s.describe(&err)
	defer catch(&err, damaged)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.drop()
	if s.ended || s.ctx.Err() != nil {
		return 0, false, s.ctx.Err()
	}
	if s.current == nil || s.taken == int(s.current.NumRows()) {
		s.ended = true                                   // unless a batch comes
		if s.current, err = s.in.next(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a truncated file
			return 0, false, nil
		} else if err != nil {
			return 0, false, err
		}
		s.ended, s.taken = false, 0
	}
	r.record, r.row, r.end = s.current, s.taken, min(s.taken+morselRows, int(s.current.NumRows()))
	r.record.Retain()
	s.taken, s.morsels = r.end, s.morsels+1
	return s.morsels - 1, true, nil
}

func (r *reader) Next() (*column.Batch, error) {
	if r.row >= r.end {
		return nil, nil
	}
	if err := r.convert(); err != nil {
		return nil, err
	}
	return r.sieve.Apply(&r.batch)
}

func (r *reader) convert() (err error) {
	defer r.scan.describe(&err)
	defer catch(&err, damaged)
	r.batch.Len = min(r.end-r.row, column.BatchRows)
	for i, c := range r.converters {
		if r.batch.Columns[i], err = c.convert(r.record.Column(r.sieve.Columns[i]), r.row, r.row+r.batch.Len); err != nil {
			return fmt.Errorf("column %s: %w", textform.QuoteName(c.Name), err)
		}
	}
	r.row += r.batch.Len
	return nil
}
