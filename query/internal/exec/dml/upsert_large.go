package dml

import (
	"context"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file applies ON CONFLICT to more rows than a statement spells out.

// stepsPerThread keeps the cores busy while one of them groups the keys of all the steps.
const stepsPerThread = 2

// seenBytesPerRow is what a key set needs beside the key itself, at the moment that it grows.
const seenBytesPerRow = 48

// upserting returns the rows that are to be appended for those of an insert.
func upserting(x *pipeline.Execution, u *upsert, rows *pipeline.Operator, from plan.Node) *pipeline.Operator {
	if _, literal := from.(*plan.Values); literal {
		return x.Serially(rows, rows.Columns, func(ctx context.Context, next pipeline.Push) pipeline.Push {
			next = pipeline.Compacting(next)
			return func(b *column.Batch) error { return u.apply(ctx, column.Chunk{b}, next) }
		})
	}
	return &pipeline.Operator{Columns: rows.Columns, Rows: rows.Rows, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		all, err := spill.Collect(ctx, x, rows, nil)
		if err != nil {
			return err
		}
		defer all.Free()
		if !spill.Fits(x, all, seenBytesPerRow*len(u.keys)) {
			for _, key := range u.keys {
				if err := findRepeats(ctx, x, all, key, len(u.keys) == 1); err != nil {
					return err
				}
			}
		} else if count, _ := all.Size(); u.replacement != nil {
			u.keys[0].seen.ExpectGroups(count) // DO UPDATE refuses a key that comes twice
		}
		return x.FeedSerially(ctx, to, func(ctx context.Context, next pipeline.Push) error {
			return applyInSteps(ctx, x, u, all, pipeline.Compacting(next))
		})
	}}
}

// applyInSteps loads as many of the collected rows as memory allows and the cores can look up, applies them, and goes on with the next.
func applyInSteps(ctx context.Context, x *pipeline.Execution, u *upsert, all *spill.Collection, next pipeline.Push) error {
	var loaded spill.Arenas
	defer loaded.Free()
	most := lookupRows * stepsPerThread * resource.Threads(ctx)
	for items := all.Items; len(items) > 0; loaded.Free() {
		// The rows that they replace, and copies of the keys, need room too.
		n, rows, room := 1, items[0].Rows, min(x.Memory.Spare()/4, column.ChunkBytes)-int64(items[0].Bytes)
		for ; n < len(items) && rows+items[n].Rows <= most && room > 0; n++ {
			rows, room = rows+items[n].Rows, room-int64(items[n].Bytes)
		}
		batches, err := spill.Load(ctx, x, all.Slice(items[:n]), &loaded)
		if err == nil {
			err = u.apply(ctx, batches, next)
		}
		if err != nil {
			return err
		}
		items = items[n:]
	}
	return nil
}

// repeats has a bit for each row of an insert, which spares keeping the keys that come only once.
type repeats struct {
	// later has the rows whose key an earlier row has, and first those earlier rows.
	later, first bitmap.Mask
	// decides says that no other key can turn a first row away, so later needs no second look.
	decides bool
}

// findRepeats partitions the values of a key, and compares them a part at a time.
func findRepeats(ctx context.Context, x *pipeline.Execution, all *spill.Collection, key *conflictKey, only bool) error {
	rows, _ := all.Size()
	words := bitmap.Words(rows)
	marks := resource.TakeZeroed[uint64](key.arena, 2*words)
	key.repeats = &repeats{later: marks[:words], first: marks[words:], decides: only}
	parts, err := spill.Partition(ctx, x, numberedKeys(x, all, key.columns), nil, pipeline.Ascending(0, len(key.columns)))
	if err != nil {
		return err
	}
	defer parts.Free()
	nowhere := x.NewSink(func(int) (pipeline.Push, error) { return nil, nil })
	return spill.EachPartition(ctx, x, nowhere, func(ctx context.Context, alone *pipeline.Execution, part int, _ *pipeline.Sink) error {
		seen := keys.NewDistinct(alone.Memory, key.types)
		defer seen.Free()
		return parts.Partition(alone, part).Run(ctx, nil, alone.NewSink(func(int) (pipeline.Push, error) { return key.repeats.marker(seen), nil }))
	})
}

// numberedKeys returns an operator that gives some columns of a collection, and then each row's number.
func numberedKeys(x *pipeline.Execution, all *spill.Collection, positions []int) *pipeline.Operator {
	op, starts := new(pipeline.Operator), make([]int, len(all.Items)+1)
	for i, it := range all.Items {
		starts[i+1] = starts[i] + it.Rows
	}
	for _, position := range positions {
		op.Columns = append(op.Columns, all.File.Columns[position])
	}
	op.Columns = append(op.Columns, x.PrivateColumn(column.BigInt))
	op.Run = func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return x.FeedTasks(ctx, to, len(all.Items), func(int) pipeline.Task {
			reader, keys := new(spill.Reader), new(column.Batch)
			return func(_ context.Context, i int, next pipeline.Push) error {
				b, err := all.Read(all.Items[i], reader)
				if err != nil {
					return err
				}
				keys.Project(b, positions)
				return next(pipeline.Numbered(keys, starts[i]))
			}
		})
	}
	return op
}

// marker returns a sink for the numbered keys of one partition, in any order. It keeps the earliest row of each key,
// and marks the later of each pair that it meets.
func (r *repeats) marker(seen *keys.Distinct) pipeline.Push {
	var keyed, scratch bitmap.Mask
	var flat column.Vector
	earliest := []int64{0} // by group
	mark := func(mask bitmap.Mask, row int64) { atomic.OrUint64(&mask[row/64], 1<<(row%64)) }
	return func(b *column.Batch) error {
		values, numbers := b.Columns[:seen.Width], column.Values[int64](b.Columns[seen.Width].Flatten(&flat))
		keyed = withoutNulls(keyed, &scratch, values, b.Len)
		for row, group := range seen.Insert(seen.Encoder.Encode(values, keyed), b.Len, keyed) {
			switch number := numbers[row]; {
			case int(group) == len(earliest):
				earliest = append(earliest, number)
			case group != 0:
				mark(r.later, max(earliest[group], number))
				earliest[group] = min(earliest[group], number)
				mark(r.first, earliest[group])
			}
		}
		return nil
	}
}

// narrow leaves in tracked the rows, from start on, whose keys have to be kept. A nil r leaves all.
func (r *repeats) narrow(tracked bitmap.Mask, start int) {
	if r == nil {
		return
	}
	for row := range tracked.Rows() {
		if r.decides || !r.later.Has(start+row) && !r.first.Has(start+row) {
			tracked.Clear(row)
		}
	}
}

// settled reports whether a row is known to repeat a key that is taken.
func (r *repeats) settled(row int) bool { return r != nil && r.decides && r.later.Has(row) }
