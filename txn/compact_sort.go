package txn

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
)

// sortRows puts the rows of one part in the table's order, stably and with NULLs last. It also
// returns where each row has gone, or nil if none has moved.
func sortRows(s *schema, rows column.Chunk, arena *resource.Arena) (sorted column.Chunk, places []uint16) {
	if len(s.def.OrderBy) == 0 {
		return rows, nil
	}
	all := joinColumns(s, s.allColumns(), rows, s.allColumns(), arena)
	order := make([]uint16, all.Len)
	for i := range order {
		order[i] = uint16(i)
	}
	compare := rowOrder(s.def.OrderBy, all)
	if slices.IsSortedFunc(order, compare) {
		return rows, nil
	}
	slices.SortFunc(order, compare)
	for positions := range slices.Chunk(order, column.BatchRows) {
		b := &column.Batch{Len: len(positions)}
		for i, v := range all.Columns {
			b.Columns = append(b.Columns, column.NewVectorIn(arena))
			column.Gather(b.Columns[i], v, positions)
		}
		sorted = append(sorted, b)
	}
	places = make([]uint16, len(order))
	for place, row := range order {
		places[row] = uint16(place)
	}
	return sorted, places
}

func rowOrder(by []catalog.SortColumn, rows *column.Batch) func(a, b uint16) int {
	return func(a, b uint16) int {
		for _, c := range by {
			v, order := rows.Columns[c.Column], 0
			switch nullA, nullB := v.IsNull(int(a)), v.IsNull(int(b)); {
			case nullA && nullB:
			case nullA:
				return 1
			case nullB:
				return -1
			default:
				order = column.RowComparer(v.Type)(v, int(a), v, int(b))
			}
			if c.Descending {
				order = -order
			}
			if order != 0 {
				return order
			}
		}
		return cmp.Compare(a, b)
	}
}
