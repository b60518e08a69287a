// Package coerce finds the common type of values that meet: in an expression, in a UNION, or in the files of one table.
package coerce

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
)

// A Unification says where values of different types meet. Each allows all that the one before does.
type Unification uint8

const (
	// InExpression unites the types that SQL mixes without a cast, as in the branches of a CASE.
	InExpression Unification = iota
	// InUnion also lets text absorb any type that nothing else unites with it. Only in SQL, text that meets a
	// nested type is read as that.
	InUnion
	// InFiles avoids the results that cannot hold ordinary values of the other type: FLOAT for an
	// exact number, JSON for text, and text for a BLOB.
	InFiles
)

// Unify returns the narrowest type to which all the types widen, and whether there is one. The untyped NULL gives
// way to any type, at any depth. Fields of structs are matched by name, and come in the order in which they are
// first seen; nothing else depends on the order of the types.
func (u Unification) Unify(types ...column.Type) (column.Type, bool) {
	types = slices.DeleteFunc(slices.Clone(types), func(t column.Type) bool { return t.Kind == column.KindNull })
	if at := slices.IndexFunc(types, column.Type.IsCollated); at > 0 { // Equal ignores a collation, and the first type stays
		types = slices.Insert(types, slices.IndexFunc(types, column.Varchar.Equal), types[at])
	}
	if types = slices.CompactFunc(types, column.Type.Equal); len(types) == 0 {
		return column.Null, true
	}
	if len(types) == 1 {
		return types[0], true
	}
	if slices.ContainsFunc(types, func(t column.Type) bool { return t.Kind == column.KindEnum }) {
		for i, t := range types { // beside any other type, an ENUM is its text
			types[i] = t.WithoutEnums()
		}
		return u.Unify(types...)
	}
	if u == InUnion && slices.ContainsFunc(types, column.Type.IsNested) && slices.ContainsFunc(types, column.Varchar.Equal) {
		return u.Unify(slices.DeleteFunc(types, column.Varchar.Equal)...)
	}
	unify := u.unifyScalars
	if !slices.ContainsFunc(types, func(t column.Type) bool { return !t.IsNested() || t.Kind != types[0].Kind }) {
		unify = u.unifyNested
	}
	common, ok := unify(types)
	if !ok && u >= InUnion && slices.ContainsFunc(types, func(t column.Type) bool { return t.Kind == column.KindVarchar }) {
		return column.Varchar, true
	}
	return common, ok
}

// unifyNested takes types of one kind.
func (u Unification) unifyNested(types []column.Type) (column.Type, bool) {
	if slices.ContainsFunc(types, column.Type.IsRow) {
		return u.unifyRows(types)
	}
	if types[0].Kind == column.KindStruct {
		return u.unifyStructs(types)
	}
	elements := make([]column.Type, len(types))
	for i, t := range types {
		elements[i] = t.Element()
	}
	element, ok := u.Unify(elements...)
	if length := types[0].ArrayLength(); length > 0 && !slices.ContainsFunc(types, func(t column.Type) bool { return t.ArrayLength() != length }) {
		return column.Array(element, length), ok
	}
	if types[0].Kind == column.KindList || !ok {
		return column.List(element), ok
	}
	return column.Map(element.Children()[0].Type, element.Children()[1].Type), true
}

// unifyRows unifies structs of which some are rows. Those take the names of the others, by position.
func (u Unification) unifyRows(types []column.Type) (column.Type, bool) {
	model := types[0]
	if named := slices.DeleteFunc(slices.Clone(types), column.Type.IsRow); len(named) > 0 {
		var ok bool
		if model, ok = u.unifyStructs(named); !ok {
			return model, false
		}
	}
	for i, t := range types {
		if !t.IsRow() {
			continue
		}
		fields := slices.Clone(model.Children())
		if len(fields) != len(t.Children()) {
			return model, false
		}
		for k, field := range t.Children() {
			fields[k].Type = field.Type
		}
		types[i] = column.Struct(fields...)
	}
	common, ok := u.unifyStructs(append([]column.Type{model}, types...))
	if !ok || !model.IsRow() {
		return common, ok
	}
	fields := make([]column.Type, len(common.Children()))
	for i, field := range common.Children() {
		fields[i] = field.Type
	}
	return column.Row(fields...), true
}

