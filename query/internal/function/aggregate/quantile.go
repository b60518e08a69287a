package aggregate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/query/internal/function"
)

var quantiles = []definition{
	{"median", "The middle value; for numbers and times, halfway between the middle two.", "median(x)", "2.0", resolveMedian},
	{
		"quantile_cont", "The value at a fraction, or a list of fractions, of the way through the sorted values, interpolated. A negative one starts from the greatest.",
		"quantile_cont(x, 0.75)", "3.25", resolveQuantile(true),
	},
	{
		"quantile_disc, quantile", "The first of the sorted values that has at least a fraction of them at or before it.",
		"quantile_disc(x, [0.25, 0.9])", "[1, 7]", resolveQuantile(false),
	},
	{
		"approx_quantile, reservoir_quantile", "For numbers and times, an estimate of quantile_disc in bounded memory. Its rank is typically off by less than 0.1% of the rows, and by up to about 0.6% if several workers share sorted rows. It is exact for up to 512 values, and for the fractions 0 and 1.",
		"approx_quantile(x, [0.25, 0.9])", "[1, 7]", resolveApproxQuantile,
	},
	{"mad", "The median distance from the median; an INTERVAL for times.", "mad(x)", "0.5", resolveDeviation},
	{"mode", "The commonest value; of several, the first.", "mode(x)", "2", resolveByPosition(Func{Ordered: true, Commonest: true}, false)},
}

// interpolated returns the types that an interpolating quantile takes and gives for an argument.
func interpolated(t column.Type) (param, result column.Type, ok bool) {
	switch {
	case t.IsInteger() && t.Class() == column.ClassInt:
		return t, column.Double, true
	case t.IsInteger() || t.Kind == column.KindNull:
		return column.Double, column.Double, true
	case t.Kind == column.KindDate || t.Resolution() > 1:
		return column.Timestamp, column.Timestamp, true
	}
	return t, t, t.IsNumeric() || t.IsTimestamp() || t.Kind == column.KindTime || t.Kind == column.KindInterval
}

func resolveMedian(args []function.Arg) (*Func, error) {
	if len(args) != 1 {
		return nil, nil
	}
	_, _, continuous := interpolated(args[0].Type)
	return quantileOf(args, []float64{0.5}, false, continuous), nil
}

func resolveQuantile(continuous bool) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) != 2 {
			return nil, nil
		}
		if args[1].Constant == nil {
			return nil, errors.New("the fraction must be a constant")
		}
		values, isList := []column.Value{*args[1].Constant}, args[1].Type.Kind == column.KindList
		if isList {
			values = values[0].Items()
		}
		fractions := make([]float64, len(values))
		for i, value := range values {
			f, err := strconv.ParseFloat(value.String(), 64)
			fractions[i] = f
			if err != nil || !(math.Abs(f) <= 1) {
				return nil, fmt.Errorf("the fraction must be from -1 to 1, but is %s", value)
			}
		}
		if len(fractions) > 0 && slices.Min(fractions) < 0 {
			if slices.Max(fractions) > 0 {
				return nil, errors.New("the fractions must all start from the same end")
			}
			for i, f := range fractions {
				fractions[i] = cmp.Or(f, 1) // none of the way from the greatest
			}
		}
		return quantileOf(args, fractions, isList, continuous), nil
	}
}

