package parquet

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
)

// The lengths of the types that are stored as fixed-length bytes.
const (
	float16Bytes  = 2
	intervalBytes = 12
	int96Bytes    = 12
	wideBytes     = 16
)

// A scalar says how the values of a physical type become those of a SQL type.
type scalar struct {
	typ      column.Type
	physical pq.Type
	// width is the bytes of a plain value, and zero for BYTE_ARRAY. Booleans are unpacked to four.
	width int
	// unit is that of stored durations, and of times and timestamps if it is not the type's own.
	unit time.Duration
	// localTo, unless nil, is the zone on whose clock the stored instants are read.
	localTo *time.Location
	// unordered says that minimum and maximum have no meaning.
	unordered bool
	// spelled says that a type that Parquet or its readers lack is stored as text.
	spelled bool
}

var unannotated = [...]scalar{
	pq.Boolean: {typ: column.Boolean, width: 4},
	pq.Int32:   {typ: column.Integer, width: 4}, pq.Int64: {typ: column.BigInt, width: 8},
	pq.Int96: {typ: column.Timestamp, width: int96Bytes, unordered: true},
	pq.Float: {typ: column.Float, width: 4}, pq.Double: {typ: column.Double, width: 8},
	pq.ByteArray: {typ: column.Blob}, pq.FixedLenByteArray: {typ: column.Blob},
}

var integers = map[pq.IntType]column.Type{
	{BitWidth: 8, IsSigned: true}: column.TinyInt, {BitWidth: 8}: column.UTinyInt,
	{BitWidth: 16, IsSigned: true}: column.SmallInt, {BitWidth: 16}: column.USmallInt,
	{BitWidth: 32, IsSigned: true}: column.Integer, {BitWidth: 32}: column.UInteger,
	{BitWidth: 64, IsSigned: true}: column.BigInt, {BitWidth: 64}: column.UBigInt,
}

// scalarOf returns how to read a leaf or, with a stand-in, why it cannot be read.
func scalarOf(e *pq.SchemaElement, binaryAsString bool) (scalar, error) {
	refused := scalar{typ: column.Blob, physical: e.Type.V, unordered: true}
	if e.Type.V < 0 || int(e.Type.V) >= len(unannotated) {
		return refused, fmt.Errorf("the physical type %d is not supported", e.Type.V)
	}
	s := unannotated[e.Type.V]
	if s.physical = e.Type.V; s.physical == pq.FixedLenByteArray {
		if s.width = int(e.TypeLength.V); s.width <= 0 || s.width > column.MaxValueBytes {
			return refused, damaged("values cannot have the fixed length %d", s.width)
		}
	}
	switch logical := annotation(e); {
	case logical != nil:
		if !s.annotate(logical) {
			return refused, fmt.Errorf("the type %s, stored as %s, is not supported", logical, s.physical)
		}
	case e.ConvertedType.V == deprecated.Interval && s.isFixed(intervalBytes):
		s.typ, s.unordered = column.Interval, true
	case binaryAsString && s.isBytes():
		s.typ = column.Varchar
	}
	return s, nil
}

func (s *scalar) isBytes() bool   { return s.physical >= pq.ByteArray }
func (s *scalar) isInteger() bool { return s.physical == pq.Int32 || s.physical == pq.Int64 }

func (s *scalar) isFixed(width int) bool {
	return s.physical == pq.FixedLenByteArray && s.width == width
}

// annotate applies a logical type, and reports whether it suits the physical one.
func (s *scalar) annotate(logical pq.LogicalTypeValue) (ok bool) {
	switch t := logical.(type) {
	case *pq.StringType, *pq.EnumType:
		s.typ, ok = column.Varchar, s.isBytes()
	case *pq.JsonType:
		s.typ, ok = column.JSON, s.isBytes()
	case *pq.UUIDType:
		s.typ, ok = column.UUID, s.isFixed(wideBytes)
	case *pq.Float16Type:
		s.typ, ok = column.Float, s.isFixed(float16Bytes)
	case *pq.DateType:
		s.typ, ok = column.Date, s.physical == pq.Int32
	case *pq.IntType:
		s.typ, ok = integers[*t]
		ok = ok && s.isInteger() && int(t.BitWidth) <= 8*s.width
	case *pq.DecimalType:
		s.typ = column.Decimal(int(t.Precision), int(t.Scale))
		ok = (s.isInteger() || s.isBytes()) && 0 <= t.Scale && max(t.Scale, 1) <= t.Precision && t.Precision <= column.MaxPrecision
	case *pq.TimeType:
		ok = s.isInteger() && s.setTime(column.Time, t.Unit)
	case *pq.TimestampType:
		typ := column.Timestamp
		if t.IsAdjustedToUTC {
			typ = column.TimestampTZ
		}
		ok = s.physical == pq.Int96 || s.physical == pq.Int64 && s.setTime(typ, t.Unit)
	case *pq.NullType:
		s.typ, s.unordered, ok = column.Null, true, true
	default: // BSON and the geospatial types are read as they are stored
		s.unordered, ok = true, true
	}
	return ok
}

func (s *scalar) setTime(t column.Type, unit pq.TimeUnit) bool {
	if unit.Value == nil {
		return false
	}
	switch stored := unit.Value.Duration(); {
	case stored == time.Microsecond:
		s.typ = t
	case stored == time.Nanosecond && t.Kind == column.KindTimestamp:
		s.typ = column.TimestampNS
	default:
		s.typ, s.unit = t, stored
	}
	return true
}
