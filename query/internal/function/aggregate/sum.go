package aggregate

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

var sums = []definition{
	{"sum", "The sum; exact for integers and decimals.", "sum(x)", "12", resolveSum(false)},
	{"avg, mean", "The mean: a DOUBLE for numbers, and a TIMESTAMP for dates. It takes times and intervals too.", "avg(x)", "3.0", resolveSum(true)},
	{"count_if, countif", "The number of true values.", "count_if(x > 1)", "3", onBooleans(resolveSum(false))},
}

func resolveSum(mean bool) resolver {
	return func(args []function.Arg) (*Func, error) { return sumOf(args, mean), nil }
}

// onBooleans restricts a function of one argument to BOOLEAN.
func onBooleans(resolve resolver) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) != 1 || args[0].Type.Kind != column.KindBoolean && args[0].Type.Kind != column.KindNull {
			return nil, nil
		}
		return resolve([]function.Arg{{Type: column.Boolean}})
	}
}

// sumOf returns sum or avg for one argument, or nil. Floats are added as DOUBLE. Integers and decimals are added
// exactly, and avg divides only at the end.
func sumOf(args []function.Arg, mean bool) *Func {
	if len(args) != 1 {
		return nil
	}
	t := args[0].Type
	f := &Func{Params: []column.Type{t}, Result: column.HugeInt}
	if mean {
		f.MeanOf = "sum"
	} else {
		f.CombinedBy = "sum"
	}
	switch {
	case mean && t.IsTemporal():
		return meanOfTimes(t)
	case t.Class() == column.ClassFloat:
		f.Params[0], f.Result = column.Double, column.Double
		f.New = func(memory *resource.Account) Accumulator {
			if mean {
				return &floatMean{states: states[total[float64]]{memory: memory}}
			}
			return &floatSum{states: states[float64]{memory: memory, empty: noSum}}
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
