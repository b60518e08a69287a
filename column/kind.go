package column

import (
	"math"

	"github.com/cairn/cairn/internal/calendar"
)

// Kind is a type without its parameters. The numbers are stored, so new kinds go last, and their order means nothing.
//
// To add a kind, give it a row in kindRows and run the linter, which names each switch and map that must
// handle it. Those are marked with the comment exhaustive:enforce.
type Kind uint8

// The kinds. KindNull is the type of a NULL that nothing has given a type.
const (
	KindNull Kind = iota
	KindBoolean
	KindTinyInt
	KindSmallInt
	KindInteger
	KindBigInt
	KindHugeInt
	KindUTinyInt
	KindUSmallInt
	KindUInteger
	KindUBigInt
	KindFloat
	KindDouble
	KindDecimal
	KindVarchar
	KindBlob
	KindUUID
	KindDate
	KindTime
	KindTimestamp
	KindTimestampNS
	KindTimestampTZ
	KindInterval
	KindJSON
	KindList
	KindStruct
	KindMap
	KindEnum
	KindTimeTZ
)

// Class says how values are held in memory. There are few classes, so that a function, an
// operator or an encoding is written once for many types.
type Class uint8

const (
	// ClassInt is int64: BOOLEAN (0 or 1), the integers that fit, DECIMAL to 18 digits (unscaled),
	// DATE (days since 1970), TIME (microseconds since midnight) and the timestamps (microseconds
	// or, for TIMESTAMP_NS, nanoseconds since 1970 UTC). The untyped NULL, ENUM and TIMETZ are here too.
	ClassInt Class = iota
	// ClassWide is Int128: HUGEINT, UBIGINT, longer DECIMALs and UUID (see Int128FromUUID).
	ClassWide
	// ClassFloat is float64: DOUBLE, and FLOAT, whose values are always rounded to 32 bits.
	ClassFloat
	// ClassInterval is IntervalValue.
	ClassInterval
	// ClassBytes is a Span of the vector's heap: VARCHAR, BLOB and JSON.
	ClassBytes
	// ClassList is a Span of the vector's one child: LIST, and MAP as a list of (key, value).
	ClassList
	// ClassStruct has only children, one per field.
	ClassStruct
)

// A kindRow has what all code needs to know of a kind.
type kindRow struct {
	name   string
	class  Class
	traits trait
	// held is the range of the numbers that a kind of ClassInt or ClassWide holds. That of a DECIMAL follows from its precision.
	held heldRange
}

// A trait is a family that a kind belongs to. The Is methods of Type describe them.
type trait uint16

const (
	scalar trait = 1 << iota
	numeric
	integer
	unsigned
	temporal
	moment
	infinite
	timestamp

	signedTraits    = scalar | numeric | integer
	unsignedTraits  = signedTraits | unsigned
	timeTraits      = scalar | temporal | moment
	timestampTraits = timeTraits | infinite | timestamp
)

type heldRange struct{ lo, hi Int128 }

func signedBits(bits int) heldRange {
	return heldRange{Int128From(-1 << (bits - 1)), Int128From(1<<(bits-1) - 1)}
}

func upTo(hi uint64) heldRange { return heldRange{hi: Int128{Lo: hi}} }

// unbounded serves the kinds that have no range of their own.
var unbounded = signedBits(64)

var anyInt128 = heldRange{Int128{Hi: math.MinInt64}, Int128{Lo: math.MaxUint64, Hi: math.MaxInt64}}

