package segment

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/simd"
)

const (
	// maxBoundBytes is the length at which the bounds of strings are cut.
	maxBoundBytes = 48
	// distinctSample is the number of rows from which Distinct is estimated.
	distinctSample = 1024
)

// A metaBuilder computes a segment's zone map while it is encoded. Its methods take values that went through fillNulls.
type metaBuilder struct {
	Meta
	typ   column.Type
	nulls bitmap.Mask
	// uniform says that all values have the bits of Min.
	uniform bool
}

func newMetaBuilder(t column.Type, rows int, nulls bitmap.Mask) metaBuilder {
	return metaBuilder{Meta: Meta{Rows: rows, Nulls: nulls.Count(), Min: column.NullOf(t), Max: column.NullOf(t)}, typ: t, nulls: nulls}
}

// describeKeys notes the order and variety of values that sort as their keys do, and returns the extreme keys.
func (s *metaBuilder) describeKeys(keys []int64) (lo, hi int64) {
	lo, hi = simd.MinMaxInt64(keys)
	s.uniform = lo == hi
	if s.Ascending = s.Nulls == 0 && slices.IsSorted(keys); s.Ascending {
		s.Distinct = countRuns(keys)
	} else {
		s.estimateDistinct(func(row int) uint64 { return uint64(keys[row]) })
	}
	if uint64(hi-lo) < uint64(s.Distinct) {
		s.Distinct = int(hi-lo) + 1
	}
	return lo, hi
}

func countRuns(keys []int64) int {
	runs := min(1, len(keys))
	for i := 1; i < len(keys); i++ {
		if keys[i] != keys[i-1] {
			runs++
		}
	}
	return runs
}

// estimateDistinct samples one row from each of equal stretches. The place within a stretch varies, so that periodic data
// does not mislead it.
func (s *metaBuilder) estimateDistinct(key func(row int) uint64) {
	var buffer [distinctSample]uint64
	keys, step := buffer[:0], (s.Rows+distinctSample-1)/distinctSample
	for start := 0; start < s.Rows; start += step {
		mixed := uint64(start) * 0x9E3779B97F4A7C15
		row := start + int((mixed^mixed>>29)*0xBF58476D1CE4E5B9>>40)%min(step, s.Rows-start)
		if s.Nulls == 0 || !s.nulls.Has(row) {
			keys = append(keys, key(row))
		}
	}
	s.Distinct = compress.EstimateDistinct(keys, s.Rows-s.Nulls)
}

// describe notes whether values ascend, and returns the least and the greatest.
func describe[T any](s *metaBuilder, values []T, compare func(a, b T) int) (lo, hi T) {
	if len(values) == 0 {
		return lo, hi
	}
	s.Ascending = s.Nulls == 0 && slices.IsSortedFunc(values, compare)
	if s.Ascending {
		return values[0], values[len(values)-1]
	}
	return slices.MinFunc(values, compare), slices.MaxFunc(values, compare)
}

func allEqual[T comparable](values []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return v != values[0] })
}

// setTextBounds truncates long bounds. A prefix is still a lower bound, and becomes an upper one when its last byte is
// raised.
func (s *metaBuilder) setTextBounds(lo, hi []byte) {
	s.Truncated = max(len(lo), len(hi)) > maxBoundBytes
	s.Min = column.NewText(s.typ, string(lo[:min(len(lo), maxBoundBytes)]))
	if len(hi) <= maxBoundBytes {
		s.Max = column.NewText(s.typ, string(hi))
		return
	}
	for last := maxBoundBytes - 1; last >= 0; last-- {
		if hi[last] < 0xff {
			s.Max = column.NewText(s.typ, string(append(hi[:last:last], hi[last]+1)))
			return
		}
	}
}
