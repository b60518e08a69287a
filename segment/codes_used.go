package segment

import (
	"fmt"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// MarkCodes sets in used, a mask of a dictionary's entries, the codes that the live ones of the segment's rows have.
// It does not need the dictionary.
func (s *Segment) MarkCodes(used bitmap.Mask, entries int, live bitmap.Mask, rows int) error {
	x, ok := s.root.values.(codes)
	if !ok || s.root.rows != rows || x.Base < 0 || x.Max() >= int64(entries) {
		return fmt.Errorf("%w: it is not the one that its row group describes", ErrDamaged)
	}
	var all selection
	var v column.Vector
	all.reset(blockLen)
	all.addRange(0, rows)
	s.root.read(&v, &all)
	for row := range live.Rows() {
		if !v.IsNull(row) {
			used.Set(int(v.Int(row)))
		}
	}
	return s.late.Err()
}
