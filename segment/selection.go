package segment

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/simd"
)

// A selection is the rows of a node that one vector is to get, in its order.
type selection struct {
	count  int
	blocks []compress.BlockSelection
	// positions backs the Positions of all blocks, so it must not be reallocated once one refers to it.
	positions []uint16
	// dictionary is that of the column being read.
	dictionary column.Dictionary
}

// reset empties the selection, and makes room for that many positions.
func (s *selection) reset(positions int) {
	s.count, s.blocks, s.positions = 0, s.blocks[:0], slices.Grow(s.positions[:0], positions)
}

func (s *selection) addBlock(block, rows int) {
	s.blocks = append(s.blocks, compress.BlockSelection{Block: block, Rows: rows})
	s.count += rows
}

// addMasked adds the rows, count of them, that the mask of a block has.
func (s *selection) addMasked(block int, mask bitmap.Mask, count int) {
	at := len(s.positions)
	s.positions = s.positions[:at+count]
	simd.Positions(s.positions[at:], mask, uint16(block*blockLen))
	s.blocks = append(s.blocks, compress.BlockSelection{Block: block, Rows: count, Positions: s.positions[at:], Mask: mask})
	s.count += count
}

// addRow and addRange must not follow addMasked.
func (s *selection) addRow(row int) { s.addRange(row, row+1) }

func (s *selection) addRange(start, end int) {
	for start < end {
		block := start / blockLen
		rows, last := min(end, (block+1)*blockLen)-start, len(s.blocks)-1
		if rows == blockLen {
			s.addBlock(block, rows)
			start += rows
			continue
		}
		if last < 0 || s.blocks[last].Block != block || s.blocks[last].Positions == nil {
			s.blocks = append(s.blocks, compress.BlockSelection{Block: block})
			last++
		}
		at, p := len(s.positions), &s.blocks[last]
		s.positions = s.positions[:at+rows]
		for i := range s.positions[at:] {
			s.positions[at+i] = uint16(start + i)
		}
		p.Rows += rows
		p.Positions = s.positions[at+rows-p.Rows:]
		start, s.count = start+rows, s.count+rows
	}
}

// ranges yields the rows as stretches of neighbours.
func (s *selection) ranges(yield func(start, end int) bool) {
	start, end := 0, 0
	add := func(row, count int) bool {
		if row != end {
			if start < end && !yield(start, end) {
				return false
			}
			start = row
		}
		end = row + count
		return true
	}
	for i := range s.blocks {
		p := &s.blocks[i]
		if p.Positions == nil && !add(p.Block*blockLen, p.Rows) {
			return
		}
		for _, position := range p.Positions {
			if !add(p.Block*blockLen+int(position%blockLen), 1) {
				return
			}
		}
	}
	if start < end {
		yield(start, end)
	}
}

// everyPosition has 0, 1, 2 and so on. Vectors refer to it, and nobody changes it.
var everyPosition = sync.OnceValue(func() []uint16 {
	positions := make([]uint16, MaxRows)
	for i := range positions {
		positions[i] = uint16(i)
	}
	return positions
})

// readPositions makes v the rows of the selection, of so many in all. For one stretch of whole blocks it writes nothing.
func (s *selection) readPositions(v *column.Vector, rows int) {
	stretch := len(s.blocks) > 0
	for i := range s.blocks {
		p := &s.blocks[i]
		stretch = stretch && p.Positions == nil && p.Block == s.blocks[0].Block+i
	}
	if stretch {
		column.WrapNarrow(v, column.BigInt, everyPosition()[s.blocks[0].Block*blockLen:][:s.count], 0, uint64(rows-1))
		return
	}
	v.ResetNarrow(column.BigInt, s.count, column.Lane16, 0, uint64(rows-1))
	s.writePositions(column.Values[uint16](v))
}

// selectStretch undoes readPositions if that wrote nothing, which shows in where the vector's offsets lie.
func (s *selection) selectStretch(v *column.Vector) bool {
	if v.Lane != column.Lane16 || v.Base != 0 || v.Len == 0 {
		return false
	}
	first := &column.Values[uint16](v)[0]
	if first != &everyPosition()[*first] {
		return false
	}
	s.reset(v.Len)
	s.addRange(int(*first), int(*first)+v.Len)
	return true
}

// writePositions writes the rows of the selection.
func (s *selection) writePositions(dst []uint16) {
	for i := range s.blocks {
		p := &s.blocks[i]
		if p.Positions == nil {
			copy(dst, everyPosition()[p.Block*blockLen:][:p.Rows])
		} else {
			copy(dst, p.Positions)
		}
		dst = dst[p.Rows:]
	}
}

// selectPositions undoes writePositions. It finds the whole blocks, which unpack far faster than their rows are gathered.
func (s *selection) selectPositions(positions []uint16) {
	s.reset(len(positions))
	for len(positions) > 0 {
		block, n := int(positions[0]/blockLen), 1
		if len(positions) >= blockLen && *(*[blockLen]uint16)(positions) == *(*[blockLen]uint16)(everyPosition()[block*blockLen:]) {
			s.addBlock(block, blockLen)
			positions = positions[blockLen:]
			continue
		}
		for n < min(len(positions), blockLen) && int(positions[n]/blockLen) == block {
			n++
		}
		at := len(s.positions)
		s.positions, s.count = append(s.positions, positions[:n]...), s.count+n
		s.blocks = append(s.blocks, compress.BlockSelection{Block: block, Rows: n, Positions: s.positions[at:]})
		positions = positions[n:]
	}
}
