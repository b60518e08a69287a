package pgvalue

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/engine"
)

// The native forms carry Cairn's own types and values to a client that is Cairn too, with nothing lost.

// A NativeField is a column or a part of a nested type, in a form that JSON can hold.
type NativeField struct {
	Name string
	Kind column.Kind
	// Scalar is the SQL of a type that is not nested.
	Scalar      string
	Parts       []NativeField
	Row         bool
	ArrayLength int
}

// NativeFields describes some columns.
func NativeFields(schema column.Schema) []NativeField {
	fields := make([]NativeField, len(schema))
	for i, f := range schema {
		fields[i] = NativeField{Name: f.Name, Kind: f.Type.Kind, Row: f.Type.IsRow(), ArrayLength: f.Type.ArrayLength()}
		switch t := f.Type; {
		case t.Kind == column.KindMap:
			fields[i].Parts = NativeFields(t.Element().Children())
		case t.IsNested():
			fields[i].Parts = NativeFields(t.Children())
		default:
			fields[i].Scalar = t.String()
		}
	}
	return fields
}

var errNative = errors.New("the server's answer is not in the form of this release of Cairn")

// NativeSchema undoes NativeFields.
func NativeSchema(fields []NativeField) (column.Schema, error) {
	schema := make(column.Schema, len(fields))
	for i, f := range fields {
		parts, err := NativeSchema(f.Parts)
		types := make([]column.Type, len(parts))
		for i, part := range parts {
			types[i] = part.Type
		}
		t := column.Null
		switch {
		case err != nil, f.Kind == column.KindNull:
		case f.Scalar != "":
			t, err = engine.ParseType(f.Scalar)
		case f.Row:
			t = column.Row(types...)
		case f.Kind == column.KindStruct:
			t = column.Struct(parts...)
		case f.Kind == column.KindMap && len(types) == 2:
			t = column.Map(types[0], types[1])
		case len(types) != 1:
			err = errNative
		case f.ArrayLength > 0:
			t = column.Array(types[0], f.ArrayLength)
		default:
			t = column.List(types[0])
		}
		if err != nil {
			return nil, err
		}
		schema[i] = column.Field{Name: f.Name, Type: t}
	}
	return schema, nil
}

// AppendNative appends a value as varints: 0 for NULL, or else 1 and then what its class holds.
func AppendNative(dst []byte, v column.Value) []byte {
	numbers := func(all ...int64) []byte {
		dst = binary.AppendVarint(dst, 1)
		for _, n := range all {
			dst = binary.AppendVarint(dst, n)
		}
		return dst
	}
	switch class := v.Type.Class(); {
	case v.IsNull():
		return append(dst, 0)
	case v.Type.IsNested():
		dst = numbers(int64(len(v.Items())))
		for _, item := range v.Items() {
			dst = AppendNative(dst, item)
		}
		return dst
	case v.Type.Kind == column.KindInterval:
		return numbers(int64(v.Interval().Months), int64(v.Interval().Days), v.Interval().Micros)
	case class == column.ClassBytes:
		return append(numbers(int64(len(v.Text()))), v.Text()...)
	case class == column.ClassFloat:
		return numbers(int64(math.Float64bits(v.Float())))
	case class == column.ClassWide:
		return numbers(v.Wide().Hi, int64(v.Wide().Lo))
	}
	return numbers(v.Int())
}

// A NativeReader undoes AppendNative. After an error it gives NULLs.
type NativeReader struct {
	Rest []byte
	Err  error
}

func (r *NativeReader) number() int64 {
	n, size := binary.Varint(r.Rest)
	if size <= 0 || r.Err != nil {
		r.Err = errNative
		return 0
	}
	r.Rest = r.Rest[size:]
	return n
}

// length reads a count of things that each take a byte or more.
func (r *NativeReader) length() int {
	n := r.number()
	if n < 0 || n > int64(len(r.Rest)) {
		n, r.Err = 0, errNative
	}
	return int(n)
}

// Value reads the next value.
func (r *NativeReader) Value(t column.Type) column.Value {
	switch class := t.Class(); {
	case r.number() == 0:
		return column.NullOf(t)
	case t.IsNested():
		items, parts := make([]column.Value, r.length()), t.Children()
		if t.Kind == column.KindStruct && len(items) != len(parts) {
			r.Err = errNative
			return column.NullOf(t)
		}
		for i := range items {
			items[i] = r.Value(parts[min(i, len(parts)-1)].Type)
		}
		return column.NewNested(t, items)
	case t.Kind == column.KindInterval:
		return column.NewInterval(column.IntervalValue{Months: int32(r.number()), Days: int32(r.number()), Micros: r.number()})
	case class == column.ClassBytes:
		length := r.length()
		text := string(r.Rest[:length])
		r.Rest = r.Rest[length:]
		return column.NewText(t, text)
	case class == column.ClassFloat:
		return column.NewFloat(t, math.Float64frombits(uint64(r.number())))
	case class == column.ClassWide:
		return column.NewWide(t, column.Int128{Hi: r.number(), Lo: uint64(r.number())})
	}
	return column.NewInt(t, r.number())
}
