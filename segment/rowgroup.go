package segment

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

// A RowGroup is the segments of some rows, as one snapshot sees them. Columns are numbered as in
// the table's schema or by catalog.MemberIndex, and catalog.RowID is never asked for.
type RowGroup interface {
	// Rows counts the deleted rows too.
	Rows() int
	// FirstRowID is the catalog.RowID of position zero. The others follow it.
	FirstRowID() int64
	// ClearDeleted clears the deleted rows in a mask of all rows.
	ClearDeleted(live bitmap.Mask)
	// Meta describes a column. For one that was added later it is a ConstantMeta.
	Meta(column int) *Meta
	// Segment loads a column. It is not called if the Meta IsConstant.
	Segment(column int) (*Segment, error)
	// Dictionary returns a snapshot that has the segment's codes. It is called only if the Meta
	// says UsesDictionary.
	Dictionary(column int) (column.Dictionary, error)
}

// Pruned reports whether statistics show that no row of g passes the filters. It loads nothing.
// A Scanner makes the same test itself.
func Pruned(g RowGroup, filters []column.Filter) bool {
	for i := range filters {
		if overlap(g, &filters[i]) == column.OverlapNone {
			return true
		}
	}
	return false
}

// overlap says how many rows of g pass a filter, going by statistics.
func overlap(g RowGroup, f *column.Filter) column.Overlap {
	if f.Domain == nil {
		return column.OverlapSome
	}
	var stats column.Stats
	if index := f.Columns[0]; index == catalog.RowID {
		first := g.FirstRowID()
		stats = column.Stats{Min: column.NewInt(column.BigInt, first), Max: column.NewInt(column.BigInt, first+int64(g.Rows())-1), NoNulls: true}
	} else {
		stats = g.Meta(index).Stats()
	}
	result := f.Domain.Overlap(stats)
	if result == column.OverlapAll && !f.Exact {
		return column.OverlapSome
	}
	return result
}
