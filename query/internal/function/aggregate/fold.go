package aggregate

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

var folds = []definition{
	{"product", "The product, as a DOUBLE.", "product(x)", "28.0", ofDoubles(product)},
	{"fsum, kahan_sum, sumkahan", "The sum as a DOUBLE, with the rounding errors added back.", "fsum(x)", "12.0", ofDoubles(compensated(false))},
	{"favg", "The mean, from fsum.", "favg(x)", "3.0", ofDoubles(compensated(true))},
	{"bit_and", "The bits that every value has.", "bit_and(x + 4)", "0", resolveBits('&')},
	{"bit_or", "The bits that some value has.", "bit_or(x)", "7", resolveBits('|')},
	{"bit_xor", "The bits that an odd number of values have.", "bit_xor(x)", "6", resolveBits('^')},
}

// A fold is an aggregate of elements T whose state S has a fixed size and no pointers.
type fold[T column.Element, S any] struct {
	empty S
	// add takes a run of values, so that a state can stay in registers. scatter takes a value for each group.
	add     func(state *S, values []T)
	scatter func(all []S, groups []uint32, values []T)
	merge   func(state *S, other S)
	// finish writes a row of out, or reports that it is NULL.
	finish func(state *S, out *column.Vector, row int) bool
}

func (f *fold[T, S]) overload(param, result column.Type) *Func {
	return &Func{Params: []column.Type{param}, Result: result, New: func(memory *resource.Account) Accumulator {
		return &folder[T, S]{states: states[S]{memory: memory, empty: f.empty}, fold: f, result: result}
	}}
}

type folder[T column.Element, S any] struct {
	states[S]
	fold   *fold[T, S]
	result column.Type
	flat   column.Vector
}

func (f *folder[T, S]) Update(args []*column.Vector, rows *Rows) error {
	values := column.Values[T](args[0].Flatten(&f.flat))[:rows.Len]
	switch {
	case rows.Whole():
		f.fold.add(&f.all[rows.masks[0].Group], values)
	case f.fold.scatter != nil:
		f.fold.scatter(f.all, rows.Groups()[:len(values)], values)
	default:
		for i, group := range rows.Groups() {
			f.fold.add(&f.all[group], values[i:i+1])
		}
	}
	return nil
}

func (f *folder[T, S]) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*folder[T, S]).all
	for i, group := range to {
		f.fold.merge(&f.all[group], theirs[from[i]])
	}
	return nil
}

func (f *folder[T, S]) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(f.result, len(groups))
	for i, group := range groups {
		if !f.fold.finish(&f.all[group], out, i) {
			out.SetNull(i)
		}
	}
	return nil
}

func isNumber(a function.Arg) bool { return a.Type.IsNumeric() || a.Type.Kind == column.KindNull }

func ofDoubles[S any](f *fold[float64, S]) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) != 1 || !isNumber(args[0]) {
			return nil, nil
		}
		return f.overload(column.Double, column.Double), nil
	}
}

// seen is a state that tells whether its group has had a value.
type seen[T any] struct {
	value T
	any   bool
}

var product = &fold[float64, seen[float64]]{
	empty: seen[float64]{value: 1},
	add: func(s *seen[float64], values []float64) {
		p := s.value
		for _, v := range values {
			p *= v
		}
		*s = seen[float64]{p, true}
	},
	scatter: func(all []seen[float64], groups []uint32, values []float64) {
		for i, group := range groups {
			all[group] = seen[float64]{all[group].value * values[i], true}
		}
	},
	merge: func(s *seen[float64], other seen[float64]) {
		*s = seen[float64]{s.value * other.value, s.any || other.any}
	},
	finish: func(s *seen[float64], out *column.Vector, row int) bool {
		column.Values[float64](out)[row] = s.value
		return s.any
	},
}

// A compensatedSum keeps the sum of its own rounding errors, each of which Knuth's TwoSum gives exactly.
type compensatedSum struct{ sum, lost, count float64 }

