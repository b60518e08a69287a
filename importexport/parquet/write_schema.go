package parquet

import (
	"reflect"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
)

// schemaElements returns the footer's schema for some columns.
func schemaElements(fields column.Schema) []pq.SchemaElement {
	return appendFields([]pq.SchemaElement{groupElement("schema", pq.Required, len(fields), nil)}, fields)
}

func appendFields(dst []pq.SchemaElement, fields column.Schema) []pq.SchemaElement {
	for _, field := range fields {
		dst = appendField(dst, field, pq.Optional)
	}
	return dst
}

func appendField(dst []pq.SchemaElement, field column.Field, repetition pq.FieldRepetitionType) []pq.SchemaElement {
	switch t := field.Type; t.Kind {
	case column.KindStruct:
		return appendFields(append(dst, groupElement(field.Name, repetition, len(t.Children()), nil)), t.Children())
	case column.KindList:
		dst = append(dst, groupElement(field.Name, repetition, 1, &pq.ListType{}), groupElement("list", pq.Repeated, 1, nil))
		return appendFields(dst, t.Children())
	case column.KindMap:
		entry := t.Element().Children()
		dst = append(dst, groupElement(field.Name, repetition, 1, &pq.MapType{}), groupElement("key_value", pq.Repeated, 2, nil))
		return appendFields(appendField(dst, entry[0], pq.Required), entry[1:])
	}
	physical, width, logical := storage(field.Type)
	e := annotated(field.Name, repetition, logical)
	e.Type.Set(physical)
	if width > 0 {
		e.TypeLength.Set(width)
	}
	if field.Type.Kind == column.KindInterval {
		e.ConvertedType.Set(deprecated.Interval)
	}
	return append(dst, e)
}

func groupElement(name string, repetition pq.FieldRepetitionType, children int, logical pq.LogicalTypeValue) pq.SchemaElement {
	e := annotated(name, repetition, logical)
	e.NumChildren.Set(int32(children))
	return e
}

// annotated returns an element with a logical type, and the older annotation that matches it.
func annotated(name string, repetition pq.FieldRepetitionType, logical pq.LogicalTypeValue) pq.SchemaElement {
	e := pq.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), LogicalType: pq.LogicalType{Value: logical}}
	switch t := logical.(type) {
	case *pq.DecimalType:
		e.ConvertedType, e.Precision, e.Scale = thrift.New(deprecated.Decimal), thrift.New(t.Precision), thrift.New(t.Scale)
	case *pq.TimestampType:
		logical = &pq.TimestampType{Unit: t.Unit}
	}
	for old, same := range converted {
		if old != deprecated.MapKeyValue && reflect.DeepEqual(same, logical) {
			e.ConvertedType.Set(old)
		}
	}
	return e
}

// storage returns how a scalar type is written. The width is that of fixed-length bytes.
func storage(t column.Type) (physical pq.Type, width int32, logical pq.LogicalTypeValue) {
	const maxInt32Precision = 9
	//exhaustive:enforce
	switch t.Kind {
	case column.KindNull:
		return pq.Int32, 0, &pq.NullType{}
	case column.KindBoolean:
		return pq.Boolean, 0, nil
	case column.KindFloat:
		return pq.Float, 0, nil
	case column.KindDouble:
		return pq.Double, 0, nil
	case column.KindBlob:
		return pq.ByteArray, 0, nil
	case column.KindVarchar:
		return pq.ByteArray, 0, &pq.StringType{}
	case column.KindJSON:
		return pq.ByteArray, 0, &pq.JsonType{}
	case column.KindUUID:
		return pq.FixedLenByteArray, wideBytes, &pq.UUIDType{}
	case column.KindInterval:
		return pq.FixedLenByteArray, intervalBytes, nil
	case column.KindDate:
		return pq.Int32, 0, &pq.DateType{}
	case column.KindTime:
		return pq.Int64, 0, &pq.TimeType{Unit: micros}
	case column.KindTimestamp, column.KindTimestampTZ:
		return pq.Int64, 0, &pq.TimestampType{Unit: micros, IsAdjustedToUTC: t.Kind == column.KindTimestampTZ}
	case column.KindTimestampNS:
		return pq.Int64, 0, &pq.TimestampType{Unit: nanos}
	case column.KindHugeInt:
		return storage(column.Decimal(column.MaxPrecision, 0))
	case column.KindDecimal:
		logical = &pq.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		if t.Precision > column.MaxIntPrecision {
			return pq.FixedLenByteArray, wideBytes, logical
		}
		return integerStorage(t.Precision <= maxInt32Precision), 0, logical
	case column.KindTinyInt, column.KindSmallInt, column.KindInteger, column.KindBigInt,
		column.KindUTinyInt, column.KindUSmallInt, column.KindUInteger, column.KindUBigInt:
		for annotation, integer := range integers {
			if integer.Kind == t.Kind {
				physical, logical = integerStorage(annotation.BitWidth <= 32), &annotation
			}
		}
	case column.KindEnum, column.KindTimeTZ: // queries give these as text
	case column.KindList, column.KindStruct, column.KindMap: // appendField makes groups of these
	}
	return physical, 0, logical
}

func integerStorage(narrow bool) pq.Type {
	if narrow {
		return pq.Int32
	}
	return pq.Int64
}
