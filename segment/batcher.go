package segment

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/simd"
)

// The selectivity within a block, in 16ths, from which it is decoded whole with a mask instead of row by row.
const (
	// denseForOutput is high, since every operator downstream pays for the dead rows.
	denseForOutput = 10
	// denseForTest is low, since unpacking costs less than picking rows and putting verdicts back.
	denseForTest = 2
)

// A batcher cuts the live rows of a row group into batches: whole blocks where they are dense,
// and the survivors of many blocks where they are sparse.
type batcher struct {
	selection
	// whole says that the batch is whole blocks. It then has mask, of which survivors are set.
	whole     bool
	mask      bitmap.Mask
	survivors int

	live      bitmap.Mask
	rows      int
	block     int
	denseFrom int
	words     [column.BatchRows / 64]uint64

	// wide, unless nil, are the inputs whose bytes end a batch. The next starts at row.
	wide           []*input
	mostBytes, row int
}

func (b *batcher) start(live bitmap.Mask, rows, denseFrom int) {
	b.live, b.rows, b.block, b.denseFrom, b.wide = live, rows, 0, denseFrom, nil
}

// next moves to the next batch, and reports false at the end.
func (b *batcher) next() bool {
	b.reset(0)
	b.mask, b.survivors = b.words[:0], 0
	if b.wide != nil {
		return b.nextWide()
	}
	for ; b.block*blockLen < b.rows; b.block++ {
		mask := compress.BlockMask(b.live, b.block)
		count, rows := simd.Count(mask), min(blockLen, b.rows-b.block*blockLen)
		if count == 0 {
			continue
		}
		if b.count == 0 {
			b.whole = 16*count >= b.denseFrom*rows
		}
		// A batch that has begun in one way goes on in it unless a block is far from suiting it.
		switch {
		case b.whole && b.count+rows <= column.BatchRows && 32*count >= b.denseFrom*rows:
			b.addBlock(b.block, rows)
			b.mask = append(b.mask, mask...)
		case !b.whole && b.count+count <= column.BatchRows && count < blockLen:
			b.addMasked(b.block, mask, count)
		default:
			return true
		}
		b.survivors += count
	}
	return b.count > 0
}

// verdicts returns the batch's mask of live rows, for a test to clear rows in.
func (b *batcher) verdicts() bitmap.Mask {
	if !b.whole {
		b.mask = b.mask.Filled(b.count)
	}
	return b.mask
}

// applyVerdicts clears in the row group the rows that a test has cleared in the batch.
func (b *batcher) applyVerdicts() {
	if b.whole {
		for i := range b.blocks {
			copy(compress.BlockMask(b.live, b.blocks[i].Block), compress.BlockMask(b.mask, i))
		}
		return
	}
	if b.wide != nil {
		for row := range b.mask.Missing(b.count) {
			b.live.Clear(int(b.positions[row]))
		}
		return
	}
	for i := range b.blocks {
		clear(b.blocks[i].Mask)
	}
	for row := range b.mask.Rows() {
		b.live.Set(int(b.positions[row]))
	}
}
