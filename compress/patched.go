package compress

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// patched packs each block in the width that suits most of it, and keeps the outliers apart.
//
//	exceptions, then the values as bitpack stores them, with an ordinary one in each outlier's place
type patched[T simd.Lane] struct{}

// ordinaryRange returns the values that a block should pack, and its bits if the rest are exceptions.
// The range lies around the median of a sample, so outliers may be on both sides.
func ordinaryRange[T simd.Lane](block []T) (lo, hi T, bits int) {
	least, greatest := simd.MinMax(block)
	full := width(greatest - least)
	lo, hi, bits = least, greatest, full*len(block)
	median := sampleMedian(block)
	var words [BlockLen / 64]uint64
	for w := full - 1; w >= 0; w-- {
		span := T(1)<<w - 1
		from := min(median-min(median-least, span/2), greatest-span)
		mask := bitmap.Mask(words[:]).Filled(len(block))
		simd.KeepRange(mask, block, from, from+span)
		outliers := (len(block) - mask.Count()) * (positionBits + full)
		if outliers >= bits {
			break
		}
		if size := w*len(block) + outliers; size < bits {
			lo, hi, bits = from, from+span, size
		}
	}
	if hi-lo == greatest-least {
		return lo, hi, bits
	}
	// The values within the range may need a bit less than it does.
	mask, ordinary := bitmap.Mask(words[:]).Filled(len(block)), borrow[T](len(block))
	defer release(ordinary)
	simd.KeepRange(mask, block, lo, hi)
	least, greatest = simd.MinMax(ordinary[:simd.Compact(ordinary, block, mask)])
	return least, greatest, bits - len(block)*(width(hi-lo)-width(greatest-least))
}

func (patched[T]) Estimate(s *sample[T]) float64 {
	total := 0
	for block := range slices.Chunk(s.values, BlockLen) {
		_, _, bits := ordinaryRange(block)
		total += bits
	}
	return s.perValue(total, 1)
}

func (patched[T]) Encode(dst []byte, values []T, p plan) []byte {
	ordinary := borrow[T](len(values))
	defer release(ordinary)
	copy(ordinary, values)
	var outliers exceptions[T]
	var words [BlockLen / 64]uint64
	for start := 0; start < len(values); start += BlockLen {
		block := ordinary[start:min(start+BlockLen, len(values))]
		lo, hi, _ := ordinaryRange(block)
		mask := bitmap.Mask(words[:]).Filled(len(block))
		simd.KeepRange(mask, block, lo, hi)
		mask.Invert(len(block))
		for row := range mask.Rows() {
			outliers.add(start+row, block[row])
			block[row] = lo
		}
	}
	return bitpack[T]{}.Encode(outliers.append(dst, len(values), p), ordinary, p)
}

func (patched[T]) Parse(c *Cursor, rows int) decoder[T] {
	d := &patchedBlocks[T]{outliers: parseExceptions[T](c, rows)}
	d.ordinary, _ = bitpack[T]{}.Parse(c, rows).(packedBlocks[T])
	return d
}

type patchedBlocks[T simd.Lane] struct {
	ordinary packedBlocks[T]
	outliers exceptions[T]
}

func (p *patchedBlocks[T]) Decode(dst []T, block int) {
	p.ordinary.Decode(dst, block)
	p.outliers.patch(dst, block)
}

func (p *patchedBlocks[T]) Gather(dst []T, block int, positions []uint16) {
	p.ordinary.Gather(dst, block, positions)
	p.outliers.patchGathered(dst, block, positions)
}

func (p *patchedBlocks[T]) Keep(mask []uint64, block int, lo, hi T) {
	var before [BlockLen / 64]uint64
	copy(before[:], mask)
	p.ordinary.Keep(mask, block, lo, hi)
	positions, values := p.outliers.in(block)
	for i, position := range positions {
		word, own := position/64, uint64(1)<<(position%64)
		mask[word] = mask[word]&^own | before[word]&own&-uint64(bit(values[i]-lo <= hi-lo))
	}
}
