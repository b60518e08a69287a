package pipeline

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// GatherRows copies some rows of columns into out, which must own its vectors, and returns out.
func GatherRows[P column.Position](out *column.Batch, columns []*column.Vector, rows []P) *column.Batch {
	out.SetWidth(len(columns))
	out.Len, out.Live = len(rows), nil
	for i, v := range columns {
		column.Gather(out.Columns[i], v, rows)
	}
	return out
}

// NoRow is a position that gives NULL.
const NoRow = ^uint32(0)

// GatherOrNull is column.Gather for positions that may be NoRow, from a vector that has rows.
// It changes the positions.
func GatherOrNull(out, src *column.Vector, positions []uint32) {
	var missing bitmap.Mask
	for i, position := range positions {
		if position == NoRow {
			if missing == nil {
				missing = bitmap.New(len(positions))
			}
			missing.Set(i)
			positions[i] = 0
		}
	}
	column.Gather(out, src, positions)
	if missing == nil {
		return
	}
	if out.Form == column.Constant {
		out.Alias(out.Flatten(new(column.Vector)))
	}
	out.OwnNulls().Or(missing)
}

// NullRows returns v's NULLs as a mask of all its rows, or nil.
func NullRows(v *column.Vector, scratch *bitmap.Mask) bitmap.Mask {
	switch {
	case v.Form != column.Constant:
		return v.Nulls
	case v.IsNull(0):
		*scratch = scratch.Filled(v.Len)
		return *scratch
	}
	return nil
}

// Permuted returns values in the order that sorted gives, in memory from arena.
func Permuted[T any](arena *resource.Arena, values []T, sorted []uint32) []T {
	out := resource.Take[T](arena, len(sorted))
	for i, from := range sorted {
		out[i] = values[from]
	}
	return out
}
