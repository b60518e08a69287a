package keys

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// A layout packs the numbers of a key into words. Each takes the bits of its offset from a base
// and, once a NULL has been seen, one more for that; a NULL's offset is zero.
type layout struct {
	fields []field
	words  int
	bits   int // in all
	// short is the word that has at most 32 bits, if there are just two and one does; else -1.
	short int
}

type field struct {
	known       bool
	base, max   int64 // all numbers so far lie between
	value, null bitRange
}

type bitRange struct{ word, shift, width int }

func (r bitRange) mask() uint64 { return 1<<r.width - 1 }

func newLayout(numbers int) layout {
	return layout{fields: make([]field, numbers), words: 1, short: -1}
}

func (l *layout) clone() layout {
	return layout{fields: slices.Clone(l.fields), words: l.words, bits: l.bits, short: l.short}
}

// fits reports whether the bits suffice for the numbers from lo to hi, and then notes them.
func (f *field) fits(lo, hi int64) bool {
	if !f.known || lo < f.base || uint64(hi-f.base) > f.value.mask() {
		return false
	}
	f.max = max(f.max, hi)
	return true
}

// widen makes room for the numbers from lo to hi. Each call adds a bit, so there are few.
func (f *field) widen(lo, hi int64) {
	if !f.known {
		f.known, f.base, f.max, f.value.width = true, lo, hi, bits.Len64(uint64(hi-lo))
		return
	}
	falling := lo < f.base
	f.base, f.max = min(f.base, lo), max(f.max, hi)
	f.value.width = max(f.value.width, bits.Len64(uint64(f.max-f.base))-1)
	f.addBit(falling)
}

// addBit doubles the range, downwards if the numbers are falling.
func (f *field) addBit(falling bool) {
	f.value.width = min(64, f.value.width+1)
	if slack := f.value.mask() - uint64(f.max-f.base); falling || f.value.width == 64 {
		floor := int64(math.MinInt64)
		if f.base >= 0 && f.value.width < 64 {
			floor = 0 // codes stay codes
		}
		f.base -= int64(min(slack, uint64(f.base-floor)))
	}
}

// admit notes the bounds and NULLs of some numbers. If they do not fit it changes the layout, and
// returns what it was before.
func (l *layout) admit(numbers []*column.Vector) (before *layout) {
	for i, v := range numbers {
		f := &l.fields[i]
		lo, hi, _ := v.Bounds()
		valuesFit := v.Form == column.Constant && v.IsNull(0) || f.fits(lo, hi)
		nullsFit := f.null.width > 0 || !v.Nulls.Any()
		if valuesFit && nullsFit {
			continue
		}
		if before == nil {
			before = new(l.clone())
		}
		if !valuesFit {
			f.widen(lo, hi)
		}
		if !nullsFit {
			f.null.width = 1
		}
	}
	if before != nil {
		l.place()
		l.leaveRoom(before)
	}
	return before
}

// leaveRoom gives the fields that have just grown some more bits, where those cost nothing: in keys that are too long for an
// array, and keep their words. Codes and ids grow steadily, and each new layout means hashing all the keys again.
func (l *layout) leaveRoom(before *layout) {
	const spareBits = 6
	for i, old := range before.fields {
		if l.bits <= maxDirectBits || !old.known || l.fields[i].value.width == old.value.width {
			continue
		}
		for range spareBits {
			roomier := l.clone()
			f := &roomier.fields[i]
			f.addBit(f.base < old.base)
			if roomier.place(); roomier.words != l.words || roomier.short != l.short {
				break
			}
			*l = roomier
		}
	}
}

// place puts the first field highest, so that keys that ascend give words that ascend.
func (l *layout) place() {
	word, used := 0, 0
	l.bits = 0
	for i := len(l.fields) - 1; i >= 0; i-- {
		for _, r := range []*bitRange{&l.fields[i].value, &l.fields[i].null} {
			if used+r.width > 64 {
				word, used = word+1, 0
			}
			r.word, r.shift = word, used
			used += r.width
			l.bits += r.width
		}
	}
	switch l.words, l.short = word+1, -1; {
	case l.words == 2 && used <= 32:
		l.short = 1
	case l.words == 2 && l.bits-used <= 32:
		l.short = 0
	}
}

