package segment

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/compress/fsst"
	"github.com/cairn/cairn/internal/resource"
)

// texts are strings that FSST has encoded one by one.
//
//	symbol table, stream of encoded lengths, the encoded strings end to end
type texts struct {
	table  *fsst.Table
	data   []byte
	starts []uint32 // in data, of each string and of the end
	// lengths are those of the decoded strings. Open measures them, so that a whole stretch of
	// rows can be decoded in one call and still be cut into strings.
	lengths *compress.Ints
}

const tableBytes = 2400

func (b *Builder) writeTexts(s *summary, spans []column.Span, heap []byte) {
	fillNulls(spans, s.nulls)
	if len(spans) > 0 {
		lo, hi := describe(s, spans, func(a, b column.Span) int { return bytes.Compare(a.In(heap), b.In(heap)) })
		s.setTextBounds(lo.In(heap), hi.In(heap))
		s.uniform = bytes.Equal(lo.In(heap), hi.In(heap))
		s.estimateDistinct(func(row int) uint64 { return xxh3.Hash(spans[row].In(heap)) })
	}
	for row := range s.nulls.Rows() {
		spans[row] = 0
	}
	table := fsst.Train(sampleTexts(spans, heap))
	lengths, encoded := b.int64s(len(spans)), b.wrapped[:0]
	for i, span := range spans {
		before := len(encoded)
		encoded = table.AppendEncoded(encoded, span.In(heap))
		lengths[i] = int64(len(encoded) - before)
	}
	b.writeHeader(layoutTexts, s)
	b.out = compress.AppendSized(b.out, table.AppendTo(nil))
	b.out, _ = compress.AppendInts(b.out, lengths, compress.Options{})
	b.out, b.wrapped, s.Encoding = append(b.out, encoded...), encoded, fsstName
}

// sampleTexts returns strings from all over the segment, of about the bytes that training reads.
func sampleTexts(spans []column.Span, heap []byte) [][]byte {
	const fewest = 64
	total := 0
	for _, span := range spans {
		total += span.Len()
	}
	step := min(total/fsst.SampleBytes, len(spans)/fewest) | 1
	sample := make([][]byte, 0, len(spans)/step+1)
	for i := 0; i < len(spans); i += step {
		if spans[i].Len() > 0 {
			sample = append(sample, spans[i].In(heap))
		}
	}
	return sample
}

func parseTexts(c *compress.Cursor, rows int) *texts {
	table, _, err := fsst.Parse(c.Sized())
	if !c.Require(err == nil, "its symbol table is malformed") {
		return nil
	}
	x := &texts{table: table, starts: parseStarts(c, rows, maxBytes)}
	if c.Err() != nil {
		return nil
	}
	x.data = c.Pin(int(x.starts[rows]))
	lengths := resource.Alloc[int64](nil, rows)
	defer resource.Free(nil, lengths)
	if !c.Require(table.Measure(lengths, x.data, x.starts) == nil, "a string is malformed") {
		return nil
	}
	packed, _ := compress.AppendInts(nil, lengths, compress.Options{Force: bitpackName})
	x.lengths = compress.ParseInts(compress.NewCursor(packed), rows)
	c.Hold(tableBytes + cap(packed))
	c.Require(x.lengths.Max() <= column.MaxValueBytes, "a string is too long")
	return x
}

func (x *texts) read(v *column.Vector, t column.Type, rows *selection) {
	v.Reset(t, rows.count)
	spans, total := column.Values[column.Span](v), 0
	x.lengths.ReadValues(resource.Cast[int64](spans), rows.pieces)
	for i, length := range spans {
		spans[i] = column.NewSpan(total, int(length))
		total += int(length)
	}
	room := v.GrowHeap(total + fsst.Slack)
	v.Heap = v.Heap[:total]
	// Open has measured every string, so decoding cannot fail.
	if len(rows.pieces) > 0 && rows.pieces[0].Positions == nil || total > maxBytes {
		for start, end := range rows.ranges {
			n, _ := x.table.Decode(room, x.data[x.starts[start]:x.starts[end]])
			room = room[n:]
		}
		return
	}
	buffer := resource.Alloc[fsst.Range](nil, rows.count)
	stretches := buffer[:0]
	for start, end := range rows.ranges {
		stretches = append(stretches, fsst.Range{Start: x.starts[start], End: x.starts[end]})
	}
	_, _ = x.table.DecodeEach(room, x.data, stretches)
	resource.Free(nil, buffer)
}

// keepEqual clears the rows that differ from text, by comparing encoded bytes.
func (x *texts) keepEqual(live bitmap.Mask, text []byte) {
	encoded := x.table.AppendEncoded(nil, text)
	for block := range compress.Blocks(len(x.starts) - 1) {
		x.lengths.Keep(compress.BlockMask(live, block), block, int64(len(text)), int64(len(text)))
	}
	for row := range live.Rows() {
		if !bytes.Equal(x.data[x.starts[row]:x.starts[row+1]], encoded) {
			live.Clear(row)
		}
	}
}
