package bitmap

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
)

// denseSetRows is the size from which a Set keeps a mask of itself for scans.
const denseSetRows = 512

// A Set is an immutable, compressed set of positions in a row group. The nil Set is empty.
type Set struct {
	rows     *roaring.Bitmap
	expanded sync.Once
	mask     Mask
}

// With returns the union of s and positions, which may repeat and come in any order.
func (s *Set) With(positions []uint16) *Set {
	rows := roaring.New()
	if s != nil {
		rows = s.rows.Clone()
	}
	for _, position := range positions {
		rows.Add(uint32(position))
	}
	rows.RunOptimize()
	return &Set{rows: rows}
}

// Has reports whether a position is in the set.
func (s *Set) Has(position int) bool { return s != nil && s.rows.ContainsInt(position) }

// Count returns the number of positions.
func (s *Set) Count() int {
	if s == nil {
		return 0
	}
	return int(s.rows.GetCardinality())
}

// AppendPositions appends the positions to dst, ascending.
func (s *Set) AppendPositions(dst []uint16) []uint16 { return s.AppendRange(dst, 0, MaxSetRows) }

// ClearIn clears the set's positions in m, and ignores those past its end.
func (s *Set) ClearIn(m Mask) {
	switch count := s.Count(); {
	case count >= denseSetRows:
		s.expanded.Do(func() { s.mask = s.rows.ToDense() })
		m[:min(len(m), len(s.mask))].AndNot(s.mask)
	case count > 0:
		s.rows.Iterate(func(position uint32) bool {
			inside := int(position>>6) < len(m)
			if inside {
				m.Clear(int(position))
			}
			return inside
		})
	}
}

// AppendBinary appends the set in the portable roaring format.
func (s *Set) AppendBinary(dst []byte) ([]byte, error) {
	if s == nil {
		s = s.With(nil)
	}
	data, err := s.rows.ToBytes()
	return append(dst, data...), err
}

// ParseSet undoes AppendBinary. The set does not refer to data.
func ParseSet(data []byte) (*Set, error) {
	rows := roaring.New()
	err := rows.UnmarshalBinary(data)
	if err == nil {
		err = rows.Validate()
	}
	if err == nil && !rows.IsEmpty() && rows.Maximum() > math.MaxUint16 {
		err = errors.New("a position is past the end of a row group")
	}
	if err != nil {
		return nil, fmt.Errorf("damaged row set: %w", err)
	}
	return &Set{rows: rows}, nil
}

// MaxSetRows is the number of positions that a Set can hold.
const MaxSetRows = math.MaxUint16 + 1

var iterators = sync.Pool{New: func() any { return new(roaring.IntIterator) }}

// AppendRange appends the positions from start up to end to dst, ascending.
func (s *Set) AppendRange(dst []uint16, start, end int) []uint16 {
	if s == nil {
		return dst
	}
	it := iterators.Get().(*roaring.IntIterator)
	defer iterators.Put(it)
	it.Initialize(s.rows)
	for it.AdvanceIfNeeded(uint32(start)); it.HasNext() && int(it.PeekNext()) < end; {
		dst = append(dst, uint16(it.Next()))
	}
	return dst
}

// Union returns the positions that are in either set.
func (s *Set) Union(other *Set) *Set {
	switch {
	case s == nil:
		return other
	case other == nil:
		return s
	}
	return &Set{rows: roaring.Or(s.rows, other.rows)}
}

// Intersects reports whether two sets have a position in common.
func (s *Set) Intersects(other *Set) bool {
	return s != nil && other != nil && s.rows.Intersects(other.rows)
}

// Signature returns a word that has at least the bit of each position modulo 64. Sets that intersect share one.
func (s *Set) Signature() uint64 {
	switch s.Count() {
	case 0:
		return 0
	case 1, 2:
		return 1<<(s.rows.Minimum()%64) | 1<<(s.rows.Maximum()%64)
	}
	return math.MaxUint64
}

// Complement returns the positions below end that s lacks.
func (s *Set) Complement(end int) *Set {
	rows := roaring.New()
	rows.AddRange(0, uint64(end))
	if s != nil {
		rows.AndNot(s.rows)
	}
	rows.RunOptimize()
	return &Set{rows: rows}
}

// SetOf returns the positions of a mask.
func SetOf(m Mask) *Set {
	rows := roaring.FromDense(m, true)
	rows.RunOptimize()
	return &Set{rows: rows}
}
