package db

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"io"
	"math"
	"reflect"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gobind"
	"github.com/cairn/cairn/internal/postgres"
)

type driverRows struct {
	rows     *Rows
	boxers   []gobind.Boxer // made for the first batch of several rows
	postgres bool           // the connection has that dialect
}

var (
	_ driver.RowsColumnTypeDatabaseTypeName = (*driverRows)(nil)
	_ driver.RowsColumnTypeScanType         = (*driverRows)(nil)
	_ driver.RowsColumnTypePrecisionScale   = (*driverRows)(nil)
	_ driver.RowsColumnTypeLength           = (*driverRows)(nil)
)

func (r *driverRows) Columns() []string {
	names := make([]string, len(r.rows.schema))
	for i, field := range r.rows.schema {
		names[i] = field.Name
	}
	return names
}

func (r *driverRows) Close() error { return r.rows.Close() }

func (r *driverRows) Next(values []driver.Value) error {
	if !r.rows.Next() {
		return cmp.Or(r.rows.err, io.EOF)
	}
	b, row := r.rows.batch, r.rows.row
	if r.boxers == nil && b.Len > 1 {
		for _, field := range r.rows.schema {
			r.boxers = append(r.boxers, driverBoxerFor(field.Type))
		}
	}
	for i, v := range b.Columns {
		switch {
		case v.IsNull(row):
			values[i] = nil
		case r.boxers == nil:
			values[i] = driverValue(v, row)
		default:
			values[i] = r.boxers[i](v, row)
		}
	}
	return nil
}

// driverValue is Value.Go, except where database/sql could not scan that into a string.
func driverValue(v *column.Vector, row int) any {
	switch {
	case v.Type.Kind == column.KindInterval:
		return column.IntervalText(v.Interval(row).String())
	case v.Type.Kind == column.KindUBigInt && v.Wide(row).Lo > math.MaxInt64:
		return v.Wide(row).Lo
	}
	return gobind.BoxAny(v, row)
}

func driverBoxerFor(t column.Type) gobind.Boxer {
	if t.Kind == column.KindInterval || t.Kind == column.KindUBigInt {
		return driverValue
	}
	return gobind.BoxerFor(t)
}

// Into returns what database/sql can scan a LIST, STRUCT, MAP or JSON value into, as in rows.Scan(db.Into(&tags)).
// The target points at a slice, a struct, a map, or anything else that [Rows.Scan] takes.
func Into(target any) sql.Scanner { return into{target} }

type into struct{ target any }

func (i into) Scan(src any) error { return column.StoreGo(i.target, src) }

func (r *driverRows) ColumnTypeDatabaseTypeName(i int) string {
	if r.postgres {
		return strings.ToUpper(postgres.Name(r.rows.schema[i].Type))
	}
	return r.rows.schema[i].Type.String()
}

func (r *driverRows) ColumnTypeScanType(i int) reflect.Type {
	t := r.rows.schema[i].Type
	if r.postgres && (t.Kind == column.KindJSON || postgres.IsArray(t)) {
		return reflect.TypeFor[[]byte]()
	}
	switch t.Kind {
	case column.KindNull, column.KindHugeInt:
		return reflect.TypeFor[any]()
	case column.KindInterval:
		return reflect.TypeFor[column.IntervalText]()
	case column.KindUBigInt:
		return reflect.TypeFor[uint64]()
	case column.KindStruct:
		return reflect.TypeFor[map[string]any]()
	}
	return reflect.TypeOf(column.NewInt(t, 0).Go())
}

func (r *driverRows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.rows.schema[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == column.KindDecimal
}

func (r *driverRows) ColumnTypeLength(i int) (length int64, ok bool) {
	if r.rows.schema[i].Type.Class() != column.ClassBytes {
		return 0, false
	}
	return math.MaxInt64, true
}
