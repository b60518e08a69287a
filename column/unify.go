package column

import (
	"cmp"
	"slices"
	"strings"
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
func (u Unification) Unify(types ...Type) (Type, bool) {
	types = slices.DeleteFunc(slices.Clone(types), func(t Type) bool { return t.Kind == KindNull })
	if types = slices.CompactFunc(types, Type.Equal); len(types) == 0 {
		return Null, true
	}
	if len(types) == 1 {
		return types[0], true
	}
	if u == InUnion && slices.ContainsFunc(types, Type.IsNested) && slices.ContainsFunc(types, Varchar.Equal) {
		return u.Unify(slices.DeleteFunc(types, Varchar.Equal)...)
	}
	unify := u.unifyScalars
	if !slices.ContainsFunc(types, func(t Type) bool { return !t.IsNested() || t.Kind != types[0].Kind }) {
		unify = u.unifyNested
	}
	common, ok := unify(types)
	if !ok && u >= InUnion && slices.ContainsFunc(types, func(t Type) bool { return t.Kind == KindVarchar }) {
		return Varchar, true
	}
	return common, ok
}

// unifyNested takes types of one kind.
func (u Unification) unifyNested(types []Type) (Type, bool) {
	if slices.ContainsFunc(types, Type.IsRow) {
		return u.unifyRows(types)
	}
	if types[0].Kind == KindStruct {
		return u.unifyStructs(types)
	}
	elements := make([]Type, len(types))
	for i, t := range types {
		elements[i] = t.Element()
	}
	element, ok := u.Unify(elements...)
	if types[0].Kind == KindList || !ok {
		return List(element), ok
	}
	return Map(element.Children()[0].Type, element.Children()[1].Type), true
}

// unifyRows unifies structs of which some are rows. Those take the names of the others, by position.
func (u Unification) unifyRows(types []Type) (Type, bool) {
	model := types[0]
	if named := slices.DeleteFunc(slices.Clone(types), Type.IsRow); len(named) > 0 {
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
		types[i] = Struct(fields...)
	}
	common, ok := u.unifyStructs(append([]Type{model}, types...))
	common.unnamed = model.unnamed
	return common, ok
}

func (u Unification) unifyStructs(types []Type) (Type, bool) {
	var fields Schema
	members := make(map[string][]Type)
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
	return Struct(fields...), true
}

// unifyScalars goes from the greatest kind down, so that the result does not depend on the order.
func (u Unification) unifyScalars(types []Type) (common Type, ok bool) {
	slices.SortFunc(types, func(a, b Type) int { return cmp.Compare(b.Kind, a.Kind) })
	common = types[0]
	for _, t := range types[1:] {
		if common, ok = u.unifyPair(t, common); !ok {
			break
		}
	}
	return common, ok
}

func (u Unification) unifyPair(a, b Type) (Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Equal(b):
		return a, true
	case a.Kind == KindBoolean:
		return b, b.IsNumeric()
	case a.IsInteger() && b.IsInteger():
		candidates := []Type{a, b, SmallInt, Integer, BigInt, HugeInt}
		return candidates[slices.IndexFunc(candidates, func(t Type) bool { return t.Holds(a) && t.Holds(b) })], true
	case a.IsNumeric() && b.IsNumeric():
		return u.unifyNumbers(a, b), true
	case a.Kind == KindVarchar && b.Kind == KindJSON && u == InFiles:
		return a, true
	case a.Kind == KindVarchar:
		return b, b.Kind == KindJSON || b.Kind == KindBlob && u == InFiles
	}
	return b, b.IsTimestamp() && (a.Kind == KindDate || a.IsTimestamp())
}

// unifyNumbers takes two different types, of which one is not an integer. Decimals keep all digits after the
// point, so that a value that does not fit fails rather than rounds.
func (u Unification) unifyNumbers(a, b Type) Type {
	switch {
	case a.Kind == KindDouble || b.Kind == KindDouble:
		return Double
	case a.Kind == KindFloat || b.Kind == KindFloat:
		if u == InFiles {
			return Double
		}
		return Float
	}
	aPrecision, aScale := a.Digits()
	bPrecision, bScale := b.Digits()
	whole, scale := max(aPrecision-aScale, bPrecision-bScale), max(aScale, bScale)
	return Decimal(min(whole+scale, MaxPrecision), scale)
}

// Holds reports whether an integer type has all the values of another.
func (t Type) Holds(other Type) bool {
	lo, hi := t.Range()
	least, greatest := other.Range()
	return lo.Compare(least) <= 0 && hi.Compare(greatest) >= 0
}

// Digits returns the precision and scale of the DECIMAL that stands in for an integer or decimal type.
func (t Type) Digits() (precision, scale int) {
	if t.Kind == KindDecimal {
		return int(t.Precision), int(t.Scale)
	}
	_, hi := t.Range()
	for precision = 1; precision < MaxPrecision && Pow10(precision).Compare(hi) <= 0; {
		precision++
	}
	return precision, 0
}