// quantileOf returns the exact quantile function for some fractions, or nil if the type cannot be interpolated. It
// keeps every value of a group. Numbers and times are then found by quickselect, in linear time; other values are
// sorted.
func quantileOf(args []function.Arg, fractions []float64, isList, continuous bool) *Func {
	param, single := args[0].Type, args[0].Type
	if continuous {
		var ok bool
		if param, single, ok = interpolated(param); !ok {
			return nil
		}
	}
	f := Func{Params: []column.Type{param}, Result: single}
	if len(args) > 1 {
		f.Params = append(f.Params, args[1].Type)
	}
	if isList {
		f.Result = column.List(single)
	}
	// compute takes a function that returns the values at two places in their order: the same, or one after the other.
	compute := func(n int, neighbours func(first, last int) (lo, hi column.Value)) column.Value {
		quantile := func(fraction float64) column.Value {
			below, weight := positionOf(n, fraction, continuous)
			lo, hi := neighbours(below, below+int(math.Ceil(weight)))
			return between(lo, hi, weight, single)
		}
		if !isList {
			return quantile(fractions[0])
		}
		results := make([]column.Value, len(fractions))
		for i, fraction := range fractions {
			results[i] = quantile(fraction)
		}
		return column.NewNested(f.Result, results)
	}
	ofSorted := func(n int, nth func(int) column.Value) column.Value {
		return compute(n, func(first, last int) (lo, hi column.Value) {
			lo = nth(first)
			if last > first {
				return lo, nth(last)
			}
			return lo, lo
		})
	}
	f.OfSorted = ofSorted
	return holistic(f, func(l *valueLists, group uint32) column.Value {
		list := l.lists[group]
		if l.held != nil {
			slices.SortFunc(list, l.compareHeld())
			return ofSorted(len(list), func(i int) column.Value { return l.value(list[i]) })
		}
		n, neighbours := len(list), func(first, last int) (item, next int64) { return neighboursIn(l.memory, list, first, last) }
		if long := l.long[group]; long != nil {
			l.flush(group)
			n, neighbours = long.length, long.neighbours
		}
		return compute(n, func(first, last int) (lo, hi column.Value) {
			item, next := neighbours(first, last)
			return l.value(item), l.value(next)
		})
	})
}

// positionOf returns where a quantile lies among n sorted values: the index of the one at or below it, and the weight
// that the next one has in the interpolation. A negative fraction counts from the greatest.
func positionOf(n int, fraction float64, continuous bool) (below int, weight float64) {
	if fraction < 0 && continuous {
		fraction++
	} else if fraction < 0 {
		below, _ = positionOf(n, -fraction, false)
		return n - 1 - below, 0
	}
	position := float64(n-1) * fraction
	if !continuous {
		// The factor keeps a product such as 0.7 × 10 from rounding up past its whole number.
		position = max(math.Ceil(float64(n)*fraction*(1-0x1p-52)), 1) - 1
	}
	return int(position), position - math.Floor(position)
}

// between interpolates linearly, giving lo for a weight of 0 and hi for 1.
func between(lo, hi column.Value, weight float64, result column.Type) column.Value {
	if result.Class() == column.ClassFloat {
		a, b := lo.Float(), hi.Float()
		if lo.Type.Class() == column.ClassInt {
			a, b = float64(lo.Int()), float64(hi.Int())
		}
		if weight > 0 && a != b {
			a = a*(1-weight) + b*weight
		}
		if result.Kind == column.KindFloat {
			a = float64(float32(a))
		}
		return column.NewFloat(result, a)
	}
	if weight == 0 {
		return lo
	}
	if below, above := result.InfinitySign(lo.Int()), result.InfinitySign(hi.Int()); below*above < 0 {
		return column.NullOf(result)
	} else if below != 0 || above != 0 { // any part of an infinite way is infinite
		return column.NewInt(result, cmp.Or(below, above)*result.Infinity())
	}
	if result.Kind == column.KindInterval {
		micros := betweenNumbers(lo.Interval().Length(), hi.Interval().Length(), weight, 0.5)
		days, rest := micros.QuoRem(column.Int128From(calendar.MicrosPerDay))
		return column.NewInterval(column.IntervalValue{Days: int32(days.Lo), Micros: int64(rest.Lo)})
	}
	rounding := 0.5
	if result.Kind == column.KindDecimal {
		rounding = 0
	}
	return column.NewWide(result, betweenNumbers(lo.Wide(), hi.Wide(), weight, rounding))
}

// betweenNumbers interpolates, moves the result away from zero by rounding, and drops its fraction.
func betweenNumbers(lo, hi column.Int128, weight, rounding float64) column.Int128 {
	// Where a float holds the numbers, its rounding hides the error in weight, as it does in DuckDB.
	if a, b := lo.Float64(), hi.Float64(); rounding == 0 && max(-a, b) < 1<<53 {
		return column.Int128From(int64(a + float64((b-a)*weight)))
	}
	gap, _ := new(big.Float).SetInt(new(big.Int).Sub(hi.Big(), lo.Big())).Float64()
	exact := new(big.Float).SetPrec(200).SetInt(lo.Big())
	exact.Add(exact, big.NewFloat(gap*weight))
	whole, _ := exact.Add(exact, big.NewFloat(rounding*float64(exact.Sign()))).Int(nil)
	result, _ := column.Int128FromBig(whole)
	return result
}
