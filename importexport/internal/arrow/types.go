// Package arrow turns rows into Apache Arrow's record batches and back, and reads and writes its
// IPC files and streams.
package arrow

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/textform"
)

const (
	extensionKey = "ARROW:extension:name"
	// typeKey names the type of a field that is written as text. Readers warn of extensions that they do not know.
	typeKey = "cairn.type"
)

// extensions name the types that Arrow stores as another.
var extensions = map[column.Kind]string{column.KindUUID: "arrow.uuid", column.KindJSON: "arrow.json", column.KindHugeInt: "cairn.hugeint"}

// scalars has the Arrow type of each kind, or nil where fieldsFor builds it from the parameters. Queries give an ENUM or a TIMETZ as text.
//
//exhaustive:enforce
var scalars = map[column.Kind]arrow.DataType{
	column.KindNull: arrow.Null, column.KindBoolean: arrow.FixedWidthTypes.Boolean,
	column.KindTinyInt: arrow.PrimitiveTypes.Int8, column.KindUTinyInt: arrow.PrimitiveTypes.Uint8,
	column.KindSmallInt: arrow.PrimitiveTypes.Int16, column.KindUSmallInt: arrow.PrimitiveTypes.Uint16,
	column.KindInteger: arrow.PrimitiveTypes.Int32, column.KindUInteger: arrow.PrimitiveTypes.Uint32,
	column.KindBigInt: arrow.PrimitiveTypes.Int64, column.KindUBigInt: arrow.PrimitiveTypes.Uint64,
	column.KindFloat: arrow.PrimitiveTypes.Float32, column.KindDouble: arrow.PrimitiveTypes.Float64,
	column.KindVarchar: arrow.BinaryTypes.String, column.KindJSON: arrow.BinaryTypes.String, column.KindBlob: arrow.BinaryTypes.Binary,
	column.KindHugeInt: &arrow.Decimal128Type{Precision: column.MaxPrecision}, column.KindUUID: &arrow.FixedSizeBinaryType{ByteWidth: 16},
	column.KindDate: arrow.FixedWidthTypes.Date32, column.KindTime: arrow.FixedWidthTypes.Time64us,
	column.KindTimestamp: &arrow.TimestampType{Unit: arrow.Microsecond}, column.KindTimestampNS: &arrow.TimestampType{Unit: arrow.Nanosecond},
	column.KindTimestampTZ: arrow.FixedWidthTypes.Timestamp_us, column.KindInterval: arrow.FixedWidthTypes.MonthDayNanoInterval,
	column.KindDecimal: nil, column.KindEnum: nil, column.KindTimeTZ: nil, column.KindList: nil, column.KindStruct: nil, column.KindMap: nil,
}

func fieldsFor(schema column.Schema, nativeIntervals bool) []arrow.Field {
	fields := make([]arrow.Field, len(schema))
	for i, field := range schema {
		t := field.Type
		f := arrow.Field{Name: field.Name, Type: scalars[t.Kind], Nullable: true}
		switch t.Kind {
		case column.KindDecimal:
			f.Type = &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		case column.KindInterval:
			if !nativeIntervals {
				f.Type, f.Metadata = arrow.BinaryTypes.String, arrow.NewMetadata([]string{typeKey}, []string{t.String()})
			}
		case column.KindList:
			f.Type = arrow.ListOfField(fieldsFor(t.Children(), nativeIntervals)[0])
		case column.KindStruct:
			f.Type = arrow.StructOf(fieldsFor(t.Children(), nativeIntervals)...)
		case column.KindMap:
			entry := fieldsFor(t.Element().Children(), nativeIntervals)
			f.Type = arrow.MapOfWithMetadata(entry[0].Type, entry[0].Metadata, entry[1].Type, entry[1].Metadata)
		}
		if name := extensions[t.Kind]; name != "" {
			f.Metadata = arrow.NewMetadata([]string{extensionKey}, []string{name})
		}
		fields[i] = f
	}
	return fields
}

