package txn

import (
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/simd"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// longestBound is the length of the longest string that statistics of a tail will copy.
const longestBound = 256

// A zoneMap has the bounds of one column over some rows, and counts from which to estimate its distinct values.
// It is the sum of those of its stretches, which are row groups or batches of a tail.
type zoneMap struct {
	rows           int64
	nulls, values  bool // whether there may be any
	min, max       column.Value
	unbounded      bool
	sum, greatest  int64 // of the stretches' distinct counts
	sampled        int64 // the rows that those counts cover
	stretches      int
	apart          int   // stretches that lie above all before them
	coded, uncoded int64 // the highest dictionary code plus one, and the rows that have no codes
}

func newZoneMap(s column.Stats, rows int) zoneMap {
	one := zoneMap{rows: int64(rows), nulls: !s.NoNulls, values: !s.OnlyNulls, min: s.Min, max: s.Max, sum: s.Distinct, greatest: s.Distinct, uncoded: int64(rows)}
	one.unbounded = one.values && (s.Min.IsNull() || s.Max.IsNull())
	if s.Distinct > 0 {
		one.sampled, one.stretches = int64(rows), 1
	}
	return one
}

func (s *zoneMap) add(o *zoneMap) {
	if o.values && !o.unbounded {
		if o.stretches == 1 && (s.max.IsNull() || column.Compare(o.min, s.max) >= 0) {
			s.apart++
		}
		if s.min.IsNull() || column.Compare(o.min, s.min) < 0 {
			s.min = o.min
		}
		if s.max.IsNull() || column.Compare(o.max, s.max) > 0 {
			s.max = o.max
		}
	}
	s.nulls, s.values, s.unbounded = s.nulls || o.nulls, s.values || o.values, s.unbounded || o.unbounded
	s.rows, s.sum, s.sampled, s.stretches = s.rows+o.rows, s.sum+o.sum, s.sampled+o.sampled, s.stretches+o.stretches
	s.greatest, s.coded, s.uncoded = max(s.greatest, o.greatest), max(s.coded, o.coded), s.uncoded+o.uncoded
}

// distinct estimates the distinct values of all the stretches. If their ranges are apart, or most values are unique
// within each, the counts add up. Otherwise the stretches probably share their values, and the largest count is near.
func (s *zoneMap) distinct() int64 {
	switch {
	case s.sampled == 0:
		return 0
	case s.greatest > 1 && s.stretches > 1 && 2*s.apart > s.stretches+1, 2*s.sum > s.sampled:
		return int64(float64(s.sum) / float64(s.sampled) * float64(s.rows))
	case s.stretches == 1 || s.rows == s.sampled && s.sum == s.greatest:
		return s.greatest
	}
	return s.greatest + s.greatest*s.sum/s.sampled
}

// columnStats returns true bounds, which deleted rows may loosen, and a guess at the distinct values.
func (t *table) columnStats(index int) column.Stats {
	i, member := catalog.SplitIndex(index)
	id := t.schema.layout.ids[i] | uint64(member)<<48 // an id has at most 47 bits, since it is part of a segment's
	return *t.stats.get(id, func() column.Stats {
		total := *t.groups.stats.get(id, func() (groups zoneMap) {
			for _, p := range t.groups.list {
				t.addToZoneMap(&groups, p, index)
			}
			return groups
		})
		for _, p := range t.tails {
			t.addToZoneMap(&total, p, index)
		}
		stats := column.Stats{NoNulls: !total.nulls, OnlyNulls: total.nulls && !total.values}
		if !total.unbounded {
			stats.Min, stats.Max = total.min, total.max
			if of := t.schema.typeOf(index); of.Class() == column.ClassInt {
				stats.Min.Type, stats.Max.Type = of, of // versions share zone maps, and one may have widened the column
			}
		}
		stats.Distinct = t.distinct(index, &total)
		return stats
	})
}

func (t *table) distinct(index int, total *zoneMap) int64 {
	distinct := total.distinct()
	if total.coded > 0 && 2*total.uncoded < total.rows && t.schema.columns[index].dictionary.private() {
		distinct = total.coded
	}
	if slices.ContainsFunc(t.schema.def.Keys, func(key catalog.KeyDef) bool { return slices.Equal(key.Columns, []int{index}) }) {
		distinct = t.live
	}
	if t.schema.typeOf(index).Class() == column.ClassInt && total.values && !total.unbounded {
		if spread := uint64(total.max.Int() - total.min.Int()); spread < uint64(distinct) {
			distinct = int64(spread) + 1
		}
	}
	return min(distinct, t.live)
}

// addToZoneMap takes a row group's statistics from its header, and computes those of a tail once for each batch.
func (t *table) addToZoneMap(total *zoneMap, p *part, index int) {
	slot := p.slot(t.schema, index)
	switch {
	case slot < 0:
		fill := t.schema.fill(index)
		stats := column.Stats{NoNulls: !fill.IsNull(), OnlyNulls: fill.IsNull(), Distinct: 1}
		if !fill.Type.IsNested() {
			stats.Min, stats.Max = fill, fill
		}
		one := newZoneMap(stats, p.rows)
		total.add(&one)
	case p.sealed():
		meta := &p.metas[slot]
		one := newZoneMap(meta.Stats(), p.rows)
		if meta.UsesDictionary {
			one.coded, one.uncoded = int64(meta.MaxCode)+1, 0
		}
		total.add(&one)
	default:
		_, member := catalog.SplitIndex(index)
		for i, b := range p.batches {
			total.add(b.stats.get(uint64(catalog.MemberIndex(slot, member)), func() zoneMap {
				v := p.vector(b, t.schema, index)
				if p.arena != nil && v.Type.Class() == column.ClassBytes && i > 0 {
					return newZoneMap(column.Stats{NoNulls: v.Nulls == nil}, b.Len) // not worth a pass over the strings
				}
				stats := vectorStats(v)
				if i == 0 {
					stats.Distinct = countDistinct(v)
				}
				return newZoneMap(stats, b.Len)
			}))
		}
	}
}

// vectorStats returns all but Distinct.
func vectorStats(v *column.Vector) column.Stats {
	stats := column.Stats{NoNulls: !v.Nulls.Any()}
	if v.Type.IsNested() {
		return stats
	}
	if class := v.Type.Class(); stats.NoNulls && (class == column.ClassInt || class == column.ClassWide && v.Form == column.Narrow) {
		lo, hi := v.TightBounds()
		stats.Min, stats.Max = column.NewInt(v.Type, lo), column.NewInt(v.Type, hi)
		return stats
	}
	least, greatest := extremeRows(v)
	stats.OnlyNulls = least < 0
	if stats.OnlyNulls || v.Type.Class() == column.ClassBytes && max(len(v.Bytes(least)), len(v.Bytes(greatest))) > longestBound {
		return stats
	}
	stats.Min, stats.Max = v.Value(least), v.Value(greatest)
	return stats
}

// extremeRows returns the rows with the least and the greatest value, or -1 if all are NULL.
func extremeRows(v *column.Vector) (least, greatest int) {
	least, greatest = -1, -1
	if v.Type.Class() == column.ClassFloat && v.Form == column.Flat && v.Nulls == nil {
		lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
		for row, f := range column.Values[float64](v) {
			key := simd.FloatKey(f)
			if key <= lo {
				lo, least = key, row
			}
			if key >= hi {
				hi, greatest = key, row
			}
		}
		return least, greatest
	}
	compare := column.RowComparer(v.Type)
	for row := range v.Len {
		switch {
		case v.IsNull(row):
		case least < 0:
			least, greatest = row, row
		case compare(v, row, v, least) < 0:
			least = row
		case compare(v, row, v, greatest) > 0:
			greatest = row
		}
	}
	return least, greatest
}

func countDistinct(v *column.Vector) int64 {
	hashes := keyindex.KeysOf(&column.Batch{Len: v.Len, Columns: []*column.Vector{v}}).Hashes()
	slices.Sort(hashes)
	return int64(len(slices.Compact(hashes)))
}
