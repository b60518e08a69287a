// Package pgvalue turns Cairn's values into PostgreSQL's text and binary forms, and back.
package pgvalue

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cairn/cairn/column"
)

// A scalar is one of PostgreSQL's types. A Size of -1 says that it varies.
type scalar struct {
	oid, array uint32
	size       int16
	// own is the type that holds all its values.
	own column.Type
}

var (
	boolean     = scalar{pgtype.BoolOID, pgtype.BoolArrayOID, 1, column.Boolean}
	int2        = scalar{pgtype.Int2OID, pgtype.Int2ArrayOID, 2, column.SmallInt}
	int4        = scalar{pgtype.Int4OID, pgtype.Int4ArrayOID, 4, column.Integer}
	bigint      = scalar{pgtype.Int8OID, pgtype.Int8ArrayOID, 8, column.BigInt}
	float4      = scalar{pgtype.Float4OID, pgtype.Float4ArrayOID, 4, column.Float}
	float8      = scalar{pgtype.Float8OID, pgtype.Float8ArrayOID, 8, column.Double}
	numeric     = scalar{pgtype.NumericOID, pgtype.NumericArrayOID, -1, column.Decimal(column.MaxPrecision, 18)}
	text        = scalar{pgtype.TextOID, pgtype.TextArrayOID, -1, column.Varchar}
	varchar     = scalar{pgtype.VarcharOID, pgtype.VarcharArrayOID, -1, column.Varchar}
	bytea       = scalar{pgtype.ByteaOID, pgtype.ByteaArrayOID, -1, column.Blob}
	uuid        = scalar{pgtype.UUIDOID, pgtype.UUIDArrayOID, 16, column.UUID}
	date        = scalar{pgtype.DateOID, pgtype.DateArrayOID, 4, column.Date}
	timeOfDay   = scalar{pgtype.TimeOID, pgtype.TimeArrayOID, 8, column.Time}
	timestamp   = scalar{pgtype.TimestampOID, pgtype.TimestampArrayOID, 8, column.Timestamp}
	timestamptz = scalar{pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, 8, column.TimestampTZ}
	interval    = scalar{pgtype.IntervalOID, pgtype.IntervalArrayOID, 16, column.Interval}
	json        = scalar{pgtype.JSONOID, pgtype.JSONArrayOID, -1, column.JSON}
	jsonb       = scalar{pgtype.JSONBOID, pgtype.JSONBArrayOID, -1, column.JSON}

	scalars = []scalar{boolean, int2, int4, bigint, float4, float8, numeric, text, varchar, bytea, uuid, date, timeOfDay, timestamp, timestamptz, interval, json, jsonb}

	// byKind has the least type that holds all values of a kind. One that is missing, such as TIMESTAMP_NS, travels as text.
	byKind = map[column.Kind]scalar{
		column.KindBoolean: boolean, column.KindTinyInt: int2, column.KindUTinyInt: int2, column.KindSmallInt: int2,
		column.KindUSmallInt: int4, column.KindInteger: int4, column.KindUInteger: bigint, column.KindBigInt: bigint,
		column.KindUBigInt: numeric, column.KindHugeInt: numeric, column.KindDecimal: numeric, column.KindFloat: float4, column.KindDouble: float8,
		column.KindBlob: bytea, column.KindUUID: uuid, column.KindDate: date, column.KindTime: timeOfDay, column.KindTimestamp: timestamp,
		column.KindTimestampTZ: timestamptz, column.KindInterval: interval, column.KindJSON: json,
	}
)

// isArray is false for a list of lists, since PostgreSQL's arrays are rectangular. Like structs and maps, it travels as JSON.
func isArray(t column.Type) bool { return t.Kind == column.KindList && !t.Element().IsNested() }

func scalarFor(t column.Type) scalar {
	if s, ok := byKind[t.Kind]; ok {
		return s
	}
	if t.IsNested() {
		return json
	}
	return text
}

// OID returns the type that a client sees, and its size.
func OID(t column.Type) (oid uint32, size int16) {
	if isArray(t) {
		return scalarFor(t.Element()).array, -1
	}
	return scalarFor(t).oid, scalarFor(t).size
}

// TypeOf returns the type for one that a client has named, or column.Null if there is none.
func TypeOf(oid uint32) column.Type {
	for _, s := range scalars {
		switch oid {
		case s.oid:
			return s.own
		case s.array:
			return column.List(s.own)
		}
	}
	return column.Null
}
