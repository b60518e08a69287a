// Package postgres has what Cairn knows of PostgreSQL's types, text forms and settings, for its dialect, its catalog and its protocol.
package postgres

import "github.com/cairn/cairn/column"

// A Type is one of PostgreSQL's scalar types, with the numbers that its clients know by heart.
type Type struct {
	OID, ArrayOID uint32
	// Name is the catalog's, and SQLName the standard's.
	Name, SQLName string
	// Size is in bytes, or -1 if it varies.
	Size int16
	// Category is pg_type's letter for the kind of value.
	Category string
	// Own is the type of Cairn's that holds its values.
	Own column.Type
}

// The types that Cairn's values travel as.
var (
	Bool        = Type{16, 1000, "bool", "boolean", 1, "B", column.Boolean}
	Bytea       = Type{17, 1001, "bytea", "bytea", -1, "U", column.Blob}
	Int8        = Type{20, 1016, "int8", "bigint", 8, "N", column.BigInt}
	Int2        = Type{21, 1005, "int2", "smallint", 2, "N", column.SmallInt}
	Int4        = Type{23, 1007, "int4", "integer", 4, "N", column.Integer}
	Text        = Type{25, 1009, "text", "text", -1, "S", column.Varchar}
	JSON        = Type{114, 199, "json", "json", -1, "U", column.JSON}
	Float4      = Type{700, 1021, "float4", "real", 4, "N", column.Float}
	Float8      = Type{701, 1022, "float8", "double precision", 8, "N", column.Double}
	Varchar     = Type{1043, 1015, "varchar", "character varying", -1, "S", column.Varchar}
	Date        = Type{1082, 1182, "date", "date", 4, "D", column.Date}
	Time        = Type{1083, 1183, "time", "time without time zone", 8, "D", column.Time}
	Timestamp   = Type{1114, 1115, "timestamp", "timestamp without time zone", 8, "D", column.Timestamp}
	TimestampTZ = Type{1184, 1185, "timestamptz", "timestamp with time zone", 8, "D", column.TimestampTZ}
	Interval    = Type{1186, 1187, "interval", "interval", 16, "T", column.Interval}
	Numeric     = Type{1700, 1231, "numeric", "numeric", -1, "N", column.Decimal(column.MaxPrecision, 18)}
	UUID        = Type{2950, 2951, "uuid", "uuid", 16, "U", column.UUID}
	JSONB       = Type{3802, 3807, "jsonb", "jsonb", -1, "U", column.JSON}

	Types = []Type{Bool, Bytea, Int8, Int2, Int4, Text, JSON, Float4, Float8, Varchar, Date, Time, Timestamp, TimestampTZ, Interval, Numeric, UUID, JSONB}
)

// byKind has the least type that holds all values of a kind. One that is missing, such as TIMESTAMP_NS, travels as text.
var byKind = map[column.Kind]Type{
	column.KindBoolean: Bool, column.KindTinyInt: Int2, column.KindUTinyInt: Int2, column.KindSmallInt: Int2,
	column.KindUSmallInt: Int4, column.KindInteger: Int4, column.KindUInteger: Int8, column.KindBigInt: Int8,
	column.KindUBigInt: Numeric, column.KindHugeInt: Numeric, column.KindDecimal: Numeric, column.KindFloat: Float4, column.KindDouble: Float8,
	column.KindBlob: Bytea, column.KindUUID: UUID, column.KindDate: Date, column.KindTime: Time, column.KindTimestamp: Timestamp,
	column.KindTimestampTZ: TimestampTZ, column.KindInterval: Interval, column.KindJSON: JSON,
}

// Int2Vector is the list in which the catalog keeps an index's options. SQL can subscript it, but clients expect its numbers as
// text with spaces between. The name of its element marks it.
var Int2Vector = func() column.Type {
	t := column.List(column.SmallInt)
	t.Children()[0].Name = vectorElement
	return t
}()

const vectorElement = "int2vector"

func isVector(t column.Type) bool {
	return t.Kind == column.KindList && t.Children()[0].Name == vectorElement
}

// IsArray is false for a list of lists, since PostgreSQL's arrays are rectangular. Like structs and maps, it travels as JSON.
func IsArray(t column.Type) bool {
	return t.Kind == column.KindList && !t.Element().IsNested() && !isVector(t)
}

// ScalarFor returns the type that a client sees for one that is not an array.
func ScalarFor(t column.Type) Type {
	if s, ok := byKind[t.Kind]; ok {
		return s
	}
	if t.IsNested() && !isVector(t) {
		return JSON
	}
	return Text
}

// OID returns the type that a client sees, and its size.
func OID(t column.Type) (oid uint32, size int16) {
	if IsArray(t) {
		return ScalarFor(t.Element()).ArrayOID, -1
	}
	return ScalarFor(t).OID, ScalarFor(t).Size
}

// Name returns the catalog's name of the type that a client sees, such as int4 or _text.
func Name(t column.Type) string {
	if IsArray(t) {
		return "_" + ScalarFor(t.Element()).Name
	}
	return ScalarFor(t).Name
}

// Modifier returns a DECIMAL's digits as PostgreSQL packs them, or -1.
func Modifier(t column.Type) int32 {
	if IsArray(t) {
		t = t.Element()
	}
	if t.Kind != column.KindDecimal {
		return -1
	}
	return int32(t.Precision)<<16 + int32(t.Scale) + 4
}

// TypeOf returns the type for one that a client has named, or column.Null if there is none.
func TypeOf(oid uint32) column.Type {
	for _, s := range Types {
		switch oid {
		case s.OID:
			return s.Own
		case s.ArrayOID:
			return column.List(s.Own)
		}
	}
	return column.Null
}
