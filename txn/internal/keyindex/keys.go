// Package keyindex has the data structures by which rows are found by value: hash indexes of one row group,
// runs over many of those, and Bloom filters. It knows nothing of tables or of the store.
package keyindex

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// A Range bounds ordinals, which are int64s that never order two keys otherwise than the
// values of their first column do. It is empty if Lo > Hi.
type Range struct{ Lo, Hi int64 }

// EmptyRange returns the range of no keys.
func EmptyRange() Range { return Range{math.MaxInt64, math.MinInt64} }

// Overlaps reports whether two ranges have an ordinal in common.
func (r Range) Overlaps(o Range) bool { return max(r.Lo, o.Lo) <= min(r.Hi, o.Hi) }

// Union returns the least range that includes two.
func (r Range) Union(o Range) Range { return Range{min(r.Lo, o.Lo), max(r.Hi, o.Hi)} }

// Has reports whether an ordinal is in the range.
func (r Range) Has(ordinal int64) bool { return r.Lo <= ordinal && ordinal <= r.Hi }

// Keys are the values of a key in up to segment.MaxRows rows, ready to be indexed or looked for.
// The lists have an element for each live row without a NULL, since such a key equals no other.
type Keys struct {
	Batch *column.Batch
	Range
	Rows     []uint16
	Ordinals []int64
	hashes   []uint64 // nil until Hashes is called

	// one backs the lists of a single key.
	one struct {
		row     [1]uint16
		ordinal [1]int64
		hash    [1]uint64
	}
}

// KeysOf takes the columns of a batch for those of a key.
func KeysOf(b *column.Batch) *Keys {
	p := &Keys{Batch: b, Range: EmptyRange()}
	if b.Len == 1 && b.Live == nil && !slices.ContainsFunc(b.Columns, func(v *column.Vector) bool { return v.IsNull(0) }) {
		p.Rows, p.Ordinals = p.one.row[:], p.one.ordinal[:]
	} else {
		p.Rows = keyedRows(b)
		p.Ordinals = make([]int64, len(p.Rows))
	}
	first := b.Columns[0]
	class := first.Type.Class()
	if first.Form == column.Flat && first.Type.Kind == column.KindUUID {
		values := column.Values[column.Int128](first)
		for i, row := range p.Rows {
			p.Ordinals[i] = values[row].Hi
		}
	} else {
		for i, row := range p.Rows {
			p.Ordinals[i] = ordinalOf(first, class, int(row))
		}
	}
	if len(p.Rows) > 0 {
		p.Lo, p.Hi = simd.MinMaxInt64(p.Ordinals)
	}
	return p
}

// keyedRows returns the live rows without a NULL.
func keyedRows(b *column.Batch) []uint16 {
	live := b.LiveCopy(nil)
	for _, v := range b.Columns {
		if v.Form != column.Constant {
			live.AndNot(v.Nulls)
		} else if v.IsNull(0) {
			clear(live)
		}
	}
	rows := make([]uint16, live.Count())
	simd.Positions(rows, live, 0)
	return rows
}

// ordinalOf maps a value to an int64 in a way that never reverses the order of two: an integer is itself, a wider
// one is clamped, and a UUID or a string gives its first eight bytes. Other types all give zero.
func ordinalOf(v *column.Vector, class column.Class, row int) int64 {
	switch class {
	case column.ClassInt:
		return v.Int(row)
	case column.ClassWide:
		wide := v.Wide(row)
		if v.Type.Kind == column.KindUUID {
			return wide.Hi
		}
		if narrow, fits := wide.Int64(); fits {
			return narrow
		}
		return math.MaxInt64 ^ wide.Hi>>63
	case column.ClassFloat:
		return simd.FloatKey(v.Float(row))
	case column.ClassBytes:
		var prefix [8]byte
		copy(prefix[:], v.Bytes(row))
		return int64(binary.BigEndian.Uint64(prefix[:]) ^ 1<<63)
	}
	return 0
}

// LongestRun returns the most neighbours that share an ordinal.
func (p *Keys) LongestRun() (longest int) {
	start := 0
	for i, ordinal := range p.Ordinals {
		if ordinal != p.Ordinals[start] {
			start = i
		}
		longest = max(longest, i+1-start)
	}
	return longest
}

// Hashes returns the hashes. They are stored in indexes, so they are part of the format.
func (p *Keys) Hashes() []uint64 {
	if p.hashes != nil {
		return p.hashes
	}
	if p.hashes = p.one.hash[:]; len(p.Rows) != 1 {
		p.hashes = make([]uint64, len(p.Rows))
	}
	for _, v := range p.Batch.Columns {
		if v.Type.Class() == column.ClassInterval || v.Type.IsNested() {
			keys := new(column.Vector)
			keys.ResetToOrderKeys(v)
			v = keys
		}
		class := v.Type.Class()
		if class == column.ClassWide && v.Form == column.Flat {
			values, hashes := column.Values[column.Int128](v), p.hashes
			for i, row := range p.Rows {
				hashes[i] = extend(hashes[i], wideWord(values[row]))
			}
			continue
		}
		for i, row := range p.Rows {
			var word uint64
			switch class {
			case column.ClassBytes:
				word = xxh3.Hash(v.Bytes(int(row)))
			case column.ClassWide:
				word = wideWord(v.Wide(int(row)))
			default:
				word = uint64(ordinalOf(v, class, int(row)))
			}
			p.hashes[i] = extend(p.hashes[i], word)
		}
	}
	return p.hashes
}

func wideWord(v column.Int128) uint64 { return mix(uint64(v.Hi)) ^ v.Lo }

// extend adds one column to the hash of those before it.
func extend(hash, word uint64) uint64 { return mix(bits.RotateLeft64(hash, 29) ^ word) }

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Equal reports whether two rows without NULLs are equal.
func Equal(a *column.Batch, i int, b *column.Batch, j int) bool {
	for c, v := range a.Columns {
		if column.RowComparer(v.Type)(v, i, b.Columns[c], j) != 0 {
			return false
		}
	}
	return true
}
