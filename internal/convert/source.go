package convert

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

// A Column is one that a load delivers.
type Column struct {
	column.Field
	// From is the column of the source that is converted to it, or -1 if all its rows have the value Fill.
	From int
	Fill column.Value
}

// Source returns the rows of a source as other columns. The name says in errors where a value came from.
func (r Rule) Source(name string, from column.Source, columns []Column) column.Source {
	s := &source{Source: from, rule: r, name: name, columns: columns}
	same := len(columns) == len(from.Schema())
	for i, c := range columns {
		s.schema, same = append(s.schema, c.Field), same && c.From == i
	}
	if same && s.schema.Equal(from.Schema()) {
		return from
	}
	return s
}

type source struct {
	column.Source
	rule    Rule
	name    string
	columns []Column
	schema  column.Schema
}

func (s *source) Schema() column.Schema  { return s.schema }
func (s *source) Stats(int) column.Stats { return column.Stats{} }

func (s *source) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	sieve, err := column.NewSieve(request)
	if err != nil {
		return nil, err
	}
	inner := column.ScanRequest{Memory: request.Memory, Counters: request.Counters}
	for _, i := range sieve.Columns {
		if from := s.columns[i].From; from >= 0 {
			inner.Columns = append(inner.Columns, from)
		}
	}
	rows, err := s.Source.Scan(ctx, inner)
	if err != nil {
		return nil, err
	}
	return &scan{Scan: rows, source: s, request: request}, nil
}

type scan struct {
	column.Scan
	source  *source
	request column.ScanRequest
}

func (s *scan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	if err != nil {
		return nil, err
	}
	r := &reader{source: s.source, sieve: sieve, batch: column.NewBatch(len(sieve.Columns)), converters: make([]*Converter, len(sieve.Columns))}
	for i, index := range sieve.Columns {
		if c := s.source.columns[index]; c.From >= 0 {
			r.converters[i] = s.source.rule.Converter(s.source.Source.Schema()[c.From].Type, c.Type)
		}
	}
	r.Reader, err = s.Scan.NewReader()
	return r, err
}

type reader struct {
	column.Reader
	source     *source
	sieve      *column.Sieve
	converters []*Converter // nil where the column is filled
	batch      *column.Batch
}

func (r *reader) Next() (*column.Batch, error) {
	in, err := r.Reader.Next()
	if in == nil || err != nil {
		return nil, err
	}
	r.batch.Len, r.batch.Live = in.Len, in.Live
	delivered := in.Columns
	for i, converter := range r.converters {
		c := &r.source.columns[r.sieve.Columns[i]]
		if converter == nil {
			r.batch.Columns[i].ResetConstant(c.Fill, in.Len)
			continue
		}
		if r.batch.Columns[i], err = converter.Convert(delivered[0], in.Live); err != nil {
			return nil, fmt.Errorf("%s, column %s: %w", r.source.name, textform.QuoteName(c.Name), err)
		}
		delivered = delivered[1:]
	}
	return r.sieve.Apply(r.batch)
}
