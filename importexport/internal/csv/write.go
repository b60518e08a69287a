package csv

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
	"github.com/cairn/cairn/internal/textform"
)

const (
	// plainAlphabet has every byte that the text of a number, boolean, date or UUID may hold.
	plainAlphabet = "0123456789+-.: ()BCabcdefilnrstu"
)

// A writer formats rows.
type writer struct {
	delimiter, newline, null  string
	quote, escape             byte
	spreadsheet, decimalComma bool
	// special has the bytes that make a field need quotes.
	special chunk.ByteSet
	header  []byte
	cells   []cellWriter
}

// A cellWriter appends the fields of one column.
type cellWriter struct {
	format column.Formatter
	// plain says that no value needs quotes, and text that one could be taken for a formula.
	plain, text, alwaysQuoted bool
}

func create(_ context.Context, out *format.Output) (column.Sink, error) {
	o := out.Options
	w := &writer{null: o.Text("", "nullstr", "null"), spreadsheet: o.Bool(false, "spreadsheet")}
	w.delimiter = delimiterOption(o, delimiterOfName(out.Name))
	w.quote = byteOption(o, '"', "quote")
	w.escape = byteOption(o, w.quote, "escape")
	w.newline = strings.NewReplacer(`\r`, "\r", `\n`, "\n").Replace(o.Text("\n", "new_line"))
	w.decimalComma = o.Choice([]string{".", ","}, "decimal_separator") == ","
	w.check(o)
	special := "\n\r" + w.delimiter[:1] + string([]byte{w.quote})
	header := o.Bool(true, "header")
	if len(out.Schema) == 1 || !header { // no line shows the delimiter, so all that a reader might take for one are quoted
		special += usualDelimiters
	}
	if w.decimalComma && len(out.Schema) > 1 && w.delimiter[0] != ',' { // numbers have commas, and need no quotes for them
		special = strings.ReplaceAll(special, ",", "")
	}
	w.special = chunk.NewByteSet(special)
	w.planCells(out)
	if w.spreadsheet {
		w.header = []byte("\ufeff")
	}
	if header {
		w.appendHeader(out.Schema)
	}
	rows := &chunk.Writer{Out: out, Head: w.header, Fields: w.fields(out.Schema), RowEnd: w.newline}
	if header {
		return rows, o.Err()
	}
	return headless{rows, w}, o.Err()
}

// A headless sink quotes the values of the first row that a reader would take for a column's name, or for a byte order mark.
type headless struct {
	*chunk.Writer
	writer *writer
}

func (h headless) Write(ctx context.Context, number int, rows column.Chunk) error {
	if number > 0 || len(rows) == 0 || rows[0].Len == 0 {
		return h.Writer.Write(ctx, number, rows)
	}
	names := nameKeys(h.Out.Schema)
	for i, v := range rows[0].Columns {
		h.Head = append(h.Head, h.Fields[i].Lead...)
		if v.IsNull(0) {
			h.Head = append(h.Head, h.writer.null...)
			continue
		}
		cell, start := h.writer.cells[i], len(h.Head)
		h.Head = cell.format(h.Head, v, 0)
		text := string(h.Head[start:])
		cell.alwaysQuoted = cell.alwaysQuoted || names[nameKey(text)] || strings.HasPrefix(text, "\ufeff")
		h.Head = h.writer.finishField(h.Head, start, &cell)
	}
	h.Head = append(h.Head, h.RowEnd...)
	rest := new(column.Batch)
	rest.Slice(rows[0], 1, rows[0].Len)
	return h.Writer.Write(ctx, number, append(column.Chunk{rest}, rows[1:]...))
}

func (w *writer) check(o *format.Options) {
	checkDialect(o, w.delimiter, w.quote)
	if w.quote == 0 && o.Has("force_quote") {
		o.Fail("force_quote", "cannot go with an empty quote")
	}
	if !slices.Contains([]string{"\n", "\r\n", "\r"}, w.newline) {
		o.Fail("new_line", `must be \n, \r\n or \r`)
	}
	if strings.Contains(w.null, w.delimiter) || strings.ContainsAny(w.null, "\r\n"+string(rune(w.quote))) {
		o.Fail("nullstr", "cannot hold the delimiter, the quote or a line break")
	}
}

