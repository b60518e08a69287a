package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/simd"
)

// physicalValues are values as the file has them: numbers back to back, or spans of bytes.
type physicalValues struct {
	count int
	data  []byte
	spans []column.Span
	// separated says that ASCII bytes lie between the spans, so that their UTF-8 can be checked at once.
	separated bool
}

var errInvalidText = errors.New("a string is not valid UTF-8")

// convert makes dst the SQL values for src, to which it may refer.
func (l *leaf) convert(dst *column.Vector, src physicalValues) error {
	if l.typ.Class() == column.ClassBytes {
		column.Wrap(dst, l.typ, src.spans)
		dst.Heap = src.data
		if l.typ.Kind == column.KindJSON {
			return src.checkJSON()
		}
		if l.typ.Kind != column.KindBlob && !src.validText() {
			return errInvalidText
		}
		return nil
	}
	dst.Reset(l.typ, src.count)
	switch {
	case l.typ.Kind == column.KindNull && src.count > 0:
		return damaged("a column of NULLs has a value")
	case l.typ.Kind == column.KindNull:
	case l.spelled:
		return l.convertSpelled(dst, src)
	case l.typ.Class() == column.ClassFloat:
		l.convertFloats(column.Values[float64](dst), src)
	case l.typ.Kind == column.KindInterval && l.isInteger():
		return l.convertDurations(column.Values[column.IntervalValue](dst), src)
	case l.typ.Kind == column.KindInterval:
		return l.convertIntervals(column.Values[column.IntervalValue](dst), src)
	case l.typ.Kind == column.KindUUID:
		ids := column.Values[column.Int128](dst)
		for i, span := range src.spans {
			ids[i] = column.Int128FromUUID([wideBytes]byte(span.In(src.data)))
		}
	case l.isBytes():
		return l.convertDecimals(dst, src)
	case l.physical == pq.Int96 && l.typ.Kind == column.KindTimestampNS:
		return l.convertInt96Nanoseconds(column.Values[int64](dst), src.data)
	case l.physical == pq.Int96:
		l.convertInt96(column.Values[int64](dst), src.data)
	default:
		return l.convertIntegers(dst, src)
	}
	return nil
}

func (p physicalValues) checkJSON() error {
	var checker jsonscan.Checker
	for _, span := range p.spans {
		if text := span.In(p.data); !checker.Valid(text) {
			return fmt.Errorf("%s is not valid JSON", textform.QuoteText(string(text)))
		}
	}
	return nil
}

func (p physicalValues) validText() bool {
	if p.separated && utf8.Valid(p.data) {
		return true
	}
	for _, span := range p.spans {
		if !utf8.Valid(span.In(p.data)) {
			return false
		}
	}
	return true
}

func (l *leaf) convertFloats(dst []float64, src physicalValues) {
	switch l.physical {
	case pq.Double:
		copy(resource.Cast[byte](dst), src.data)
	case pq.Float:
		convertEach(dst, resource.Cast[float32](src.data))
	default:
		for i, span := range src.spans {
			dst[i] = format.Float16(binary.LittleEndian.Uint16(span.In(src.data)))
		}
	}
}

func convertEach[D, S int32 | uint32 | int64 | float32 | float64](dst []D, src []S) {
	for i, v := range src[:len(dst)] {
		dst[i] = D(v)
	}
}

func (l *leaf) convertIntervals(dst []column.IntervalValue, src physicalValues) error {
	for i, span := range src.spans {
		parts := resource.Cast[uint32](span.In(src.data))
		if parts[0]|parts[1] > math.MaxInt32 {
			return fmt.Errorf("an interval of %d months and %d days is out of range", parts[0], parts[1])
		}
		dst[i] = column.IntervalValue{Months: int32(parts[0]), Days: int32(parts[1]), Micros: int64(parts[2]) * 1000}
	}
	return nil
}

// convertDecimals reads big-endian numbers in two's complement.
func (l *leaf) convertDecimals(dst *column.Vector, src physicalValues) error {
	lo, hi := l.typ.Range()
	isWide := l.typ.Class() == column.ClassWide
	for i, span := range src.spans {
		v, fits := bigEndian(span.In(src.data))
		switch {
		case !fits || v.Compare(lo) < 0 || v.Compare(hi) > 0:
			return l.outOfRange()
		case isWide:
			column.Values[column.Int128](dst)[i] = v
		default:
			column.Values[int64](dst)[i] = int64(v.Lo)
		}
	}
	return nil
}

func bigEndian(data []byte) (v column.Int128, fits bool) {
	if len(data) == wideBytes {
		return column.Int128{Hi: int64(binary.BigEndian.Uint64(data)), Lo: binary.BigEndian.Uint64(data[8:])}, true
	}
	if len(data) > 0 {
		v = column.Int128From(int64(int8(data[0])) >> 7)
	}
	for _, b := range data {
		if v.Hi<<8>>8 != v.Hi {
			return v, false
		}
		v = column.Int128{Hi: v.Hi<<8 | int64(v.Lo>>56), Lo: v.Lo<<8 | uint64(b)}
	}
	return v, true
}

// convertIntegers widens INT32 or INT64 values in place to the leaf's type, and checks their range.
func (l *leaf) convertIntegers(dst *column.Vector, src physicalValues) error {
	values := column.Values[int64](dst)[:src.count]
	switch {
	case l.width == 8:
		copy(resource.Cast[byte](values), src.data)
	case l.typ.IsUnsigned():
		convertEach(values, resource.Cast[uint32](src.data))
	default:
		convertEach(values, resource.Cast[int32](src.data))
	}
	if l.typ.HasInfinity() {
		return l.convertMoments(values)
	}
	if err := l.toMicroseconds(values); err != nil {
		return err
	}
	if l.typ.Kind != column.KindUBigInt && !within(l.typ, values) {
		return l.outOfRange()
	}
	if l.typ.Class() == column.ClassWide {
		wide := column.Values[column.Int128](dst)
		for i := len(values) - 1; i >= 0; i-- { // backwards, since the two overlap
			wide[i] = column.Int128From(values[i])
			if l.typ.Kind == column.KindUBigInt {
				wide[i].Hi = 0
			}
		}
	}
	return nil
}

func within(t column.Type, values []int64) bool {
	least, greatest := t.Range()
	lo, hi := simd.MinMaxInt64(values)
	return column.Int128From(lo).Compare(least) >= 0 && column.Int128From(hi).Compare(greatest) <= 0
}

func (l *leaf) outOfRange() error { return fmt.Errorf("a value is out of range for %s", l.typ) }
