package column

// The files named text*.go hold the one text form of each type, which serves CAST, CSV and display.

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

// A Formatter appends the text of a row that is not NULL. The vector may have any form.
// It is safe for concurrent use.
type Formatter func(dst []byte, v *Vector, row int) []byte

// A Parser writes the value that text spells into a row of a flat vector that was Reset. If it
// returns false, the caller must SetNull the row or drop the vector. It is safe for concurrent use.
type Parser func(dst *Vector, row int, text []byte) bool

// FormatterFor returns the formatter of a type. The zone, nil for UTC, serves TIMESTAMPTZ.
func FormatterFor(t Type, zone *time.Location) Formatter {
	//exhaustive:enforce
	switch t.Kind {
	case KindNull:
		return func(dst []byte, _ *Vector, _ int) []byte { return append(dst, "NULL"...) }
	case KindBoolean:
		return func(dst []byte, v *Vector, row int) []byte { return strconv.AppendBool(dst, v.Int(row) != 0) }
	case KindFloat:
		return func(dst []byte, v *Vector, row int) []byte { return textform.AppendFloat(dst, v.Float(row), 32) }
	case KindDouble:
		return func(dst []byte, v *Vector, row int) []byte { return textform.AppendFloat(dst, v.Float(row), 64) }
	case KindVarchar, KindJSON:
		return func(dst []byte, v *Vector, row int) []byte { return append(dst, v.Bytes(row)...) }
	case KindBlob:
		return func(dst []byte, v *Vector, row int) []byte { return textform.AppendBlob(dst, v.Bytes(row)) }
	case KindUUID:
		return func(dst []byte, v *Vector, row int) []byte { return appendUUID(dst, v.Wide(row)) }
	case KindDate, KindTimestamp, KindTimestampNS, KindTimestampTZ:
		return momentFormatter(t, zone)
	case KindTime:
		return func(dst []byte, v *Vector, row int) []byte { return textform.AppendTime(dst, v.Int(row)) }
	case KindTimeTZ:
		return appendTimeTZ
	case KindInterval:
		return func(dst []byte, v *Vector, row int) []byte { return appendInterval(dst, v.Interval(row)) }
	case KindEnum:
		return enumFormatter(t)
	case KindList, KindMap:
		return listFormatter(t, zone)
	case KindStruct:
		return structFormatter(t, zone)
	case KindTinyInt, KindSmallInt, KindInteger, KindBigInt, KindHugeInt, KindUTinyInt, KindUSmallInt, KindUInteger, KindUBigInt, KindDecimal:
	}
	return exactFormatter(t)
}

// ParserFor returns the parser of a type. The zone, nil for UTC, is that of a TIMESTAMPTZ whose
// text names none.
func ParserFor(t Type, zone *time.Location) Parser {
	//exhaustive:enforce
	switch t.Kind {
	case KindNull:
		return func(*Vector, int, []byte) bool { return false }
	case KindBoolean:
		return parserOf(textform.ParseBoolean)
	case KindFloat:
		return parserOf(func(text []byte) (float64, bool) { return textform.ParseAnyFloat(text, 32) })
	case KindDouble:
		return parserOf(textform.ParseFloat)
	case KindVarchar:
		return validParser(utf8.Valid)
	case KindJSON:
		return validParser(jsonscan.Valid)
	case KindBlob:
		return parseBlob
	case KindUUID:
		return parserOf(parseUUID)
	case KindDate:
		return parserOf(parseDate)
	case KindTime:
		return parserOf(parseTimeOfDay)
	case KindTimestamp, KindTimestampNS, KindTimestampTZ:
		return parserOf(func(text []byte) (int64, bool) {
			m, ok := ParseMoment(text)
			held, fits := m.As(t.Kind, zone)
			return t.Rounded(held), ok && fits
		})
	case KindTimeTZ:
		return timeTZParser(zone)
	case KindInterval:
		return parserOf(parseInterval)
	case KindEnum:
		return enumParser(t)
	case KindList, KindMap, KindStruct:
		return NestedParser(t, func(part Type) Parser { return ParserFor(part, zone) })
	case KindTinyInt, KindSmallInt, KindInteger, KindBigInt, KindHugeInt, KindUTinyInt, KindUSmallInt, KindUInteger, KindUBigInt, KindDecimal:
	}
	return exactParser(t)
}

func parserOf[T Element](parse func([]byte) (T, bool)) Parser {
	return func(dst *Vector, row int, text []byte) (ok bool) {
		Values[T](dst)[row], ok = parse(text)
		return ok
	}
}

func validParser(valid func([]byte) bool) Parser {
	return func(dst *Vector, row int, text []byte) bool {
		if len(text) > MaxValueBytes || !valid(text) {
			return false
		}
		dst.SetBytes(row, text)
		return true
	}
}

// ParseValue returns the value of a type that text spells, as a cast from VARCHAR does.
func ParseValue(t Type, text string, zone *time.Location) (Value, error) {
	v := NewVector(t, 1)
	if !ParserFor(t, zone)(v, 0, []byte(text)) {
		return NullOf(t), fmt.Errorf("cannot convert %s to %s", textform.QuoteText(text), t)
	}
	return v.Value(0), nil
}

// String returns what a cast to VARCHAR gives in UTC, or NULL.
func (v Value) String() string {
	switch {
	case !v.valid:
		return "NULL"
	case v.Type.Kind == KindVarchar:
		return v.text
	}
	return string(FormatterFor(v.Type, nil)(nil, VectorOf(v.Type, v), 0))
}

// SQL returns the value as a literal. Numbers are bare, so they may read back as a narrower type.
func (v Value) SQL() string {
	finite := v.Type.Class() != ClassFloat || math.Abs(v.Float()) <= math.MaxFloat64
	switch {
	case !v.valid, v.Type.Kind == KindBoolean, v.Type.IsNumeric() && finite:
		return v.String()
	case v.Type.Kind == KindVarchar:
		return quoteLiteral(v.text)
	case !v.Type.IsNested():
		return quoteLiteral(v.String()) + "::" + v.Type.String()
	}
	parts := make([]string, len(v.items))
	for i, item := range v.items {
		switch v.Type.Kind {
		case KindStruct:
			parts[i] = quoteLiteral(v.Type.Children()[i].Name) + ": " + item.SQL()
		case KindMap:
			parts[i] = item.items[0].SQL() + ": " + item.items[1].SQL()
		default:
			parts[i] = item.SQL()
		}
	}
	body := strings.Join(parts, ", ")
	switch v.Type.Kind {
	case KindStruct:
		return "{" + body + "}"
	case KindMap:
		return "MAP {" + body + "}"
	}
	return "[" + body + "]"
}

func quoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
