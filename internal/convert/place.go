package convert

import (
	"math"

	"github.com/cairn/cairn/column"
)

// A Place is where a value from Go stands in a statement. Go has fewer types than SQL, so the place settles
// what the value means: a time.Time beside a DATE is a day, and bytes beside a JSON column are a document.
type Place struct {
	Use Use
	// Type is that of the column, or of the other operand.
	Type column.Type
}

// A Use says how a value meets the type of its place. Each adapts more than the one before.
type Use uint8

const (
	// Argument is beside another argument of a function.
	Argument Use = iota
	// Alternative may be the result in place of the other, as in CASE and coalesce.
	Alternative
	// Comparand is compared with the other, so it need not fit its type.
	Comparand
	// Stored goes into a column.
	Stored
)

// TypeFor returns the type that a value from Go takes in the place, and false if it just keeps its own.
func (p Place) TypeFor(from column.Type) (column.Type, bool) {
	to, adapts := p.Type, p.Use >= Alternative
	switch {
	case p.Use == Stored:
		return to, true
	case to.Kind == column.KindNull:
		return from, false
	case from.Equal(to):
		return from, p.IgnoresKeyOrder()
	case from.IsNested():
		return to, adapts && (to.IsNested() || to.Kind == column.KindJSON) && !areListsOfNumbers(from, to)
	}
	switch from.Kind {
	case column.KindTimestampTZ:
		if to.Kind == column.KindDate {
			return column.Timestamp, true // what its own clock shows, which may lie between two days
		}
		return to, to.IsTimestamp() || to.Kind == column.KindTime && adapts
	case column.KindBlob:
		return to, to.Class() == column.ClassBytes || adapts
	case column.KindVarchar:
		return to, adapts && (to.Kind == column.KindBlob || to.IsMoment())
	case column.KindInterval: // a time.Duration is also its nanoseconds
		return column.BigInt, adapts && to.IsInteger()
	case column.KindDouble:
		return from, p.Use == Comparand && to.Kind == column.KindFloat
	}
	return from, false
}

// IgnoresKeyOrder reports whether the place compares maps. Those of Go have no order, so both sides are to be sorted.
func (p Place) IgnoresKeyOrder() bool {
	return p.Use == Comparand && p.Type.Contains(func(t column.Type) bool { return t.Kind == column.KindMap })
}

// areListsOfNumbers reports whether SQL widens two lists to one type in which equal numbers stay equal.
func areListsOfNumbers(a, b column.Type) bool {
	if a.Kind == column.KindList && b.Kind == column.KindList {
		a, b = a.Element(), b.Element()
		return a.IsNumeric() && b.IsNumeric() && b.Kind != column.KindFloat || areListsOfNumbers(a, b)
	}
	return false
}

// ValueIn converts a value from Go to the type that a place has for it.
func (r Rule) ValueIn(p Place, v column.Value) (column.Value, error) {
	to, _ := p.TypeFor(v.Type)
	switch {
	case p.Use == Stored || v.IsNull():
	case v.Type.Kind == column.KindDouble:
		if narrow := float64(float32(v.Float())); !math.IsInf(narrow, 0) {
			return column.NewFloat(to, narrow), nil
		}
	case v.Type.Kind == column.KindVarchar:
		if fitted, err := r.Value(v, to); err == nil {
			return fitted, nil
		}
		return column.ParseValue(to, v.Text(), r.Zone) // as a literal would be
	case v.Type.Kind == column.KindTimestampTZ:
		return r.instantIn(p, v, to)
	}
	return r.Value(v, to)
}

func (r Rule) instantIn(p Place, v column.Value, to column.Type) (column.Value, error) {
	m := v.Moment()
	m.HasZone = m.HasZone && p.Type.Kind != column.KindDate
	held, fits := r.Moment(m, to.Kind)
	switch lo, hi := to.FiniteRange(); {
	case fits || p.Use == Comparand && to.Kind == column.KindTime && m.Infinite == 0:
	case p.Use != Comparand || to.Kind == column.KindTime:
		return r.Value(v, to)
	case m.Days < 0: // the zero time is a common bound, and lies before every TIMESTAMP_NS
		held = lo
	default:
		held = hi
	}
	if p.Use != Comparand {
		held = to.Rounded(held)
	}
	return column.NewInt(to, held), nil
}
