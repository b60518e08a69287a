package txn

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// A keyRange bounds ordinals, which are int64s that never order two keys otherwise than the
// values of their first column do. It is empty if lo > hi.
type keyRange struct{ lo, hi int64 }

func (r keyRange) overlaps(o keyRange) bool { return max(r.lo, o.lo) <= min(r.hi, o.hi) }
func (r keyRange) has(ordinal int64) bool   { return r.lo <= ordinal && ordinal <= r.hi }

// probes are the values of a key in up to segment.MaxRows rows, ready to be looked for.
// The lists have an element for each live row without a NULL, since such a key equals no other.
type probes struct {
	batch *column.Batch
	keyRange
	rows     []uint16
	ordinals []int64
	hashes   []uint64 // nil until hashed

	// one backs the lists of a single probe.
	one struct {
		row     [1]uint16
		ordinal [1]int64
		hash    [1]uint64
	}
}

func newProbes(b *column.Batch) *probes {
	p := &probes{batch: b, keyRange: keyRange{math.MaxInt64, math.MinInt64}}
	if b.Len == 1 && b.Live == nil && !slices.ContainsFunc(b.Columns, func(v *column.Vector) bool { return v.IsNull(0) }) {
		p.rows, p.ordinals = p.one.row[:], p.one.ordinal[:]
	} else {
		p.rows = keyedRows(b)
		p.ordinals = make([]int64, len(p.rows))
	}
	first := b.Columns[0]
	class := first.Type.Class()
	for i, row := range p.rows {
		ordinal := ordinalOf(first, class, int(row))
		p.ordinals[i], p.lo, p.hi = ordinal, min(p.lo, ordinal), max(p.hi, ordinal)
	}
	return p
}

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
		return column.FloatKey(v.Float(row))
	case column.ClassBytes:
		var prefix [8]byte
		copy(prefix[:], v.Bytes(row))
		return int64(binary.BigEndian.Uint64(prefix[:]) ^ 1<<63)
	}
	return 0
}

// longestRun returns the most neighbours that share an ordinal.
func (p *probes) longestRun() (longest int) {
	start := 0
	for i, ordinal := range p.ordinals {
		if ordinal != p.ordinals[start] {
			start = i
		}
		longest = max(longest, i+1-start)
	}
	return longest
}

// hashed returns the hashes. They are stored in indexes, so they are part of the format.
func (p *probes) hashed() []uint64 {
	if p.hashes != nil {
		return p.hashes
	}
	if p.hashes = p.one.hash[:]; len(p.rows) != 1 {
		p.hashes = make([]uint64, len(p.rows))
	}
	for _, v := range p.batch.Columns {
		if v.Type.Class() == column.ClassInterval || v.Type.IsNested() {
			keys := new(column.Vector)
			keys.ResetToOrderKeys(v)
			v = keys
		}
		class := v.Type.Class()
		for i, row := range p.rows {
			var word uint64
			switch class {
			case column.ClassBytes:
				word = xxh3.Hash(v.Bytes(int(row)))
			case column.ClassWide:
				wide := v.Wide(int(row))
				word = mix(uint64(wide.Hi)) ^ wide.Lo
			default:
				word = uint64(ordinalOf(v, class, int(row)))
			}
			p.hashes[i] = mix(bits.RotateLeft64(p.hashes[i], 29) ^ word)
		}
	}
	return p.hashes
}

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// sameKey reports whether two rows without NULLs are equal.
func sameKey(a *column.Batch, i int, b *column.Batch, j int) bool {
	for c, v := range a.Columns {
		if column.RowComparer(v.Type)(v, i, b.Columns[c], j) != 0 {
			return false
		}
	}
	return true
}
