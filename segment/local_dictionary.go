package segment

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
)

// A localDictionary is a segment that carries its own dictionary, so that a query handles each distinct string once. It
// serves strings that repeat but are not in the column's dictionary. The entries are compressed on disk. Once a query
// needs them all they are plain in the cache, where they take about the memory that FSST would take for all the rows.
//
//	number of entries, string list of them in the order of their first rows, ints of codes
type localDictionary struct {
	codes integers
	*entries
}

// smallDictionaryBytes is the size up to which a dictionary is not worth a symbol table, and queries may keep it.
const smallDictionaryBytes = 32 << 10

// distinctStrings are the rows of a segment as codes of their different values.
type distinctStrings struct {
	entries []column.Span
	codes   []int64
}

// localDictionaryPays compares the memory that some rows would take in the cache. A dictionary may take a quarter more
// than FSST, which about halves a string, since it is so much faster to query.
func localDictionaryPays(entries, entryBytes, rows, rowBytes int) bool {
	const spanBytes, codeBytes, startBytes = 8, 2, 4
	return 4*(entryBytes+spanBytes*entries+codeBytes*rows) <= 5*(rowBytes/2+startBytes*rows) && 3*entries <= 2*rows
}

// findDistinct numbers the strings, and reports false if a dictionary would not pay.
//
// The estimate of distinct values comes from rows that lie far apart, so it misses repeats that cluster. Those show in
// the first rows, and if neither way finds enough, the other rows are not hashed.
func (b *Builder) findDistinct(m *metaBuilder, spans []column.Span, heap []byte) (d distinctStrings, pays bool) {
	const openingRows = 2048
	forced := b.force == dictFSSTName
	type slot struct{ hash, code uint32 } // the code plus one
	slots := resource.TakeZeroed[slot](&b.arena, 1<<bits.Len(uint(min(2*len(spans), 2*openingRows))))
	d.entries, d.codes = resource.Take[column.Span](&b.arena, len(spans))[:0], b.int64s(len(spans))
	find := func(hash uint32, equal func(code uint32) bool) *slot {
		for at := hash; ; at++ {
			if s := &slots[at&uint32(len(slots)-1)]; s.code == 0 || s.hash == hash && equal(s.code-1) {
				return s
			}
		}
	}
	entryBytes, rowBytes := 0, 0
	for row, span := range spans {
		if row == openingRows && !forced && 3*m.Distinct > 2*len(spans) && !localDictionaryPays(len(d.entries), entryBytes, row, rowBytes) {
			return d, false
		}
		if m.Nulls == 0 || !m.nulls.Has(row) {
			rowBytes += span.Len()
		}
		if row > 0 && span == spans[row-1] {
			d.codes[row] = d.codes[row-1]
			continue
		}
		if 2*len(d.entries) >= len(slots) {
			old := slots
			slots = resource.TakeZeroed[slot](&b.arena, 4*len(old))
			for _, s := range old {
				if s.code != 0 {
					*find(s.hash, func(uint32) bool { return false }) = s
				}
			}
		}
		text := span.In(heap)
		hash := uint32(xxh3.Hash(text))
		s := find(hash, func(code uint32) bool { return string(d.entries[code].In(heap)) == string(text) })
		if s.code == 0 {
			d.entries, entryBytes = append(d.entries, span), entryBytes+len(text)
			*s = slot{hash, uint32(len(d.entries))}
		}
		d.codes[row] = int64(s.code - 1)
	}
	return d, entryBytes <= maxBytes/2 && (forced || localDictionaryPays(len(d.entries), entryBytes, len(spans), rowBytes))
}

func (b *Builder) writeLocalDictionary(s *metaBuilder, d distinctStrings, heap []byte) {
	b.writeHeader(layoutLocalDictionary, s)
	b.out = compress.AppendCount(b.out, len(d.entries))
	s.Encoding, s.Distinct = dictName, len(d.entries)
	if b.force == dictFSSTName || totalBytes(d.entries) > smallDictionaryBytes {
		s.Encoding = dictFSSTName
	}
	b.writeEntries(d.entries, heap, s.Encoding == dictFSSTName)
	b.out, _ = compress.AppendInts(b.out, d.codes, b.options(""))
}

func parseLocalDictionary(c *compress.Cursor, t column.Type, rows int, layout byte) *localDictionary {
	e := parseEntries(c, t, c.Count(rows), layout)
	codes := compress.ParseInts(c, rows)
	if c.Err() != nil || !c.Require(codes.Base >= 0 && codes.Max() < int64(e.count), "a code is out of range") {
		return nil
	}
	return &localDictionary{integers{codes}, e}
}

// read gives codes, unless the entries are still encoded and the rows are few.
func (x *localDictionary) read(v *column.Vector, t column.Type, rows *selection) {
	x.codes.read(v, t, rows)
	if sparse := len(rows.blocks) == 0 || rows.blocks[0].Positions != nil; !sparse || !x.decodeFew(v) {
		v.SetDictionary(t, x.dictionary())
	}
}
