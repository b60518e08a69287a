package window

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/hashagg"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// A runningSketch computes a sketched aggregate over frames that start with the partition, in an externalWindow. It
// carries the last partition of each slice over to the next, and answers for the rows whose partition is out of reach.
type runningSketch struct {
	*hashagg.Feeder
	// Among all the rows, the sketch has those before added, and values counts those before counted.
	added, counted, values int
	// answers has the results for the present slice, each from some place on. The last was for that many values.
	answers  []sketchAnswer
	answered int
	// covered is the place of the slice at which the answers end.
	covered   int
	coversAll bool
}

type sketchAnswer struct {
	from  int
	value column.Value
}

// sketchGroup is the one group of a runningSketch.
const sketchGroup = 1

// staleOneIn bounds the values that an answer lacks, as one in so many. Reading a sketch for each row would be slow.
const staleOneIn = 1024

// runsSketch reports whether a call suits a runningSketch, which needs frames whose ends never move back.
func (w *window) runsSketch(call *windowCall) bool {
	_, fixed := call.End.Expr.(*expr.Literal)
	byRows := call.End.Kind == plan.RowsPreceding || call.End.Kind == plan.RowsFollowing
	return call.Kind == plan.WindowAggregate && call.Func.Sketched && !call.Distinct && w.fromFirstRow(call) &&
		(call.End.Kind == plan.Peers || byRows && fixed)
}

// advance adds to the sketch the rows of a slice, which was loaded from row base on, and records the answers for the
// wanted places whose partition began before the slice. If another partition begins, the sketch starts again with
// that.
func (r *runningSketch) advance(a *frameAggregator, base int, wanted frame) error {
	rows, at := &adder{frameAggregator: a, Feeder: r.Feeder}, &places{sortedRows: a.sortedRows}
	r.covered = wanted.start
	if a.outside.partition.start > 0 {
		r.covered = max(min(int(a.partitions[1]), wanted.end), wanted.start)
	}
	r.answers, r.answered = r.answers[:0], -1
	for start := wanted.start; start < r.covered; start += column.BatchRows {
		at.locate(start, min(start+column.BatchRows, r.covered))
		frames, err := at.framesOf(a.call)
		for i := 0; i < len(frames) && err == nil; i++ {
			r.count(a, base, frames[i].end)
			if r.answered < 0 || r.values > r.answered+r.answered/staleOneIn {
				err = r.answer(rows, base, start+i)
			}
		}
		if err != nil {
			return err
		}
	}
	r.coversAll = r.covered == wanted.end
	if !r.coversAll {
		at.locate(wanted.end-1, wanted.end)
		frames, err := at.framesOf(a.call)
		if err != nil {
			return err
		}
		r.Accumulator.Free()
		r.Accumulator.Grow(sketchGroup + 1)
		r.added = base + at.partitionOf(0).start
		r.counted, r.values = r.added, 0
		r.count(a, base, frames[0].end)
	}
	return r.catchUp(rows, base)
}

// count notes the values before a place.
func (r *runningSketch) count(a *frameAggregator, base, end int) {
	for ; r.counted < base+end; r.counted++ {
		row := int(a.sorted[r.counted-base])
		if !a.Columns[r.Inputs[0]].IsNull(row) && (r.Filter < 0 || !a.Columns[r.Filter].IsNull(row)) {
			r.values++
		}
	}
}

// catchUp adds the rows that have been counted.
func (r *runningSketch) catchUp(rows *adder, base int) error {
	groups := slices.Repeat([]uint32{sketchGroup}, min(r.counted-r.added, column.BatchRows))
	for r.added < r.counted {
		n := min(r.counted-r.added, len(groups))
		if err := rows.add(r.added-base, groups[:n]); err != nil {
			return err
		}
		r.added += n
	}
	return nil
}

func (r *runningSketch) answer(rows *adder, base, place int) error {
	var result column.Vector
	if err := cmp.Or(r.catchUp(rows, base), r.Accumulator.Finish([]uint32{sketchGroup}, &result)); err != nil {
		return err
	}
	r.answers, r.answered = append(r.answers, sketchAnswer{place, result.Value(0)}), r.values
	return nil
}

// prepare gives the sketch's answers where it has them. Other partitions start in memory, and take a histogram.
func (r *runningSketch) prepare(a *frameAggregator) (_ func() windowFunction, err error) {
	newExact := func() windowFunction { return nil }
	if !r.coversAll {
		newExact, err = a.fromHistogram()
	}
	return func() windowFunction {
		exact := newExact()
		return func(at *places, out *column.Vector) error {
			if end := at.first + at.len(); end <= r.covered {
				out.Reset(a.call.Column.Of, at.len())
			} else if err := exact(at, out); err != nil {
				return err
			}
			covered := max(min(at.len(), r.covered-at.first), 0)
			if out.Nulls != nil {
				out.OwnNulls().ClearRange(0, covered)
			}
			next, _ := slices.BinarySearchFunc(r.answers, at.first, func(a sketchAnswer, place int) int { return a.from - place })
			for i := range covered {
				if next < len(r.answers) && r.answers[next].from == at.first+i {
					next++
				}
				out.SetValue(i, r.answers[next-1].value)
			}
			return nil
		}
	}, err
}