func schemaOf(fields []arrow.Field) (column.Schema, error) {
	names, schema := make([]string, len(fields)), make(column.Schema, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	for i, name := range format.UniqueNames(names) {
		extension, _ := fields[i].Metadata.GetValue(extensionKey)
		t, err := typeOf(fields[i].Type, extension)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", textform.QuoteName(name), err)
		}
		if spelled, _ := fields[i].Metadata.GetValue(typeKey); t.Kind == column.KindVarchar && spelled == column.Interval.String() {
			t = column.Interval
		}
		schema[i] = column.Field{Name: name, Type: t}
	}
	return schema, nil
}

// typeOf returns the type that holds an Arrow type. It looks through dictionaries, run-end encoding and extensions.
func typeOf(t arrow.DataType, extension string) (column.Type, error) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return typeOf(t.StorageType(), t.ExtensionName())
	case *arrow.DictionaryType:
		return typeOf(t.ValueType, extension)
	case *arrow.RunEndEncodedType:
		return typeOf(t.Encoded(), extension)
	case *arrow.StructType:
		fields, err := schemaOf(t.Fields())
		if len(fields) > 0 || err != nil {
			return column.Struct(fields...), err
		}
	case arrow.ListLikeType:
		element, err := schemaOf([]arrow.Field{t.ElemField()})
		if err != nil {
			return column.Null, err
		}
		if entry := element[0].Type.Children(); t.ID() == arrow.MAP {
			return column.Map(entry[0].Type, entry[1].Type), nil
		}
		return column.List(element[0].Type), nil
	}
	for kind, name := range extensions {
		if name == extension && arrow.TypeEqual(t, scalars[kind]) {
			return column.Type{Kind: kind}, nil
		}
	}
	if scalar, ok := scalarOf(t); ok {
		return scalar, nil
	}
	return column.Null, fmt.Errorf("the Arrow type %s is not supported", t)
}

var plainTypes = map[arrow.Type]column.Type{
	arrow.NULL: column.Null, arrow.BOOL: column.Boolean,
	arrow.INT8: column.TinyInt, arrow.INT16: column.SmallInt, arrow.INT32: column.Integer, arrow.INT64: column.BigInt,
	arrow.UINT8: column.UTinyInt, arrow.UINT16: column.USmallInt, arrow.UINT32: column.UInteger, arrow.UINT64: column.UBigInt,
	arrow.FLOAT16: column.Float, arrow.FLOAT32: column.Float, arrow.FLOAT64: column.Double,
	arrow.STRING: column.Varchar, arrow.LARGE_STRING: column.Varchar, arrow.STRING_VIEW: column.Varchar,
	arrow.BINARY: column.Blob, arrow.LARGE_BINARY: column.Blob, arrow.BINARY_VIEW: column.Blob, arrow.FIXED_SIZE_BINARY: column.Blob,
	arrow.DATE32: column.Date, arrow.DATE64: column.Date, arrow.TIME32: column.Time, arrow.TIME64: column.Time,
	arrow.DURATION: column.Interval, arrow.INTERVAL_MONTHS: column.Interval,
	arrow.INTERVAL_DAY_TIME: column.Interval, arrow.INTERVAL_MONTH_DAY_NANO: column.Interval,
}

func scalarOf(t arrow.DataType) (column.Type, bool) {
	switch t := t.(type) {
	case arrow.DecimalType:
		precision, scale := int(t.GetPrecision()), int(t.GetScale())
		return column.Decimal(precision, scale), 0 <= scale && max(scale, 1) <= precision && precision <= column.MaxPrecision
	case *arrow.TimestampType:
		switch {
		case t.TimeZone != "":
			return column.TimestampTZ, true
		case t.Unit == arrow.Nanosecond:
			return column.TimestampNS, true
		}
		return column.Timestamp, true
	}
	scalar, ok := plainTypes[t.ID()]
	return scalar, ok
}
