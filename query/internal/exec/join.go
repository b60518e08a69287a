package exec

import (
	"context"
	"math"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// A join builds an index of its right side and streams the left past it. Without keys the index has
// one entry with every row, so the same code serves as a nested loop.
type join struct {
	x    *execution
	kind plan.JoinKind
	// built is the right side as the payload, and the keys at keyPositions.
	left, built  *operator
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

	// isPart marks the join of one part of both sides, and indivisible one that is most of the whole.
	isPart, indivisible, otherPartsHaveNull bool
}

// pairColumns names some columns of the left side, then some of the payload.
type pairColumns struct {
	columns     []*expr.Column
	left, right []int
}

func (j *join) pairOf(columns []*expr.Column) pairColumns {
	onLeft := make(map[expr.ColumnID]bool, len(j.left.columns))
	for _, c := range j.left.columns {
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
	return pairColumns{slices.Concat(left, right), positionsIn(j.left.columns, left), positionsIn(j.payload, right)}
}

func (x *execution) compileJoin(n *plan.Join) (op *operator, err error) {
	j := &join{x: x, kind: n.Kind, on: x.bind(n.On), test: x.bind(n.Test)}
	for _, key := range n.Keys {
		j.addKey(x.bind(key.Left), x.bind(key.Right), key.NullsEqual)
	}
	if len(n.Keys) == 0 && j.on == nil && j.test != nil {
		j.hashTest(n.Right.Columns())
	}
	if j.left, err = x.compileFor(n.Left, append(slices.Clip(j.leftKeys), j.on, j.test)...); err != nil {
		return nil, err
	}
	right, err := x.compileFor(n.Right, append(slices.Clip(j.rightKeys), j.on, j.test)...)
	if err != nil {
		return nil, err
	}
	conditions := []expr.Expr{j.on, j.test}
	x.use(conditions, 1)
	payload := x.used(right.columns)
	x.use(conditions, -1)

	var visible []*expr.Column
	if j.kind != plan.RightSemi && j.kind != plan.RightAnti {
		visible = x.used(j.left.columns)
	}
	if j.kind != plan.Semi && j.kind != plan.Anti && j.kind != plan.Mark {
		visible = append(visible, x.used(payload)...)
	}
	j.arrange(right, payload, visible)
	op = &operator{columns: j.out.columns, rows: max(j.left.rows, right.rows), stats: j.stats, run: j.run}
	if len(j.leftKeys) == 0 {
		op.rows = int64(min(float64(j.left.rows)*float64(right.rows), math.MaxInt32))
	}
	if j.kind == plan.Mark {
		op.columns = append(slices.Clip(op.columns), n.Mark)
	}
	return op, nil
}

// arrange settles where the columns are, given those of the right side that are kept and those of the result.
func (j *join) arrange(right *operator, payload, visible []*expr.Column) {
	list := listOf(payload)
	j.payload, j.keyPositions = payload, list.addAll(j.rightKeys)
	j.built = j.x.compute(right, list.exprs)
	j.out, j.onPair, j.testPair = j.pairOf(visible), j.pairOf(columnsIn(j.on)), j.pairOf(columnsIn(j.test))
}

func (j *join) addKey(left, right expr.Expr, nullsEqual bool) {
	j.leftKeys, j.rightKeys = append(j.leftKeys, left), append(j.rightKeys, right)
	j.nullsEqual = append(j.nullsEqual, nullsEqual)
}

// hashTest turns a mark join's test into its key, if it is an equality between the sides.
func (j *join) hashTest(right []*expr.Column) {
	call, ok := j.test.(*expr.Call)
	if !ok || call.Func.Op != function.OpEqual {
		return
	}
	reads := func(e expr.Expr, rightSide bool) bool {
		return slices.ContainsFunc(columnsIn(e), func(c *expr.Column) bool { return (indexOf(right, c.ID) >= 0) == rightSide })
	}
	for i := range 2 {
		if a, b := call.Args[i], call.Args[1-i]; !reads(a, true) && !reads(b, false) {
			j.addKey(a, b, false)
			j.test, j.keyIsTest = nil, true
			return
		}
	}
}

func (j *join) stats(id expr.ColumnID) column.Stats {
	side := j.built
	if indexOf(j.left.columns, id) >= 0 {
		side = j.left
	}
	stats := side.statsOf(id)
	stats.NoNulls = false
	return stats
}

// dropsUnmatchedLeft reports whether left rows without a match make no difference.
func (j *join) dropsUnmatchedLeft() bool {
	return j.kind == plan.Inner || j.kind == plan.Semi || j.kind != plan.Full && j.tracksRight()
}

// tracksRight reports whether the result depends on which right rows have a match.
func (j *join) tracksRight() bool {
	return j.kind == plan.Right || j.kind == plan.Full || j.kind == plan.RightSemi || j.kind == plan.RightAnti
}

func (j *join) padsRight() bool {
	return j.kind == plan.Left || j.kind == plan.Full || j.kind == plan.Single
}

// splitFilters hands each side the filters from above that cannot change which rows get padded.
func (j *join) splitFilters(filters []sideFilter) (left, right []sideFilter) {
	if j.kind != plan.Right && j.kind != plan.Full {
		left = redirect(filters, among(j.left.columns))
	}
	if !j.padsRight() {
		right = redirect(filters, among(j.payload))
	}
	if j.kind == plan.Inner || j.kind == plan.Semi {
		right = append(right, redirect(filters, func(id expr.ColumnID) *expr.Column {
			for i, key := range j.leftKeys {
				if c, ok := key.(*expr.Column); ok && c.ID == id {
					return j.built.columns[j.keyPositions[i]]
				}
			}
			return nil
		})...)
	}
	return left, right
}

func (j *join) run(ctx context.Context, filters []sideFilter, to *outlet) error {
	leftFilters, rightFilters := j.splitFilters(filters)
	right, err := j.x.collect(ctx, j.built, rightFilters)
	if err != nil {
		return err
	}
	defer right.free()
	switch rows, _ := right.size(); {
	case rows == 1 && j.takesConstants():
		return j.runWithConstants(ctx, right, leftFilters, to)
	case j.x.fits(right, j.bytesPerRow()):
		return j.runInMemory(ctx, right, leftFilters, to)
	case len(j.leftKeys) == 0 || j.indivisible || j.x.level == maxLevels:
		return j.runInSlices(ctx, right, leftFilters, to)
	}
	return j.runInParts(ctx, right, leftFilters, to)
}

func (j *join) runInMemory(ctx context.Context, right *collection, leftFilters []sideFilter, to *outlet) error {
	table, err := j.build(ctx, right)
	if err != nil {
		return err
	}
	defer table.free()

	var probes []*probe
	if table.index != nil || !j.dropsUnmatchedLeft() {
		err = j.left.run(ctx, append(leftFilters, table.filters...), to.through(func(_ int, next push) (push, error) {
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
func (j *join) feedRight(ctx context.Context, table *joinTable, chosen bitmap.Mask, to *outlet) error {
	var wanted column.Batch
	wanted.Project(&table.rows.Batch, j.out.right)
	to = to.through(thinning)
	return j.x.feedRange(ctx, to, wanted.Len, func() batchMaker {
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
