package txn

import (
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

const (
	// A morsel that is part of a row group costs another look-up of its segments, so it must be at least this long.
	minStretchRows = 4 * column.BatchRows
	minStretchTime = 100 * time.Microsecond
)

// claim returns the next morsel. That is a whole part until the end comes near. Then, if
// rows are slow, it is a stretch of one, so that the readers finish together. An update wants its row groups whole.
func (s *tableScan) claim(nanosPerRow float64) (number int, v partView, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	left := s.parts[s.claimedParts:]
	if len(left) == 0 {
		return 0, v, false
	}
	if s.order != nil {
		number = s.order[s.claimedParts]
		s.claimedParts++
		return number, s.parts[number], true
	}
	number, v = s.claimed, left[0]
	s.claimed++
	if readers := len(s.readers); readers > 1 && len(left) <= readers && nanosPerRow > 0 && v.part.sealed() && !slices.Contains(s.request.Columns, catalog.RowID) {
		rows := -v.before
		for i := range left {
			rows += left[i].part.rows
		}
		stretch := max(rows/(2*readers), minStretchRows, int(min(float64(minStretchTime)/nanosPerRow, float64(rows))))
		if end := (v.before + stretch) &^ (column.BatchRows - 1); end+minStretchRows/2 <= v.part.rows {
			v.after, left[0].before = v.part.rows-end, end
			return number, v, true
		}
	}
	s.claimedParts++
	return number, v, true
}