//exhaustive:enforce
var kindRows = map[Kind]kindRow{
	KindNull:        {"NULL", ClassInt, scalar, signedBits(64)},
	KindBoolean:     {"BOOLEAN", ClassInt, scalar, upTo(1)},
	KindTinyInt:     {"TINYINT", ClassInt, signedTraits, signedBits(8)},
	KindSmallInt:    {"SMALLINT", ClassInt, signedTraits, signedBits(16)},
	KindInteger:     {"INTEGER", ClassInt, signedTraits, signedBits(32)},
	KindBigInt:      {"BIGINT", ClassInt, signedTraits, signedBits(64)},
	KindHugeInt:     {"HUGEINT", ClassWide, signedTraits, anyInt128},
	KindUTinyInt:    {"UTINYINT", ClassInt, unsignedTraits, upTo(math.MaxUint8)},
	KindUSmallInt:   {"USMALLINT", ClassInt, unsignedTraits, upTo(math.MaxUint16)},
	KindUInteger:    {"UINTEGER", ClassInt, unsignedTraits, upTo(math.MaxUint32)},
	KindUBigInt:     {"UBIGINT", ClassWide, unsignedTraits, upTo(math.MaxUint64)},
	KindFloat:       {"FLOAT", ClassFloat, scalar | numeric, unbounded},
	KindDouble:      {"DOUBLE", ClassFloat, scalar | numeric, unbounded},
	KindDecimal:     {"DECIMAL", ClassInt, scalar | numeric, unbounded},
	KindVarchar:     {"VARCHAR", ClassBytes, scalar, unbounded},
	KindBlob:        {"BLOB", ClassBytes, scalar, unbounded},
	KindUUID:        {"UUID", ClassWide, scalar, anyInt128},
	KindDate:        {"DATE", ClassInt, timeTraits | infinite, signedBits(32)},
	KindTime:        {"TIME", ClassInt, timeTraits, upTo(calendar.MicrosPerDay)},
	KindTimestamp:   {"TIMESTAMP", ClassInt, timestampTraits, signedBits(64)},
	KindTimestampNS: {"TIMESTAMP_NS", ClassInt, timestampTraits, signedBits(64)},
	KindTimestampTZ: {"TIMESTAMPTZ", ClassInt, timestampTraits, signedBits(64)},
	KindTimeTZ:      {"TIMETZ", ClassInt, 0, upTo(uint64(PackTimeTZ(calendar.MicrosPerDay, -MaxTimeOffset)))},
	KindInterval:    {"INTERVAL", ClassInterval, scalar | temporal, unbounded},
	KindJSON:        {"JSON", ClassBytes, scalar, unbounded},
	KindEnum:        {"ENUM", ClassInt, 0, upTo(math.MaxUint32)},
	KindList:        {"LIST", ClassList, 0, unbounded},
	KindStruct:      {"STRUCT", ClassStruct, 0, unbounded},
	KindMap:         {"MAP", ClassList, 0, unbounded},
}

// kinds is kindRows as an array that any Kind can index, so that a look-up is one load with no bounds check.
var kinds = func() (rows [math.MaxUint8 + 1]kindRow) {
	for kind, row := range kindRows {
		rows[kind] = row
	}
	return rows
}()

func (k Kind) String() string { return kinds[k].name }

func (k Kind) has(t trait) bool { return kinds[k].traits&t != 0 }

// IsScalar reports whether k is a known kind that is not nested, and that files can hold: neither ENUM nor TIMETZ.
func (k Kind) IsScalar() bool { return k.has(scalar) }

// IsInteger reports whether t is a signed or unsigned integer type.
func (t Type) IsInteger() bool { return t.Kind.has(integer) }

// IsUnsigned reports whether t is an unsigned integer type.
func (t Type) IsUnsigned() bool { return t.Kind.has(unsigned) }

// IsNumeric reports whether t is an integer, floating-point or decimal type.
func (t Type) IsNumeric() bool { return t.Kind.has(numeric) }

// IsTemporal reports whether t is DATE, TIME, a timestamp or INTERVAL.
func (t Type) IsTemporal() bool { return t.Kind.has(temporal) }

// IsMoment reports whether t is DATE, TIME or a timestamp, whose Go type is time.Time.
func (t Type) IsMoment() bool { return t.Kind.has(moment) }

// HasInfinity reports whether t is DATE or a timestamp.
func (t Type) HasInfinity() bool { return t.Kind.has(infinite) }

// IsTimestamp reports whether t is one of the three timestamp types.
func (t Type) IsTimestamp() bool { return t.Kind.has(timestamp) }

// Range returns the least and greatest number that a type of ClassInt or ClassWide holds.
func (t Type) Range() (lo, hi Int128) {
	if t.Kind == KindDecimal {
		hi, _ = Pow10(int(t.Precision)).Sub(Int128From(1))
		return hi.Neg(), hi
	}
	held := &kinds[t.Kind].held
	return held.lo, held.hi
}

// Holds reports whether an integer type has all the values of another.
func (t Type) Holds(other Type) bool {
	lo, hi := t.Range()
	least, greatest := other.Range()
	return lo.Compare(least) <= 0 && hi.Compare(greatest) >= 0
}

// Digits returns the precision and scale of the DECIMAL that stands in for an integer or decimal type.
func (t Type) Digits() (precision, scale int) {
	if t.Kind == KindDecimal {
		return int(t.Precision), int(t.Scale)
	}
	_, hi := t.Range()
	for precision = 1; precision < MaxPrecision && Pow10(precision).Compare(hi) <= 0; {
		precision++
	}
	return precision, 0
}
