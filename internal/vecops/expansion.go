package vecops

import (
	"slices"

	"github.com/cairn/cairn/column"
)

// An Expansion numbers the elements of a batch's lists. The zero value is ready.
type Expansion struct {
	// Parents has the row that each element belongs to, and Places its place in that row's list, from zero.
	Parents []uint16
	Places  []uint32
}

// expansionStride places are written for each row whether it has them or not, which saves a mispredicted branch.
const expansionStride = 4

// Each calls visit for the elements of lists with those lengths, in order, at most a batch at a time.
func (e *Expansion) Each(lengths []uint32, visit func() error) error {
	parents := slices.Grow(e.Parents[:0], column.BatchRows)[:column.BatchRows]
	places, n := slices.Grow(e.Places[:0], column.BatchRows)[:column.BatchRows], 0
	for row, length := range lengths {
		for place := uint32(0); place == 0 || place < length; place += expansionStride {
			if n+expansionStride > column.BatchRows {
				e.Parents, e.Places, n = parents[:n], places[:n], 0
				if err := visit(); err != nil {
					return err
				}
			}
			rows, at := parents[n:n+expansionStride], places[n:n+expansionStride]
			rows[0], rows[1], rows[2], rows[3] = uint16(row), uint16(row), uint16(row), uint16(row)
			at[0], at[1], at[2], at[3] = place, place+1, place+2, place+3
			n += int(min(length-place, expansionStride))
		}
	}
	e.Parents, e.Places = parents[:n], places[:n]
	if n == 0 {
		return nil
	}
	return visit()
}
