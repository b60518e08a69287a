package arrow

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/internal/vecops"
)

// A converter turns the arrays of one column into a vector, which shares no memory with them.
type converter struct {
	column.Field
	vector   column.Vector
	children []*converter
	// note tells of nanoseconds that were dropped. If it is nil they are an error.
	note func(string)
	// zone is that in which an instant is read as a TIMESTAMP_NS.
	zone *time.Location

	positions []uint32
	maps      format.MapRepairer
	// encoded is the array of a dictionary's values, retained, and entries those values.
	encoded    arrow.ArrayData
	entries    *column.Vector
	dictionary column.Dictionary
}

func newConverter(field column.Field, note func(string), zone *time.Location) *converter {
	c := &converter{Field: field, note: note, zone: zone}
	for _, child := range field.Type.Children() {
		c.children = append(c.children, newConverter(column.Field{Name: field.Name, Type: child.Type}, note, zone))
	}
	return c
}

func (c *converter) release() {
	if c.encoded != nil {
		c.encoded.Release()
		c.encoded = nil
	}
	for _, child := range c.children {
		child.release()
	}
}

var errOffsets = errors.New("an offset or index points outside its array")

// convert returns the rows from start up to end, valid until the next call.
func (c *converter) convert(a arrow.Array, start, end int) (v *column.Vector, err error) {
	if start < 0 || start > end || end > a.Len() {
		return nil, errOffsets
	}
	switch a := a.(type) {
	case array.ExtensionArray:
		return c.convert(a.Storage(), start, end)
	case *array.Dictionary:
		return c.decode(a, a.Dictionary(), a.GetValueIndex, start, end)
	case *array.RunEndEncoded:
		return c.decode(a, a.Values(), a.GetPhysicalIndex, start, end)
	}
	v = &c.vector
	v.Reset(c.Type, end-start)
	if a.NullN() > 0 {
		for row := range v.Len {
			if c.Type.Kind == column.KindNull || a.IsNull(start+row) {
				v.SetNull(row)
			}
		}
	}
	switch c.Type.Class() {
	case column.ClassStruct:
		return v, c.convertStruct(a.(*array.Struct), start)
	case column.ClassList:
		return v, c.convertList(a.(array.ListLike), start)
	}
	if set := c.setter(a); set != nil {
		for row := range v.Len {
			if !v.IsNull(row) && !set(row, start+row) {
				return nil, fmt.Errorf("%s is not a value of %s", textform.QuoteText(a.ValueStr(start+row)), c.Type)
			}
		}
	} else if v.Len > 0 {
		copyNumbers(v, a, start)
	}
	return v, nil
}

func (c *converter) convertStruct(a *array.Struct, start int) error {
	v := &c.vector
	for i, child := range c.children {
		field, err := child.convert(a.Field(i), start, start+v.Len)
		if err != nil {
			return err
		}
		v.Children[i].Alias(field)
		if v.Nulls != nil {
			v.Children[i].OwnNulls().OrAt(0, v.Nulls)
		}
	}
	return nil
}

// convertList converts only the range of elements that these rows refer to, and makes their spans relative to its start.
func (c *converter) convertList(a array.ListLike, start int) error {
	v, lo, hi := &c.vector, int64(math.MaxInt64), int64(0)
	spans := column.Values[column.Span](v)
	for row := range spans {
		from, to := a.ValueOffsets(start + row)
		spans[row] = 0
		if v.IsNull(row) || from == to {
			continue
		}
		if from < 0 || to < from || to-from > column.MaxValueBytes {
			return errOffsets
		}
		spans[row], lo, hi = column.NewSpan(int(from), int(to-from)), min(lo, from), max(hi, to)
	}
	lo = min(lo, hi)
	elements, err := c.children[0].convert(a.ListValues(), int(lo), int(hi))
	if err != nil {
		return err
	}
	for row, span := range spans {
		if span.Len() > 0 {
			spans[row] = column.NewSpan(span.Start()-int(lo), span.Len())
		}
	}
	v.Children[0].Alias(elements)
	if c.Type.Kind == column.KindMap {
		return c.maps.Repair(v)
	}
	return nil
}

