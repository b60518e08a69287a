// Package gobind moves Go values into and out of vectors, a column at a time.
//
// The files named source turn structs and slices into a column.Source, by the rule of package convert. Those named
// scan write results into them. Both find a field of each row by its offset and a stride, and so spare each value
// reflection and boxing. Where they have no short cut for a type, they leave it to column.ValueOf and Value.Store.
package gobind

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/resource"
)

// Rows are rows in the caller's memory: a slice of structs, or a struct of slices.
type Rows struct {
	record  reflect.Type
	rows    int
	columns []goSlice
}

// A goSlice is one of their columns. The field's Type is that of a single value.
type goSlice struct {
	Field
	values strided
}

// Source returns the rows with the names and types of the table's columns.
func (r Rows) Source(ctx context.Context, table column.Schema, rule convert.Rule, threads int) (column.Source, error) {
	s := &goSource{rows: r.rows, schema: make(column.Schema, len(r.columns)), converters: make([]func() converter, len(r.columns))}
	if r.rows < column.BatchRows {
		threads = 1
	}
	return s, resource.ForEach(ctx, threads, len(r.columns), func(_, i int) (err error) {
		field := r.columns[i]
		target := table.Index(field.Name)
		if target < 0 {
			target = slices.IndexFunc(table, func(c column.Field) bool { return field.Matches(c.Name) })
		}
		if target < 0 {
			return fmt.Errorf("the table has no column for the field %s of the Go type %s", field.Name, r.record)
		}
		s.schema[i] = table[target]
		if s.converters[i], err = convertersFor(field, r.rows, table[target].Type, rule); err != nil {
			return inColumn(s.schema[i].Name, err)
		}
		return nil
	})
}

// A goSource converts Go values a batch at a time, so that they are read once and the vectors stay in the cache.
type goSource struct {
	rows       int
	schema     column.Schema
	converters []func() converter
}

func (s *goSource) Schema() column.Schema  { return s.schema }
func (s *goSource) EstimateRows() int64    { return int64(s.rows) }
func (s *goSource) Stats(int) column.Stats { return column.Stats{} }

func (s *goSource) Scan(_ context.Context, request column.ScanRequest) (column.Scan, error) {
	return &goScan{source: s, request: request}, nil
}

// morselRows fill a row group.
const morselRows = 1 << 16

type goScan struct {
	source  *goSource
	request column.ScanRequest
	next    atomic.Int64
}

func (s *goScan) Parallelism() int { return max(1, (s.source.rows+morselRows-1)/morselRows) }
func (s *goScan) Close() error     { return nil }

func (s *goScan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	if err != nil {
		return nil, err
	}
	r := &goReader{scan: s, sieve: sieve, batch: column.NewBatch(len(sieve.Columns)), converters: make([]converter, len(sieve.Columns))}
	for i, c := range sieve.Columns {
		r.converters[i] = s.source.converters[c]()
	}
	return r, nil
}

type goReader struct {
	scan       *goScan
	sieve      *column.Sieve
	batch      *column.Batch
	converters []converter
	start, end int // what is left of the morsel
}

func (r *goReader) NextMorsel() (int, bool, error) {
	number := int(r.scan.next.Add(1) - 1)
	r.start, r.end = number*morselRows, min((number+1)*morselRows, r.scan.source.rows)
	return number, r.start < r.end, nil
}

func (r *goReader) Next() (*column.Batch, error) {
	if r.start >= r.end {
		return nil, nil
	}
	source := r.scan.source
	r.batch.Len = min(column.BatchRows, r.end-r.start)
	for i, c := range r.sieve.Columns {
		if err := r.converters[i](r.batch.Columns[i], r.start, r.start+r.batch.Len); err != nil {
			return nil, inColumn(source.schema[c].Name, err)
		}
	}
	r.start += r.batch.Len
	return r.sieve.Apply(r.batch)
}
