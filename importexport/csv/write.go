package csv

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
)

const (
	// plainAlphabet has every byte that the text of a number, boolean, date or UUID may hold.
	plainAlphabet = "0123456789+-.: ()BCabcdefilnrstu"
	// formulaStarts are the bytes with which a spreadsheet's formula may begin.
	formulaStarts = "=+-@\t\r"
)

// A writer formats rows.
type writer struct {
	delimiter, newline, null string
	quote, escape            byte
	spreadsheet              bool
	// special has the bytes that make a field need quotes.
	special byteSet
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
	w.check(o)
	w.special = newByteSet("\n\r"+w.delimiter[:1]+string([]byte{w.quote}), len(out.Schema) == 1)
	w.planCells(out)
	if w.spreadsheet {
		w.header = []byte("\ufeff")
	}
	if o.Bool(true, "header") {
		w.appendHeader(out.Schema)
	}
	return &chunk.Writer{Out: out, Head: w.header, Append: w.appendBatch}, o.Err()
}

func (w *writer) check(o *format.Options) {
	checkDialect(o, w.delimiter, w.quote)
	if w.quote == 0 || w.escape == 0 {
		o.Fail("quote", "and escape cannot be empty in an export")
	}
	if !slices.Contains([]string{"\n", "\r\n", "\r"}, w.newline) {
		o.Fail("new_line", `must be \n, \r\n or \r`)
	}
	if strings.Contains(w.null, w.delimiter) || strings.ContainsAny(w.null, "\r\n"+string(rune(w.quote))) {
		o.Fail("nullstr", "cannot hold the delimiter, the quote or a line break")
	}
}

func (w *writer) planCells(out *format.Output) {
	o := out.Options
	date, timestamp := spell.PatternOption(o, "dateformat", "date_format"), spell.PatternOption(o, "timestampformat", "timestamp_format")
	comma := o.Choice([]string{".", ","}, "decimal_separator") == ","
	forced := o.Texts("force_quote")
	for _, name := range forced {
		if name != "*" && out.Schema.Index(name) < 0 {
			o.Fail("force_quote", "names %s, which is not a column", column.QuoteName(name))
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
		case t.IsNumeric() && comma:
			cell.format = withDecimalComma(cell.format)
		default:
			cell.plain = safe && !cell.alwaysQuoted && t.Class() <= column.ClassFloat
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

// appendHeader quotes the names that a reader could take for data, or split at another delimiter.
func (w *writer) appendHeader(schema column.Schema) {
	for i, field := range schema {
		if i > 0 {
			w.header = append(w.header, w.delimiter...)
		}
		name := []byte(field.Name)
		quoted := spell.LooksTyped(name) || strings.ContainsAny(field.Name, usualDelimiters+"'\ufeff")
		w.header = w.finishField(append(w.header, name...), len(w.header), &cellWriter{text: true, alwaysQuoted: quoted})
	}
	w.header = append(w.header, w.newline...)
}

func (w *writer) appendBatch(dst []byte, batch *column.Batch, memos []spell.Memo) []byte {
	for row := range batch.Len {
		for i, v := range batch.Columns {
			switch {
			case i == 0:
			case len(w.delimiter) == 1:
				dst = append(dst, w.delimiter[0])
			default:
				dst = append(dst, w.delimiter...)
			}
			switch cell := &w.cells[i]; {
			case v.IsNull(row):
				dst = append(dst, w.null...)
			case memos[i].Active:
				var known bool
				if dst, known = memos[i].Recall(dst, v.Int(row)); !known {
					start := len(dst)
					dst = w.finishField(cell.format(dst, v, row), start, cell)
					memos[i].Keep(v.Int(row), dst[start:])
				}
			case cell.plain:
				dst = cell.format(dst, v, row)
			default:
				dst = w.finishField(cell.format(dst, v, row), len(dst), cell)
			}
		}
		dst = append(dst, w.newline...)
	}
	return dst
}

// finishField quotes the field that begins at start, if it needs that.
func (w *writer) finishField(dst []byte, start int, cell *cellWriter) []byte {
	if w.spreadsheet && cell.text && start < len(dst) && strings.IndexByte(formulaStarts, dst[start]) >= 0 {
		dst = slices.Insert(dst, start, '\'')
	}
	text := dst[start:]
	// A field in apostrophes would make a reader take them for the file's quotes.
	if !cell.alwaysQuoted && len(text) > 0 && text[0] != '\'' && !w.special.meets(text) && string(text) != w.null {
		return dst
	}
	end := len(dst)
	if bytes.IndexByte(text, w.quote) < 0 && (w.escape == w.quote || bytes.IndexByte(text, w.escape) < 0) {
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

// A byteSet has a 1 for each member.
type byteSet [256]uint8

// newByteSet returns the bytes that force quotes. A file of one column shows no delimiter, so
// there all that a reader might take for one are included.
func newByteSet(members string, lone bool) (set byteSet) {
	if lone {
		members += usualDelimiters
	}
	for _, c := range []byte(members) {
		set[c] = 1
	}
	return set
}

func (s *byteSet) meets(text []byte) bool {
	var found uint8
	for ; len(text) >= 4; text = text[4:] {
		found |= s[text[0]] | s[text[1]] | s[text[2]] | s[text[3]]
	}
	for _, c := range text {
		found |= s[c]
	}
	return found != 0
}
