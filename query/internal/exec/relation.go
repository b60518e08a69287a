package exec

import (
	"context"
	"fmt"
	"math"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
)

// A relation is rows kept as one vector per column, for access by position.
type relation struct {
	held
	column.Batch
}

// materialize makes a relation of a collection, whose memory it frees.
func (x *execution) materialize(ctx context.Context, c *collection) (*relation, error) {
	defer c.held.free()
	batches, err := x.load(ctx, c, &c.held)
	if err != nil {
		return nil, err
	}
	_, bytes := c.size()
	if err := x.memory.Need(bytes); err != nil {
		return nil, err
	}
	return x.concat(ctx, c.spill.columns, batches)
}

func (x *execution) concat(ctx context.Context, columns []*expr.Column, batches column.Chunk) (*relation, error) {
	r := &relation{Batch: column.Batch{Len: batches.Rows(), Columns: make([]*column.Vector, len(columns))}}
	if r.Len >= math.MaxUint32 {
		return nil, fmt.Errorf("a sort, a window or one side of a join has %d rows in memory; the limit is %d", r.Len, uint32(math.MaxUint32-1))
	}
	workers := x.workersFor(r.Len)
	for range workers {
		r.newArena(x.memory)
	}
	err := resource.ForEach(ctx, workers, len(columns), func(worker, i int) error {
		r.Columns[i] = column.NewVectorIn(r.arenas[worker])
		r.Columns[i].Concat(columns[i].Of, batches.Column(i))
		return nil
	})
	if err != nil {
		r.free()
		return nil, err
	}
	return r, nil
}

// workersFor returns how many workers are worth starting for that many rows.
func (x *execution) workersFor(rows int) int { return min(x.workers, 1+rows/rangeMorselRows) }

// gatherRows makes out, which owns its vectors, some rows of columns.
func gatherRows[P column.Position](out *column.Batch, columns []*column.Vector, rows []P) *column.Batch {
	out.SetWidth(len(columns))
	out.Len, out.Live = len(rows), nil
	for i, v := range columns {
		column.Gather(out.Columns[i], v, rows)
	}
	return out
}

// feedRows feeds an outlet with some rows of columns.
func (x *execution) feedRows(ctx context.Context, to *outlet, columns []*column.Vector, rows []uint32) error {
	return x.feedRange(ctx, to, len(rows), func() batchMaker {
		out := new(column.Batch)
		return func(start, end int) (*column.Batch, error) { return gatherRows(out, columns, rows[start:end]), nil }
	})
}

// noRow is a position that gives NULL.
const noRow = ^uint32(0)

// gatherOrNull is column.Gather for positions that may be noRow, from a vector that has rows.
// It changes the positions.
func gatherOrNull(out, src *column.Vector, positions []uint32) {
	var missing bitmap.Mask
	for i, position := range positions {
		if position == noRow {
			if missing == nil {
				missing = bitmap.New(len(positions))
			}
			missing.Set(i)
			positions[i] = 0
		}
	}
	column.Gather(out, src, positions)
	if missing == nil {
		return
	}
	if out.Form == column.Constant {
		out.Alias(out.Flatten(new(column.Vector)))
	}
	out.OwnNulls().Or(missing)
}

// nullRows returns v's NULLs as a mask of all its rows, or nil.
func nullRows(v *column.Vector, scratch *bitmap.Mask) bitmap.Mask {
	switch {
	case v.Form != column.Constant:
		return v.Nulls
	case v.IsNull(0):
		*scratch = scratch.Filled(v.Len)
		return *scratch
	}
	return nil
}

func permuted[T any](arena *resource.Arena, values []T, sorted []uint32) []T {
	out := resource.Take[T](arena, len(sorted))
	for i, from := range sorted {
		out[i] = values[from]
	}
	return out
}
