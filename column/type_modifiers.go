package column

import (
	"math"
	"slices"
	"sync"
)

// This file has the types that are another type with a modifier. They are held, stored and computed with as that type.
// An array and a coarse timestamp allow fewer values, which each way into them must see to. A collation allows the same
// values, and only tells the binder how to compare them.

// MaxArrayLength is the most elements of an array.
const MaxArrayLength = math.MaxUint16

// The timestamps whose microseconds are whole milliseconds and whole seconds.
var (
	TimestampMS = Type{Kind: KindTimestamp, modifier: 1}
	TimestampS  = Type{Kind: KindTimestamp, modifier: 2}
)

// Array returns the LIST whose values all have that length, up to MaxArrayLength. Zero allows any.
func Array(element Type, length int) Type {
	t := List(element)
	t.modifier = uint16(length)
	return t
}

// ArrayLength returns the length of an array, and zero for any other type.
func (t Type) ArrayLength() int {
	if t.Kind != KindList {
		return 0
	}
	return int(t.modifier)
}

// AllowsLength reports whether a LIST or MAP may have that many elements.
func (t Type) AllowsLength(length int) bool { return t.modifier == 0 || int(t.modifier) == length }

// Resolution returns the step between the numbers that a timestamp holds. It is 1 but for TimestampMS and TimestampS.
func (t Type) Resolution() int64 {
	if t.Kind != KindTimestamp {
		return 1
	}
	return [...]int64{1, 1e3, 1e6}[t.modifier]
}

// Rounded returns the nearest finite multiple of t's Resolution. Halves go away from zero, and an infinity stays.
func (t Type) Rounded(held int64) int64 {
	step := t.Resolution()
	if step == 1 || t.InfinitySign(held) != 0 {
		return held
	}
	rest := held % step
	if max(held, -held) > t.Infinity()-step {
		return held - rest
	}
	return held - rest + 2*rest/step*step
}

// Plain returns t without its modifier: the LIST for an array, TIMESTAMP for a coarse one, and VARCHAR with no collation.
func (t Type) Plain() Type {
	t.modifier = 0
	return t
}

// AllPlain is Plain at every depth.
func (t Type) AllPlain() Type { return t.Plain().withChildren(Type.AllPlain) }

// collations has the name of each modifier of VARCHAR, so that a Type stays small. Those that SQL accepts are few.
var collations = struct {
	sync.RWMutex
	names []string
}{names: []string{""}}

// Collated returns the VARCHAR that SQL compares by a collation. Equal does not tell it from any other VARCHAR.
func Collated(collation string) Type {
	collations.Lock()
	defer collations.Unlock()
	at := slices.Index(collations.names, collation)
	if at < 0 {
		at, collations.names = len(collations.names), append(collations.names, collation)
	}
	return Type{Kind: KindVarchar, modifier: uint16(at)}
}

// IsCollated reports whether t is a VARCHAR with a collation.
func (t Type) IsCollated() bool { return t.Kind == KindVarchar && t.modifier != 0 }

// Collation returns the name of a VARCHAR's collation, or "".
func (t Type) Collation() string {
	if !t.IsCollated() {
		return ""
	}
	collations.RLock()
	defer collations.RUnlock()
	return collations.names[t.modifier]
}
