package aggregate

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/simd"
)

// maxUndigested is the most values that a group lists. Its quantiles are exact until it has more.
const maxUndigested = 512

// resolveApproxQuantile is quantile_disc on a digest. Values that have no mean, such as text, are all kept instead.
func resolveApproxQuantile(args []function.Arg) (*Func, error) {
	f, err := resolveQuantile(false)(args)
	if f == nil {
		return nil, err
	}
	if t := f.Params[0]; t.IsNumeric() || t.Class() == column.ClassInt {
		f.Sketched = true
		f.New = func(memory *resource.Account) Accumulator {
			return &quantileSketches{groupLists: newGroupLists[int64](memory), f: f, t: t}
		}
	}
	return f, nil
}

// quantileSketches lists each group's latest values, and moves them to its digest when the list is full. An item of a
// list is a value of ClassInt, or else the key of a float.
type quantileSketches struct {
	groupLists[int64]
	f        *Func
	t        column.Type
	sketches map[uint32]*quantileSketch

	flat, keys column.Vector
	picked     []uint64
	digester
}

// A quantileSketch is a digest and its extreme items, which a float64 may not hold exactly.
type quantileSketch struct {
	*digest
	first, last int64
}

// A digester is the scratch space for adding items to a sketch.
type digester struct {
	sorted, spare  []int64
	values, merged []centroid
}

func (d *digester) add(to *quantileSketch, t column.Type, listed, more []int64) {
	d.sorted = append(append(d.sorted[:0], listed...), more...)
	if len(d.sorted) == 0 {
		return
	}
	d.spare, d.values = slices.Grow(d.spare[:0], len(d.sorted)), slices.Grow(d.values[:0], len(d.sorted))[:len(d.sorted)]
	sortItems(d.sorted, d.spare[:len(d.sorted)])
	to.first, to.last = min(to.first, d.sorted[0]), max(to.last, d.sorted[len(d.sorted)-1])
	isInt := t.Class() == column.ClassInt
	for i, item := range d.sorted {
		if d.values[i] = (centroid{float64(item), 1}); !isInt {
			d.values[i].mean = column.FloatFromKey(item)
		}
	}
	d.merged = to.addSorted(d.values, d.merged)
}

// sortItems sorts fewer than 65,536 items by their leading bits, which spares most of the comparisons that a
// processor cannot predict.
func sortItems(items, spare []int64) {
	const fewItems, maxBits = 24, 11
	if len(items) > fewItems {
		if slices.IsSorted(items) {
			return
		}
		lo := slices.Min(items)
		spread := uint64(slices.Max(items) - lo)
		shift := max(bits.Len64(spread)-min(bits.Len(uint(len(items))), maxBits), 0)
		var room [1 << maxBits]uint16
		ends, start := room[:spread>>shift+1], uint16(0)
		for _, item := range items {
			ends[uint64(item-lo)>>shift]++
		}
		for bucket, count := range ends {
			ends[bucket], start = start, start+count
		}
		for _, item := range items {
			end := &ends[uint64(item-lo)>>shift]
			spare[*end] = item
			*end++
		}
		if copy(items, spare); shift == 0 {
			return
		}
		start = 0
		for _, end := range ends {
			if end-start > fewItems {
				sortItems(items[start:end], spare[start:end])
			}
			start = end
		}
	}
	for i, item := range items {
		for ; i > 0 && items[i-1] > item; i-- {
			items[i] = items[i-1]
		}
		items[i] = item
	}
}

func (s *quantileSketches) Free() {
	s.memory.Release(int64(len(s.sketches)) * digestBytes)
	s.sketches = nil
	s.groupLists.Free()
}

func (s *quantileSketches) sketchOf(group uint32) *quantileSketch {
	if s.sketches == nil {
		s.sketches = map[uint32]*quantileSketch{}
	}
	sketch := s.sketches[group]
	if sketch == nil {
		s.memory.Charge(digestBytes)
		sketch = &quantileSketch{newDigest(), math.MaxInt64, math.MinInt64}
		s.sketches[group] = sketch
	}
	return sketch
}