// decode reads an array of indexes into values. Strings stay codes.
func (c *converter) decode(a, values arrow.Array, indexOf func(int) int, start, end int) (*column.Vector, error) {
	if c.encoded != values.Data() {
		entries, err := c.convert(values, 0, values.Len())
		if err != nil {
			return nil, err
		}
		c.entries, c.dictionary = entries.Clone(nil), nil
		if c.Type.Class() == column.ClassBytes && entries.Form == column.Flat && entries.Nulls == nil {
			c.dictionary = vecops.NewDictionary(vecops.NewDictionaryID(), c.entries)
		}
		c.release()
		c.encoded = values.Data()
		c.encoded.Retain()
	}
	v := &c.vector
	c.positions = c.positions[:0]
	for row := start; row < end; row++ {
		index := 0
		if !a.IsNull(row) {
			if index = indexOf(row); index < 0 || index >= c.entries.Len {
				return nil, errOffsets
			}
		}
		c.positions = append(c.positions, uint32(index))
	}
	switch {
	case c.entries.Len == 0:
		v.Reset(c.Type, end-start)
		for row := range v.Len {
			v.SetNull(row)
		}
	case c.dictionary != nil:
		column.WrapNarrow(v, c.Type, c.positions, 0, uint64(c.entries.Len-1))
		v.SetDictionary(c.Type, c.dictionary)
	default:
		column.Gather(v, c.entries, c.positions)
	}
	for row := range v.Len {
		if a.IsNull(start + row) {
			markNull(v, row)
		}
	}
	return v, nil
}

func markNull(v *column.Vector, row int) {
	v.OwnNulls().Set(row)
	if v.Type.Kind == column.KindStruct {
		for _, child := range v.Children {
			markNull(child, row)
		}
	}
}

// copyNumbers serves the types whose every bit pattern is a value.
func copyNumbers(v *column.Vector, a arrow.Array, start int) {
	ints, floats := column.Values[int64](v), column.Values[float64](v)
	switch a := a.(type) {
	case *array.Int8:
		convertEach(ints, a.Values()[start:])
	case *array.Int16:
		convertEach(ints, a.Values()[start:])
	case *array.Int32:
		convertEach(ints, a.Values()[start:])
	case *array.Int64:
		convertEach(ints, a.Values()[start:])
	case *array.Uint8:
		convertEach(ints, a.Values()[start:])
	case *array.Uint16:
		convertEach(ints, a.Values()[start:])
	case *array.Uint32:
		convertEach(ints, a.Values()[start:])
	case *array.Date32:
		for row, days := range a.Values()[start:][:len(ints)] {
			ints[row] = max(int64(days), -math.MaxInt32) // the least number is -infinity too
		}
	case *array.Float32:
		convertEach(floats, a.Values()[start:])
	case *array.Float64:
		convertEach(floats, a.Values()[start:])
	}
}

// A setter writes element i of an array into a row, and reports whether it is a value of the type.
type setter func(row, i int) bool

// setter returns nil for the arrays that copyNumbers serves.
func (c *converter) setter(a arrow.Array) setter {
	v := &c.vector
	ints, wide, parse := column.Values[int64](v), column.Values[column.Int128](v), column.ParserFor(c.Type, nil)
	switch a := a.(type) {
	case *array.Boolean:
		return func(row, i int) bool {
			ints[row] = 0
			if a.Value(i) {
				ints[row] = 1
			}
			return true
		}
	case *array.Uint64:
		return func(row, i int) bool { wide[row] = column.Int128{Lo: a.Value(i)}; return true }
	case *array.Float16:
		return func(row, i int) bool {
			column.Values[float64](v)[row] = format.Float16(a.Value(i).Uint16())
			return true
		}
	case interface{ Value(int) string }:
		return func(row, i int) bool {
			text := a.Value(i)
			return parse(v, row, unsafe.Slice(unsafe.StringData(text), len(text)))
		}
	case interface{ Value(int) []byte }:
		if c.Type.Kind == column.KindUUID {
			return func(row, i int) bool { wide[row] = column.Int128FromUUID([16]byte(a.Value(i))); return true }
		}
		return func(row, i int) bool { v.SetBytes(row, a.Value(i)); return len(a.Value(i)) <= column.MaxValueBytes }
	}
	if set := c.decimalSetter(a); set != nil {
		return set
	}
	return c.timeSetter(a)
}

