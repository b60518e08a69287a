package json

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

func create(out *format.Output, usual layout) (column.Sink, error) {
	o := out.Options
	as := layoutOption(o)
	if name := strings.ToLower(filepath.Base(out.Name)); strings.Contains(name, ".ndjson") || strings.Contains(name, ".jsonl") {
		usual = lines // whatever the format is called
	}
	if as == auto {
		as = lines
		if o.Bool(usual == records, "array") {
			as = records
		}
	}
	names := make([]string, len(out.Schema))
	for i, field := range out.Schema {
		names[i] = field.Name
	}
	schema := slices.Clone(out.Schema)
	for i, name := range format.UniqueNames(names) { // a repeated key would hide a value from readers
		schema[i].Name = name
	}
	cells := cellsFor(schema, -1, as != values, out.Zone)
	switch as {
	case lines:
		return &chunk.Writer{Out: out, Fields: fieldsOf("{", cells, schema), RowEnd: "}\n"}, o.Err()
	case records:
		return &chunk.Writer{Out: out, Head: []byte("["), Separator: 1, Fields: fieldsOf(",\n{", cells, schema), RowEnd: "}", Tail: []byte("\n]\n")}, o.Err()
	case values:
		return &chunk.Writer{Out: out, Head: []byte("["), Separator: 1, Fields: fieldsOf(",\n[", cells, schema), RowEnd: "]", Tail: []byte("\n]\n")}, o.Err()
	}
	return newLabelledWriter(out, schema, as)
}

// stringQuoting has the control characters, the quote and the backslash escaped.
var stringQuoting = &chunk.Quoting{Quote: '"', Always: true, Escaped: chunk.ByteSet{1<<' ' - 1 | 1<<'"', 1 << ('\\' - 64)}}

func fieldsOf(rowStart string, cells []cell, schema column.Schema) []chunk.Field {
	fields := make([]chunk.Field, len(cells))
	for i, c := range cells {
		fields[i], rowStart = chunk.Field{Lead: rowStart + string(c.lead), Null: "null", Format: c.encode}, ""
		if schema[i].Type.Kind == column.KindVarchar {
			fields[i].Quoting = stringQuoting
		}
	}
	return fields
}

// A labelledWriter writes the layouts in which rows have labels, one chunk after another.
type labelledWriter struct {
	out    *format.Output
	memory *resource.Account
	layout layout
	cells  []cell
	// label is the column of labels, or -1 to number the rows. asKey and asValue write it.
	label          int
	asKey, asValue column.Formatter

	turns resource.Turns
	rows  int64
	text  []byte
	// held has what can only follow all rows: each column's members, or the labels of the layout split.
	held [][]byte
	keys map[string]struct{}
}

func newLabelledWriter(out *format.Output, schema column.Schema, as layout) (column.Sink, error) {
	w := &labelledWriter{out: out, memory: out.Memory.Child(), layout: as, label: -1, text: []byte("{"), keys: map[string]struct{}{}}
	if name := out.Options.Text("", "index"); name != "" {
		if w.label = schema.Index(name); w.label < 0 {
			out.Options.Fail("index", "names %s, which is not a column", textform.QuoteName(name))
		}
	} else if len(out.Key) == 1 && len(schema) > 1 && !out.Options.Has("index") {
		w.label = out.Key[0]
	}
	if w.label >= 0 {
		t := schema[w.label].Type
		w.asKey, w.asValue = styleIn(out.Zone).KeyFormatter(t), styleIn(out.Zone).Formatter(t)
	}
	w.cells = cellsFor(schema, w.label, as != split, out.Zone)
	w.held = make([][]byte, max(1, len(w.cells)))
	if as == split {
		w.text = append(w.text, `"columns":[`...)
		for _, c := range w.cells {
			w.text = jsonscan.AppendQuoted(append(w.text, c.lead...), []byte(schema[c.position].Name))
		}
		w.text = append(w.text, `],"data":[`...)
	}
	return w, out.Options.Err()
}

func (w *labelledWriter) ChunkRows() int { return column.BatchRows }

func (w *labelledWriter) Write(ctx context.Context, number int, rows column.Chunk) error {
	if err := w.turns.Wait(ctx, number); err != nil {
		return err
	}
	defer w.turns.Done()
	before := w.heldBytes()
	for _, batch := range rows {
		for row := range batch.Len {
			if err := w.appendRow(batch.Columns, row); err != nil {
				return err
			}
			w.rows++
		}
	}
	w.memory.Charge(2 * (w.heldBytes() - before)) // bytes on the Go heap count double
	if err := w.memory.Err(); err != nil {
		return fmt.Errorf("the layout %s holds rows back, as lines and records do not: %w", w.layout, err)
	}
	_, err := w.out.Writer.Write(w.text)
	w.text = w.text[:0]
	return err
}

func (w *labelledWriter) heldBytes() int64 {
	const keyBytes = 48
	bytes := keyBytes * len(w.keys)
	for _, text := range w.held {
		bytes += cap(text)
	}
	return int64(bytes)
}

func (w *labelledWriter) comma(dst []byte) []byte {
	if w.rows == 0 {
		return dst
	}
	return append(dst, ',')
}

func (w *labelledWriter) appendRow(vectors []*column.Vector, row int) error {
	if w.layout == split {
		w.text = append(appendCells(append(w.comma(w.text), "\n["...), w.cells, vectors, row), ']')
		if w.label < 0 {
			w.held[0] = strconv.AppendInt(w.comma(w.held[0]), w.rows, 10)
		} else {
			w.held[0] = convert.AppendJSON(w.comma(w.held[0]), w.asValue, vectors[w.label], row)
		}
		return nil
	}
	key, err := w.keyOf(vectors, row)
	if w.layout == index {
		w.text = append(append(append(w.comma(w.text), '\n'), key...), ":{"...)
		w.text = append(appendCells(w.text, w.cells, vectors, row), '}')
		return err
	}
	for i, c := range w.cells {
		w.held[i] = convert.AppendJSON(append(append(w.comma(w.held[i]), key...), ':'), c.encode, vectors[c.position], row)
	}
	return err
}

// keyOf refuses a label that repeats, since readers would keep only one of its rows.
func (w *labelledWriter) keyOf(vectors []*column.Vector, row int) ([]byte, error) {
	if w.label < 0 {
		return append(strconv.AppendInt([]byte{'"'}, w.rows, 10), '"'), nil
	}
	const advice = "choose another column with index, or the layout split"
	name := textform.QuoteName(w.out.Schema[w.label].Name)
	if vectors[w.label].IsNull(row) {
		return nil, fmt.Errorf("column %s has a NULL, which cannot label a row; %s", name, advice)
	}
	key := w.asKey(nil, vectors[w.label], row)
	if _, repeats := w.keys[string(key)]; repeats {
		return nil, fmt.Errorf("column %s repeats the label %s; %s", name, textform.QuoteText(string(bytes.Trim(key, `"`))), advice)
	}
	w.keys[string(key)] = struct{}{}
	return key, nil
}

func (w *labelledWriter) Finish(context.Context) error {
	defer w.Abort()
	parts := [][]byte{w.text}
	switch w.layout {
	case split:
		parts = append(parts, []byte("\n],\"index\":["), w.held[0], []byte("]"))
	case columns:
		for i, c := range w.cells {
			parts = append(parts, append(c.lead, '{'), w.held[i], []byte("}\n"))
		}
	}
	for _, part := range append(parts, []byte("}\n")) {
		if _, err := w.out.Writer.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (w *labelledWriter) Abort() { w.memory.Close() }
