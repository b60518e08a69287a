package aggregate

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/simd"
)

// maxUndigested is the most values that a group lists. Its quantiles are exact until it has more.
const maxUndigested = 512

// resolveApproxQuantile is quantile_disc on a digest. Values that have no mean, such as text, are all kept instead.
func resolveApproxQuantile(args []function.Arg) (*Func, error) {
	if len(args) > 0 && args[0].Type.Resolution() > 1 { // an estimate may lie between two of its values
		args = append([]function.Arg{{Type: column.Timestamp}}, args[1:]...)
	}
	f, err := resolveQuantile(false)(args)
	if f == nil {
		return nil, err
	}
	switch t := f.Params[0]; {
	case t.Class() == column.ClassInt:
		useSketches(f, &intItems)
	case t.Class() == column.ClassFloat:
		useSketches(f, &floatItems)
	case t.IsNumeric():
		useSketches(f, &wideItems)
	}
	return f, nil
}

func useSketches[T any](f *Func, kind *itemKind[T]) {
	f.Sketched = true
	f.New = func(memory *resource.Account) Accumulator {
		return &quantileSketches[T]{groupLists: newGroupLists[T](memory), f: f, digester: digester[T]{itemKind: kind}}
	}
}

// quantileSketches lists each group's latest values, and moves them to its digest when the list is full.
type quantileSketches[T any] struct {
	groupLists[T]
	digester[T]
	f        *Func
	sketches map[uint32]*quantileSketch[T]

	flat, scratch, picked column.Vector
	positions             []uint16
}

// A quantileSketch is a digest and its extreme items, which a float64 may not hold exactly.
type quantileSketch[T any] struct {
	*tDigest
	first, last T
}

// A digester adds items to sketches, on one goroutine.
type digester[T any] struct {
	*itemKind[T]
	sorted, spare  []T
	values, merged []centroid
}

// sortedCopy returns the items of two lists in order. They are valid until the next call.
func (d *digester[T]) sortedCopy(listed, more []T) []T {
	d.sorted = append(append(d.sorted[:0], listed...), more...)
	d.spare = slices.Grow(d.spare[:0], len(d.sorted))[:len(d.sorted)]
	d.sort(d.sorted, d.spare)
	return d.sorted
}

func (d *digester[T]) add(to *quantileSketch[T], sorted []T) {
	if len(sorted) > 0 {
		d.widen(to, sorted[0], sorted[len(sorted)-1])
		d.values = slices.Grow(d.values[:0], len(sorted))[:len(sorted)]
		d.weigh(d.values, sorted)
		d.merged = to.addSorted(d.values, d.merged)
	}
}

// widen notes the extremes of items that are about to be added.
func (d *digester[T]) widen(to *quantileSketch[T], first, last T) {
	if to.count() == 0 || d.compare(first, to.first) < 0 {
		to.first = first
	}
	if to.count() == 0 || d.compare(last, to.last) > 0 {
		to.last = last
	}
}

// nth estimates the item that has n before it.
func (d *digester[T]) nth(sketch *quantileSketch[T], n int) T {
	switch estimate := sketch.nth(n); {
	case n == sketch.count()-1:
		return sketch.last
	case estimate == sketch.least && sketch.negativeInfinities == 0:
		return sketch.first
	case estimate == sketch.greatest && sketch.infinities+sketch.nans == 0:
		return sketch.last
	default:
		return d.nearest(estimate)
	}
}

func (s *quantileSketches[T]) Free() {
	s.memory.Release(int64(len(s.sketches)) * digestBytes)
	s.sketches = nil
	s.groupLists.Free()
}

func (s *quantileSketches[T]) sketchOf(group uint32) *quantileSketch[T] {
	if s.sketches == nil {
		s.sketches = map[uint32]*quantileSketch[T]{}
	}
	sketch := s.sketches[group]
	if sketch == nil {
		s.memory.Charge(digestBytes)
		sketch = &quantileSketch[T]{tDigest: newDigest()}
		s.sketches[group] = sketch
	}
	return sketch
}

func (s *quantileSketches[T]) insert(group uint32, items []T) {
	if list := s.lists[group]; len(list)+len(items) > maxUndigested {
		s.add(s.sketchOf(group), s.sortedCopy(list, items))
		s.lists[group] = list[:0]
	} else {
		copy(s.extend(group, len(items)), items)
	}
}

// Update appends each row to its group's list. A list that would pass maxUndigested is sorted and merged into the
// group's t-digest, so that a group's memory is bounded.
func (s *quantileSketches[T]) Update(args []*column.Vector, rows *Rows) error {
	if masks, ok := rows.Masks(); ok {
		for _, m := range masks {
			v := args[0]
			if m.Count < rows.Len {
				s.positions = slices.Grow(s.positions[:0], m.Count)[:m.Count]
				simd.Positions(s.positions, m.Rows, 0)
				column.Gather(&s.picked, v, s.positions)
				v = &s.picked
			}
			s.insert(m.Group, s.of(v.Flatten(&s.flat), &s.scratch))
		}
		return nil
	}
	groups, items := rows.Groups(), s.of(args[0].Flatten(&s.flat), &s.scratch)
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

func (s *quantileSketches[T]) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*quantileSketches[T])
	for i, group := range to {
		if sketch := theirs.sketches[from[i]]; sketch != nil {
			ours := s.sketchOf(group)
			s.widen(ours, sketch.first, sketch.last)
			s.merged = ours.merge(sketch.tDigest, s.merged)
		}
		s.insert(group, theirs.lists[from[i]])
	}
	return nil
}

func (s *quantileSketches[T]) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(s.f.Result, len(groups))
	t, own := s.f.Params[0], digester[T]{itemKind: s.itemKind} // others may be finishing other groups
	for i, group := range groups {
		switch sorted, sketch := own.sortedCopy(s.lists[group], nil), s.sketches[group]; {
		case sketch != nil:
			own.add(sketch, sorted)
			s.lists[group] = s.lists[group][:0]
			out.SetValue(i, s.f.OfSorted(sketch.count(), func(n int) column.Value { return s.value(t, own.nth(sketch, n)) }))
		case len(sorted) > 0:
			out.SetValue(i, s.f.OfSorted(len(sorted), func(n int) column.Value { return s.value(t, sorted[n]) }))
		default:
			out.SetNull(i)
		}
	}
	return s.memory.Context().Err()
}
