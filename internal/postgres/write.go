package postgres

import (
	"bytes"
	"encoding/hex"
	"math"
	"time"

	"github.com/cairn/cairn/column"
)

// Formatter returns what appends PostgreSQL's text of a scalar. An interval keeps Cairn's, which PostgreSQL reads too.
func Formatter(t column.Type, zone *time.Location) column.Formatter {
	plain := column.FormatterFor(t, zone)
	if isVector(t) {
		return func(dst []byte, v *column.Vector, row int) []byte {
			return append(dst, bytes.ReplaceAll(bytes.Trim(plain(nil, v, row), "[]"), []byte(","), nil)...)
		}
	}
	switch ScalarFor(t).OID {
	case Bool.OID:
		return func(dst []byte, v *column.Vector, row int) []byte { return append(dst, "ft"[v.Int(row)]) }
	case Bytea.OID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			return hex.AppendEncode(append(dst, `\x`...), v.Bytes(row))
		}
	case Float4.OID, Float8.OID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			switch f := v.Float(row); {
			case math.IsNaN(f):
				return append(dst, "NaN"...)
			case math.IsInf(f, 1):
				return append(dst, "Infinity"...)
			case math.IsInf(f, -1):
				return append(dst, "-Infinity"...)
			}
			return plain(dst, v, row)
		}
	case Date.OID, Timestamp.OID, TimestampTZ.OID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			start := len(dst)
			if dst = plain(dst, v, row); v.Int(row) < 0 {
				if day, clock, early := bytes.Cut(dst[start:], []byte(" (BC)")); early {
					return append(append(dst[:start+len(day)], clock...), " BC"...)
				}
			}
			return dst
		}
	}
	return plain
}

// ElementsOf returns where a row's list is in the vector's child.
func ElementsOf(v *column.Vector, row int) column.Span {
	if v.Form == column.Constant {
		row = 0
	}
	return column.Values[column.Span](v)[row]
}

// ArrayFormatter returns what appends a list as an array, such as {a,"b c",NULL}. It serves one goroutine.
func ArrayFormatter(element column.Formatter) column.Formatter {
	var item []byte
	return func(dst []byte, v *column.Vector, row int) []byte {
		span := ElementsOf(v, row)
		dst = append(dst, '{')
		for i := span.Start(); i < span.End(); i++ {
			if i > span.Start() {
				dst = append(dst, ',')
			}
			if v.Children[0].IsNull(i) {
				dst = append(dst, "NULL"...)
				continue
			}
			item = element(item[:0], v.Children[0], i)
			if len(item) == 0 || bytes.ContainsAny(item, `{},"\`+spaces) || bytes.EqualFold(item, []byte("NULL")) {
				dst = AppendQuoted(dst, item, '"', '\\')
			} else {
				dst = append(dst, item...)
			}
		}
		return append(dst, '}')
	}
}

// AppendQuoted appends an item between quotes, with an escape before each quote and escape in it.
func AppendQuoted(dst, item []byte, quote, escape byte) []byte {
	dst = append(dst, quote)
	for _, b := range item {
		if b == quote || b == escape {
			dst = append(dst, escape)
		}
		dst = append(dst, b)
	}
	return append(dst, quote)
}
