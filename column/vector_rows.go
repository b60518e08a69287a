package column

// This file reads and writes one row at a time, in any form. Inner loops use Values instead.

// Int returns the number held for a row of ClassInt, or the code of a row of a Coded vector.
func (v *Vector) Int(row int) int64 {
	switch v.Lane {
	case Lane8:
		return v.Base + int64(v.data[row])
	case Lane16:
		return v.Base + int64(Values[uint16](v)[row])
	case Lane32:
		return v.Base + int64(Values[uint32](v)[row])
	}
	return v.Base + Values[int64](v)[v.index(row)]
}

// Wide returns the number held for a row of ClassInt or ClassWide.
func (v *Vector) Wide(row int) Int128 {
	if v.Form == Narrow || v.Type.Class() == ClassInt {
		return Int128From(v.Int(row))
	}
	return Values[Int128](v)[v.index(row)]
}

// Float returns a row of ClassFloat.
func (v *Vector) Float(row int) float64 { return Values[float64](v)[v.index(row)] }

// Interval returns a row of ClassInterval.
func (v *Vector) Interval(row int) IntervalValue { return Values[IntervalValue](v)[v.index(row)] }

// Bytes returns a row of ClassBytes, without copying.
func (v *Vector) Bytes(row int) []byte {
	if v.Form == Coded {
		return v.Dict.Entries().Bytes(int(v.Int(row)))
	}
	return Values[Span](v)[v.index(row)].In(v.Heap)
}

// Value returns a copy of a row.
func (v *Vector) Value(row int) Value {
	if v.IsNull(row) {
		return NullOf(v.Type)
	}
	var items []Value
	//exhaustive:enforce
	switch v.Type.Class() {
	case ClassInt, ClassWide:
		return NewWide(v.Type, v.Wide(row))
	case ClassFloat:
		return NewFloat(v.Type, v.Float(row))
	case ClassInterval:
		return NewInterval(v.Interval(row))
	case ClassBytes:
		return NewText(v.Type, string(v.Bytes(row)))
	case ClassList:
		span := Values[Span](v)[v.index(row)]
		for i := span.Start(); i < span.End(); i++ {
			items = append(items, v.Children[0].Value(i))
		}
	case ClassStruct:
		for _, child := range v.Children {
			items = append(items, child.Value(v.index(row)))
		}
	}
	return NewNested(v.Type, items)
}

// SetValue writes a row, once, of a vector that was Reset. The value must have the vector's type.
func (v *Vector) SetValue(row int, value Value) {
	if value.IsNull() {
		v.SetNull(row)
		return
	}
	//exhaustive:enforce
	switch v.Type.Class() {
	case ClassInt, ClassFloat:
		Values[uint64](v)[row] = value.bits.Lo
	case ClassWide:
		Values[Int128](v)[row] = value.bits
	case ClassInterval:
		Values[IntervalValue](v)[row] = value.Interval()
	case ClassBytes:
		v.SetAppended(row, append(v.Heap, value.text...))
	case ClassList:
		child := v.Children[0]
		start := child.Len
		child.Resize(start + len(value.items))
		for i, item := range value.items {
			child.SetValue(start+i, item)
		}
		Values[Span](v)[row] = NewSpan(start, len(value.items))
	case ClassStruct:
		for i, item := range value.items {
			v.Children[i].SetValue(row, item)
		}
	}
}

// VectorOf returns a flat vector of values, which must have type t or be NULL.
func VectorOf(t Type, values ...Value) *Vector {
	v := NewVector(t, len(values))
	for row, value := range values {
		v.SetValue(row, value)
	}
	return v
}
