package csv

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/textform"
)

// A source is one file of a table.
type source struct {
	*layout
	table   *table
	columns []*columnPlan
	schema  column.Schema
}

// settle fixes the schema, without the empty column that a delimiter at the end of each line makes.
func (s *source) settle() {
	width := len(s.columns)
	for width > max(s.named, 1) && (s.hasHeader || s.delimiter == "|") && s.columns[width-1].evidence.Traits == 0 && !s.columns[width-1].declared {
		width--
	}
	s.columns, s.names, s.least = s.columns[:width], s.names[:width], min(s.least, width)
	for _, c := range s.columns {
		s.schema = append(s.schema, c.Field)
	}
}

func (s *source) Schema() column.Schema { return s.schema }

func (s *source) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	return s.ScanWith(ctx, request, func(cursor *chunk.Cursor, sieve *column.Sieve) (column.Reader, func()) {
		r := &reader{chunk: cursor, source: s, sieve: sieve, splitter: newSplitter(s.layout, s.table.settings, request.Memory)}
		r.planConversions()
		return r, r.splitter.free
	})
}

type reader struct {
	source   *source
	sieve    *column.Sieve
	splitter *splitter
	// Text is converted last, since it is unescaped in place and errors quote the record as it was.
	typed, text []*converter

	chunk   *chunk.Cursor
	started bool
	batch   column.Batch
	live    bitmap.Mask
}

func (r *reader) planConversions() {
	t, indexes := r.source.table, r.sieve.Columns
	if t.in.Reject != nil { // which rows are bad must not depend on the columns asked for
		for i, c := range r.source.columns {
			if c.declared && !slices.Contains(r.sieve.Columns, i) {
				indexes = append(slices.Clip(indexes), i)
			}
		}
	}
	for i, index := range indexes {
		c := newConverter(r.source.columns[index], index, t, r.splitter)
		if i < len(r.sieve.Columns) {
			r.batch.Columns = append(r.batch.Columns, &c.vector)
		}
		if c.Type.Kind == column.KindVarchar && r.source.dump == noDump {
			r.text = append(r.text, c)
		} else {
			r.typed = append(r.typed, c)
		}
	}
}

func (r *reader) NextMorsel() (int, bool, error) {
	r.started = false
	return r.chunk.NextMorsel()
}

func (r *reader) Next() (*column.Batch, error) {
	p := r.splitter
	if !r.started {
		r.started = true
		p.start(r.chunk.Data)
	}
	for p.next() {
		r.noteTotal()
		if err := r.convert(); err != nil {
			return nil, err
		}
		if p.rows > 0 {
			return r.sieve.Apply(&r.batch)
		}
	}
	if p.emptyRows {
		r.source.table.in.Note(r.source.File.Name + ": lines without a value were read as rows of NULLs; set skip_empty_rows=true to leave them out")
	}
	return nil, nil
}

var totalLabel = regexp.MustCompile(`(?i)^\s*(grand )?(totals?|sum|summe|gesamt):?\s*$`)

// noteTotal points out a last row that seems to sum up the others, since a query would count it with them.
func (r *reader) noteTotal() {
	p := r.splitter
	if r.chunk.Last && p.at == len(p.data) && p.rows > 0 && p.width > 1 {
		if label := p.column(0)[p.rows-1].In(p.data); totalLabel.Match(label) {
			r.source.table.in.Note(fmt.Sprintf("%s: the last row begins with %s and was read like the others; filter it out if it is their sum",
				r.source.File.Name, textform.QuoteText(string(label))))
		}
	}
}

// A refusal is a record of the batch that cannot be read.
type refusal struct {
	start int
	err   *format.RowError
}

// convert turns the split fields into vectors, a column at a time. Bad rows are dropped, and then reported in the order of
// the file. A value that only outgrows an inferred type ends the scan at once, so that the statement can start again with
// a wider one.
func (r *reader) convert() error {
	p, t := r.splitter, r.source.table
	r.batch.Len, r.batch.Live = p.rows, nil
	var refusals []refusal
	for _, bad := range p.bad {
		refusals = append(refusals, refusal{bad.start, &format.RowError{Problem: r.source.describe(bad, t.text.RecordBytes)}})
	}
	for _, c := range r.typed {
		for row := c.convertFrom(0); row < p.rows; row = c.convertFrom(row + 1) {
			bad := c.explain(row)
			if bad.Cause != nil {
				return r.locate(refusal{p.starts[row], bad})
			}
			c.vector.SetNull(row)
			if r.drop(row) {
				refusals = append(refusals, refusal{p.starts[row], bad})
			}
		}
	}
	slices.SortFunc(refusals, func(a, b refusal) int { return a.start - b.start })
	for _, bad := range refusals {
		if t.in.Reject == nil {
			return r.locate(bad)
		}
		if err := t.in.Reject(r.locate(bad)); err != nil {
			return err
		}
	}
	for _, c := range r.text {
		c.convertText()
	}
	return nil
}

// drop takes a row out of the batch, and reports whether it was still in.
func (r *reader) drop(row int) bool {
	if r.batch.Live == nil {
		r.live = r.live.Filled(r.batch.Len)
		r.batch.Live = r.live
	}
	live := r.live.Has(row)
	r.live.Clear(row)
	return live
}

// locate completes an error with its place. The records of a chunk come to it in order.
func (r *reader) locate(bad refusal) *format.RowError {
	data := r.chunk.Data
	_, end, _ := r.splitter.record(nil, data, bad.start)
	bad.err.Record = string(bytes.TrimRight(data[bad.start:end], "\r\n"))
	return r.chunk.Locate(bad.err, bad.start)
}
