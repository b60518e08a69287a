package segment

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
)

const (
	// maxPackedRanges is the most ranges that are tested one by one on packed values.
	maxPackedRanges = 6
	// maxTextMembers is the most strings that are looked up for each segment.
	maxTextMembers = 64
)

// An intRange includes both its ends.
type intRange struct{ lo, hi int64 }

// A domainTest holds a domain against encoded values, as ranges of the integers that they are stored as.
type domainTest struct {
	*column.Domain
	integers, scratch []intRange
	texts             [][]byte
	found             []int64
	saved, union      [blockLen / 64]uint64
}

// keep clears rows that lie outside the domain. It reports true if that is the whole test: exact
// was asked for, and all such rows are gone.
func (d *domainTest) keep(live bitmap.Mask, in *input, exact bool) bool {
	nulls := in.root.nulls
	switch {
	case d.Null && (d.OnlyNull || d.Values != nil && len(d.Values) == 0):
		live.And(nulls)
		return exact
	case !d.Null:
		live.AndNot(nulls)
	case nulls != nil:
		passed := bitmap.Mask(resource.Alloc[uint64](nil, len(live)))
		copy(passed, live)
		passed.And(nulls)
		defer resource.Free(nil, passed)
		defer live.Or(passed)
	}
	if d.Min.IsNull() && d.Max.IsNull() && d.Values == nil {
		return exact
	}
	switch x := in.root.values.(type) {
	case integers:
		return d.keepRanges(live, x.Ints, d.integerRanges(), exact)
	case codes:
		return in.dictionary.Unique() && d.listTexts() && d.keepRanges(live, x.Ints, d.codeRanges(in.dictionary), exact)
	case floats:
		decimals, ok := x.Floats.(*compress.Decimals)
		return ok && decimals.Integers() != nil &&
			d.keepRanges(live, decimals.Integers(), d.decimalRange(decimals, in.root.typ), exact && (d.Values == nil || len(d.Values) == 1))
	case *texts:
		if exact && d.listTexts() && len(d.texts) == 1 {
			x.keepEqual(live, d.texts[0])
			return true
		}
		x.table.KeepMaybeBetween(live, x.data, x.starts, []byte(d.Min.Text()), []byte(d.Max.Text()))
	case wideIntegers:
		d.keepRanges(live, x.high, d.highRange(), false)
	}
	return false
}

func (d *domainTest) keepRanges(live bitmap.Mask, x *compress.Ints, ranges []intRange, exact bool) bool {
	tested := exact
	for block := range (len(live) + len(d.saved) - 1) / len(d.saved) {
		mask := bitmap.Mask(compress.BlockMask(live, block))
		if !mask.Any() {
			continue
		}
		lo, hi := x.Bounds(block)
		switch met := meeting(ranges, lo, hi); {
		case len(met) == 0:
			clear(mask)
		case len(met) == 1:
			x.Keep(mask, block, met[0].lo, met[0].hi)
		case exact && len(met) <= maxPackedRanges:
			d.keepUnion(mask, x, block, met)
		default:
			tested = false
		}
	}
	return tested
}

// meeting returns those of the ascending ranges that have a number from lo to hi.
func meeting(ranges []intRange, lo, hi int64) []intRange {
	if len(ranges) == 1 {
		return ranges // Keep compares it with the bounds itself
	}
	first, _ := slices.BinarySearchFunc(ranges, lo, func(r intRange, lo int64) int { return cmp.Compare(r.hi, lo) })
	ranges = ranges[first:]
	return ranges[:sort.Search(len(ranges), func(i int) bool { return ranges[i].lo > hi })]
}

func (d *domainTest) keepUnion(mask bitmap.Mask, x *compress.Ints, block int, ranges []intRange) {
	union, part := bitmap.Mask(d.union[:len(mask)]), d.saved[:len(mask)]
	clear(union)
	for _, r := range ranges {
		copy(part, mask)
		x.Keep(part, block, r.lo, r.hi)
		union.Or(part)
	}
	copy(mask, union)
}

// appendMember adds a number that is not below those in ranges.
func appendMember(ranges []intRange, member int64) []intRange {
	if last := len(ranges) - 1; last >= 0 && uint64(member-ranges[last].hi) <= 1 {
		ranges[last].hi = member
		return ranges
	}
	return append(ranges, intRange{member, member})
}

func (d *domainTest) integerRanges() []intRange {
	if d.integers != nil {
		return d.integers
	}
	if d.Values == nil {
		lo, hi := d.IntRange()
		d.integers = []intRange{{lo, hi}}
	}
	for _, v := range d.Values {
		if member, fits := v.Wide().Int64(); fits {
			d.integers = appendMember(d.integers, member)
		}
	}
	return d.integers
}

// highRange returns the high halves of the 128-bit numbers within the bounds.
func (d *domainTest) highRange() []intRange {
	r := intRange{math.MinInt64, math.MaxInt64}
	if !d.Min.IsNull() {
		r.lo = d.Min.Wide().Hi
	}
	if !d.Max.IsNull() {
		r.hi = d.Max.Wide().Hi
	}
	d.scratch = append(d.scratch[:0], r)
	return d.scratch
}

// listTexts fills d.texts, and reports false if the domain is not a short list of strings.
func (d *domainTest) listTexts() bool {
	switch {
	case d.texts != nil || len(d.Values) > maxTextMembers:
	case d.Values != nil:
		for _, v := range d.Values {
			d.texts = append(d.texts, []byte(v.Text()))
		}
	case !d.MinOpen && !d.MaxOpen && column.Compare(d.Min, d.Max) == 0:
		d.texts = [][]byte{[]byte(d.Min.Text())}
	}
	return d.texts != nil
}

func (d *domainTest) codeRanges(dictionary column.Dictionary) []intRange {
	d.found, d.scratch = d.found[:0], d.scratch[:0]
	for _, text := range d.texts {
		if code, ok := dictionary.Lookup(text); ok {
			d.found = append(d.found, int64(code))
		}
	}
	slices.Sort(d.found)
	for _, code := range d.found {
		d.scratch = appendMember(d.scratch, code)
	}
	return d.scratch
}

// decimalRange returns the integers whose floats lie within the bounds.
func (d *domainTest) decimalRange(x *compress.Decimals, t column.Type) []intRange {
	base, count := x.Integers().Base, int(x.Integers().Spread)+1
	// firstPast finds the first float above a bound, or at it.
	firstPast := func(bound column.Value, strictly bool) int64 {
		return base + int64(sort.Search(count, func(i int) bool {
			order := column.Compare(column.NewFloat(t, x.Value(base+int64(i))), bound)
			return order > 0 || order == 0 && !strictly
		}))
	}
	least, greatest := d.Min, d.Max
	if len(d.Values) > 0 {
		least, greatest = d.Values[0], d.Values[len(d.Values)-1]
	}
	r := intRange{lo: base, hi: firstPast(greatest, !d.MaxOpen) - 1} // a NULL bound is above all
	if !least.IsNull() {
		r.lo = firstPast(least, d.MinOpen)
	}
	d.scratch = append(d.scratch[:0], r)
	return d.scratch
}
