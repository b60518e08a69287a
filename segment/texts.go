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
	// one call and still be cut into strings. If they are not stored, measuring them pays only from the second pass on.
	lengths  func() *compress.Ints
	rowsRead atomic.Int64
	late     *compress.LateFault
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

// parseTexts reads a list that has a symbol table. That of layoutTexts has no form.
func parseTexts(c *compress.Cursor, rows int, layout byte) *texts {
	var form compress.StringForm
	if layout != layoutTexts {
		form = compress.StringForm(c.Byte())
	}
	return parseEncoded(c, rows, form, c.Sized())
}

func parseEncoded(c *compress.Cursor, rows int, form compress.StringForm, storedTable []byte) *texts {
	table, _, err := fsst.Parse(storedTable)
	c.Require(err == nil, "its symbol table is malformed")
	list := compress.ParseStrings(c, rows, form&^withLengths)
	if !c.Require(c.Err() == nil && fsst.Whole(list.Data, list.Starts), "a string is malformed") {
		return nil
	}
	x := &texts{table: table, data: list.Data, starts: list.Starts, late: c.Late}
	x.lengths = sync.OnceValue(x.measure)
	c.Hold(tableBytes)
	if form&withLengths != 0 {
		x.parseLengths(c, rows)
	} else {
		c.Hold(rows * (1 + bits.Len(uint(len(x.data)/max(rows, 1)))/4))
	}
	if c.Err() == nil && len(x.data) > column.MaxValueBytes/fsst.MaxSymbolLen {
		c.Require(x.lengths().Max() <= column.MaxValueBytes, "a string is too long")
	}
	return x
}

const wrongLengths = "its strings do not have their stated lengths"

// parseLengths requires only that the stored lengths are possible. Decoding finds out whether they are right.
func (x *texts) parseLengths(c *compress.Cursor, rows int) {
	stored := compress.ParseInts(c, rows)
	if !c.Require(stored.Base >= 0 && stored.Max() <= fsst.MaxSymbolLen*int64(len(x.data)), wrongLengths) {
		return
	}
	lengths, possible := resource.Alloc[int64](nil, rows), true
	defer resource.Free(nil, lengths)
	stored.ReadAll(lengths)
	for row, length := range lengths {
		possible = possible && length <= fsst.MaxSymbolLen*int64(x.starts[row+1]-x.starts[row])
	}
	c.Require(possible, wrongLengths)
	x.lengths = func() *compress.Ints { return stored }
	x.rowsRead.Store(int64(len(x.starts)))
}

func (x *texts) measure() *compress.Ints {
	lengths := resource.Alloc[int64](nil, len(x.starts)-1)
	defer resource.Free(nil, lengths)
	_ = x.table.Measure(lengths, x.data, x.starts) // Load has found every string whole
	packed, _ := compress.AppendInts(nil, lengths, compress.Options{Force: bitpackName})
	return compress.ParseInts(compress.NewCursor(packed), len(lengths))
}

func (x *texts) rangeOf(row int) fsst.Range {
	return fsst.Range{Start: x.starts[row], End: x.starts[row+1]}
}

// rangesOf returns a buffer that the caller must give to resource.Free.
func (x *texts) rangesOf(rows *selection) []fsst.Range {
	ranges := resource.Alloc[fsst.Range](nil, rows.count)[:0]
	for start, end := range rows.ranges {
		for row := start; row < end; row++ {
			ranges = append(ranges, x.rangeOf(row))
		}
	}
	return ranges
}

// decodeUnmeasured decodes string by string, into room for the worst case. It declines if that is large, and leaves v alone.
func (x *texts) decodeUnmeasured(v *column.Vector, t column.Type, ranges []fsst.Range) bool {
	const maxRoom = 2 << 20
	room := fsst.Slack
	for _, r := range ranges {
		room += fsst.MaxSymbolLen * int(r.End-r.Start)
	}
	if room > maxRoom {
		return false
	}
	decoded := resource.Alloc[byte](nil, room)
	defer resource.Free(nil, decoded)
	total, _ := x.table.DecodeEach(decoded, x.data, ranges) // Load has found every string whole
	v.Reset(t, len(ranges))
	copy(v.GrowHeap(total), decoded[:total])
	v.Heap = v.Heap[:total]
	setSpans(column.Values[column.Span](v), ranges)
	return true
}

// decodeAll fills a heap with all the strings, which should take total bytes. If they do not, it leaves the spans alone.
func (x *texts) decodeAll(spans []column.Span, heap []byte, total int) {
	ranges := resource.Alloc[fsst.Range](nil, len(spans))
	defer resource.Free(nil, ranges)
	for row := range ranges {
		ranges[row] = x.rangeOf(row)
	}
	if decoded, err := x.table.DecodeEach(heap, x.data, ranges); x.late.Require(err == nil && decoded == total, wrongLengths) {
		setSpans(spans, ranges)
	}
}

// read decodes the selected strings. Their decoded lengths let it size the heap once and decode neighbours in one
// call. But measuring those reads the whole segment, so it is put off until about that many rows have been read.
func (x *texts) read(v *column.Vector, t column.Type, rows *selection) {
	if once := int64(len(x.starts)); x.rowsRead.Load() < once && x.rowsRead.Add(int64(rows.count)) < once {
		ranges := x.rangesOf(rows)
		defer resource.Free(nil, ranges)
		if x.decodeUnmeasured(v, t, ranges) {
			return
		}
	}
	v.Reset(t, rows.count)
	spans, total := column.Values[column.Span](v), 0
	x.lengths().ReadValues(resource.Cast[int64](spans), rows.blocks)
	for i, length := range spans {
		spans[i] = column.NewSpan(total, int(length))
		total += int(length)
	}
	room := v.GrowHeap(total + fsst.Slack)
	v.Heap = v.Heap[:total]
	if len(rows.blocks) > 0 && rows.blocks[0].Positions == nil || total > maxBytes {
		for start, end := range rows.ranges {
			n, err := x.table.Decode(room, x.data[x.starts[start]:x.starts[end]])
			x.late.Require(err == nil, wrongLengths)
			room, total = room[n:], total-n
		}
		x.late.Require(total == 0, wrongLengths)
		return
	}
	buffer := resource.Alloc[fsst.Range](nil, rows.count)
	stretches := buffer[:0]
	for start, end := range rows.ranges {
		stretches = append(stretches, fsst.Range{Start: x.starts[start], End: x.starts[end]})
	}
	decoded, err := x.table.DecodeEach(room, x.data, stretches)
	x.late.Require(err == nil && decoded == total, wrongLengths)
	resource.Free(nil, buffer)
}
