package segment

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

// A localDictionary is a segment that carries its own dictionary. It serves strings with few distinct values
// whose column has no dictionary, such as the fields of structs and the keys of maps.
//
//	number of values, stream of their lengths, their bytes end to end, stream of codes
type localDictionary struct {
	codes      integers
	dictionary column.Dictionary
}

const (
	maxLocalBytes        = 32 << 10
	minRowsPerLocalEntry = 8
	localEntryBytes      = 8 // as dict counts them
)

// writeLocalDictionary appends the rows of a flat vector, unless their values are too many.
func (b *Builder) writeLocalDictionary(s *metaBuilder, v *column.Vector) bool {
	if b.force == fsstName || s.Nulls == s.Rows || s.Distinct > min(s.Rows/minRowsPerLocalEntry, maxLocalBytes/localEntryBytes) {
		return false
	}
	values, codes := dict.New(dict.Options{MaxBytes: maxLocalBytes}), resource.Take[uint32](&b.arena, v.Len)
	defer values.Close()
	var part column.Vector
	for start := 0; start < v.Len; start += column.BatchRows {
		part.Slice(v, start, min(start+column.BatchRows, v.Len))
		if fits, err := values.Encode(&part, codes[start:][:part.Len]); !fits || err != nil {
			return false
		}
	}
	snapshot, err := values.Snapshot(values.Len())
	if err != nil {
		return false
	}
	entries := snapshot.Entries()
	lengths, bytes := b.int64s(entries.Len), b.wrapped[:0]
	for i := range lengths {
		lengths[i], bytes = int64(len(entries.Bytes(i))), append(bytes, entries.Bytes(i)...)
	}
	fillNulls(codes, s.nulls)
	numbers := b.int64s(len(codes))
	simd.Convert(resource.Cast[uint64](numbers), codes, 0)

	b.writeHeader(layoutLocalDictionary, s)
	b.out, _ = compress.AppendInts(compress.AppendCount(b.out, entries.Len), lengths, b.options(""))
	b.out, _ = compress.AppendInts(append(b.out, bytes...), numbers, b.options(""))
	b.wrapped, s.Encoding, s.Distinct = bytes, dictName, entries.Len
	return true
}

func parseLocalDictionary(c *compress.Cursor, t column.Type, rows int) *localDictionary {
	count := c.Count(maxLocalBytes / localEntryBytes)
	starts := parseStarts(c, count, maxLocalBytes)
	if c.Err() != nil {
		return nil
	}
	// The entries are copied, since a query may keep them long after the cache has dropped the segment.
	entries := column.NewVector(t, count)
	entries.Heap = slices.Clone(c.Bytes(int(starts[count])))
	for i := range count {
		column.Values[column.Span](entries)[i] = column.NewSpan(int(starts[i]), int(starts[i+1]-starts[i]))
	}
	c.Hold(entries.Footprint())
	codes := compress.ParseInts(c, rows)
	if c.Err() != nil || !c.Require(codes.Base >= 0 && codes.Max() < int64(count), "a code is out of range") {
		return nil
	}
	return &localDictionary{integers{codes}, vecops.NewDictionary(vecops.NewDictionaryID(), entries)}
}

func (x *localDictionary) read(v *column.Vector, t column.Type, rows *selection) {
	x.codes.read(v, t, rows)
	v.SetDictionary(t, x.dictionary)
}
