// Package pgvalue turns Cairn's values into PostgreSQL's text and binary forms, and back.
package pgvalue

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
)

// A Codec converts the values of one connection. It is for one goroutine.
type Codec struct {
	// Zone is the connection's time zone.
	Zone  *time.Location
	types *pgtype.Map
	err   error
}

func (c *Codec) typeMap() *pgtype.Map {
	if c.types == nil {
		c.types = pgtype.NewMap()
	}
	return c.types
}

// Err returns, and forgets, the first value that a Writer could not write.
func (c *Codec) Err() (err error) {
	err, c.err = c.err, nil
	return err
}

// Writer returns what appends a value of a type, in the text or the binary form of its OID.
func (c *Codec) Writer(t column.Type, inBinary bool) column.Formatter {
	switch {
	case postgres.IsArray(t) && inBinary:
		return binaryArray(postgres.ScalarFor(t.Element()).OID, c.Writer(t.Element(), true))
	case postgres.IsArray(t):
		return postgres.ArrayFormatter(c.Writer(t.Element(), false))
	case t.IsNested() && postgres.ScalarFor(t).OID == pgtype.JSONOID:
		return convert.JSONStyle{Zone: c.Zone, Document: func(dst, document []byte) []byte { return append(dst, document...) }}.Formatter(t)
	case inBinary:
		return c.binaryWriter(t)
	}
	return c.textWriter(t)
}

func (c *Codec) textWriter(t column.Type) column.Formatter {
	if t.Kind != column.KindInterval {
		return postgres.Formatter(t, c.Zone)
	}
	return func(dst []byte, v *column.Vector, row int) []byte {
		span := v.Interval(row)
		return c.encode(dst, pgtype.IntervalOID, pgtype.TextFormatCode, pgtype.Interval{Months: span.Months, Days: span.Days, Microseconds: span.Micros, Valid: true})
	}
}

func (c *Codec) encode(dst []byte, oid uint32, format int16, value any) []byte {
	longer, err := c.typeMap().Encode(oid, format, value, dst)
	if err != nil {
		c.err = err
		return dst
	}
	return longer
}

// PostgreSQL counts from 2000, and Cairn from 1970.
const (
	epochDays   = 10957
	epochMicros = epochDays * 24 * 3600 * 1e6
)

var order = binary.BigEndian

func (c *Codec) binaryWriter(t column.Type) column.Formatter {
	switch postgres.ScalarFor(t).OID {
	case pgtype.BoolOID:
		return func(dst []byte, v *column.Vector, row int) []byte { return append(dst, byte(v.Int(row))) }
	case pgtype.Int2OID:
		return func(dst []byte, v *column.Vector, row int) []byte { return order.AppendUint16(dst, uint16(v.Int(row))) }
	case pgtype.Int4OID:
		return func(dst []byte, v *column.Vector, row int) []byte { return order.AppendUint32(dst, uint32(v.Int(row))) }
	case pgtype.Int8OID, pgtype.TimeOID:
		return func(dst []byte, v *column.Vector, row int) []byte { return order.AppendUint64(dst, uint64(v.Int(row))) }
	case pgtype.Float4OID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			return order.AppendUint32(dst, math.Float32bits(float32(v.Float(row))))
		}
	case pgtype.Float8OID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			return order.AppendUint64(dst, math.Float64bits(v.Float(row)))
		}
	case pgtype.DateOID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			return order.AppendUint32(dst, uint32(c.sinceEpoch(v, row, epochDays)))
		}
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			return order.AppendUint64(dst, uint64(c.sinceEpoch(v, row, epochMicros)))
		}
	case pgtype.ByteaOID:
		return func(dst []byte, v *column.Vector, row int) []byte { return append(dst, v.Bytes(row)...) }
	case pgtype.UUIDOID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			id := v.Wide(row).UUID()
			return append(dst, id[:]...)
		}
	case pgtype.IntervalOID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			span := v.Interval(row)
			return order.AppendUint32(order.AppendUint32(order.AppendUint64(dst, uint64(span.Micros)), uint32(span.Days)), uint32(span.Months))
		}
	case pgtype.NumericOID:
		return func(dst []byte, v *column.Vector, row int) []byte {
			unscaled := v.Value(row).Wide()
			return c.encode(dst, pgtype.NumericOID, pgtype.BinaryFormatCode, pgtype.Numeric{Int: unscaled.Big(), Exp: -int32(t.Scale), Valid: true})
		}
	}
	return c.textWriter(t)
}

// sinceEpoch moves a date or a timestamp to PostgreSQL's count, whose infinities are the two ends of its integers.
func (c *Codec) sinceEpoch(v *column.Vector, row int, epoch int64) int64 {
	held, infinity := v.Int(row), v.Type.Infinity()
	switch {
	case held >= infinity:
		return infinity
	case held <= -infinity:
		return -infinity - 1
	case held < epoch-infinity:
		c.err = sqlstate.DatetimeFieldOverflow.Errorf("%s is too early for the binary form; cast it to VARCHAR", v.Value(row))
	}
	return held - epoch
}

// AppendSized appends a value after its length, which is -1 for NULL.
func AppendSized(dst []byte, write column.Formatter, v *column.Vector, row int) []byte {
	if v.IsNull(row) {
		return order.AppendUint32(dst, math.MaxUint32)
	}
	start := len(dst) + 4
	dst = write(append(dst, 0, 0, 0, 0), v, row)
	order.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// binaryArray writes: dimensions, a flag for NULLs, the element type; for a list that is not empty, its length and first index; the elements.
func binaryArray(oid uint32, element column.Formatter) column.Formatter {
	return func(dst []byte, v *column.Vector, row int) []byte {
		span := postgres.ElementsOf(v, row)
		dst = order.AppendUint32(dst, uint32(min(span.Len(), 1)))
		hasNulls := len(dst) + 3
		dst = order.AppendUint32(order.AppendUint32(dst, 0), oid)
		if span.Len() > 0 {
			dst = order.AppendUint32(order.AppendUint32(dst, uint32(span.Len())), 1)
		}
		for i := span.Start(); i < span.End(); i++ {
			if dst = AppendSized(dst, element, v.Children[0], i); v.Children[0].IsNull(i) {
				dst[hasNulls] = 1
			}
		}
		return dst
	}
}
