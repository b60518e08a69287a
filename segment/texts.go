package segment

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/compress/fsst"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
)

// texts are strings that FSST has encoded one by one.
// They are stored as a string list.
type texts struct {
	table  *fsst.Table
	data   []byte
	starts []uint32 // in data, of each string and of the end
	// lengths gives those of the decoded strings, with which a whole stretch of rows can be decoded in
	// one call and still be cut into strings. Measuring them pays only from the second pass on.
	lengths  func() *compress.Ints
	rowsRead atomic.Int64
}

const tableBytes = 2400

// writeTexts computes the zone map of some strings, and stores them with a local dictionary if they repeat, and else
// with FSST.
func (b *Builder) writeTexts(s *metaBuilder, v *column.Vector) {
	spans, heap := column.Values[column.Span](v), v.Heap
	fillNulls(spans, s.nulls)
	var distinct distinctStrings
	repeats := false
	if len(spans) > 0 {
		s.estimateDistinct(func(row int) uint64 { return xxh3.Hash(spans[row].In(heap)) })
		if !b.forcesTexts() && s.Nulls < s.Rows {
			distinct, repeats = b.findDistinct(s, spans, heap)
		}
	}
	if repeats {
		s.describeTexts(distinct.entries, heap)
		s.Ascending = s.Ascending && slices.IsSorted(distinct.codes)
		b.writeLocalDictionary(s, distinct, heap)
		return
	}
	s.describeTexts(spans, heap)
	for row := range s.nulls.Rows() {
		spans[row] = 0
	}
	b.writeHeader(layoutPackedTexts, s)
	s.Encoding = b.writeSymbols(spans, heap)
}

// forcesTexts reports whether the forced encoding stores each row's string, and so rules out any dictionary.
func (b *Builder) forcesTexts() bool {
	return b.force == fsstName || b.force == frontName || b.force == phrasesName
}

func (s *metaBuilder) describeTexts(spans []column.Span, heap []byte) {
	if len(spans) == 0 {
		return
	}
	s.Ascending = s.Nulls == 0 && slices.IsSortedFunc(spans, func(a, b column.Span) int { return bytes.Compare(a.In(heap), b.In(heap)) })
	lo, hi := spans[0].In(heap), spans[len(spans)-1].In(heap)
	if !s.Ascending {
		lo, hi = vecops.TextBounds(spans, heap)
	}
	s.setTextBounds(lo, hi)
	s.uniform = bytes.Equal(lo, hi)
}

func totalBytes(spans []column.Span) (total int) {
	for _, span := range spans {
		total += span.Len()
	}
	return total
}

// sampleTexts returns strings from all over the segment, of about the bytes that training reads.
func sampleTexts(spans []column.Span, heap []byte) [][]byte {
	const fewest = 64
	step := min(totalBytes(spans)/fsst.SampleBytes, len(spans)/fewest) | 1
	sample := make([][]byte, 0, len(spans)/step+1)
	for i := 0; i < len(spans); i += step {
		if spans[i].Len() > 0 {
			sample = append(sample, spans[i].In(heap))
		}
	}
	return sample
}

func parseTexts(c *compress.Cursor, rows int, layout byte) *texts {
	table, list := parseSymbols(c, rows, layout)
	if c.Err() != nil {
		return nil
	}
	x := &texts{table: table, data: list.Data, starts: list.Starts}
	x.lengths = sync.OnceValue(x.measure)
	c.Hold(tableBytes + rows*(1+bits.Len(uint(len(x.data)/max(rows, 1)))/4))
	if len(x.data) > column.MaxValueBytes/fsst.MaxSymbolLen {
		c.Require(x.lengths().Max() <= column.MaxValueBytes, "a string is too long")
	}
	return x
}

func (x *texts) measure() *compress.Ints {
	lengths := resource.Alloc[int64](nil, len(x.starts)-1)
	defer resource.Free(nil, lengths)
	_ = x.table.Measure(lengths, x.data, x.starts) // Load has found every string whole
	packed, _ := compress.AppendInts(nil, lengths, compress.Options{Force: bitpackName})
	return compress.ParseInts(compress.NewCursor(packed), len(lengths))
}

// readUnmeasured decodes string by string, into room for the worst case. It declines if that is large.
func (x *texts) readUnmeasured(v *column.Vector, rows *selection) bool {
	const maxRoom = 2 << 20
	ranges, room := resource.Alloc[fsst.Range](nil, rows.count)[:0], fsst.Slack
	defer resource.Free(nil, ranges)
	for start, end := range rows.ranges {
		room += fsst.MaxSymbolLen * int(x.starts[end]-x.starts[start])
		for row := start; row < end; row++ {
			ranges = append(ranges, fsst.Range{Start: x.starts[row], End: x.starts[row+1]})
		}
	}
	if room > maxRoom {
		return false
	}
	decoded := resource.Alloc[byte](nil, room)
	defer resource.Free(nil, decoded)
	total, _ := x.table.DecodeEach(decoded, x.data, ranges)
	copy(v.GrowHeap(total), decoded[:total])
	v.Heap = v.Heap[:total]
	setSpans(v, ranges)
	return true
}

// read decodes the selected strings. Their decoded lengths let it size the heap once and decode neighbours in one
// call. But measuring those reads the whole segment, so it is put off until about that many rows have been read.
func (x *texts) read(v *column.Vector, t column.Type, rows *selection) {
	v.Reset(t, rows.count)
	if once := int64(len(x.starts)); x.rowsRead.Load() < once && x.rowsRead.Add(int64(rows.count)) < once && x.readUnmeasured(v, rows) {
		return
	}
	spans, total := column.Values[column.Span](v), 0
	x.lengths().ReadValues(resource.Cast[int64](spans), rows.blocks)
	for i, length := range spans {
		spans[i] = column.NewSpan(total, int(length))
		total += int(length)
	}
	room := v.GrowHeap(total + fsst.Slack)
	v.Heap = v.Heap[:total]
	// Load has found every string whole, so decoding cannot fail.
	if len(rows.blocks) > 0 && rows.blocks[0].Positions == nil || total > maxBytes {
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
