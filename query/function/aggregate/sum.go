package aggregate

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/simd"
)

var sums = []definition{
	{"sum", "The sum; exact for integers and decimals.", "sum(x)", "12", resolveSum(false)},
	{"avg, mean", "The mean, as a DOUBLE.", "avg(x)", "3.0", resolveSum(true)},
	{"count_if, countif", "The number of true values.", "count_if(x > 1)", "3", onBooleans(resolveSum(false))},
}

func resolveSum(mean bool) resolver {
	return func(args []function.Arg) (*Func, error) { return sumOf(args, mean), nil }
}

// onBooleans restricts a function of one argument to BOOLEAN.
func onBooleans(resolve resolver) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) != 1 || args[0].Type.Kind > column.KindBoolean {
			return nil, nil
		}
		return resolve([]function.Arg{{Type: column.Boolean}})
	}
}

func sumOf(args []function.Arg, mean bool) *Func {
	if len(args) != 1 {
		return nil
	}
	t := args[0].Type
	f := &Func{Params: []column.Type{t}, Result: column.HugeInt}
	if mean {
		f.MeanOf = "sum"
	}
	switch {
	case t.Class() == column.ClassFloat:
		f.Params[0], f.Result = column.Double, column.Double
		f.New = func(memory *resource.Account) Accumulator {
			return &floatSum{states: states[total[float64]]{memory: memory}, mean: mean}
		}
		return f
	case !t.IsNumeric() && t.Kind != column.KindBoolean && t.Kind != column.KindNull:
		return nil
	case mean:
		f.Result = column.Double
	case t.Kind == column.KindDecimal:
		f.Result = column.Decimal(column.MaxPrecision, int(t.Scale))
	}
	f.New = func(memory *resource.Account) Accumulator { return newExactSum(memory, f.Result, int(t.Scale)) }
	return f
}

// total keeps the count beside the sum, in one cache line. It tells a sum of zero from no sum.
type total[T int64 | float64] struct {
	sum   T
	count int64
}

type floatSum struct {
	states[total[float64]]
	mean bool
	flat column.Vector
}

func (s *floatSum) Update(args []*column.Vector, rows *Rows) error {
	if args[0].Form == column.Constant && rows.OneGroup() {
		m := rows.masks[0]
		s.all[m.Group].sum += args[0].Float(0) * float64(m.Count)
		s.all[m.Group].count += int64(m.Count)
		return nil
	}
	all, values := s.all, column.Values[float64](args[0].Flatten(&s.flat))
	if masks, ok := rows.Masks(); ok {
		for _, m := range masks {
			all[m.Group].sum += simd.SumFloat(values, m.Rows)
			all[m.Group].count += int64(m.Count)
		}
		return nil
	}
	groups := rows.Groups()[:len(values)]
	for i, value := range values {
		state := &all[groups[i]]
		state.sum += value
		state.count++
	}
	return nil
}

func (s *floatSum) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*floatSum).all
	for i, group := range to {
		s.all[group].sum += theirs[from[i]].sum
		s.all[group].count += theirs[from[i]].count
	}
	return nil
}

func (s *floatSum) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.Double, len(groups))
	results := column.Values[float64](out)
	for i, group := range groups {
		switch state := s.all[group]; {
		case state.count == 0:
			out.SetNull(i)
		case s.mean:
			results[i] = state.sum / float64(state.count)
		default:
			results[i] = state.sum
		}
	}
	return nil
}
