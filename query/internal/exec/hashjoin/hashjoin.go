// Package hashjoin has all kinds of join, as hash joins.
//
// The right side is the build side. Its rows are collected and indexed by key (build.go), and its keys become
// runtime filters for the scans of the left side. Each worker then streams the left side past the index
// (probe.go). Kinds that depend on which right rows had a match note that in a bitmap per worker, and give
// those rows at the end.
//
// Without keys the index has one entry with every row, so the same code is a nested loop join; for full batches the right rows are
// taken in turn (few_rows.go). Inequalities narrow the candidates of each key by binary search (range.go), to one
// in an ASOF join (nearest.go). A build side of one row becomes constants (scalar.go). One that does not fit in memory
// makes this a Grace hash join or, where partitioning cannot help, a block nested loop join (grace.go).
package hashjoin

import (
	"context"
	"math"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// A hashJoin builds an index of its right side and streams the left past it.
type hashJoin struct {
	x *pipeline.Execution
	// node says which shortcuts the plan allows.
	node *physical.Join
	kind plan.JoinKind
	// built is the right side as the payload, and the keys at keyPositions.
	left, built  *pipeline.Operator
	keyPositions []int

	leftKeys, rightKeys []expr.Expr
	nullsEqual          []bool
	on, test            expr.Expr
	// keyIsTest marks an IN whose test has become the only key: a NULL there makes the mark unknown.
	keyIsTest bool

	// payload is the right columns that the index keeps.
	payload []*expr.Column
	// out, onPair and testPair are the columns of each side that the result, on and test need.
	out, onPair, testPair pairColumns

	// isPartition marks the join of one partition of both sides, and indivisible one that is most of the whole.
	isPartition, indivisible, otherPartitionsHaveNull bool
}

// pairColumns names some columns of the left side, then some of the payload.
type pairColumns struct {
	columns     []*expr.Column
	left, right []int
}

func (j *hashJoin) pairOf(columns []*expr.Column) pairColumns {
	onLeft := make(map[expr.ColumnID]bool, len(j.left.Columns))
	for _, c := range j.left.Columns {
		onLeft[c.ID] = true
	}
	var left, right []*expr.Column
	for _, c := range columns {
		if onLeft[c.ID] {
			left = append(left, c)
		} else {
			right = append(right, c)
		}
	}
	return pairColumns{slices.Concat(left, right), pipeline.PositionsIn(j.left.Columns, left), pipeline.PositionsIn(j.payload, right)}
}

// Compile returns the operator of a join. The index keeps only the right columns that the result or the conditions
// read.
func Compile(x *pipeline.Execution, n *physical.Join) (op *pipeline.Operator, err error) {
	j := &hashJoin{x: x, node: n, kind: n.Kind, keyIsTest: n.NullAware, on: x.Bind(n.On), test: x.Bind(n.Test)}
	for _, key := range n.Keys {
		j.addKey(x.Bind(key.Left), x.Bind(key.Right), key.NullsEqual)
	}
	if j.left, err = x.CompileFor(n.Left, append(slices.Clip(j.leftKeys), j.on, j.test)...); err != nil {
		return nil, err
	}
	right, err := x.CompileFor(n.Right, append(slices.Clip(j.rightKeys), j.on, j.test)...)
	if err != nil {
		return nil, err
	}
	conditions := []expr.Expr{j.on, j.test}
	x.Use(conditions, 1)
	payload := x.Used(right.Columns)
	x.Use(conditions, -1)

	var visible []*expr.Column
	if j.kind != plan.RightSemi && j.kind != plan.RightAnti {
		visible = x.Used(j.left.Columns)
	}
	if j.kind != plan.Semi && j.kind != plan.Anti && j.kind != plan.Mark {
		visible = append(visible, x.Used(payload)...)
	}
	j.arrange(right, payload, visible)
	op = &pipeline.Operator{Columns: j.out.columns, Rows: max(j.left.Rows, right.Rows), Stats: j.stats, Run: j.run}
	if len(j.leftKeys) == 0 {
		op.Rows = int64(min(float64(j.left.Rows)*float64(right.Rows), math.MaxInt32))
	}
	if j.kind == plan.Mark {
		op.Columns = append(slices.Clip(op.Columns), n.Mark)
	}
	return op, nil
}

// arrange settles where the columns are, given those of the right side that are kept and those of the result.
func (j *hashJoin) arrange(right *pipeline.Operator, payload, visible []*expr.Column) {
	list := pipeline.ListOf(payload)
	j.payload, j.keyPositions = payload, list.AddAll(j.rightKeys)
	j.built = j.x.Compute(right, list.Exprs)
	j.out, j.onPair, j.testPair = j.pairOf(visible), j.pairOf(pipeline.ColumnsIn(j.on)), j.pairOf(pipeline.ColumnsIn(j.test))
}

func (j *hashJoin) addKey(left, right expr.Expr, nullsEqual bool) {
	j.leftKeys, j.rightKeys = append(j.leftKeys, left), append(j.rightKeys, right)
	j.nullsEqual = append(j.nullsEqual, nullsEqual)
}

func (j *hashJoin) stats(id expr.ColumnID) column.Stats {
	side := j.built
	if pipeline.IndexOf(j.left.Columns, id) >= 0 {
		side = j.left
	}
	stats := side.StatsOf(id)
	stats.NoNulls = false
	return stats
}

// tracksRight reports whether the result depends on which right rows have a match.
func (j *hashJoin) tracksRight() bool {
	return j.kind == plan.Right || j.kind == plan.Full || j.kind == plan.RightSemi || j.kind == plan.RightAnti
}

func (j *hashJoin) padsRight() bool {
	return j.kind == plan.Left || j.kind == plan.Full || j.kind == plan.Single
}

// splitFilters hands each side the filters from above that cannot change which rows get padded.
func (j *hashJoin) splitFilters(filters []pipeline.RuntimeFilter) (left, right []pipeline.RuntimeFilter) {
	if j.kind != plan.Right && j.kind != plan.Full {
		left = pipeline.Redirect(filters, pipeline.Among(j.left.Columns))
	}
	if !j.padsRight() {
		right = pipeline.Redirect(filters, pipeline.Among(j.payload))
	}
	if j.kind == plan.Inner || j.kind == plan.Semi {
		right = append(right, pipeline.Redirect(filters, func(id expr.ColumnID) *expr.Column {
			for i, key := range j.leftKeys {
				if c, ok := key.(*expr.Column); ok && c.ID == id {
					return j.built.Columns[j.keyPositions[i]]
				}
			}
			return nil
		})...)
	}
	return left, right
}

// run collects the build side, and chooses the algorithm by its size.
func (j *hashJoin) run(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
	leftFilters, rightFilters := j.splitFilters(filters)
	right, err := spill.Collect(ctx, j.x, j.built, rightFilters)
	if err != nil {
		return err
	}
	defer right.Free()
	switch rows, _ := right.Size(); {
	case rows == 1 && j.node.Scalar:
		j.x.Profile.Ran(j.node, "ScalarJoin")
		return j.runWithConstants(ctx, right, leftFilters, to)
	case spill.Fits(j.x, right, j.bytesPerRow()):
		return j.runInMemory(ctx, right, leftFilters, to)
	case len(j.leftKeys) == 0 || j.indivisible || j.x.Level == spill.MaxLevels:
		j.x.Profile.Ran(j.node, "BlockNestedLoopJoin")
		return j.runInSlices(ctx, right, leftFilters, to)
	}
	j.x.Profile.Ran(j.node, "GraceHashJoin")
	return j.runPartitioned(ctx, right, leftFilters, to)
}

// runInMemory is the plain hash join: it builds, probes with all workers, and then gives the right rows that the kind
// of join asks for, by whether any worker found a match for them.
func (j *hashJoin) runInMemory(ctx context.Context, right *spill.Collection, leftFilters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
	table, err := j.build(ctx, right)
	if err != nil {
		return err
	}
	defer table.free()
	switch {
	case j.node.Nearest:
		j.x.Profile.Ran(j.node, "AsofJoin")
	case table.ranges != nil:
		j.x.Profile.Ran(j.node, "RangeJoin")
	case len(j.leftKeys) > 0:
		j.x.Profile.Ran(j.node, "HashJoin")
	default:
		j.x.Profile.Ran(j.node, "NestedLoopJoin")
	}

	var probes []*probe
	if table.index != nil || !j.kind.DropsUnmatchedLeft() {
		err = j.left.Run(ctx, append(leftFilters, table.filters...), to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
			p, err := newProbe(ctx, j, table, next)
			probes = append(probes, p)
			return p.push, err
		}))
	}
	if err != nil || !j.tracksRight() {
		return err
	}
	chosen := bitmap.New(table.rows.Len)
	for _, p := range probes {
		chosen.Or(p.rightMatched)
	}
	if j.kind != plan.RightSemi {
		chosen.Invert(table.rows.Len)
	}
	return j.feedRight(ctx, table, chosen, to)
}

// feedRight gives some right rows, with NULL for any left columns.
func (j *hashJoin) feedRight(ctx context.Context, table *buildTable, chosen bitmap.Mask, to *pipeline.Sink) error {
	var wanted column.Batch
	wanted.Project(&table.rows.Batch, j.out.right)
	to = to.Through(pipeline.CompactingStage)
	return j.x.FeedRange(ctx, to, wanted.Len, func() pipeline.BatchMaker {
		out := column.NewBatch(len(j.out.columns))
		return func(start, end int) (*column.Batch, error) {
			out.Len, out.Live = end-start, chosen[start/64:bitmap.Words(end)]
			for i, v := range out.Columns {
				if right := i - len(j.out.left); right >= 0 {
					v.Slice(wanted.Columns[right], start, end)
				} else {
					v.ResetConstant(column.NullOf(j.out.columns[i].Of), out.Len)
				}
			}
			return out, nil
		}
	})
}
