package window

import (
	"context"
	"math"
	"math/big"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/sort"
)

// A filler computes fill: linear interpolation of the NULLs among some values, along a key. The anchors are the rows in
// which both are finite. A NULL lies on the line through the anchors on either side or, at an end, the nearest two.
type filler struct {
	values, keys *column.Vector
	// lines has the two anchors of each row that can be filled, and noAnchor for the others.
	lines []uint32
}

const noAnchor = math.MaxUint32

func (s *sortedRows) prepareFill(ctx context.Context, call *windowCall) (_ func() windowFunction, err error) {
	arena, byKey := resource.NewArena(s.x.Memory), s.sorted
	s.cleanUpWith(arena.Free)
	if len(call.order) > 0 { // the partitions keep their places
		sorter := sort.SorterOf(s.x, s.Relation, slices.Concat(s.partition, call.order, s.keys(len(s.Columns))[len(s.partition):]))
		s.cleanUpWith(sorter.Free)
		if byKey, err = sorter.Sort(ctx, s.x.WorkersFor(s.Len)); err != nil {
			return nil, err
		}
	}
	f := &filler{values: s.Columns[call.args[0]], keys: s.Columns[call.args[1]], lines: resource.Take[uint32](arena, 2*s.Len)}
	anchors := resource.Take[uint32](arena, s.Len)
	for i, end := range s.partitions[1:] {
		f.findLines(byKey[s.partitions[i]:end], anchors[:0])
	}
	return func() windowFunction {
		var gathered, flat column.Vector
		return func(at *places, out *column.Vector) error {
			rows := s.sorted[at.first : at.first+at.len()]
			column.Gather(&gathered, f.values, rows)
			known := gathered.Flatten(&flat)
			out.Reset(known.Type, len(rows))
			if known.Type.Class() == column.ClassWide {
				copy(column.Values[column.Int128](out), column.Values[column.Int128](known))
			} else {
				copy(column.Values[uint64](out), column.Values[uint64](known))
			}
			for i, row := range rows {
				if known.IsNull(i) && !f.interpolate(out, i, int(row)) {
					out.SetNull(i)
				}
			}
			return nil
		}
	}, nil
}

func isFinite(v *column.Vector, row int) bool {
	switch {
	case v.IsNull(row):
		return false
	case v.Type.Class() == column.ClassFloat:
		return math.Abs(v.Float(row)) <= math.MaxFloat64
	}
	return !v.Type.HasInfinity() || v.Type.InfinitySign(v.Int(row)) == 0
}

// findLines takes the rows of a partition in the order of their keys, and room for its anchors.
func (f *filler) findLines(rows, anchors []uint32) {
	for _, row := range rows {
		if isFinite(f.values, int(row)) && isFinite(f.keys, int(row)) {
			anchors = append(anchors, row)
		}
	}
	passed := 0
	for _, row := range rows {
		switch line := f.lines[2*int(row):]; {
		case passed < len(anchors) && anchors[passed] == row:
			passed++
		case len(anchors) == 0 || !isFinite(f.keys, int(row)):
			line[0] = noAnchor
		default:
			second := min(max(passed, 1), len(anchors)-1)
			line[0], line[1] = anchors[max(second-1, 0)], anchors[second]
		}
	}
}

// interpolate writes the value for a row into out, and reports false if there is none or its type cannot hold it.
func (f *filler) interpolate(out *column.Vector, at, row int) bool {
	if f.lines[2*row] == noAnchor {
		return false
	}
	a, b, t := int(f.lines[2*row]), int(f.lines[2*row+1]), out.Type
	if t.Class() == column.ClassFloat {
		along, lo, hi := f.fraction(a, b, row), f.values.Float(a), f.values.Float(b)
		x := lo + (hi/2-lo/2)*along*2
		if t.Kind == column.KindFloat {
			x = float64(float32(x))
		}
		column.Values[float64](out)[at] = x
		return math.Abs(x) <= math.MaxFloat64
	}
	n, fits := f.exactly(a, b, row)
	lo, hi := t.Range()
	if !fits || n.Compare(lo) < 0 || n.Compare(hi) > 0 || t.HasInfinity() && t.InfinitySign(int64(n.Lo)) != 0 {
		return false
	}
	if t.Class() == column.ClassWide {
		column.Values[column.Int128](out)[at] = n
	} else {
		column.Values[int64](out)[at] = t.Rounded(int64(n.Lo))
	}
	return true
}

// fraction returns how far a row's key is along the way from that of a to that of b, and 0 if those are equal.
func (f *filler) fraction(a, b, row int) float64 {
	halfWayTo := func(row int) float64 { // halves cannot overflow
		if f.keys.Type.Class() == column.ClassFloat {
			return f.keys.Float(row)/2 - f.keys.Float(a)/2
		}
		if distance, fits := f.keys.Wide(row).Sub(f.keys.Wide(a)); fits {
			return distance.Float64() / 2
		}
		return f.keys.Wide(row).Float64()/2 - f.keys.Wide(a).Float64()/2
	}
	if whole := halfWayTo(b); whole != 0 {
		return halfWayTo(row) / whole
	}
	return 0
}

// exactly interpolates between integers, and drops the fraction of the result. Beyond the two it drops that of the distance
// from the first, as DuckDB does.
func (f *filler) exactly(a, b, row int) (column.Int128, bool) {
	lo, hi := f.values.Wide(a), f.values.Wide(b)
	rise, fits := hi.Sub(lo)
	if along := f.fraction(a, b, row); !fits || 0 <= along && along <= 1 {
		return f.between(lo, hi, a, b, row)
	}
	step, fits := f.between(column.Int128{}, rise, a, b, row)
	n, sumFits := lo.Add(step)
	return n, fits && sumFits
}

// between returns the value at a row's key on the line that has lo at that of a, and hi at that of b.
func (f *filler) between(lo, hi column.Int128, a, b, row int) (column.Int128, bool) {
	var along *big.Rat
	if f.keys.Type.Class() == column.ClassFloat {
		if along = new(big.Rat).SetFloat64(f.fraction(a, b, row)); along == nil {
			return lo, false
		}
	} else {
		x0, x1, x := f.keys.Wide(a), f.keys.Wide(b), f.keys.Wide(row)
		if x0 == x1 {
			return lo, true
		}
		if n, fits := onLine(lo, hi, x0, x1, x); fits {
			return n, true
		}
		along = new(big.Rat).SetFrac(distance(x0, x), distance(x0, x1))
	}
	n := distance(lo, hi)
	n.Mul(n, along.Num()).Add(n, new(big.Int).Mul(lo.Big(), along.Denom()))
	return column.Int128FromBig(n.Quo(n, along.Denom()))
}

func distance(from, to column.Int128) *big.Int { return new(big.Int).Sub(to.Big(), from.Big()) }

// onLine computes (y0·(x1 - x) + y1·(x - x0)) / (x1 - x0), unless a step takes more than 128 bits.
func onLine(y0, y1, x0, x1, x column.Int128) (_ column.Int128, fits bool) {
	fits = true
	step := func(n column.Int128, ok bool) column.Int128 {
		fits = fits && ok
		return n
	}
	sum, run := step(step(y0.Mul(step(x1.Sub(x)))).Add(step(y1.Mul(step(x.Sub(x0)))))), step(x1.Sub(x0))
	if !fits || sum.Hi == math.MinInt64 {
		return sum, false
	}
	quotient, _ := sum.QuoRem(run)
	return quotient, true
}
