package postgres

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

const spaces = " \t\n\r\v\f"

// MayDiffer reports whether Respell could change some text, for any type.
func MayDiffer(text string) bool { return isArrayText(text) || strings.Contains(text, `\`) }

func isArrayText(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, spaces), "{") }

// Respell turns PostgreSQL's text of a bytea or an array into Cairn's text of the same value. Other text stays as it is.
func Respell(text string, t column.Type) (string, error) {
	switch {
	case t.Kind == column.KindBlob:
		return respellBytes(text)
	case t.Kind != column.KindList || !isArrayText(text):
		return text, nil
	}
	r := arrayReader{rest: strings.TrimLeft(text, spaces)}
	if !r.array(t) || r.rest != "" {
		return "", sqlstate.InvalidTextRepresentation.Errorf("%s is not an array of %s, at byte %d", textform.QuoteText(text), t.Element(), len(text)-len(r.rest)+1)
	}
	return string(r.list), nil
}

// respellBytes reads \x and hexadecimal digits, or else bytes among which a backslash is doubled or opens three octal digits.
func respellBytes(text string) (_ string, err error) {
	var data []byte
	if digits, isHex := strings.CutPrefix(text, `\x`); isHex {
		data, err = hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	} else {
		for rest := text; rest != "" && err == nil; {
			b, size := uint64(rest[0]), 1
			switch {
			case b != '\\':
			case strings.HasPrefix(rest, `\\`):
				size = 2
			case len(rest) < 4:
				err = strconv.ErrSyntax
			default:
				b, err = strconv.ParseUint(rest[1:4], 8, 8)
				size = 4
			}
			data, rest = append(data, byte(b)), rest[size:]
		}
	}
	if err != nil {
		return "", sqlstate.InvalidTextRepresentation.Errorf(`%s is not a bytea, which is \x and pairs of hexadecimal digits`, textform.QuoteText(text))
	}
	return column.NewText(column.Blob, string(data)).String(), nil
}

// An arrayReader consumes rest and writes list. It recurses only as deep as the type.
type arrayReader struct {
	rest string
	list []byte
}

func (r *arrayReader) accept(symbol string) bool {
	rest, found := strings.CutPrefix(r.rest, symbol)
	r.rest = strings.TrimLeft(rest, spaces)
	return found
}

func (r *arrayReader) array(t column.Type) bool {
	r.accept("{")
	r.list = append(r.list, '[')
	for first := true; !r.accept("}"); first = false {
		if !first {
			if r.list = append(r.list, ','); !r.accept(",") {
				return false
			}
		}
		if !r.element(t.Element()) {
			return false
		}
	}
	r.list = append(r.list, ']')
	return true
}

func (r *arrayReader) element(t column.Type) bool {
	if strings.HasPrefix(r.rest, "{") {
		return t.Kind == column.KindList && r.array(t)
	}
	item, bare, ok := r.item()
	if bare && strings.EqualFold(item, "NULL") {
		r.list = append(r.list, "NULL"...)
		return ok
	}
	item, err := Respell(item, t)
	r.list = AppendQuoted(r.list, []byte(item), '\'', '\\')
	return ok && err == nil
}

// item reads a scalar. A bare one has no quotes or escapes.
func (r *arrayReader) item() (item string, bare, ok bool) {
	rest, quoted := strings.CutPrefix(r.rest, `"`)
	ends := `{},"`
	if quoted {
		ends = `"`
	}
	var read []byte
	escaped := 0 // the spaces before this length are part of the item
	for ; rest != "" && strings.IndexByte(ends, rest[0]) < 0; rest = rest[1:] {
		if rest[0] == '\\' && len(rest) > 1 {
			rest, escaped = rest[1:], len(read)+1
		}
		read = append(read, rest[0])
	}
	if r.rest = rest; quoted {
		return string(read), false, r.accept(`"`)
	}
	item = string(read[:escaped]) + strings.TrimRight(string(read[escaped:]), spaces)
	return item, escaped == 0, item != ""
}
