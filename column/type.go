package column

import (
	"fmt"
	"slices"
	"strconv"
)

// The most digits of a DECIMAL, and of one that is held in an int64.
const (
	MaxPrecision    = 38
	MaxIntPrecision = 18
)

// Type is a SQL type. Compare types with Equal.
type Type struct {
	Kind             Kind
	Precision, Scale uint8 // of a DECIMAL
	ScaleOrigin      ScaleOrigin
	unnamed          bool   // see [Row]
	modifier         uint16 // see type_modifiers.go
	children         *Schema
}

// A ScaleOrigin says who chose the scale of a DECIMAL, and so whether a value may be rounded to it. Equal ignores it.
type ScaleOrigin uint8

const (
	// ScaleDeclared was named by the user. Loads and SQL both round to it.
	ScaleDeclared ScaleOrigin = iota
	// ScaleImported came with a file. SQL rounds to it, but loads do not.
	ScaleImported
	// ScaleUnnamed is that of a DECIMAL or NUMERIC written with no digits. Nothing rounds to it.
	// In PostgreSQL's dialect such a type is a DOUBLE.
	ScaleUnnamed
)

// The types that have no parameters.
var (
	Null        = Type{Kind: KindNull}
	Boolean     = Type{Kind: KindBoolean}
	TinyInt     = Type{Kind: KindTinyInt}
	SmallInt    = Type{Kind: KindSmallInt}
	Integer     = Type{Kind: KindInteger}
	BigInt      = Type{Kind: KindBigInt}
	HugeInt     = Type{Kind: KindHugeInt}
	UTinyInt    = Type{Kind: KindUTinyInt}
	USmallInt   = Type{Kind: KindUSmallInt}
	UInteger    = Type{Kind: KindUInteger}
	UBigInt     = Type{Kind: KindUBigInt}
	Float       = Type{Kind: KindFloat}
	Double      = Type{Kind: KindDouble}
	Varchar     = Type{Kind: KindVarchar}
	Blob        = Type{Kind: KindBlob}
	UUID        = Type{Kind: KindUUID}
	Date        = Type{Kind: KindDate}
	Time        = Type{Kind: KindTime}
	Timestamp   = Type{Kind: KindTimestamp}
	TimestampNS = Type{Kind: KindTimestampNS}
	TimestampTZ = Type{Kind: KindTimestampTZ}
	TimeTZ      = Type{Kind: KindTimeTZ}
	Interval    = Type{Kind: KindInterval}
	JSON        = Type{Kind: KindJSON}
)

// Decimal returns the type with that many digits, scale of them after the point.
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// List returns the type of lists of element.
func List(element Type) Type {
	return Type{Kind: KindList, children: &Schema{{Name: "element", Type: element}}}
}

// Struct returns the type of records with those fields.
func Struct(fields ...Field) Type {
	return Type{Kind: KindStruct, children: (*Schema)(&fields)}
}

// Row returns the type of (a, b, ...): a STRUCT whose fields are called v1, v2 and so on, but are matched with those of
// another STRUCT by position. Equal does not tell it from the STRUCT with those names, which is what a table stores.
func Row(types ...Type) Type {
	fields := make(Schema, len(types))
	for i, t := range types {
		fields[i] = Field{Name: "v" + strconv.Itoa(i+1), Type: t}
	}
	return Type{Kind: KindStruct, unnamed: true, children: &fields}
}

// IsRow reports whether t was made by [Row].
func (t Type) IsRow() bool { return t.unnamed }

// Map returns the type of maps from key to value.
func Map(key, value Type) Type {
	entry := Struct(Field{Name: "key", Type: key}, Field{Name: "value", Type: value})
	return Type{Kind: KindMap, children: &Schema{{Name: "entry", Type: entry}}}
}

// Class returns how the type's values are held.
func (t Type) Class() Class {
	if t.Precision > MaxIntPrecision {
		return ClassWide
	}
	return kinds[t.Kind].class
}

// Children returns the fields of a STRUCT, or the one element of a LIST or MAP.
func (t Type) Children() Schema {
	if !t.IsNested() {
		return nil
	}
	return *t.children
}

// Element returns the type of a LIST's elements, or the STRUCT of a MAP's entries.
func (t Type) Element() Type { return t.Children()[0].Type }

// IsNested reports whether t is a LIST, STRUCT or MAP.
func (t Type) IsNested() bool { return t.children != nil && t.Kind != KindEnum }

// Contains reports whether t, or a type at any depth in it, passes a test.
func (t Type) Contains(test func(Type) bool) bool {
	return test(t) || slices.ContainsFunc(t.Children(), func(f Field) bool { return f.Type.Contains(test) })
}

// WithLeaves returns t with each type in it that is not nested replaced.
func (t Type) WithLeaves(replace func(Type) Type) Type {
	if !t.IsNested() {
		return replace(t)
	}
	return t.withChildren(func(child Type) Type { return child.WithLeaves(replace) })
}

func (t Type) withChildren(replace func(Type) Type) Type {
	if !t.IsNested() {
		return t
	}
	children := slices.Clone(t.Children())
	for i := range children {
		children[i].Type = replace(children[i].Type)
	}
	t.children = &children
	return t
}

// Storable gives a type to each untyped NULL in t, for rows that are kept. That of a file becomes
// VARCHAR, which takes whatever a later file has; SQL's own NULL becomes INTEGER. A [Row] becomes a plain STRUCT.
func (t Type) Storable(fromFile bool) Type {
	switch {
	case t.Kind == KindNull && fromFile:
		return Varchar
	case t.Kind == KindNull:
		return Integer
	}
	t.unnamed = false
	return t.withChildren(func(child Type) Type { return child.Storable(fromFile) })
}

// Equal reports whether two types are the same.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		(t.modifier == other.modifier || t.Kind == KindVarchar) &&
		(t.children == other.children || t.sameParts(other))
}

// String returns the type as SQL spells it.
func (t Type) String() string {
	switch t.Kind {
	case KindDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case KindEnum:
		return enumName(t)
	case KindList:
		if t.modifier != 0 {
			return fmt.Sprintf("%s[%d]", t.Element(), t.modifier)
		}
		return t.Element().String() + "[]"
	case KindTimestamp:
		return [...]string{"TIMESTAMP", "TIMESTAMP_MS", "TIMESTAMP_S"}[t.modifier]
	case KindStruct:
		return "STRUCT(" + t.Children().String() + ")"
	case KindMap:
		entry := t.Element().Children()
		return fmt.Sprintf("MAP(%s, %s)", entry[0].Type, entry[1].Type)
	}
	return t.Kind.String()
}
