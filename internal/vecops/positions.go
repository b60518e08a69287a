// Package vecops has the operations on vectors that several of the engine's packages share, and users do not need.
package vecops

import (
	"github.com/cairn/cairn/column"
)

var allPositions = func() (positions [column.BatchRows]uint16) {
	for i := range positions {
		positions[i] = uint16(i)
	}
	return positions
}()

// AllPositions returns 0, 1, 2 and so on for at most BatchRows rows. The caller must not change them.
func AllPositions(rows int) []uint16 { return allPositions[:rows] }
