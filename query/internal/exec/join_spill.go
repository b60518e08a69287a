package exec

import (
	"context"
	"math"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file joins when the right side does not fit in memory.

// runInParts partitions both sides by their keys, and joins each pair of parts.
func (j *join) runInParts(ctx context.Context, right *collection, filters []sideFilter, to *outlet) error {
	x := j.x
	summary, err := j.summarize(ctx, right)
	if err != nil {
		return err
	}
	rightRows, _ := right.size()
	rightParts, err := x.partition(ctx, x.replay(right), nil, j.keyPositions)
	if right.free(); err != nil {
		summary.free()
		return err
	}
	defer rightParts.free()

	list := listOf(j.left.columns)
	leftKeys := list.addAll(j.leftKeys)
	leftParts, err := x.partition(ctx, x.compute(j.left, list.exprs), append(filters, summary.filters...), leftKeys)
	if summary.free(); err != nil {
		return err
	}
	defer leftParts.free()
	return x.eachPart(ctx, to, func(ctx context.Context, alone *execution, part int, to *outlet) error {
		sub := *j
		sub.x, sub.left, sub.built = alone, leftParts.part(alone, part), rightParts.part(alone, part)
		sub.leftKeys = make([]expr.Expr, len(leftKeys))
		for i, position := range leftKeys {
			sub.leftKeys[i] = sub.left.columns[position]
		}
		sub.isPart, sub.otherPartsHaveNull = true, j.otherPartsHaveNull || summary.hasNullKey
		sub.indivisible = 2*sub.built.rows > int64(rightRows)
		return sub.run(ctx, nil, to)
	})
}

// summarize returns a table without rows: only the filters on integer keys, and whether a key is NULL.
func (j *join) summarize(ctx context.Context, right *collection) (*joinTable, error) {
	t := &joinTable{rows: new(relation), codec: keys.NewCodec(j.x.memory, typesOf(j.rightKeys), 1)}
	eachKey := func(key int, visit func(*column.Vector)) error {
		var reader spillReader
		var flat column.Vector
		for _, it := range right.items {
			b, err := right.read(it, &reader)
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
	rows, _ := right.size()
	for key, left := range j.leftKeys {
		c, lo, hi := sameNumbers(left), int64(math.MaxInt64), int64(math.MinInt64)
		filtered := c != nil && c.Of.Class() == column.ClassInt && j.dropsUnmatchedLeft() && !j.nullsEqual[key] && !j.isPart
		if !filtered && !j.keyIsTest {
			continue
		}
		err := eachKey(key, func(v *column.Vector) {
			if t.hasNullKey = t.hasNullKey || v.Nulls.Any(); filtered {
				least, greatest := v.TightBounds()
				lo, hi = min(lo, least), max(hi, greatest)
			}
		})
		if err == nil && filtered {
			set, valid := keys.NewSet(j.x.memory, lo, hi, rows, j.left.rows), bitmap.Mask(nil)
			t.sets = append(t.sets, set)
			err = eachKey(key, func(v *column.Vector) {
				valid = valid.Filled(v.Len)
				valid.AndNot(v.Nulls)
				set.Add(v, valid)
			})
			t.filters = append(t.filters, sideFilter{c.ID, keyFilter(c.Of, t.codec.Only(key), set)})
		}
		if err != nil {
			t.free()
			return nil, err
		}
	}
	return t, nil
}

// runInSlices joins where partitioning cannot help: without keys, or when one key has too many rows.
// It takes the right side a slice at a time, which is right for the kinds that judge each right row by
// itself. The other kinds get that from swapping the sides, but for Single and Mark, which must fit.
func (j *join) runInSlices(ctx context.Context, right *collection, filters []sideFilter, to *outlet) error {
	if j.kind == plan.Single || j.kind == plan.Mark {
		return j.runInMemory(ctx, right, filters, to)
	}
	left, err := j.x.collect(ctx, j.left, filters)
	if err != nil {
		return err
	}
	defer left.free()
	direct := *j
	direct.left = j.x.replay(left)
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

func (j *join) eachSlice(ctx context.Context, right *collection, to *outlet) error {
	for _, slice := range j.x.slices(right, j.bytesPerRow()) {
		if err := j.runInMemory(ctx, slice, nil, to); err != nil {
			return err
		}
	}
	return nil
}

func (j *join) runSwapped(ctx context.Context, kind plan.JoinKind, left *operator, right *collection, to *outlet) error {
	x := j.x
	swapped := &join{x: x, kind: kind, left: x.replay(right), rightKeys: j.leftKeys, nullsEqual: j.nullsEqual, on: j.on}
	for _, position := range j.keyPositions {
		swapped.leftKeys = append(swapped.leftKeys, swapped.left.columns[position])
	}
	swapped.arrange(left, left.columns, j.out.columns)
	rows, err := x.collect(ctx, swapped.built, nil)
	if err != nil {
		return err
	}
	defer rows.free()
	return swapped.eachSlice(ctx, rows, to.through(x.evaluate(expr.Columns(j.out.columns), swapped.out.columns)))
}
