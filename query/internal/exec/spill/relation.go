package spill

import (
	"context"
	"fmt"
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
)

// A Relation is rows kept as one vector per column, for access by position.
type Relation struct {
	Arenas
	column.Batch
}

// Materialize makes a relation of a collection, whose memory it frees.
func Materialize(ctx context.Context, x *pipeline.Execution, c *Collection) (*Relation, error) {
	defer c.Arenas.Free()
	batches, err := Load(ctx, x, c, &c.Arenas)
	if err != nil {
		return nil, err
	}
	_, bytes := c.Size()
	if err := x.Memory.Need(bytes); err != nil {
		return nil, err
	}
	return Concat(ctx, x, c.File.Columns, batches)
}

// Concat makes a relation of batches, copying their columns in parallel.
func Concat(ctx context.Context, x *pipeline.Execution, columns []*expr.Column, batches column.Chunk) (*Relation, error) {
	r := &Relation{Batch: column.Batch{Len: batches.Rows(), Columns: make([]*column.Vector, len(columns))}}
	if r.Len >= math.MaxUint32 {
		return nil, fmt.Errorf("a sort, a window or one side of a join has %d rows in memory; the limit is %d", r.Len, uint32(math.MaxUint32-1))
	}
	workers := x.WorkersFor(r.Len)
	for range workers {
		r.NewArena(x.Memory)
	}
	err := resource.ForEach(ctx, workers, len(columns), func(worker, i int) error {
		r.Columns[i] = column.NewVectorIn(r.All[worker])
		r.Columns[i].Concat(columns[i].Of, batches.Column(i))
		return nil
	})
	if err != nil {
		r.Free()
		return nil, err
	}
	return r, nil
}
