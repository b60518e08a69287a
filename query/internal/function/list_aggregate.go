package function

import (
	"math"
	"strings"

	"github.com/cairn/cairn/column"
)

// This file has the functions that make one value of a list's elements.

var listUnique = ofList(func(t column.Type) Scalar {
	return stateful(column.UBigInt, func(*call) (kernel, error) {
		var it items
		return eachList(&it, func(c *call, row uint16) error {
			column.Values[column.Int128](c.out)[row] = column.Int128From(int64(len(it.distinct())))
			return nil
		}), nil
	}, t)
})

var listCount = ofList(func(t column.Type) Scalar {
	return signature(column.BigInt, kernel{compute: func(c *call) error {
		out, lists, elements := column.Values[int64](c.out), column.Values[column.Span](c.args[0]), c.elements()
		for _, row := range c.rows {
			out[row] = int64(presentIn(lists[row], elements))
		}
		return nil
	}}, t)
})

// presentIn counts the elements of a list that are not NULL.
func presentIn(list column.Span, elements *column.Vector) int {
	count := list.Len()
	for at := list.Start(); elements.Nulls != nil && at < list.End(); at++ {
		if elements.IsNull(at) {
			count--
		}
	}
	return count
}

func listExtreme(side int) resolver {
	return ofList(func(t column.Type) Scalar {
		compare := column.RowComparer(t.Element())
		return signature(t.Element(), kernel{compute: func(c *call) error {
			elements, positions := c.elements(), c.positions()
			for _, row := range c.rows {
				best := -1
				for list, at := c.list(row), c.list(row).Start(); at < list.End(); at++ {
					if !elements.IsNull(at) && (best < 0 || compare(elements, at, elements, best) == side) {
						best = at
					}
				}
				positions[row] = int64(best)
			}
			pickElements(c, elements, positions)
			return nil
		}}.after(func(c *call) bool { return extremeOfLists(c, side) }), t)
	})
}

// extremeOfLists is the short cut for numbers without NULLs.
func extremeOfLists(c *call, side int) bool {
	if c.elements().Nulls != nil || c.f.Result.Class() != column.ClassInt {
		return false
	}
	out, lists, numbers := column.Values[int64](c.out), column.Values[column.Span](c.args[0]), column.Values[int64](c.elements().Flatten(c.temp(0)))
	flip := int64(side >> 1) // inverting the bits reverses the order
	for _, row := range c.rows {
		best := int64(math.MinInt64)
		for _, n := range numbers[lists[row].Start():lists[row].End()] {
			best = max(best, n^flip)
		}
		out[row] = best ^ flip
		if lists[row].Len() == 0 {
			c.out.SetNull(int(row))
		}
	}
	return true
}

func listTotal(mean bool) resolver {
	return ofList(func(list column.Type) Scalar {
		exact := kernel{compute: sumExactLists}.after(sumSmallLists)
		switch t := list.Element(); {
		case !t.IsNumeric() && t.Kind != column.KindNull:
			return Scalar{}
		case mean || isFloat(t):
			return signature(column.Double, kernel{compute: func(c *call) error { return sumFloatLists(c, mean) }}, column.List(column.Double))
		case isDecimal(t):
			return signature(column.Decimal(column.MaxPrecision, int(t.Scale)), exact, list).fallible()
		}
		return signature(column.HugeInt, exact, list).fallible()
	})
}

func sumFloatLists(c *call, mean bool) error {
	out, lists, elements := column.Values[float64](c.out), column.Values[column.Span](c.args[0]), c.elements().Flatten(c.temp(0))
	numbers := column.Values[float64](elements)
	for _, row := range c.rows {
		sum, count := 0.0, 0
		for at := lists[row].Start(); at < lists[row].End(); at++ {
			if elements.Nulls == nil || !elements.Nulls.Has(at) {
				sum, count = sum+numbers[at], count+1
			}
		}
		out[row] = sum
		if count == 0 {
			c.out.SetNull(int(row))
		} else if mean {
			out[row] /= float64(count)
		}
	}
	return nil
}

// sumSmallLists takes differences of running totals, if no element is NULL and no sum can leave 64 bits.
func sumSmallLists(c *call) bool {
	elements := c.elements()
	r, ok := boundsOf(elements)
	if _, fits := r.combine('*', bounds{0, int64(elements.Len)}); !ok || !fits || elements.Nulls != nil || !hasLanes(elements) {
		return false
	}
	c.temp(0).Reset(column.BigInt, elements.Len+1)
	totals := column.Values[uint64](c.temp(0))
	totals[0] = 0
	column.ConvertOffsets(totals[1:], elements, uint64(elements.Base))
	for i := 1; i < len(totals); i++ {
		totals[i] += totals[i-1]
	}
	out, lists := column.Values[column.Int128](c.out), column.Values[column.Span](c.args[0])
	for _, row := range c.rows {
		list := lists[row]
		out[row] = column.Int128From(int64(totals[list.End()] - totals[list.Start()]))
		if list.Len() == 0 {
			c.out.SetNull(int(row))
		}
	}
	return true
}

func sumExactLists(c *call) error {
	elements := c.elements()
	for _, row := range c.rows {
		list, sum, fits := c.list(row), column.Int128{}, true
		for at := list.Start(); fits && at < list.End(); at++ {
			if !elements.IsNull(at) {
				sum, fits = sum.Add(elements.Wide(at))
			}
		}
		if !fits || !inRange(sum, c.f.Result) {
			return c.explain(row, errOverflow)
		}
		column.Values[column.Int128](c.out)[row] = sum
		if presentIn(list, elements) == 0 {
			c.out.SetNull(int(row))
		}
	}
	return nil
}

var listAggregates = map[string]resolver{
	"sum": listTotal(false), "avg": listTotal(true), "mean": listTotal(true), "min": listExtreme(-1), "max": listExtreme(1),
	"count": listCount, "first": listEnd(1), "last": listEnd(-1),
}

// listAggregate resolves the aggregates that have a kernel for lists. The binder gives the others to OverElements.
func listAggregate(args []Arg, settings Settings) (Scalar, error) {
	if len(args) < 2 {
		return Scalar{}, nil
	}
	var name string
	if v, ok := args[1].known(); ok {
		name = strings.ToLower(v.Text())
	}
	resolve := listAggregates[name]
	if resolve == nil || len(args) > 2 {
		return Scalar{}, nil
	}
	f, err := resolve(args[:1], settings)
	f.Params = append(f.Params, column.Varchar)
	return f, err
}
