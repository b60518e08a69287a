package segment

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

// codes are strings as a stream of their codes in the column's dictionary.
type codes struct{ *compress.Ints }

// writeCodes appends the rows as codes, and reports false if they are not for the dictionary.
func (b *Builder) writeCodes(t column.Type, parts []*column.Vector, rows int, options Options) (metaBuilder, bool) {
	if options.Dict == nil || t.Class() != column.ClassBytes || b.forcesTexts() || b.force == dictFSSTName || b.force == shreddedName {
		return metaBuilder{}, false
	}
	nulls := joinNulls(parts, rows)
	s := newMetaBuilder(t, rows, nulls)
	if s.Nulls == rows {
		return s, true
	}
	ok := options.Shared || b.force != "" && b.force != constantName
	switch {
	case ok:
	case options.MemoryPressure:
		ok, b.err = options.Dict.Knows(parts...)
	default:
		var local bool
		if local, b.err = b.repeatsOnlyNearby(t, parts, rows, options.Dict); !local && b.err == nil {
			ok, b.err = options.Dict.Pays(parts...)
		}
	}
	encoded := resource.Take[uint32](&b.arena, rows)
	for at, i := 0, 0; i < len(parts) && ok && b.err == nil; at, i = at+parts[i].Len, i+1 {
		ok, b.err = options.Dict.Encode(parts[i], encoded[at:at+parts[i].Len])
	}
	if !ok || b.err != nil {
		return s, false
	}
	fillNulls(encoded, nulls)
	lo, hi := simd.MinMax(encoded)
	s.UsesDictionary, s.MaxCode, s.uniform = true, hi, lo == hi
	var snapshot column.Dictionary
	if snapshot, b.err = options.Dict.Snapshot(int(hi) + 1); b.err != nil {
		return s, false
	}
	s.describeCodes(encoded, lo, snapshot.Entries())

	values := b.int64s(rows)
	simd.Convert(resource.Cast[uint64](values), encoded, 0)
	force := b.force
	if force == dictName {
		force = bitpackName
	}
	b.writeHeader(layoutCodes, &s)
	b.out, s.Encoding = compress.AppendInts(b.out, values, b.options(force))
	if s.Encoding != b.force && slices.Contains([]string{bitpackName, constantName, huffmanName}, s.Encoding) {
		s.Encoding = dictName // the codes are merely stored
	}
	return s, true
}

func joinNulls(parts []*column.Vector, rows int) bitmap.Mask {
	nulls, at := bitmap.New(rows), 0
	for _, part := range parts {
		if part.Form != column.Constant {
			nulls.OrAt(at, part.Nulls)
		} else if part.IsNull(0) {
			nulls.SetRange(at, at+part.Len)
		}
		at += part.Len
	}
	return nulls
}

// describeCodes looks at each string once, however many rows have it.
func (s *metaBuilder) describeCodes(codes []uint32, least uint32, entries *column.Vector) {
	spans := column.Values[column.Span](entries)
	used := resource.AllocZeroed[uint8](nil, int(s.MaxCode-least)+1)
	defer resource.Free(nil, used)
	for _, code := range codes {
		used[code-least] = 1
	}
	distinct := resource.Alloc[column.Span](nil, len(codes)+1)
	defer resource.Free(nil, distinct)
	for at := 0; at < len(used); {
		const stretch = 64
		for end := min(at+stretch, len(used)); at < end; at++ {
			distinct[s.Distinct] = spans[int(least)+at]
			s.Distinct += int(used[at])
		}
		at += max(0, bytes.IndexByte(used[at:], 1))
	}
	s.setTextBounds(vecops.TextBounds(distinct[:s.Distinct], entries.Heap))
	s.Ascending = s.Nulls == 0 && slices.IsSortedFunc(codes, func(a, b uint32) int {
		return bytes.Compare(spans[a].In(entries.Heap), spans[b].In(entries.Heap))
	})
}

func (x codes) read(v *column.Vector, t column.Type, rows *selection) {
	integers(x).read(v, t, rows)
	v.SetDictionary(t, rows.dictionary)
}
