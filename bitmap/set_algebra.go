package bitmap

import "github.com/RoaringBitmap/roaring/v2"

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
