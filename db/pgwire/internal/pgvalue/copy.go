package pgvalue

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// A CopyFormat is one of the three forms of COPY's rows: text with backslashes, CSV, or binary.
type CopyFormat struct {
	Binary, Header bool

	csv                      bool
	delimiter, quote, escape byte
	null                     string
}

// NewCopyFormat reads the options of COPY.
func NewCopyFormat(options map[string]string) (*CopyFormat, error) {
	f := &CopyFormat{delimiter: '\t', null: `\N`}
	switch format := strings.ToLower(options["format"]); {
	case format == "csv":
		f.csv, f.delimiter, f.quote, f.null = true, ',', '"', ""
	case format == "binary", options["binary"] != "":
		f.Binary = true
	case format != "" && format != "text":
		return nil, sqlstate.FeatureNotSupported.Errorf("a client's COPY has the format text, csv or binary, not %s", textform.QuoteText(format))
	}
	characters := map[string]*byte{"delimiter": &f.delimiter, "quote": &f.quote, "escape": &f.escape}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch value := options[name]; {
		case name == "format", name == "binary":
		case name == "null":
			f.null = value
		case name == "header":
			on, err := column.ParseValue(column.Boolean, value, nil)
			if err != nil {
				return nil, sqlstate.InvalidParameterValue.Errorf("option header: %w", err)
			}
			f.Header = on.Bool() && !f.Binary
		case characters[name] == nil:
			return nil, sqlstate.FeatureNotSupported.Errorf("a client's COPY has no option %s", textform.QuoteName(name))
		case len(value) != 1 || strings.ContainsAny(value, "\r\n") || !f.csv && strings.ContainsAny(value, `\.abcdefghijklmnopqrstuvwxyz0123456789N`):
			return nil, sqlstate.InvalidParameterValue.Errorf("%s cannot be the %s", textform.QuoteText(value), name)
		default:
			*characters[name] = value[0]
		}
	}
	f.escape = cmp.Or(f.escape, f.quote)
	return f, nil
}

// BinaryStart precedes the rows of the binary form: a signature, no flags and no extension. BinaryEnd follows them.
const (
	BinaryStart = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	BinaryEnd   = "\xff\xff"
)

const (
	controls       = "\b\f\n\r\t\v"
	controlLetters = "bfnrtv"
)

// AppendRow appends one row of a batch, whose columns have those writers.
func (f *CopyFormat) AppendRow(dst []byte, writers []column.Formatter, b *column.Batch, row int) []byte {
	if f.Binary {
		return AppendFields(dst, writers, b, row)
	}
	for i, v := range b.Columns {
		if i > 0 {
			dst = append(dst, f.delimiter)
		}
		if v.IsNull(row) {
			dst = append(dst, f.null...)
			continue
		}
		start := len(dst)
		dst = f.escaped(writers[i](dst, v, row), start)
	}
	return append(dst, '\n')
}

// AppendFields appends the body of a DataRow, which is also a row of the binary form.
func AppendFields(dst []byte, writers []column.Formatter, b *column.Batch, row int) []byte {
	dst = order.AppendUint16(dst, uint16(len(writers)))
	for i, v := range b.Columns {
		dst = AppendSized(dst, writers[i], v, row)
	}
	return dst
}

// escaped protects the field that ends a line so far.
func (f *CopyFormat) escaped(line []byte, start int) []byte {
	field := line[start:]
	if f.csv {
		special := func(b byte) bool { return b == f.delimiter || b == f.quote || b == '\n' || b == '\r' }
		if string(field) == f.null || string(field) == `\.` || slices.ContainsFunc(field, special) {
			return postgres.AppendQuoted(line[:start], bytes.Clone(field), f.quote, f.escape)
		}
		return line
	}
	if !slices.ContainsFunc(field, func(b byte) bool { return b < ' ' || b == '\\' || b == f.delimiter }) {
		return line
	}
	field, line = bytes.Clone(field), line[:start]
	for _, b := range field {
		if i := strings.IndexByte(controls, b); i >= 0 {
			line = append(line, '\\', controlLetters[i])
		} else if b == '\\' || b == f.delimiter {
			line = append(line, '\\', b)
		} else {
			line = append(line, b)
		}
	}
	return line
}

// A CopyRow is what CutRow found.
type CopyRow struct {
	// Fields has nil for NULL.
	Fields [][]byte
	// Length is that of the row in the data, or 0 if the rest of it is yet to come.
	Length int
	// Last says that it is no row, but the mark that none follow.
	Last bool
}

// CutRow returns the first row of some data.
func (f *CopyFormat) CutRow(data []byte) CopyRow {
	switch {
	case f.Binary && len(data) >= 2 && order.Uint16(data) == math.MaxUint16:
		return CopyRow{Length: 2, Last: true}
	case f.Binary && len(data) >= 2:
		if fields, rest, whole := CutSized(nil, data[2:], int(order.Uint16(data))); whole {
			return CopyRow{Fields: fields, Length: len(data) - len(rest)}
		}
	case f.Binary:
	case bytes.HasPrefix(data, []byte("\\.\n")), bytes.HasPrefix(data, []byte("\\.\r\n")):
		return CopyRow{Length: bytes.IndexByte(data, '\n') + 1, Last: true}
	default:
		return f.cutLine(data)
	}
	return CopyRow{}
}

func (f *CopyFormat) cutLine(data []byte) (row CopyRow) {
	field, start, quoted := []byte{}, 0, false
	for i := 0; i < len(data); i++ {
		b, next := data[i], data[i+1:]
		switch {
		case quoted && b == f.escape && len(next) > 0 && (next[0] == f.quote || next[0] == f.escape):
			field, i = append(field, next[0]), i+1
		case f.csv && b == f.quote:
			quoted = !quoted
		case quoted:
			field = append(field, b)
		case !f.csv && b == '\\' && len(next) > 0:
			plain, length := unescape(next)
			field, i = append(field, plain), i+length
		case b == f.delimiter, b == '\n', b == '\r' && bytes.HasPrefix(next, []byte("\n")):
			if string(data[start:i]) == f.null {
				field = nil
			}
			row.Fields, field, start = append(row.Fields, field), []byte{}, i+1
			if b != f.delimiter {
				row.Length = i + bytes.IndexByte(data[i:], '\n') + 1
				return row
			}
		default:
			field = append(field, b)
		}
	}
	return CopyRow{}
}

// unescape reads what follows a backslash: a letter, up to three octal digits, x and up to two hexadecimal ones, or else the byte itself.
func unescape(data []byte) (plain byte, length int) {
	if i := strings.IndexByte(controlLetters, data[0]); i >= 0 {
		return controls[i], 1
	}
	prefix, base := 0, 8
	if data[0] == 'x' {
		prefix, base = 1, 16
	}
	for length = min(3, len(data)); length > prefix; length-- {
		if n, err := strconv.ParseUint(string(data[prefix:length]), base, 16); err == nil {
			return byte(n), length
		}
	}
	return data[0], 1
}