// planCells chooses each column's formatter, and marks as plain the columns whose text can never need quotes.
func (w *writer) planCells(out *format.Output) {
	o := out.Options
	date, timestamp := spell.PatternOption(o, "dateformat", "date_format"), spell.PatternOption(o, "timestampformat", "timestamp_format")
	forced := o.Texts("force_quote")
	for _, name := range forced {
		if name != "*" && out.Schema.Index(name) < 0 {
			o.Fail("force_quote", "names %s, which is not a column", textform.QuoteName(name))
		}
	}
	safe := w.null == "" && !strings.ContainsAny(plainAlphabet, w.delimiter[:1]+string(rune(w.quote)))
	for _, field := range out.Schema {
		t := field.Type
		cell := cellWriter{format: column.FormatterFor(t, out.Zone), text: t.Class() == column.ClassBytes}
		cell.alwaysQuoted = slices.ContainsFunc(forced, func(name string) bool { return name == "*" || strings.EqualFold(name, field.Name) })
		switch {
		case t.Kind == column.KindDate && date != nil:
			cell.format = date.Formatter(t, nil)
		case t.IsTimestamp() && timestamp != nil:
			cell.format = timestamp.Formatter(t, out.Zone)
		case t.IsNumeric() && w.decimalComma:
			cell.format = withDecimalComma(cell.format)
		case t.Kind == column.KindBlob:
			cell.format = unlikeBytea(cell.format)
		default:
			cell.plain = safe && !cell.alwaysQuoted && (t.IsNumeric() || t.IsMoment() || t.Kind == column.KindBoolean || t.Kind == column.KindUUID)
		}
		w.cells = append(w.cells, cell)
	}
}

func withDecimalComma(format column.Formatter) column.Formatter {
	return func(dst []byte, v *column.Vector, row int) []byte {
		start := len(dst)
		dst = format(dst, v, row)
		if point := slices.Index(dst[start:], '.'); point >= 0 {
			dst[start+point] = ','
		}
		return dst
	}
}

// unlikeBytea also escapes the second byte of a BLOB whose text could be read as PostgreSQL's hex format.
func unlikeBytea(format column.Formatter) column.Formatter {
	const oneByte = len(`\x00`)
	return func(dst []byte, v *column.Vector, row int) []byte {
		start := len(dst)
		dst = format(dst, v, row)
		if _, ok := byteaDigits(dst[start:]); ok && len(dst) > start+oneByte {
			second := start + oneByte
			dst = slices.Replace(dst, second, second+1, fmt.Appendf(nil, `\x%02X`, dst[second])...)
		}
		return dst
	}
}

// appendHeader quotes the names that a reader could take for data, or split at another delimiter.
func (w *writer) appendHeader(schema column.Schema) {
	for i, field := range schema {
		if i > 0 {
			w.header = append(w.header, w.delimiter...)
		}
		name := []byte(field.Name)
		quoted := spell.LooksTyped(name) || strings.ContainsAny(field.Name, usualDelimiters+"'\ufeff") || len(schema) == 1 && strings.ContainsAny(field.Name, " =")
		w.header = w.finishField(append(w.header, name...), len(w.header), &cellWriter{text: true, alwaysQuoted: quoted})
	}
	w.header = append(w.header, w.newline...)
}

func (w *writer) fields(schema column.Schema) []chunk.Field {
	fields := make([]chunk.Field, len(schema))
	for i := range fields {
		f, cell := &fields[i], &w.cells[i]
		f.Null, f.Format = w.null, cell.format
		if i > 0 {
			f.Lead = w.delimiter
		}
		if !cell.plain {
			f.Format = func(dst []byte, v *column.Vector, row int) []byte {
				return w.finishField(cell.format(dst, v, row), len(dst), cell)
			}
		}
		if schema[i].Type.Kind == column.KindVarchar && w.quote != 0 {
			f.Quoting = w.quoting(cell)
		}
	}
	return fields
}

// quoting describes the strings that finishField would at most put in quotes.
func (w *writer) quoting(cell *cellWriter) *chunk.Quoting {
	guarded := "' "
	if w.spreadsheet {
		guarded += chunk.FormulaStarts
	}
	return &chunk.Quoting{
		Quote: w.quote, Always: cell.alwaysQuoted, Quoted: w.special,
		Escaped: chunk.NewByteSet(string([]byte{w.quote, w.escape})), Guarded: chunk.NewByteSet(guarded),
	}
}

// finishField quotes the field that begins at start, if it needs that.
func (w *writer) finishField(dst []byte, start int, cell *cellWriter) []byte {
	if w.spreadsheet && cell.text && start < len(dst) && strings.IndexByte(chunk.FormulaStarts, dst[start]) >= 0 {
		dst = slices.Insert(dst, start, '\'')
	}
	text := dst[start:]
	// A reader could take apostrophes for the file's quotes, and a space before a value for padding.
	misleads := len(text) == 0 || text[0] == '\'' || text[0] == ' ' && len(text) > 1
	if w.quote == 0 || !cell.alwaysQuoted && !misleads && !w.special.Meets(text) && string(text) != w.null {
		return dst
	}
	end := len(dst)
	if w.escape == 0 || bytes.IndexByte(text, w.quote) < 0 && (w.escape == w.quote || bytes.IndexByte(text, w.escape) < 0) {
		dst = append(dst, 0, w.quote)
		copy(dst[start+1:], dst[start:end])
		dst[start] = w.quote
		return dst
	}
	dst = append(dst, w.quote)
	for _, c := range text {
		if c == w.quote || c == w.escape {
			dst = append(dst, w.escape)
		}
		dst = append(dst, c)
	}
	return append(append(dst[:start], dst[end:]...), w.quote)
}