func (s *quantileSketches) insert(group uint32, items []int64) {
	if list := s.lists[group]; len(list)+len(items) > maxUndigested {
		s.add(s.sketchOf(group), s.t, list, items)
		s.lists[group] = list[:0]
	} else {
		copy(s.extend(group, len(items)), items)
	}
}

func (s *quantileSketches) itemsOf(v *column.Vector) *column.Vector {
	switch v = v.Flatten(&s.flat); s.t.Class() {
	case column.ClassInt:
		return v
	case column.ClassFloat:
		s.keys.ResetToFloatKeys(v)
	default:
		s.keys.Reset(column.BigInt, v.Len)
		keys := column.Values[int64](&s.keys)
		for row, number := range column.Values[column.Int128](v) {
			keys[row] = column.FloatKey(number.Float64())
		}
	}
	return &s.keys
}

func (s *quantileSketches) Update(args []*column.Vector, rows *Rows) error {
	v := s.itemsOf(args[0])
	if masks, ok := rows.Masks(); ok {
		for _, m := range masks {
			s.picked = slices.Grow(s.picked[:0], m.Count)[:m.Count]
			simd.Compact(s.picked, column.Values[uint64](v), m.Rows)
			s.insert(m.Group, resource.Cast[int64](s.picked))
		}
		return nil
	}
	groups, items := rows.Groups(), column.Values[int64](v)
	s.fetch(groups)
	for row, group := range groups {
		if list := &s.lists[group]; len(*list) < min(cap(*list), maxUndigested) {
			*list = append(*list, items[row])
		} else if group != Discard {
			s.insert(group, items[row:row+1])
		}
	}
	return nil
}

func (s *quantileSketches) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*quantileSketches)
	for i, group := range to {
		if sketch := theirs.sketches[from[i]]; sketch != nil {
			ours := s.sketchOf(group)
			s.merged = ours.merge(sketch.digest, s.merged)
			ours.first, ours.last = min(ours.first, sketch.first), max(ours.last, sketch.last)
		}
		s.insert(group, theirs.lists[from[i]])
	}
	return nil
}

func (s *quantileSketches) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(s.f.Result, len(groups))
	var own digester // others may be finishing other groups
	for i, group := range groups {
		switch list, sketch := s.lists[group], s.sketches[group]; {
		case sketch != nil:
			own.add(sketch, s.t, list, nil)
			s.lists[group] = list[:0]
			out.SetValue(i, s.f.OfSorted(sketch.count(), func(n int) column.Value { return s.value(s.nth(sketch, n)) }))
		case len(list) > 0:
			out.SetValue(i, s.f.OfSorted(len(list), func(n int) column.Value {
				item, _ := neighboursIn(s.memory, list, n, n)
				return s.value(item)
			}))
		default:
			out.SetNull(i)
		}
	}
	return s.memory.Context().Err()
}

// nth estimates the item that has n before it.
func (s *quantileSketches) nth(sketch *quantileSketch, n int) int64 {
	switch estimate := sketch.nth(n); {
	case s.t.Class() != column.ClassInt:
		return column.FloatKey(estimate)
	case n == sketch.count()-1 || n > 0 && estimate >= float64(sketch.last):
		return sketch.last
	case estimate <= float64(sketch.first):
		return sketch.first
	default:
		return int64(math.RoundToEven(estimate))
	}
}

// value returns what an item stands for.
func (s *quantileSketches) value(item int64) column.Value {
	switch number := column.FloatFromKey(item); {
	case s.t.Class() == column.ClassInt:
		return column.NewInt(s.t, item)
	case s.t.Kind == column.KindFloat:
		return column.NewFloat(s.t, float64(float32(number)))
	case s.t.Kind == column.KindDouble:
		return column.NewFloat(s.t, number)
	default:
		least, greatest := s.t.Range()
		whole, _ := big.NewFloat(math.RoundToEven(number)).Int(nil)
		wide, _ := column.Int128FromBig(whole)
		if number >= greatest.Float64() {
			wide = greatest
		} else if number <= least.Float64() {
			wide = least
		}
		return column.NewWide(s.t, wide)
	}
}