func (c *converter) decimalSetter(a arrow.Array) setter {
	var at func(int) (column.Int128, bool)
	switch a := a.(type) {
	case *array.Decimal32:
		at = func(i int) (column.Int128, bool) { return column.Int128From(int64(a.Value(i))), true }
	case *array.Decimal64:
		at = func(i int) (column.Int128, bool) { return column.Int128From(int64(a.Value(i))), true }
	case *array.Decimal128:
		at = func(i int) (column.Int128, bool) {
			return column.Int128{Lo: a.Value(i).LowBits(), Hi: a.Value(i).HighBits()}, true
		}
	case *array.Decimal256:
		at = func(i int) (column.Int128, bool) { return column.Int128FromBig(a.Value(i).BigInt()) }
	default:
		return nil
	}
	lo, hi := c.Type.Range()
	return func(row, i int) bool {
		n, ok := at(i)
		c.vector.SetValue(row, column.NewWide(c.Type, n))
		return ok && n.Compare(lo) >= 0 && n.Compare(hi) <= 0
	}
}

// timeSetter returns the setter for an array of dates, times, timestamps or intervals, or nil for any other. It converts
// the unit to microseconds, and refuses what overflows. Nanoseconds are dropped with a note or, if there is nobody to
// tell, refused.
func (c *converter) timeSetter(a arrow.Array) setter {
	ints, intervals := column.Values[int64](&c.vector), column.Values[column.IntervalValue](&c.vector)
	var unit arrow.TimeUnit
	if t, ok := a.DataType().(arrow.TemporalWithUnit); ok {
		unit = t.TimeUnit()
	}
	noted := false
	micros := func(dst *int64, n int64, unit arrow.TimeUnit) bool {
		if unit != arrow.Nanosecond {
			factor := unit.Multiplier().Microseconds()
			*dst = n * factor
			return *dst/factor == n
		}
		*dst = n/1000 + n%1000>>63
		if n%1000 != 0 && !noted && c.note != nil {
			noted = true
			c.note(fmt.Sprintf("column %s has nanoseconds, which were dropped: %s holds microseconds", textform.QuoteName(c.Name), c.Type))
		}
		return n%1000 == 0 || noted
	}
	timeOfDay := func(row int, n int64) bool {
		return micros(&ints[row], n, unit) && uint64(ints[row]) <= calendar.MicrosPerDay
	}
	interval := func(row int, months, days int32, n int64, unit arrow.TimeUnit) bool {
		intervals[row].Months, intervals[row].Days = months, days
		return micros(&intervals[row].Micros, n, unit)
	}
	switch a := a.(type) {
	case *array.Date64:
		const millisPerDay = calendar.MicrosPerDay / 1000
		return func(row, i int) bool {
			ints[row] = int64(a.Value(i)) / millisPerDay
			return a.Value(i)%millisPerDay == 0 && ints[row] == int64(int32(ints[row]))
		}
	case *array.Time32:
		return func(row, i int) bool { return timeOfDay(row, int64(a.Value(i))) }
	case *array.Time64:
		return func(row, i int) bool { return timeOfDay(row, int64(a.Value(i))) }
	case *array.Timestamp:
		zoned := c.Type.Kind == column.KindTimestampNS && a.DataType().(*arrow.TimestampType).TimeZone != ""
		if c.Type.Kind == column.KindTimestampNS && !zoned {
			unit = arrow.Microsecond // as it is
		}
		earliest, _ := c.Type.FiniteRange()
		return func(row, i int) (fits bool) {
			if sign := c.Type.InfinitySign(int64(a.Value(i))); sign != 0 { // DuckDB writes it alike in every unit
				ints[row] = sign * c.Type.Infinity()
				return true
			}
			if zoned {
				ints[row], fits = nanosecondsIn(c.zone, int64(a.Value(i)), unit.Multiplier())
				return fits
			}
			return micros(&ints[row], int64(a.Value(i)), unit) && ints[row] >= earliest
		}
	case *array.Duration:
		return func(row, i int) bool { return interval(row, 0, 0, int64(a.Value(i)), unit) }
	case *array.MonthInterval:
		return func(row, i int) bool { return interval(row, int32(a.Value(i)), 0, 0, arrow.Second) }
	case *array.DayTimeInterval:
		return func(row, i int) bool {
			return interval(row, 0, a.Value(i).Days, int64(a.Value(i).Milliseconds), arrow.Millisecond)
		}
	case *array.MonthDayNanoInterval:
		return func(row, i int) bool {
			value := a.Value(i)
			return interval(row, value.Months, value.Days, value.Nanoseconds, arrow.Nanosecond)
		}
	}
	return nil
}
