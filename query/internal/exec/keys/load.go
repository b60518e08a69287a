package keys

import (
	"context"
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

// maxLoaders bounds the workers of a load, each of which hashes every key.
const maxLoaders = 8

// A loader fills one range of a hash table's slots with the keys that start there, so it needs no lock.
type loader struct {
	*Table
	firstRows []uint32
	repeats   int
	// overflow has the rows that found no place before the end of the range.
	overflow []uint32
}

// load indexes all rows of an empty table that has admitted them. The group of a key is one more
// than its first row. It sets that for each valid row, and returns how many rows are not the first.
func (t *Table) load(ctx context.Context, in IndexInput, firstRows []uint32) (repeats int, err error) {
	size, loaders := powerOfTwoFrom(2*in.Rows), make([]loader, min(max(in.Workers, 1), maxLoaders))
	t.hashed = hashTable{resource.Alloc[hashSlot](t.memory, size), 64 - bits.TrailingZeros(uint(size))}
	t.groups, t.indexed, t.ascending = in.Rows, true, false
	if err := t.packAll(ctx, in, firstRows); err != nil {
		return 0, err
	}
	err = resource.ForEach(ctx, len(loaders), len(loaders), func(_, i int) error {
		loaders[i] = loader{Table: t, firstRows: firstRows}
		return loaders[i].fill(ctx, in.Valid, size*i/len(loaders), size*(i+1)/len(loaders))
	})
	if err != nil {
		return 0, err
	}
	for _, l := range loaders {
		for _, row := range l.overflow {
			key := t.layout.slotKeys(t.words, int(row)+1, int(row)+2, &t.cursor.hashes)[0]
			for at := t.hashed.start(key); !l.place(row, key, at, uint32(size)); {
				at = 0
			}
		}
		repeats += l.repeats
	}
	return repeats, nil
}

// packAll gives each row a group of its own.
func (t *Table) packAll(ctx context.Context, in IndexInput, firstRows []uint32) error {
	all := &column.Batch{Len: in.Rows, Columns: in.Numbers}
	parts, packers := make([]column.Batch, max(in.Workers, 1)), make([]packer[uint64], max(in.Workers, 1))
	return resource.ForEach(ctx, len(parts), (in.Rows-1)/column.BatchRows+1, func(worker, batch int) error {
		start, part := batch*column.BatchRows, &parts[worker]
		part.Slice(all, start, min(start+column.BatchRows, in.Rows))
		for w, word := range t.words {
			copy(word[1+start:], packers[worker].pack(&t.layout, w, part.Columns, part.Len))
		}
		simd.Convert(firstRows[start:], vecops.AllPositions(part.Len), uint32(start))
		return nil
	})
}

// fill adds the valid rows whose keys start at the slots from first up to end.
func (l *loader) fill(ctx context.Context, valid bitmap.Mask, first, end int) error {
	const clearedAtOnce = 1 << 20
	for at := first; at < end && ctx.Err() == nil; at += clearedAtOnce {
		clear(l.hashed.slots[at:min(at+clearedAtOnce, end)])
	}
	var c Cursor
	for start := 0; start < l.groups && ctx.Err() == nil; start += column.BatchRows {
		keys := l.layout.slotKeys(l.words, 1+start, 1+min(start+column.BatchRows, l.groups), &c.hashes)
		c.starts, c.unmet = sized(c.starts, len(keys)), c.unmet.Filled(len(keys))
		l.hashed.findStarts(c.starts, keys)
		simd.KeepRange(c.unmet, c.starts, uint32(first), uint32(end-1))
		if valid != nil {
			c.unmet.And(maskOf(valid, start, len(keys)))
		}
		c.rows = positionsOf(c.rows, c.unmet)
		starts := c.starts[:simd.Compact(c.starts, c.starts, c.unmet)]
		for i, at := range starts {
			if i%probeStride == 0 && len(l.hashed.slots) > cachedSlots {
				simd.Prefetch(l.hashed.slots, starts[min(i+probeStride, len(starts)):min(i+2*probeStride, len(starts))])
			}
			if row := uint32(start) + uint32(c.rows[i]); !l.place(row, keys[c.rows[i]], at, uint32(end)) {
				l.overflow = append(l.overflow, row)
			}
		}
	}
	return ctx.Err()
}

// place finds a row's key, or a free slot for it, unless the search reaches end.
func (l *loader) place(row uint32, key uint64, at, end uint32) bool {
	for slots := l.hashed.slots[:end]; at < end; at++ {
		switch slot := &slots[at]; {
		case slot.group == 0:
			*slot = hashSlot{key, row + 1, uint32(l.words[max(l.layout.short, 0)][row+1])}
			return true
		case slot.key == key && (len(l.words) == 1 || l.sameKey(slot.group, row+1)):
			l.firstRows[row] = slot.group - 1
			l.repeats++
			return true
		}
	}
	return false
}

func (t *Table) sameKey(a, b uint32) bool {
	for _, word := range t.words {
		if word[a] != word[b] {
			return false
		}
	}
	return true
}
