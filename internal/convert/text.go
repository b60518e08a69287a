package convert

import (
	"bytes"
	"errors"
	"math"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

// Parser returns the parser of a cast to a type, changed to follow the rule. It serves one goroutine.
func (r Rule) Parser(t column.Type) column.Parser {
	switch {
	case t.IsNested():
		return r.nestedParser(t)
	case t.IsMoment():
		return r.momentParser(t)
	}
	parse := column.ParserFor(t, r.Zone)
	switch {
	case isNumber(t):
		return numberParser(t, parse)
	case t.Kind == column.KindBlob: // text with no escape is its own bytes, even beyond ASCII
		return func(dst *column.Vector, row int, text []byte) bool {
			if len(text) > column.MaxValueBytes || bytes.IndexByte(text, '\\') >= 0 {
				return parse(dst, row, text)
			}
			dst.SetBytes(row, text)
			return true
		}
	case t.Kind == column.KindJSON:
		var checker jsonscan.Checker
		return func(dst *column.Vector, row int, text []byte) bool {
			dst.SetBytes(row, text[:min(len(text), column.MaxValueBytes)])
			return len(text) <= column.MaxValueBytes && checker.Valid(text)
		}
	}
	return parse
}

// numberParser also exchanges true and false for 1 and 0, as the conversion of numbers does.
func numberParser(t column.Type, parse column.Parser) column.Parser {
	isTooLarge := func(dst *column.Vector, row int, text []byte) bool {
		return math.IsInf(column.Values[float64](dst)[row], 0) && !bytes.ContainsAny(text, "iI")
	}
	float, exact := isFloat(t), t.IsNumeric() && !isFloat(t) && roundingFault(t) != nil
	keepsDigits := float && t.ScaleOrigin == column.ScaleUnnamed
	return func(dst *column.Vector, row int, text []byte) bool {
		switch {
		case parse(dst, row, text):
			loses := keepsDigits && !readsBackAs(column.Values[float64](dst)[row], text) ||
				float && isTooLarge(dst, row, text) || exact && hasDigitsBeyond(text, int(t.Scale))
			return !loses
		case bytes.EqualFold(text, []byte("true")):
			return parse(dst, row, []byte("1"))
		case bytes.EqualFold(text, []byte("false")):
			return parse(dst, row, []byte("0"))
		case t.Kind != column.KindBoolean:
			return false
		}
		n, ok := column.ParseDecimal(text, 0)
		column.Values[int64](dst)[row] = int64(n.Lo)
		return ok && rangeOf(t).has(n) && !hasDigitsBeyond(text, 0)
	}
}

// Parse returns the value that a Parser reads. Any error is a *Misfit.
func (r Rule) Parse(t column.Type, text string) (column.Value, error) {
	v := column.NewVector(t, 1)
	if !r.Parser(t)(v, 0, []byte(text)) {
		return column.Value{}, misfitOf(column.NewText(column.Varchar, text), t, textFault(t, []byte(text)))
	}
	return v.Value(0), nil
}

// nestedParser reads SQL's text of nested values, which also covers JSON but for its escapes.
func (r Rule) nestedParser(t column.Type) column.Parser {
	parse := column.NestedParser(t, r.Parser)
	var fromJSON jsonReader
	return func(dst *column.Vector, row int, text []byte) bool {
		if bytes.IndexByte(text, '\\') >= 0 && jsonscan.Valid(text) {
			if fromJSON == nil {
				fromJSON = r.jsonReader(t)
			}
			return fromJSON(dst, row, bytes.TrimSpace(text)) == nil
		}
		return parse(dst, row, text)
	}
}

// fromBytes converts VARCHAR, BLOB and JSON. Among themselves they keep their bytes; else they are read as text.
func (r Rule) fromBytes(from, to column.Type) (wholeFunc, rowFunc) {
	switch {
	case to.Kind == column.KindBlob, from.Kind == column.KindJSON && to.Kind == column.KindVarchar:
		return relabelAs(to), copyRow
	case to.Kind == column.KindVarchar:
		return validBytes(to, utf8.Valid, errNotText)
	case to.Kind == column.KindJSON:
		return validBytes(to, new(jsonscan.Checker).Valid, errNotJSON)
	case from.Kind == column.KindJSON:
		read := r.jsonReader(to)
		return nil, func(dst *column.Vector, row int, src *column.Vector, at int) error {
			if !jsonscan.Valid(src.Bytes(at)) { // v0.1.0 let such text in
				return errNotJSON
			}
			return read(dst, row, bytes.TrimSpace(src.Bytes(at)))
		}
	}
	parse, mayBeRawUUID := r.Parser(to), from.Kind == column.KindBlob && to.Kind == column.KindUUID
	return nil, func(dst *column.Vector, row int, src *column.Vector, at int) error {
		switch text := src.Bytes(at); {
		case mayBeRawUUID && len(text) == 16:
			column.Values[column.Int128](dst)[row] = column.Int128FromUUID([16]byte(text))
		case !parse(dst, row, text):
			return textFault(to, text)
		}
		return nil
	}
}

func validBytes(to column.Type, valid func([]byte) bool, fault reason) (wholeFunc, rowFunc) {
	relabel := relabelAs(to)
	whole := func(dst, src *column.Vector) bool {
		for row := range src.Len {
			if !src.IsNull(row) && !valid(src.Bytes(row)) {
				return false
			}
		}
		return relabel(dst, src)
	}
	return whole, func(dst *column.Vector, row int, src *column.Vector, at int) error {
		if !valid(src.Bytes(at)) {
			return fault
		}
		return copyRow(dst, row, src, at)
	}
}

// ScaleAdvice says what to do if a Parser refused text only for a scale that nobody declared. Otherwise it is empty.
func ScaleAdvice(t column.Type, text []byte) string {
	if errors.Is(textFault(t, text), errScale) {
		return string(errScale)
	}
	return ""
}

// textFault says why a Parser refused some text.
func textFault(t column.Type, text []byte) error {
	_, isNumeral := textform.ParseFloat(text)
	m, isMoment := column.ParseMoment(text)
	switch {
	case isMoment && t.IsMoment():
		return momentFault(m, t.Kind)
	case !isNumeral || !t.IsNumeric():
		return errUnlike
	case isExact(t) && roundingFault(t) != nil && hasDigitsBeyond(text, int(t.Scale)):
		return roundingFault(t)
	}
	return errRange
}

// toBytes converts the types that are not bytes themselves.
func (r Rule) toBytes(from, to column.Type) rowFunc {
	var format column.Formatter
	switch {
	case to.Kind == column.KindVarchar:
		format = column.FormatterFor(from, r.Zone)
	case to.Kind == column.KindJSON:
		format = JSONStyle{r.Zone, func(dst, document []byte) []byte { return append(dst, document...) }, r.FromGo}.Formatter(from)
	case from.Kind == column.KindUUID:
		format = func(dst []byte, v *column.Vector, row int) []byte {
			id := v.Wide(row).UUID()
			return append(dst, id[:]...)
		}
	default:
		return nil
	}
	return func(dst *column.Vector, row int, src *column.Vector, at int) error {
		heap := format(dst.Heap, src, at)
		if len(heap)-len(dst.Heap) > column.MaxValueBytes {
			return errRange
		}
		dst.SetAppended(row, heap)
		return nil
	}
}
