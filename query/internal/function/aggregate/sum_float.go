package aggregate

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// noSum is -0.0, the state of a group with no rows. Adding a value to it gives that value. A sum is -0.0 only if both
// operands are, and adding +0.0 to each value first rules that out, so no group with rows has this state.
var noSum = math.Copysign(0, -1)

type floatSum struct {
	states[float64]
	flat column.Vector
}

func (s *floatSum) Update(args []*column.Vector, rows *Rows) error {
	if args[0].Form == column.Constant && rows.OneGroup() {
		s.all[rows.masks[0].Group] += args[0].Float(0)*float64(rows.masks[0].Count) + 0
		return nil
	}
	all, values := s.all, column.Values[float64](args[0].Flatten(&s.flat))
	if masks, ok := rows.Masks(); ok {
		for _, m := range masks {
			all[m.Group] += simd.SumFloat(values, m.Rows) + 0
		}
		return nil
	}
	for i, group := range rows.Groups()[:len(values)] {
		all[group] += values[i] + 0
	}
	return nil
}

func (s *floatSum) Merge(other Accumulator, from, to []uint32) error {
	sums := other.(*floatSum).all
	for i, group := range to {
		s.all[group] += sums[from[i]]
	}
	return nil
}

func (s *floatSum) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.Double, len(groups))
	results := column.Values[float64](out)
	for i, group := range groups {
		if results[i] = s.all[group]; math.Float64bits(results[i]) == math.Float64bits(noSum) {
			out.SetNull(i)
		}
	}
	return nil
}

type floatMean struct {
	states[total[float64]]
	flat column.Vector
}

func (s *floatMean) Update(args []*column.Vector, rows *Rows) error {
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

func (s *floatMean) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*floatMean).all
	for i, group := range to {
		s.all[group].sum += theirs[from[i]].sum
		s.all[group].count += theirs[from[i]].count
	}
	return nil
}

func (s *floatMean) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.Double, len(groups))
	results := column.Values[float64](out)
	for i, group := range groups {
		if state := s.all[group]; state.count == 0 {
			out.SetNull(i)
		} else {
			results[i] = state.sum / float64(state.count)
		}
	}
	return nil
}
