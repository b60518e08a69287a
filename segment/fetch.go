package segment

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"sort"

	"github.com/cairn/cairn/column"
)

// A Fetcher reads single rows, deleted or not, for one goroutine. The zero value is ready.
type Fetcher struct {
	rows  selection
	probe column.Vector
	text  []byte
	pages pageReader
	err   error // of a comparison
}

func checkPositions(g RowGroup, positions []uint16) error {
	rows := g.Rows()
	for _, position := range positions {
		if int(position) >= rows {
			return fmt.Errorf("a row group of %d rows has no position %d", rows, position)
		}
	}
	return nil
}

// Fetch makes dst the rows of a column (or catalog.RowID) at positions, which may repeat and come
// in any order. dst shares no memory with the fetcher.
func (f *Fetcher) Fetch(dst *column.Vector, g RowGroup, index int, positions []uint16) error {
	in := input{inputKey: inputKey{index: index}}
	if err := cmp.Or(checkPositions(g, positions), in.load(g, Demand{Rows: len(positions)})); err != nil {
		return err
	}
	f.rows.reset(len(positions))
	for _, position := range positions {
		f.rows.addRow(int(position))
	}
	return f.pages.fetch(dst, &in, &f.rows)
}

// Search returns the positions from start up to end that equal value, within the positions from
// lo up to hi, over which the column must ascend: all rows if its Meta says Ascending.
func (f *Fetcher) Search(g RowGroup, index int, value column.Value, lo, hi int) (start, end int, err error) {
	in := input{inputKey: inputKey{index: index}}
	if err := in.load(g, Demand{Rows: bits.Len(uint(hi - lo))}); err != nil {
		return 0, 0, err
	}
	f.text, f.err = append(f.text[:0], value.Text()...), nil
	start = lo + sort.Search(hi-lo, func(i int) bool { return f.compare(&in, lo+i, &value) >= 0 })
	// Equal rows are usually few, so their end is sought outwards from the first.
	reach := 0
	for start+reach < hi && f.compare(&in, start+reach, &value) == 0 {
		end, reach = reach+1, 2*reach+1
	}
	from := start + end
	end = from + sort.Search(min(start+reach, hi)-from, func(i int) bool { return f.compare(&in, from+i, &value) > 0 })
	return start, end, f.err
}

func (f *Fetcher) compare(in *input, row int, value *column.Value) int {
	f.rows.reset(1)
	f.rows.addRow(row)
	if err := f.pages.fetch(&f.probe, in, &f.rows); err != nil {
		f.err = err
		return 1
	}
	switch class := f.probe.Type.Class(); {
	case value.IsNull() || f.probe.IsNull(0):
	case class == column.ClassInt, class == column.ClassWide:
		return f.probe.Wide(0).Compare(value.Wide())
	case class == column.ClassBytes:
		return bytes.Compare(f.probe.Bytes(0), f.text)
	}
	return column.Compare(f.probe.Value(0), *value)
}