// keepWithin clears in live the rows whose numbers the layout has never admitted.
func (l *layout) keepWithin(numbers []*column.Vector, live bitmap.Mask, scratch *column.Vector) {
	for i, v := range numbers {
		f := &l.fields[i]
		if v.Form == column.Constant {
			v = v.Narrowed(scratch)
		}
		if v.Nulls == nil || f.null.width == 0 {
			live.AndNot(v.Nulls)
			f.keepValues(v, live)
			continue
		}
		nulls := slices.Clone(live)
		nulls.And(v.Nulls)
		f.keepValues(v, live)
		live.Or(nulls)
	}
}

func (f *field) keepValues(v *column.Vector, live bitmap.Mask) {
	if f.known {
		v.KeepRange(live, f.base, f.max, true)
	} else {
		clear(live)
	}
}

// A packer packs one word of each row, into the narrowest type that holds the word.
type packer[T simd.Lane] struct{ packed, offsets []T }

// pack returns one word of each row's packed key, valid until the next call. Fields do not overlap, so it can shift
// each into place and add it, with one SIMD multiply-add a field.
func (p *packer[T]) pack(l *layout, word int, numbers []*column.Vector, rows int) []T {
	p.packed = sized(p.packed, rows)
	empty := true
	for i := len(numbers) - 1; i >= 0; i-- {
		f := &l.fields[i]
		switch {
		case f.value.word != word || f.value.width == 0:
		case empty && f.value.shift == 0:
			offsetsFrom(p.packed, numbers[i], f.base)
			empty = false
		default:
			if empty {
				clear(p.packed)
			}
			p.offsets = sized(p.offsets, rows)
			offsetsFrom(p.offsets, numbers[i], f.base)
			simd.MulAdd(p.packed, p.offsets, 1<<f.value.shift, p.packed)
			empty = false
		}
	}
	if empty {
		clear(p.packed)
	}
	for i, v := range numbers {
		if null := l.fields[i].null; null.word == word && null.width > 0 && v.Nulls != nil {
			addToNulls(p.packed, v, 1<<null.shift)
		}
	}
	return p.packed
}

// offsetsFrom sets dst to v's numbers less base, and to zero for NULLs.
func offsetsFrom[T simd.Lane](dst []T, v *column.Vector, base int64) {
	switch {
	case v.Form != column.Constant:
		column.ConvertOffsets(dst, v, T(v.Base-base))
		for row := range v.Nulls.Rows() {
			dst[row] = 0
		}
	case v.IsNull(0):
		clear(dst)
	default:
		resource.Fill(dst, T(v.Int(0)-base))
	}
}

func addToNulls[T simd.Lane](dst []T, v *column.Vector, add T) {
	if v.Form != column.Constant {
		for row := range v.Nulls.Rows() {
			dst[row] += add
		}
	} else if v.IsNull(0) {
		simd.Convert(dst, dst, add)
	}
}

// unpack resets numbers to Narrow vectors of the keys of some groups, given each word by group.
func (l *layout) unpack(numbers []*column.Vector, words [][]uint64, groups []uint32) {
	for i, out := range numbers {
		f := &l.fields[i]
		spread := uint64(f.max - f.base)
		out.ResetNarrow(column.BigInt, len(groups), column.LaneFor(spread), f.base, spread)
		switch out.Lane {
		case column.Lane8:
			extract(column.Values[uint8](out), f.value, words, groups)
		case column.Lane16:
			extract(column.Values[uint16](out), f.value, words, groups)
		case column.Lane32:
			extract(column.Values[uint32](out), f.value, words, groups)
		default:
			extract(column.Values[uint64](out), f.value, words, groups)
		}
		if f.null.width > 0 {
			nulls, word := out.OwnNulls(), words[f.null.word]
			for row, group := range groups {
				nulls[row>>6] |= word[group] >> f.null.shift & 1 << (row & 63)
			}
		}
	}
}

func extract[T simd.Lane](dst []T, r bitRange, words [][]uint64, groups []uint32) {
	word, shift, mask := words[r.word], r.shift&63, r.mask()
	dst = dst[:len(groups)]
	for i, group := range groups {
		dst[i] = T(word[group] >> shift & mask)
	}
}

func powerOfTwoFrom(n int) int { return 1 << bits.Len(uint(max(n, 2)-1)) }
