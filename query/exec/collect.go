package exec

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/expr"
)

// held is the memory of rows that an operator keeps.
type held struct{ arenas []*resource.Arena }

func (h *held) newArena(memory *resource.Account) *resource.Arena {
	h.arenas = append(h.arenas, resource.NewArena(memory))
	return h.arenas[len(h.arenas)-1]
}

func (h *held) bytes() (total int64) {
	for _, arena := range h.arenas {
		total += int64(arena.Bytes())
	}
	return total
}

func (h *held) free() {
	for _, arena := range h.arenas {
		arena.Free()
	}
	h.arenas = nil
}

// A collection is rows kept as the batches in which they came.
type collection struct {
	held
	batches column.Chunk
}

// collect runs an operator and keeps its rows, in order.
func (x *execution) collect(ctx context.Context, op *operator, filters []sideFilter) (*collection, error) {
	type numbered struct {
		morsel int
		batch  *column.Batch
	}
	c, byWorker := new(collection), make([][]numbered, x.workers)
	var to *outlet
	to = x.newOutlet(func(worker int) (push, error) {
		arena, compactor := c.newArena(x.memory), new(column.Compactor)
		return func(b *column.Batch) error {
			byWorker[worker] = append(byWorker[worker], numbered{to.morsels[worker], compactor.Compact(b).Clone(arena)})
			return nil
		}, nil
	})
	if err := op.run(ctx, filters, to); err != nil {
		c.free()
		return nil, err
	}
	all := slices.Concat(byWorker...)
	slices.SortStableFunc(all, func(a, b numbered) int { return cmp.Compare(a.morsel, b.morsel) })
	for _, n := range all {
		c.batches = append(c.batches, n.batch)
	}
	return c, nil
}

// replay returns an operator that gives batches in memory.
func (x *execution) replay(columns []*expr.Column, batches column.Chunk) *operator {
	return &operator{columns: columns, rows: int64(batches.Rows()), run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return x.scan(ctx, column.NewMemorySource(nil, batches), column.ScanRequest{Columns: ascending(0, len(columns))}, to)
	}}
}

func ascending(start, end int) []int {
	numbers := make([]int, end-start)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}

// A relation is rows kept as one vector per column, for access by position.
type relation struct {
	held
	column.Batch
}

// materialize runs an operator and keeps its rows, in order.
func (x *execution) materialize(ctx context.Context, op *operator, filters []sideFilter) (*relation, error) {
	c, err := x.collect(ctx, op, filters)
	if err != nil {
		return nil, err
	}
	defer c.free()
	if err := x.memory.Need(c.bytes()); err != nil {
		return nil, err
	}
	return x.concat(ctx, op.columns, c.batches)
}

func (x *execution) concat(ctx context.Context, columns []*expr.Column, batches column.Chunk) (*relation, error) {
	r := &relation{Batch: column.Batch{Len: batches.Rows(), Columns: make([]*column.Vector, len(columns))}}
	if r.Len >= math.MaxUint32 {
		return nil, fmt.Errorf("a sort, a window or one side of a join has %d rows; the limit is %d", r.Len, uint32(math.MaxUint32-1))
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