func (u Unification) unifyStructs(types []column.Type) (column.Type, bool) {
	var fields column.Schema
	members := make(map[string][]column.Type)
	for _, t := range types {
		for _, field := range t.Children() {
			name := strings.ToLower(field.Name)
			if members[name] == nil {
				fields = append(fields, field)
			}
			members[name] = append(members[name], field.Type)
		}
	}
	for i, field := range fields {
		t, ok := u.Unify(members[strings.ToLower(field.Name)]...)
		if !ok {
			return types[0], false
		}
		fields[i].Type = t
	}
	return column.Struct(fields...), true
}

// rank orders the kinds, so that unifyPair need list each pair once. Text ranks below BLOB and JSON, and DATE below the timestamps.
//
//exhaustive:enforce
var rank = map[column.Kind]int{
	column.KindNull: 0, column.KindBoolean: 1,
	column.KindTinyInt: 10, column.KindSmallInt: 11, column.KindInteger: 12, column.KindBigInt: 13, column.KindHugeInt: 14,
	column.KindUTinyInt: 20, column.KindUSmallInt: 21, column.KindUInteger: 22, column.KindUBigInt: 23,
	column.KindFloat: 30, column.KindDouble: 31, column.KindDecimal: 32,
	column.KindVarchar: 40, column.KindBlob: 41, column.KindUUID: 42,
	column.KindDate: 50, column.KindTime: 51, column.KindTimestamp: 52, column.KindTimestampNS: 53, column.KindTimestampTZ: 54, column.KindTimeTZ: 55,
	column.KindInterval: 60, column.KindJSON: 61, column.KindEnum: 62,
	column.KindList: 70, column.KindStruct: 71, column.KindMap: 72,
}

// unifyScalars goes from the highest rank down, so that the result does not depend on the order.
func (u Unification) unifyScalars(types []column.Type) (common column.Type, ok bool) {
	slices.SortFunc(types, func(a, b column.Type) int { return cmp.Compare(rank[b.Kind], rank[a.Kind]) })
	common = types[0]
	for _, t := range types[1:] {
		if common, ok = u.unifyPair(t, common); !ok {
			break
		}
	}
	return common, ok
}

func (u Unification) unifyPair(a, b column.Type) (column.Type, bool) {
	if rank[a.Kind] > rank[b.Kind] || a.Kind == b.Kind && a.Resolution() < b.Resolution() {
		a, b = b, a
	}
	switch {
	case a.Equal(b):
		return a, true
	case a.Kind == column.KindTime:
		return b, b.Kind == column.KindTimeTZ
	case a.Kind == column.KindBoolean:
		return b, b.IsNumeric()
	case a.IsInteger() && b.IsInteger():
		candidates := []column.Type{a, b, column.SmallInt, column.Integer, column.BigInt, column.HugeInt}
		return candidates[slices.IndexFunc(candidates, func(t column.Type) bool { return t.Holds(a) && t.Holds(b) })], true
	case a.IsNumeric() && b.IsNumeric():
		return u.unifyNumbers(a, b), true
	case a.Kind == column.KindVarchar && b.Kind == column.KindJSON && u == InFiles:
		return a, true
	case a.Kind == column.KindVarchar:
		return b, b.Kind == column.KindJSON || b.Kind == column.KindBlob && u == InFiles
	}
	return b, b.IsTimestamp() && (a.Kind == column.KindDate || a.IsTimestamp())
}

// unifyNumbers takes two different types, of which one is not an integer. Decimals keep all digits after the
// point, so that a value that does not fit fails rather than rounds.
func (u Unification) unifyNumbers(a, b column.Type) column.Type {
	switch {
	case a.Kind == column.KindDouble || b.Kind == column.KindDouble:
		return column.Double
	case a.Kind == column.KindFloat || b.Kind == column.KindFloat:
		if u == InFiles {
			return column.Double
		}
		return column.Float
	}
	aPrecision, aScale := a.Digits()
	bPrecision, bScale := b.Digits()
	whole, scale := max(aPrecision-aScale, bPrecision-bScale), max(aScale, bScale)
	return column.Decimal(min(whole+scale, column.MaxPrecision), scale)
}
