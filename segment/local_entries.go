package segment

import (
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/compress/fsst"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

// entries are the strings of a local dictionary. Those that are stored in FSST's codes stay so while queries only measure
// them, search them or fetch a few. They are decoded, once, when a query needs many, or when working on the codes has cost
// as much as decoding would (the ski-rental rule). The cache is charged for the decoded size from the start.
type entries struct {
	count      int
	dictionary func() column.Dictionary
	// encoded is nil once they are decoded, and spent is the bytes of it that queries have gone through.
	encoded atomic.Pointer[encodedEntries]
	spent   atomic.Int64
}

type encodedEntries struct {
	*texts
	// blanks has a string of zeros for each entry, of the same length.
	blanks func() column.Dictionary
}

// Decoding the entries into fresh memory takes about as long as searching them decodingPasses times. Fetching a string by
// itself costs as much as searching fetchCost times its bytes.
const decodingPasses, fetchCost = 3, 8

// plainEntries are those of a dictionary that exists.
func plainEntries(d column.Dictionary) *entries {
	return &entries{count: d.Entries().Len, dictionary: func() column.Dictionary { return d }}
}

// parseEntries also reads the layout of format 1, whose entries are always plain and have no byte to say so.
func parseEntries(c *compress.Cursor, t column.Type, count int, layout byte) *entries {
	var form compress.StringForm
	var table []byte
	if layout != layoutPlainDictionary {
		form, table = compress.StringForm(c.Byte()), c.Sized()
	}
	c.Hold(8 * count)
	switch {
	case !c.Allot(8 * count):
		return nil
	case len(table) > 0:
		return parseEncodedEntries(c, t, count, form, table)
	}
	list := compress.ParseStrings(c, count, form)
	for i := 0; i < count && c.Err() == nil; i++ {
		c.Require(len(list.At(i)) <= column.MaxValueBytes, "a string is too long")
	}
	if c.Err() != nil {
		return nil
	}
	if len(list.Data) <= smallDictionaryBytes {
		list.Data = append(make([]byte, 0, len(list.Data)+simd.MoveBytes), list.Data...)
		c.Hold(len(list.Data))
	}
	spans := takeSpans(c.Slabs, count, len(list.Data))
	for i := range spans {
		spans[i] = column.NewSpan(int(list.Starts[i]), len(list.At(i)))
	}
	return plainEntries(newLocalDictionary(t, spans, list.Data))
}

func parseEncodedEntries(c *compress.Cursor, t column.Type, count int, form compress.StringForm, table []byte) *entries {
	x := compress.Passing(c, func() *texts { return parseEncoded(c, count, form, table) })
	if c.Err() != nil {
		return nil
	}
	total, slabs := c.Count(min(fsst.MaxSymbolLen*len(x.data), maxBytes)), c.Slabs
	c.Allot(total)
	c.Hold(max(total, len(x.data)+4*count))
	e := &entries{count: count}
	e.encoded.Store(&encodedEntries{x, sync.OnceValue(func() column.Dictionary {
		lengths, blanks := make([]int64, count), new(column.Vector)
		x.lengths().ReadAll(lengths)
		column.Wrap(blanks, t, resource.Cast[column.Span](lengths)) // a span that starts at zero is its length
		blanks.Heap = make([]byte, x.lengths().Max())
		return vecops.NewTransientDictionary(blanks)
	})})
	e.dictionary = sync.OnceValue(func() column.Dictionary {
		defer e.encoded.Store(nil)
		spans, heap := takeSpans(slabs, count, total), slabsFor(slabs, total).Take(total+fsst.Slack)
		x.decodeAll(spans, heap, total)
		return newLocalDictionary(t, spans, heap[:total])
	})
	return e
}

// slabsFor gives none to a small dictionary, which a query may keep long after the cache has dropped the segment.
func slabsFor(slabs *resource.Slabs, dictionaryBytes int) *resource.Slabs {
	if dictionaryBytes <= smallDictionaryBytes {
		return nil
	}
	return slabs
}

func takeSpans(slabs *resource.Slabs, count, dictionaryBytes int) []column.Span {
	return resource.Cast[column.Span](slabsFor(slabs, dictionaryBytes).Take(8 * count))
}

func newLocalDictionary(t column.Type, spans []column.Span, heap []byte) column.Dictionary {
	v := new(column.Vector)
	column.Wrap(v, t, spans)
	v.Heap = heap
	return dictionaryOver(v)
}

// dictionaryOver makes a large one transient, since no query accounts for its memory.
func dictionaryOver(strings *column.Vector) column.Dictionary {
	if len(strings.Heap) > smallDictionaryBytes {
		return vecops.NewTransientDictionary(strings)
	}
	return vecops.NewDictionary(vecops.NewDictionaryID(), strings)
}

// spend charges work on the encoded entries, and reports false if it is time to decode them instead.
func (e *entries) spend(x *encodedEntries, bytes int) bool {
	return e.spent.Add(int64(bytes)) < decodingPasses*int64(len(x.data))
}

// encodedFor returns the encoded entries if a filter should run on them, or else nil.
func (e *entries) encodedFor(f *filter) *texts {
	x := e.encoded.Load()
	if x == nil || f.Part == nil && f.Domain == nil && f.TextNeed == column.WholeTexts {
		return nil
	}
	// Comparing with a whole string, and measuring, are no slower than on decoded entries.
	if free := f.TextNeed == column.TextLengths || f.Part != nil && f.Part.Place == column.Throughout; !free && !e.spend(x, len(x.data)) {
		return nil
	}
	return x.texts
}

// decodeFew replaces a vector of codes by their strings, unless the entries are decoded or should be now.
func (e *entries) decodeFew(v *column.Vector) bool {
	x := e.encoded.Load()
	if x == nil {
		return false
	}
	ranges, bytes := resource.Alloc[fsst.Range](nil, v.Len), 0
	defer resource.Free(nil, ranges)
	for row := range ranges {
		ranges[row] = x.rangeOf(int(v.Int(row)))
		bytes += int(ranges[row].End - ranges[row].Start)
	}
	return e.spend(x, fetchCost*bytes) && x.decodeUnmeasured(v, v.Type, ranges)
}
