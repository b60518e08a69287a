package hashjoin

import (
	"context"
	"math"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file joins when the right side does not fit in memory.

// runPartitioned is the Grace hash join. It radix-partitions both sides by their keys, and joins each pair of
// partitions, which may be partitioned again.
func (j *hashJoin) runPartitioned(ctx context.Context, right *spill.Collection, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
	x := j.x
	whole, err := j.filtersOnly(ctx, right)
	if err != nil {
		return err
	}
	rightRows, _ := right.Size()
	rightParts, err := spill.Partition(ctx, x, spill.Replay(x, right), nil, j.keyPositions)
	right.Free()
	if err != nil {
		whole.free()
		return err
	}
	defer rightParts.Free()

	list := pipeline.ListOf(j.left.Columns)
	leftKeys := list.AddAll(j.leftKeys)
	leftParts, err := spill.Partition(ctx, x, x.Compute(j.left, list.Exprs), append(filters, whole.filters...), leftKeys)
	whole.free()
	if err != nil {
		return err
	}
	defer leftParts.Free()
	return spill.EachPartition(ctx, x, to, func(ctx context.Context, alone *pipeline.Execution, part int, to *pipeline.Sink) error {
		sub := *j
		sub.x, sub.left, sub.built = alone, leftParts.Partition(alone, part), rightParts.Partition(alone, part)
		sub.leftKeys = make([]expr.Expr, len(leftKeys))
		for i, position := range leftKeys {
			sub.leftKeys[i] = sub.left.Columns[position]
		}
		sub.isPartition, sub.otherPartitionsHaveNull = true, j.otherPartitionsHaveNull || whole.hasNullKey
		sub.indivisible = 2*sub.built.Rows > int64(rightRows)
		return sub.run(ctx, nil, to)
	})
}

// filtersOnly returns a table without rows, for a build side that is about to be partitioned. It has only what must
// be known of the whole side: the runtime filters on integer keys, and whether any key is NULL.
func (j *hashJoin) filtersOnly(ctx context.Context, right *spill.Collection) (*buildTable, error) {
	t := &buildTable{rows: new(spill.Relation), codec: keys.NewCodec(j.x.Memory, pipeline.TypesOf(j.rightKeys), 1)}
	eachKey := func(key int, visit func(*column.Vector)) error {
		var reader spill.Reader
		var flat column.Vector
		for _, it := range right.Items {
			b, err := right.Read(it, &reader)
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				return err
			}
			v := b.Columns[j.keyPositions[key]]
			if v.Form == column.Constant {
				v = v.Flatten(&flat)
			}
			visit(v)
		}
		return nil
	}
	rows, _ := right.Size()
	for key, left := range j.leftKeys {
		c, lo, hi := pipeline.SameNumbers(left), int64(math.MaxInt64), int64(math.MinInt64)
		filtered := c != nil && c.Of.Class() == column.ClassInt && j.node.RuntimeFilter && j.kind.DropsUnmatchedLeft() && !j.nullsEqual[key] && !j.isPartition
		if !filtered && !j.keyIsTest {
			continue
		}
		err := eachKey(key, func(v *column.Vector) {
			t.hasNullKey = t.hasNullKey || v.Nulls.Any()
			if filtered {
				least, greatest := v.TightBounds()
				lo, hi = min(lo, least), max(hi, greatest)
			}
		})
		if err == nil && filtered {
			set, valid := keys.NewSet(j.x.Memory, lo, hi, rows, j.left.Rows), bitmap.Mask(nil)
			t.sets = append(t.sets, set)
			err = eachKey(key, func(v *column.Vector) {
				valid = valid.Filled(v.Len)
				valid.AndNot(v.Nulls)
				set.Add(v, valid)
			})
			t.filters = append(t.filters, pipeline.RuntimeFilter{Column: c.ID, Filter: keyFilter(c.Of, t.codec.Only(key), set)})
		}
		if err != nil {
			t.free()
			return nil, err
		}
	}
	return t, nil
}

// runInSlices is a block nested loop join, for where partitioning cannot help: without keys, or when one key has too
// many rows. It joins all left rows with one slice of the right side at a time. That is correct for the kinds in
// which the fate of a right row does not depend on the others. Left, Semi and Anti become such kinds by swapping the
// sides. Single and Mark cannot, so their right side must fit in memory.
func (j *hashJoin) runInSlices(ctx context.Context, right *spill.Collection, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
	if j.kind == plan.Single || j.kind == plan.Mark {
		return j.runInMemory(ctx, right, filters, to)
	}
	left, err := spill.Collect(ctx, j.x, j.left, filters)
	if err != nil {
		return err
	}
	defer left.Free()
	direct := *j
	direct.left = spill.Replay(j.x, left)
	switch j.kind {
	case plan.Left:
		return j.runSwapped(ctx, plan.Right, direct.left, right, to)
	case plan.Semi:
		return j.runSwapped(ctx, plan.RightSemi, direct.left, right, to)
	case plan.Anti:
		return j.runSwapped(ctx, plan.RightAnti, direct.left, right, to)
	case plan.Full:
		if err := j.runSwapped(ctx, plan.RightAnti, direct.left, right, to); err != nil {
			return err
		}
		direct.kind = plan.Right
	}
	return direct.eachSlice(ctx, right, to)
}

func (j *hashJoin) eachSlice(ctx context.Context, right *spill.Collection, to *pipeline.Sink) error {
	for _, slice := range spill.Slices(j.x, right, j.bytesPerRow()) {
		if err := j.runInMemory(ctx, slice, nil, to); err != nil {
			return err
		}
	}
	return nil
}

// runSwapped joins in slices with the sides exchanged, as another kind, and puts the columns back in their order.
func (j *hashJoin) runSwapped(ctx context.Context, kind plan.JoinKind, left *pipeline.Operator, right *spill.Collection, to *pipeline.Sink) error {
	x := j.x
	swapped := &hashJoin{x: x, node: j.node, kind: kind, left: spill.Replay(x, right), rightKeys: j.leftKeys, nullsEqual: j.nullsEqual, on: j.on}
	for _, position := range j.keyPositions {
		swapped.leftKeys = append(swapped.leftKeys, swapped.left.Columns[position])
	}
	swapped.arrange(left, left.Columns, j.out.columns)
	rows, err := spill.Collect(ctx, x, swapped.built, nil)
	if err != nil {
		return err
	}
	defer rows.Free()
	return swapped.eachSlice(ctx, rows, to.Through(x.Evaluate(expr.Columns(j.out.columns), swapped.out.columns)))
}
