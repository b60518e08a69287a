package column

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
)

// A Filter is a test that a scan applies to its rows. It comes from a WHERE clause or from the
// other side of a join, and no value makes it fail, so filters may run in any order.
type Filter struct {
	// Columns indexes the source's schema.
	Columns []int
	// Paths is as in a ScanRequest.
	Paths []JSONPath
	// NewMatcher returns the test itself, for one goroutine.
	NewMatcher func() (Matcher, error)
	// Domain, which only a filter on one column may have, includes every value that passes.
	// A source can hold it against statistics, or look it up in an index.
	Domain *Domain
	// Exact says that every value in Domain passes, so that a source may test that instead.
	Exact bool
	// Part, which only a filter on one column of strings may have, lets a source search encoded bytes.
	Part *TextPart
	// TextNeed, on such a filter, is how much of the strings its matcher reads.
	TextNeed TextNeed
	// Cutoff is set if the filter, which is on one column, tightens while the scan runs.
	Cutoff *Cutoff
}

// A Cutoff belongs to a query that wants only the least, or the greatest, values of a column. A source
// that sees one may hand out its morsels, with their usual numbers, in any order: the best first.
type Cutoff struct {
	Greatest bool
	// Domain includes every value that is still wanted. It is nil at first.
	Domain atomic.Pointer[Domain]
}

// A TextPart is bytes without which a string fails a filter. NULL fails it too. There is at least one byte, unless the
// place is Throughout.
type TextPart struct {
	Text  string
	Place Place
	// AnyCase says that the part is sought in the lower case of the string.
	AnyCase bool
	// Decides says that every string with the part passes.
	Decides bool
	// Negated swaps passing and failing, except for NULL.
	Negated bool
}

// Place says where in a string a TextPart lies.
type Place uint8

// The places.
const (
	Anywhere Place = iota
	AtStart
	AtEnd
	Throughout // the part is the whole string
)

// A Matcher tests rows.
type Matcher interface {
	// Match clears in keep the rows of b that fail. It ignores b.Live, and the rows that keep lacks.
	// For a Filter, b's vectors are its Columns.
	Match(b *Batch, keep bitmap.Mask) error
}

// A Domain is a set of values of a column's type.
type Domain struct {
	// Null includes NULL, and OnlyNull excludes everything else. OnlyNull alone is the empty set.
	Null, OnlyNull bool
	// Min and Max are bounds in the order of Compare; a NULL one is absent. An open bound is not included.
	Min, Max         Value
	MinOpen, MaxOpen bool
	// Values, unless nil, lists the only members but for NULL, ascending from Min to Max.
	Values []Value
}

// Stats describes the values of a column, or of a part of one. The zero Stats says nothing.
type Stats struct {
	// Min and Max bound the values in the order of Compare, so Max is NaN if one may be.
	// A NULL bound is unknown.
	Min, Max Value
	// NoNulls and OnlyNulls are true only if certain.
	NoNulls, OnlyNulls bool
	// Distinct estimates the number of different values; zero is unknown.
	Distinct int64
}

// Overlap says how many of some rows lie in a domain.
type Overlap uint8

// The overlaps. OverlapSome also stands for not knowing.
const (
	OverlapNone Overlap = iota
	OverlapSome
	OverlapAll
)

// Overlap holds the domain against the statistics of some rows.
func (d *Domain) Overlap(s Stats) Overlap {
	values, nulls := d.overlapValues(s), OverlapNone
	if d.Null {
		nulls = OverlapAll
	}
	switch {
	case s.OnlyNulls:
		return nulls
	case s.NoNulls || values == nulls:
		return values
	}
	return OverlapSome
}

func (d *Domain) overlapValues(s Stats) Overlap {
	hasMin, hasMax := !s.Min.IsNull(), !s.Max.IsNull()
	if d.OnlyNull || hasMax && d.startsAfter(s.Max) || hasMin && d.endsBefore(s.Min) {
		return OverlapNone
	}
	if d.Values != nil {
		if !hasMin || !hasMax {
			return OverlapSome
		}
		first, found := slices.BinarySearchFunc(d.Values, s.Min, Compare)
		if first == len(d.Values) || Compare(d.Values[first], s.Max) > 0 {
			return OverlapNone
		}
		if found && Compare(s.Min, s.Max) == 0 {
			return OverlapAll
		}
		return OverlapSome
	}
	if (d.Min.IsNull() || hasMin && !d.startsAfter(s.Min)) && (d.Max.IsNull() || hasMax && !d.endsBefore(s.Max)) {
		return OverlapAll
	}
	return OverlapSome
}

func (d *Domain) startsAfter(v Value) bool {
	order := Compare(d.Min, v)
	return !d.Min.IsNull() && (order > 0 || order == 0 && d.MinOpen)
}

func (d *Domain) endsBefore(v Value) bool {
	order := Compare(d.Max, v)
	return !d.Max.IsNull() && (order < 0 || order == 0 && d.MaxOpen)
}

// IntRange returns the closed range of int64s within the bounds of a domain of ClassInt or
// ClassWide. It is empty if lo > hi.
func (d *Domain) IntRange() (lo, hi int64) {
	lo, hi = math.MinInt64, math.MaxInt64
	if d.OnlyNull || d.startsAfter(NewInt(d.Min.Type, hi)) || d.endsBefore(NewInt(d.Max.Type, lo)) {
		return hi, lo
	}
	if bound, fits := d.Min.Wide().Int64(); fits && !d.Min.IsNull() {
		lo = bound
		if d.MinOpen {
			lo++
		}
	}
	if bound, fits := d.Max.Wide().Int64(); fits && !d.Max.IsNull() {
		hi = bound
		if d.MaxOpen {
			hi--
		}
	}
	return lo, hi
}
