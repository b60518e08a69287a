package compress

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// postings stores the rows of each value as a roaring set. The commonest value has all other rows.
//
//	number of values, stream of values with the commonest first, a set for each of the others
type postings[T simd.Lane] struct{}

const (
	maxPostings = 256
	// setBits is what a set costs before its rows, and memberBits what each row does.
	setBits, memberBits = 17 * 8, 16
)

func (postings[T]) Estimate(s *sample[T]) float64 {
	c := s.counted()
	if len(c.values) > maxPostings || s.rows > bitmap.MaxSetRows {
		return never
	}
	_, common := c.commonest()
	return s.perValue(len(s.values)-common, memberBits) + float64(len(c.values)*setBits)/float64(s.rows)
}

// Encode lists the rows of each distinct value, and stores each list but that of the commonest value as a roaring set.
func (postings[T]) Encode(dst []byte, values []T, p plan) []byte {
	codes := borrow[T](len(values))
	defer release(codes)
	c := newHistogram(values, codes)
	defer c.free()
	if len(c.values) > maxPostings || len(values) > bitmap.MaxSetRows {
		return nil
	}
	rows := make([][]uint16, len(c.values))
	for row, code := range codes {
		rows[code] = append(rows[code], uint16(row))
	}
	common, _ := c.commonest()
	first := slices.Index(c.values, common)
	c.values[first], c.values[0], rows[first] = c.values[0], common, rows[0]
	dst = appendStream(AppendCount(dst, len(c.values)), c.values, p)
	for _, positions := range rows[1:] {
		set, err := (*bitmap.Set)(nil).With(positions).AppendBinary(nil)
		if err != nil {
			return nil
		}
		dst = AppendSized(dst, set)
	}
	return dst
}

func (postings[T]) Parse(c *Cursor, rows int) decoder[T] {
	d := &valueSets[T]{rows: rows, values: parseAll[T](c, c.Count(maxPostings))}
	if !c.Require(len(d.values) > 0, "no value has rows") {
		return nil
	}
	for range d.values[1:] {
		data := c.Sized()
		set, err := bitmap.ParseSet(data)
		if !c.Require(err == nil, "the rows of a value are not a roaring set") {
			return nil
		}
		d.sets = append(d.sets, set)
		c.Hold(len(data) + setBits)
		c.decodeCost += scatterDecodeCost * float64(set.Count())
	}
	return d
}

type valueSets[T simd.Lane] struct {
	rows   int
	values []T
	sets   []*bitmap.Set // of values[1:]
}

func (d *valueSets[T]) Decode(dst []T, block int) {
	fill(dst, d.values[0])
	buffer := borrow[uint16](BlockLen)
	for i, set := range d.sets {
		for _, row := range set.AppendRange(buffer[:0], block*BlockLen, block*BlockLen+len(dst)) {
			dst[row%BlockLen] = d.values[i+1]
		}
	}
	release(buffer)
}

// Keep tests the commonest value first, and then reads only the sets of the values that test the other way.
func (d *valueSets[T]) Keep(mask []uint64, block int, lo, hi T) {
	var words [BlockLen / 64]uint64
	differing, commonPasses := bitmap.Mask(words[:]), d.values[0]-lo <= hi-lo
	buffer := borrow[uint16](BlockLen)
	for i, set := range d.sets {
		if passes := d.values[i+1]-lo <= hi-lo; passes != commonPasses {
			for _, row := range set.AppendRange(buffer[:0], block*BlockLen, block*BlockLen+blockRows(d.rows, block)) {
				differing.Set(int(row % BlockLen))
			}
		}
	}
	release(buffer)
	if commonPasses {
		bitmap.Mask(mask).AndNot(differing)
	} else {
		bitmap.Mask(mask).And(differing)
	}
}

func (d *valueSets[T]) CountValues(live bitmap.Mask, add func(T, int)) {
	left := live.Count()
	for i, set := range d.sets {
		set.ClearIn(live)
		before := left
		left = live.Count()
		add(d.values[i+1], before-left)
	}
	add(d.values[0], left)
	clear(live)
}
