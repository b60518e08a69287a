package segment

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress/fsst"
	"github.com/cairn/cairn/internal/resource"
)

// readNeeded is read for a reader that may need less than whole strings.
func (in *input) readNeeded(v *column.Vector, rows *selection, need column.TextNeed) {
	var x *texts
	if need != column.WholeTexts && in.root != nil {
		x, _ = in.root.values.(*texts)
	}
	// Measuring reads the whole segment, which does not pay for a few rows.
	if x == nil || need == column.TextLengths && rows.count < blockLen/4 {
		in.read(v, rows)
		return
	}
	v.Reset(in.root.typ, rows.count)
	if need == column.TextLengths {
		x.readLengths(v, rows)
	} else {
		x.readStarts(v, rows, int(need))
	}
	in.root.readNulls(v, rows)
}

// readLengths gives strings of zeros that are as long as the real ones. A span that starts at zero is its length.
func (x *texts) readLengths(v *column.Vector, rows *selection) {
	lengths, longest := x.lengths(), int64(0)
	lengths.ReadValues(column.Values[int64](v), rows.blocks)
	for i := range rows.blocks {
		_, hi := lengths.Bounds(rows.blocks[i].Block)
		longest = max(longest, hi)
	}
	clear(v.GrowHeap(int(longest)))
}

// readStarts decodes at least that many characters of each string.
func (x *texts) readStarts(v *column.Vector, rows *selection, characters int) {
	ranges := resource.Alloc[fsst.Range](nil, rows.count)[:0]
	defer resource.Free(nil, ranges)
	for start, end := range rows.ranges {
		for row := start; row < end; row++ {
			ranges = append(ranges, fsst.Range{Start: x.starts[row], End: x.starts[row+1]})
		}
	}
	total := x.table.DecodeStarts(v.GrowHeap(fsst.StartsRoom(rows.count, characters)), x.data, ranges, characters)
	v.Heap = v.Heap[:total]
	setSpans(v, ranges)
}

func setSpans(v *column.Vector, ranges []fsst.Range) {
	spans := column.Values[column.Span](v)
	for i, r := range ranges {
		spans[i] = column.NewSpan(int(r.Start), int(r.End-r.Start))
	}
}