func (s compensatedSum) plus(v float64) compensatedSum {
	sum := s.sum + v
	added := sum - s.sum
	return compensatedSum{sum, s.lost + ((s.sum - (sum - added)) + (v - added)), s.count + 1}
}

func compensated(mean bool) *fold[float64, compensatedSum] {
	return &fold[float64, compensatedSum]{
		add: func(state *compensatedSum, values []float64) {
			s := *state
			for _, v := range values {
				s = s.plus(v)
			}
			*state = s
		},
		scatter: func(all []compensatedSum, groups []uint32, values []float64) {
			for i, group := range groups {
				all[group] = all[group].plus(values[i])
			}
		},
		merge: func(s *compensatedSum, other compensatedSum) {
			both := s.plus(other.sum)
			*s = compensatedSum{both.sum, both.lost + other.lost, s.count + other.count}
		},
		finish: func(s *compensatedSum, out *column.Vector, row int) bool {
			result := s.sum
			if !math.IsNaN(s.lost) { // as it is beside an infinity
				result += s.lost
			}
			if mean {
				result /= s.count
			}
			column.Values[float64](out)[row] = result
			return s.count > 0
		},
	}
}

// A bitTally has the three bitwise aggregates of some words at once, which costs no more than to choose among them.
type bitTally struct{ and, or, xor uint64 }

var noBits = bitTally{and: math.MaxUint64}

func (t bitTally) plus(word uint64) bitTally {
	return bitTally{t.and & word, t.or | word, t.xor ^ word}
}

func (t *bitTally) merge(other bitTally) {
	*t = bitTally{t.and & other.and, t.or | other.or, t.xor ^ other.xor}
}

// of returns one aggregate, and whether there has been a word: one leaves no bit in and that or lacks.
func (t bitTally) of(op byte) (uint64, bool) {
	switch met := t != noBits; op {
	case '&':
		return t.and, met
	case '|':
		return t.or, met
	default:
		return t.xor, met
	}
}

func resolveBits(op byte) resolver {
	narrow := &fold[uint64, bitTally]{
		empty: noBits, merge: (*bitTally).merge,
		add: func(state *bitTally, words []uint64) {
			t := *state
			for _, word := range words {
				t = t.plus(word)
			}
			*state = t
		},
		scatter: func(all []bitTally, groups []uint32, words []uint64) {
			for i, group := range groups {
				all[group] = all[group].plus(words[i])
			}
		},
		finish: func(t *bitTally, out *column.Vector, row int) (met bool) {
			column.Values[uint64](out)[row], met = t.of(op)
			return met
		},
	}
	wide := &fold[column.Int128, [2]bitTally]{
		empty: [2]bitTally{noBits, noBits},
		add: func(t *[2]bitTally, values []column.Int128) {
			for _, v := range values {
				t[0], t[1] = t[0].plus(v.Lo), t[1].plus(uint64(v.Hi))
			}
		},
		merge: func(t *[2]bitTally, other [2]bitTally) {
			t[0].merge(other[0])
			t[1].merge(other[1])
		},
		finish: func(t *[2]bitTally, out *column.Vector, row int) bool {
			lo, met := t[0].of(op)
			hi, _ := t[1].of(op)
			column.Values[column.Int128](out)[row] = column.Int128{Lo: lo, Hi: int64(hi)}
			return met
		},
	}
	return func(args []function.Arg) (f *Func, _ error) {
		switch {
		case len(args) != 1:
			return nil, nil
		case args[0].Type.Kind == column.KindNull:
			f = narrow.overload(column.BigInt, column.BigInt)
		case !args[0].Type.IsInteger():
			return nil, nil
		case args[0].Type.Class() == column.ClassWide:
			f = wide.overload(args[0].Type, args[0].Type)
		default:
			f = narrow.overload(args[0].Type, args[0].Type)
		}
		f.IgnoresRepeats = op != '^'
		return f, nil
	}
}
