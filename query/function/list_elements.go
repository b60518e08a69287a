package function

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
)

// items works on the elements of one list after another by their positions, so that no Value is made.
type items struct {
	of *column.Vector
	// present has the positions of the list's elements that are not NULL, and absent the others.
	present, absent []uint32
	compare         func(a, b uint32) int
}

// open moves to the elements of the lists in a vector.
func (it *items) open(c *call, lists *column.Vector) {
	v := lists.Children[0].Flatten(c.temp(0))
	if it.of = v; v.Type.Class() == column.ClassInt {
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

func (it *items) notNull() []uint32 { return it.present }

func (it *items) ascending() []uint32 {
	slices.SortStableFunc(it.present, it.compare)
	return append(it.present, it.absent...)
}

func (it *items) descending() []uint32 {
	slices.SortStableFunc(it.present, it.compare)
	slices.Reverse(it.present)
	return append(it.present, it.absent...)
}

func (it *items) distinct() []uint32 {
	slices.SortStableFunc(it.present, it.compare)
	return slices.CompactFunc(it.present, func(a, b uint32) bool { return it.compare(a, b) == 0 })
}

// eachList makes a kernel that loads the list of each row for visit.
func eachList(it *items, visit func(c *call, row uint16) error) kernel {
	return kernel{compute: func(c *call) error {
		it.open(c, c.args[0])
		for _, row := range c.rows {
			it.load(c.list(row))
			if err := visit(c, row); err != nil {
				return c.explain(row, err)
			}
		}
		return nil
	}}
}

func rearranged(arrange arrangement) setupFunc {
	return func(*call) (kernel, error) {
		var it items
		var picked picker
		each := eachList(&it, func(c *call, row uint16) error {
			picked.positions = append(picked.positions, arrange(&it)...)
			picked.endList(c, row)
			return nil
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
	return ofList(func(t column.Type) Scalar { return stateful(t, rearranged(arrange), t) })
}

func listSortBy(args []Arg, settings Settings) (Scalar, error) {
	return configured(1, "order", "asc", func(order string) ([]Scalar, error) {
		sort := map[string]arrangement{"asc": (*items).ascending, "desc": (*items).descending}[strings.ToLower(order)]
		if t := args[0].Type; sort != nil && t.Kind == column.KindList {
			return []Scalar{stateful(t, rearranged(sort), t, column.Varchar)}, nil
		}
		return nil, errors.New("it takes a list, and 'ASC' or 'DESC'")
	})(args, settings)
}

func counter(result column.Type, arrange arrangement) resolver {
	return ofList(func(t column.Type) Scalar {
		return stateful(result, func(*call) (kernel, error) {
			var it items
			wide := result.Class() == column.ClassWide
			return eachList(&it, func(c *call, row uint16) error {
				if count := int64(len(arrange(&it))); wide {
					column.Values[column.Int128](c.out)[row] = column.Int128From(count)
				} else {
					column.Values[int64](c.out)[row] = count
				}
				return nil
			}), nil
		}, t)
	})
}

func listExtreme(pick func([]uint32, func(a, b uint32) int) uint32) resolver {
	return ofList(func(t column.Type) Scalar {
		return stateful(t.Element(), func(*call) (kernel, error) {
			var it items
			k := picking((*call).elements, func(c *call, row uint16) int {
				if it.load(c.list(row)); len(it.present) == 0 {
					return -1
				}
				return int(pick(it.present, it.compare))
			})
			return kernel{compute: func(c *call) error {
				it.open(c, c.args[0])
				return k.compute(c)
			}}, nil
		}, t)
	})
}

func listTotal(mean bool) resolver {
	var setup setupFunc = func(c *call) (kernel, error) {
		var it items
		floats := isFloat(c.f.Result)
		lo, hi := c.f.Result.Range()
		return eachList(&it, func(c *call, row uint16) error {
			switch {
			case len(it.present) == 0:
				c.out.SetNull(int(row))
			case floats:
				var sum float64
				for _, at := range it.present {
					sum += it.of.Float(int(at))
				}
				if mean {
					sum /= float64(len(it.present))
				}
				column.Values[float64](c.out)[row] = sum
			default:
				sum, fits := it.exactSum()
				if !fits || sum.Compare(lo) < 0 || sum.Compare(hi) > 0 {
					return errOverflow
				}
				column.Values[column.Int128](c.out)[row] = sum
			}
			return nil
		}), nil
	}
	return ofList(func(list column.Type) Scalar {
		switch t := list.Element(); {
		case !t.IsNumeric() && t.Kind != column.KindNull:
			return Scalar{}
		case mean || isFloat(t):
			return stateful(column.Double, setup, column.List(column.Double))
		case isDecimal(t):
			return stateful(column.Decimal(column.MaxPrecision, int(t.Scale)), setup, list).fallible()
		}
		return stateful(column.HugeInt, setup, list).fallible()
	})
}

func (it *items) exactSum() (sum column.Int128, fits bool) {
	for _, at := range it.present {
		if sum, fits = sum.Add(it.of.Wide(int(at))); !fits {
			return sum, false
		}
	}
	return sum, true
}

// assembling makes lists from elements of the vectors that sources returns. add picks a row's, given
// where each vector starts.
func assembling(sources func(c *call, dst []*column.Vector) []*column.Vector, add func(c *call, row uint16, starts []int, picked *picker)) setupFunc {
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
				add(c, row, starts, &picked)
				picked.endList(c, row)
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
	}, func(c *call, row uint16, starts []int, picked *picker) {
		for i, v := range c.args {
			if i == single {
				picked.add(starts[i] + int(row))
			} else if !v.IsNull(int(row)) {
				list := column.Values[column.Span](v)[row]
				picked.addSpan(column.NewSpan(starts[i]+list.Start(), list.Len()))
			}
		}
	})
}

var reversing = assembling(func(c *call, parts []*column.Vector) []*column.Vector { return append(parts, c.elements()) },
	func(c *call, row uint16, _ []int, picked *picker) {
		picked.addSpan(c.list(row))
		slices.Reverse(picked.positions[picked.start:])
	})

var flattening = assembling(func(c *call, parts []*column.Vector) []*column.Vector {
	c.temp(1).Alias(c.elements().Flatten(c.temp(2)))
	return append(parts, c.temp(1).Children[0])
}, func(c *call, row uint16, _ []int, picked *picker) {
	inner, outer := c.scratch[1], c.list(row)
	for at := outer.Start(); at < outer.End(); at++ {
		if !inner.IsNull(at) {
			picked.addSpan(column.Values[column.Span](inner)[at])
		}
	}
})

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
				if column.Values[int64](c.out)[row] = 0; holds {
					column.Values[int64](c.out)[row] = 1
				}
				return nil
			}), nil
		}, t, t), nil
	}
}

// zipping makes maps of a list of keys and a list of values.
func zipping(*call) (kernel, error) {
	var it items
	var keys, values picker
	each := eachList(&it, func(c *call, row uint16) error {
		list, paired := c.list(row), column.Values[column.Span](c.args[1])[row]
		if list.Len() != paired.Len() || len(it.distinct()) != list.Len() {
			return errors.New("a map needs one key for each value, none of them NULL or repeated")
		}
		keys.addSpan(list)
		values.addSpan(paired)
		keys.endList(c, row)
		return nil
	})
	return kernel{compute: func(c *call) error {
		keys.reset()
		values.reset()
		err := each.compute(c)
		entries := c.out.Children[0]
		entries.Reset(c.f.Result.Element(), len(keys.positions))
		column.Gather(entries.Children[0], it.of, keys.positions)
		column.Gather(entries.Children[1], c.args[1].Children[0], values.positions)
		return err
	}}, nil
}
