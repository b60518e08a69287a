package parquet

import (
	"bytes"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"
)

// A pageIndex describes the data pages of one chunk, so that readers can skip some.
type pageIndex struct {
	bounds  columnIndex
	offsets pq.OffsetIndex
	// unbounded says that some page has values but no bounds, which a column index cannot express.
	unbounded bool
	rows      int64
	// extremes has the least and greatest of the pages' bounds, compared as strings are.
	extremes statistics
}

// add notes the page that takes the bytes from start up to end, and has some values that are not NULL.
func (x *pageIndex) add(start, end, rows, values int, s statistics) {
	x.offsets.PageLocations = append(x.offsets.PageLocations, pq.PageLocation{Offset: int64(start), CompressedPageSize: int32(end - start), FirstRowIndex: x.rows})
	x.rows += int64(rows)
	x.unbounded = x.unbounded || values > 0 && !s.Max.Valid
	if all := &x.extremes; s.Max.Valid {
		if !all.Min.Valid || bytes.Compare(s.Min.V, all.Min.V) < 0 {
			all.Min, all.MinExact = s.Min, s.MinExact
		}
		if !all.Max.Valid || bytes.Compare(s.Max.V, all.Max.V) > 0 {
			all.Max, all.MaxExact = s.Max, s.MaxExact
		}
	}
	b := &x.bounds
	b.OnlyNulls, b.Nulls = append(b.OnlyNulls, values == 0), append(b.Nulls, s.Nulls.V)
	b.Min, b.Max = append(b.Min, s.Min.V), append(b.Max, s.Max.V)
	if s.NaNs.Valid {
		b.NaNs = make([]int64, len(b.Min)) // a page with a NaN has no bounds
	} else if b.NaNs != nil {
		b.NaNs = append(b.NaNs, 0)
	}
}

func (x *pageIndex) moveTo(offset int64) {
	for i := range x.offsets.PageLocations {
		x.offsets.PageLocations[i].Offset += offset
	}
}

// rowsIn returns the number of rows that begin among some entries.
func (s shredded) rowsIn(first, end int) int {
	rows := end - first
	for i := first; s.repetitions != nil && i < end; i++ {
		rows -= int(min(s.repetitions[i], 1))
	}
	return rows
}

// putIndexes writes the column indexes of all chunks, and then their offset indexes.
func (w *writer) putIndexes() error {
	var out []byte
	place := func(data []byte) (offset int64, length int32) {
		out = append(out, data...)
		return w.written + int64(len(out)-len(data)), int32(len(data))
	}
	for _, bounds := range []bool{true, false} {
		for g, indexes := range w.indexes {
			for i := range indexes {
				x, c := &indexes[i], &w.footer.RowGroups[g].Chunks[i]
				var data []byte
				var err error
				if !bounds {
					data, err = thrift.Marshal(&compact, &x.offsets)
					c.OffsetIndex, c.OffsetIndexLength = place(data)
				} else if !x.unbounded {
					x.bounds.Order.Set(pq.Unordered)
					data, err = thrift.Marshal(&compact, &x.bounds)
					c.ColumnIndex, c.ColumnIndexLength = place(data)
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return w.put(out)
}
