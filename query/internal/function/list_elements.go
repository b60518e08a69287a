package function

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// items works on the elements of one list after another by their positions, so that no Value is made.
type items struct {
	of *column.Vector
	// present has the positions of the list's elements that are not NULL, and absent the others.
	present, absent []uint32
	shared          bitmap.Mask
	compare         func(a, b uint32) int
}

// open moves to the elements of the lists in a vector.
func (it *items) open(c *call, lists *column.Vector) {
	v := lists.Children[0].Flatten(c.temp(0))
	it.of = v
	if v.Type.Class() == column.ClassInt {
		numbers := column.Values[int64](v)
		it.compare = func(a, b uint32) int { return cmp.Compare(numbers[a], numbers[b]) }
		return
	}
	compare := column.RowComparer(v.Type)
	it.compare = func(a, b uint32) int { return compare(v, int(a), v, int(b)) }
}

func (it *items) load(list column.Span) {
	it.present, it.absent = it.present[:0], it.absent[:0]
	for at := list.Start(); at < list.End(); at++ {
		if it.of.Nulls != nil && it.of.Nulls.Has(at) {
			it.absent = append(it.absent, uint32(at))
		} else {
			it.present = append(it.present, uint32(at))
		}
	}
}

// An arrangement picks and orders the positions of a list that has been loaded.
type arrangement func(it *items) []uint32

func (it *items) distinct() []uint32 {
	slices.SortStableFunc(it.present, it.compare)
	return slices.CompactFunc(it.present, func(a, b uint32) bool { return it.compare(a, b) == 0 })
}

// longList is the length from which a list is worth a look at the context.
const longList = 64

// eachList makes a kernel that loads the list of each row for visit.
func eachList(it *items, visit func(c *call, row uint16) error) kernel {
	return kernel{compute: func(c *call) error {
		it.open(c, c.args[0])
		for _, row := range c.rows {
			it.load(c.list(row))
			if len(it.present) > longList {
				if err := c.env.Stopped(); err != nil {
					return err
				}
			}
			if err := visit(c, row); err != nil {
				return c.explain(row, err)
			}
		}
		return nil
	}}
}

func (a arrangement) setup() setupFunc {
	return rearranged(func(it *items, _ *call, _ uint16) []uint32 { return a(it) })
}

func rearranged(arrange func(it *items, c *call, row uint16) []uint32) setupFunc {
	return func(*call) (kernel, error) {
		var it items
		var picked picker
		each := eachList(&it, func(c *call, row uint16) error {
			picked.positions = append(picked.positions, arrange(&it, c, row)...)
			return picked.endList(c, row)
		})
		return kernel{compute: func(c *call) error {
			picked.reset()
			err := each.compute(c)
			column.Gather(c.out.Children[0], it.of, picked.positions)
			return err
		}}, nil
	}
}

func rearranging(arrange arrangement) resolver {
	return ofList(func(t column.Type) Scalar { return stateful(t, arrange.setup(), t) })
}

// assembling makes lists from elements of the vectors that sources returns. add picks a row's, given
// where each vector starts.
func assembling(sources func(c *call, dst []*column.Vector) []*column.Vector, add func(c *call, row uint16, starts []int, picked *picker) error) setupFunc {
	return func(*call) (kernel, error) {
		var picked picker
		var parts []*column.Vector
		var starts []int
		return kernel{compute: func(c *call) error {
			picked.reset()
			parts, starts = sources(c, parts[:0]), append(starts[:0], 0)
			for i, part := range parts {
				starts = append(starts, starts[i]+part.Len)
			}
			for _, row := range c.rows {
				if err := add(c, row, starts, &picked); err != nil {
					return c.explain(row, err)
				}
				if err := picked.endList(c, row); err != nil {
					return err
				}
			}
			all := parts[0]
			if len(parts) > 1 {
				all = c.temp(0)
				all.Concat(c.f.Result.Element(), parts)
			}
			column.Gather(c.out.Children[0], all, picked.positions)
			return nil
		}}, nil
	}
}

// joining strings its arguments together: lists by their elements, but the one at single as it is.
func joining(single int) setupFunc {
	return assembling(func(c *call, parts []*column.Vector) []*column.Vector {
		for i, v := range c.args {
			if i != single {
				v = v.Children[0]
			}
			parts = append(parts, v)
		}
		return parts
	}, func(c *call, row uint16, starts []int, picked *picker) error {
		for i, v := range c.args {
			if i == single {
				picked.add(starts[i] + int(row))
			} else if !v.IsNull(int(row)) {
				list := column.Values[column.Span](v)[row]
				picked.addSpan(column.NewSpan(starts[i]+list.Start(), list.Len()))
			}
		}
		return nil
	})
}

func ownElements(c *call, parts []*column.Vector) []*column.Vector {
	return append(parts, c.elements())
}

var reversing = assembling(ownElements, func(c *call, row uint16, _ []int, picked *picker) error {
	picked.addSpan(c.list(row))
	slices.Reverse(picked.positions[picked.start:])
	return nil
})

var flattening = assembling(func(c *call, parts []*column.Vector) []*column.Vector {
	c.temp(1).Alias(c.elements().Flatten(c.temp(2)))
	return append(parts, c.temp(1).Children[0])
}, func(c *call, row uint16, _ []int, picked *picker) error {
	inner, outer := c.scratch[1], c.list(row)
	lists := column.Values[column.Span](inner)
	for at := outer.Start(); at < outer.End(); at++ {
		if !inner.IsNull(at) {
			picked.addSpan(lists[at])
		}
	}
	return nil
})

// listOverlap resolves list_has_any or, with all, list_has_all. It sorts the first list and searches it for each
// element of the second, until one decides the answer. NULL elements are ignored.
func listOverlap(all bool) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		t, ok := commonList(args)
		if !ok || len(args) != 2 {
			return Scalar{}, nil
		}
		compare := column.RowComparer(t.Element())
		return stateful(column.Boolean, func(*call) (kernel, error) {
			var it items
			return eachList(&it, func(c *call, row uint16) error {
				others, list := c.args[1].Children[0], column.Values[column.Span](c.args[1])[row]
				slices.SortFunc(it.present, it.compare)
				holds := all
				for at := list.Start(); at < list.End() && holds == all; at++ {
					if !others.IsNull(at) {
						_, holds = slices.BinarySearchFunc(it.present, at, func(own uint32, at int) int { return compare(it.of, int(own), others, at) })
					}
				}
				column.Values[int64](c.out)[row] = 0
				if holds {
					column.Values[int64](c.out)[row] = 1
				}
				return nil
			}), nil
		}, t, t), nil
	}
}

// listIntersection sorts the distinct elements of the first list, and keeps those that a binary search for some element
// of the second finds.
func listIntersection(args []Arg, _ Settings) (Scalar, error) {
	t, ok := commonList(args)
	if !ok || len(args) != 2 {
		return Scalar{}, nil
	}
	compare := column.RowComparer(t.Element())
	return stateful(t, rearranged(func(it *items, c *call, row uint16) []uint32 {
		others, list := c.args[1].Children[0], column.Values[column.Span](c.args[1])[row]
		own := it.distinct()
		it.shared = it.shared.Cleared(len(own))
		for at := list.Start(); at < list.End(); at++ {
			if others.IsNull(at) {
				continue
			}
			if i, found := slices.BinarySearchFunc(own, at, func(own uint32, at int) int { return compare(it.of, int(own), others, at) }); found {
				it.shared.Set(i)
			}
		}
		shared := own[:0]
		for i := range it.shared.Rows() {
			shared = append(shared, own[i])
		}
		return shared
	}), t, t), nil
}
