package compress

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// rle stores runs of equal values. No run crosses the end of a block.
//
//	stream of runs per block, stream of lengths, stream of values
type rle[T simd.Lane] struct{}

// findRuns returns the runs in buffers that the caller must release.
func findRuns[T simd.Lane](values []T) (starts []uint32, lengths []uint16, heads []T) {
	starts, lengths, heads = make([]uint32, 1, blockCount(len(values))+1), borrow[uint16](len(values)), borrow[T](len(values))
	runs := 0
	var words [BlockLen / 64]uint64
	for block := range slices.Chunk(values, BlockLen) {
		last := len(block) - 1
		ends := bitmap.Mask(words[:]).Filled(len(block))
		simd.KeepEqual(ends, block[:last], block[1:], false)
		simd.Compact(heads[runs:], block, ends)
		found := lengths[runs:][:simd.Positions(lengths[runs:], ends, 1)]
		for i := len(found) - 1; i > 0; i-- {
			found[i] -= found[i-1]
		}
		runs += len(found)
		starts = append(starts, uint32(runs))
	}
	return starts, lengths[:runs], heads[:runs]
}

func (rle[T]) Estimate(s *sample[T]) float64 {
	_, lengths, heads := findRuns(s.values)
	defer release(lengths)
	defer release(heads)
	if 5*len(heads) > 4*len(s.values) {
		return never
	}
	decodeCost := s.penalty(runDecodeCost) * float64(bit(s.Quick))
	return s.perValue(len(heads), decodeCost+derivedBits(s, lengths)+min(derivedBits(s, heads), deltaBits(s, heads)))
}

func (rle[T]) Encode(dst []byte, values []T, p plan) []byte {
	starts, lengths, heads := findRuns(values)
	defer release(lengths)
	defer release(heads)
	return appendStream(appendStream(appendStarts(dst, starts, p), lengths, p), heads, p)
}

func (rle[T]) Parse(c *Cursor, rows int) decoder[T] {
	r := &runs[T]{starts: parseStarts(c, rows)}
	if c.err != nil {
		return nil
	}
	count := int(r.starts[blockCount(rows)])
	r.ends, r.values = parseAll[uint16](c, count), parseAll[T](c, count)
	c.decodeCost += runDecodeCost * float64(count)
	for block := 0; block < blockCount(rows) && c.err == nil; block++ {
		ends, _ := r.in(block)
		total := 0
		for i, length := range ends {
			total += int(length)
			ends[i] = uint16(total)
		}
		c.Require(total == blockRows(rows, block), "runs do not fill their block")
	}
	return r
}

// runDecodeCost is the decode cost of a run. It is high because the end of each run is a mispredicted branch.
const runDecodeCost = 128

type runs[T simd.Lane] struct {
	starts []uint32
	ends   []uint16 // within the block
	values []T
}

func (r *runs[T]) in(block int) ([]uint16, []T) {
	start, end := r.starts[block], r.starts[block+1]
	return r.ends[start:end], r.values[start:end]
}

func (r *runs[T]) Decode(dst []T, block int) {
	const short = 8
	ends, values := r.in(block)
	at := 0
	for i, end := range ends {
		if v := values[i]; int(end)-at <= short && at+short <= len(dst) {
			d := (*[short]T)(dst[at:]) // later runs overwrite the excess
			d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7] = v, v, v, v, v, v, v, v
		} else {
			fill(dst[at:end], v)
		}
		at = int(end)
	}
}

func (r *runs[T]) Gather(dst []T, block int, positions []uint16) {
	ends, values := r.in(block)
	run := 0
	for i, position := range positions {
		position %= BlockLen
		if position >= ends[run] || run > 0 && position < ends[run-1] {
			run, _ = slices.BinarySearch(ends, position+1)
		}
		dst[i] = values[run]
	}
}

func (r *runs[T]) Keep(mask []uint64, block int, lo, hi T) {
	ends, values := r.in(block)
	at := 0
	for i, end := range ends {
		if values[i]-lo > hi-lo {
			bitmap.Mask(mask).ClearRange(at, int(end))
		}
		at = int(end)
	}
}

// CountValues counts the live rows of long runs. It leaves short ones to the scan, which decodes them faster than they
// could be counted.
func (r *runs[T]) CountValues(live bitmap.Mask, add func(T, int)) {
	const long = BlockLen / 2
	if len(r.ends)*long > 2*64*len(live) {
		return
	}
	for block := range len(r.starts) - 1 {
		ends, values := r.in(block)
		mask, at := bitmap.Mask(BlockMask(live, block)), 0
		for i, end := range ends {
			if int(end)-at >= long {
				before := mask.Count()
				mask.ClearRange(at, int(end))
				add(values[i], before-mask.Count())
			}
			at = int(end)
		}
	}
}
