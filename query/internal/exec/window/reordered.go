package window

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/plan"
)

// A reordered computes a call that has an ORDER BY of its own, such as rank(ORDER BY x). A row's standing is its
// position in that order among all rows, with ties in the window's order. The functions become questions about the
// standings within a frame.
type reordered struct {
	*sortedRows
	call *windowCall
	// rowAt has the row of each standing, and standingOf the standing of each row.
	rowAt, standingOf []uint32
	// ties has the standing at which each run of ties starts, and then the end.
	ties []uint32
	// counted is how many standings count. Under IGNORE NULLS the others are last.
	counted   int
	standings waveletMatrix // by place
	values    *column.Vector
}

// reorderedBytesPerRow covers a second sort, five numbers, and a wavelet matrix of 32 levels.
const reorderedBytesPerRow = sort.BytesPerRow + 5*4 + 6

func (s *sortedRows) prepareReordered(ctx context.Context, call *windowCall) (_ func() windowFunction, err error) {
	sorter, arena := sort.SorterOf(s.x, s.Relation, slices.Concat(call.order, s.keys(len(s.Columns)))), resource.NewArena(s.x.Memory)
	s.cleanUpWith(sorter.Free)
	s.cleanUpWith(arena.Free)
	r := &reordered{sortedRows: s, call: call, counted: s.Len}
	if r.rowAt, err = sorter.Sort(ctx, s.x.WorkersFor(s.Len)); err != nil {
		return nil, err
	}
	if r.ties, err = s.listStarts(ctx, sorter, r.rowAt, len(call.order)); err != nil {
		return nil, err
	}
	if call.IgnoreNulls {
		r.putNullsLast(arena)
	}
	r.standingOf = resource.Take[uint32](arena, s.Len)
	for standing, row := range r.rowAt {
		r.standingOf[row] = uint32(standing)
	}
	byPlace := resource.Take[uint32](arena, s.Len)
	for place, row := range s.sorted {
		byPlace[place] = r.standingOf[row]
	}
	r.standings = newWaveletMatrix(arena, byPlace)
	if call.Kind < plan.Lag {
		return func() windowFunction { return r.rank }, nil
	}
	r.values = s.valuesAndDefaults(call)
	return func() windowFunction {
		var rows []uint32
		return func(at *places, out *column.Vector) error {
			frames, err := at.framesOf(call)
			rows = rows[:0]
			for i, f := range frames {
				rows = append(rows, r.pick(at, i, at.subframesOf(f, i, call.Exclude)))
			}
			if err == nil {
				pipeline.GatherOrNull(out, r.values, rows)
			}
			return err
		}
	}, nil
}

func (r *reordered) putNullsLast(arena *resource.Arena) {
	values, rows := r.Columns[r.call.args[0]], resource.Take[uint32](arena, r.Len)[:0]
	for _, null := range []bool{false, true} {
		r.counted = len(rows)
		for _, row := range r.rowAt {
			if values.IsNull(int(row)) == null {
				rows = append(rows, row)
			}
		}
	}
	r.rowAt = rows
}

// pick returns the row of r.values that is the result for the batch's i-th place, or pipeline.NoRow.
func (r *reordered) pick(at *places, i int, subframes [3]frame) uint32 {
	own, size := r.sorted[at.first+i], int64(r.standings.countBelow(subframes, r.counted))
	index, missing := int64(0), pipeline.NoRow
	switch r.call.Kind {
	case plan.FirstValue:
	case plan.LastValue:
		index = size - 1
	default:
		n, ok := at.intAt(r.call.args[1], i)
		if !ok {
			return pipeline.NoRow
		}
		n = min(max(n, -size-1), size+1)
		if r.call.Kind == plan.NthValue {
			index = n - 1
			break
		}
		if r.call.Kind == plan.Lag {
			n = -n
		}
		index = int64(r.standings.countBelow(subframes, int(r.standingOf[own]))) + n
		if r.values.Len > r.Len {
			missing = uint32(r.Len) + own
		}
	}
	if index < 0 || index >= size {
		return missing
	}
	return r.rowAt[r.standings.least(subframes, int(index))]
}

func (r *reordered) rank(at *places, out *column.Vector) error {
	frames, err := at.framesOf(r.call)
	if err != nil {
		return err
	}
	out.Reset(r.call.Column.Of, at.len())
	ranks, fractions := column.Values[int64](out), column.Values[float64](out)
	for i, f := range frames {
		subframes, standing := at.subframesOf(f, i, r.call.Exclude), r.standingOf[r.sorted[at.first+i]]
		before := func(standing uint32) int64 { return int64(r.standings.countBelow(subframes, int(standing))) }
		size, run := int64(sizeOf(subframes)), runOf(r.ties, int(standing))
		switch r.call.Kind {
		case plan.RowNumber:
			ranks[i] = before(standing) + 1
		case plan.Rank:
			ranks[i] = before(r.ties[run]) + 1
		case plan.PercentRank:
			fractions[i] = 0
			if size > 1 {
				fractions[i] = float64(before(r.ties[run])) / float64(size-1)
			}
		case plan.CumeDist:
			fractions[i] = float64(before(r.ties[run+1])) / float64(max(size, 1))
		default:
			buckets, ok := at.intAt(r.call.args[0], i)
			if !ok || size == 0 {
				out.SetNull(i)
			} else if ranks[i], err = bucketOf(min(before(standing), size-1), size, buckets); err != nil {
				return err
			}
		}
	}
	return nil
}
