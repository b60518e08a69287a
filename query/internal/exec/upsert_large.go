package exec

import (
	"context"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file applies ON CONFLICT to more rows than a statement spells out.

// lookupRows is the most keys that are looked up together. Keys in no order touch every row group
// of the table, however few they are, so the more the better.
const lookupRows = 32 * column.BatchRows

// seenBytesPerRow is what a key set needs beside the key itself, at the moment that it grows.
const seenBytesPerRow = 48

// upserting returns the rows that are to be appended for those of an insert.
func (x *execution) upserting(u *upsert, rows *operator, from plan.Node) *operator {
	if _, literal := from.(*plan.Values); literal {
		return x.serially(rows, rows.columns, func(ctx context.Context, next push) push {
			next = thinned(next)
			return func(b *column.Batch) error { return u.apply(ctx, column.Chunk{b}, next) }
		})
	}
	return &operator{columns: rows.columns, rows: rows.rows, run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		all, err := x.collect(ctx, rows, nil)
		if err != nil {
			return err
		}
		defer all.free()
		if !x.fits(all, seenBytesPerRow*len(u.keys)) {
			for _, key := range u.keys {
				if err := x.findRepeats(ctx, all, key, len(u.keys) == 1); err != nil {
					return err
				}
			}
		}
		return x.feedSerially(ctx, to, func(ctx context.Context, next push) error { return x.applyInSteps(ctx, u, all, thinned(next)) })
	}}
}

func (x *execution) applyInSteps(ctx context.Context, u *upsert, all *collection, next push) error {
	var loaded held
	defer loaded.free()
	for items := all.items; len(items) > 0; loaded.free() {
		// The rows that they replace, and copies of the keys, need room too.
		n, rows, room := 1, items[0].rows, min(x.memory.Spare()/4, column.ChunkBytes)-int64(items[0].bytes)
		for ; n < len(items) && rows+items[n].rows <= lookupRows && room > 0; n++ {
			rows, room = rows+items[n].rows, room-int64(items[n].bytes)
		}
		batches, err := x.load(ctx, all.slice(items[:n]), &loaded)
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
func (x *execution) findRepeats(ctx context.Context, all *collection, key *conflictKey, only bool) error {
	rows, _ := all.size()
	words := bitmap.Words(rows)
	marks := resource.TakeZeroed[uint64](key.arena, 2*words)
	key.repeats = &repeats{later: marks[:words], first: marks[words:], decides: only}
	parts, err := x.partition(ctx, x.numberedKeys(all, key.columns), nil, ascending(0, len(key.columns)))
	if err != nil {
		return err
	}
	defer parts.free()
	nowhere := x.newOutlet(func(int) (push, error) { return nil, nil })
	return x.eachPart(ctx, nowhere, func(ctx context.Context, alone *execution, part int, _ *outlet) error {
		seen := alone.newKeySet(key.types)
		defer seen.free()
		return parts.part(alone, part).run(ctx, nil, alone.newOutlet(func(int) (push, error) { return key.repeats.marker(seen), nil }))
	})
}

// numberedKeys returns an operator that gives some columns of a collection, and then each row's number.
func (x *execution) numberedKeys(all *collection, positions []int) *operator {
	op, starts := new(operator), make([]int, len(all.items)+1)
	for i, it := range all.items {
		starts[i+1] = starts[i] + it.rows
	}
	for _, position := range positions {
		op.columns = append(op.columns, all.spill.columns[position])
	}
	op.columns = append(op.columns, x.privateColumn(column.BigInt))
	op.run = func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return x.feedTasks(ctx, to, len(all.items), func(int) task {
			reader, keys := new(spillReader), new(column.Batch)
			return func(_ context.Context, i int, next push) error {
				b, err := all.read(all.items[i], reader)
				if err != nil {
					return err
				}
				keys.Project(b, positions)
				return next(numbered(keys, starts[i]))
			}
		})
	}
	return op
}

// marker takes the numbered keys of one part, in any order.
func (r *repeats) marker(seen *keySet) push {
	var keyed, scratch bitmap.Mask
	var flat column.Vector
	earliest := []int64{0} // by group
	mark := func(mask bitmap.Mask, row int64) { atomic.OrUint64(&mask[row/64], 1<<(row%64)) }
	return func(b *column.Batch) error {
		values, numbers := b.Columns[:seen.width], column.Values[int64](b.Columns[seen.width].Flatten(&flat))
		keyed = withoutNulls(keyed, &scratch, values, b.Len)
		for row, group := range seen.Insert(seen.encoder.Encode(values, keyed), b.Len, keyed) {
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
