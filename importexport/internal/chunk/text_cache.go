package chunk

import (
	"math/bits"

	"github.com/cairn/cairn/column"
)

const (
	// A column is cached if its values or codes span at most maxCacheEntries, and while all
	// caches of a worker together have at most cacheBudget.
	maxCacheEntries = 4096
	cacheBudget     = 16 * maxCacheEntries
	// A cache starts afresh once its texts average cacheEntryBytes for each entry.
	cacheEntryBytes = 128
)

// A textCache keeps the fields that were written for the numbers or codes of one column. Dates, flags
// and quantities repeat so often that most are copied rather than formatted.
type textCache struct {
	entries []cacheEntry
	heap    []byte
	dict    column.DictionaryID
}

type cacheEntry struct {
	key  uint64
	text column.Span // zero if unused
}

// serves decides whether the cache suits a vector, and takes any new entries off the budget.
func (m *textCache) serves(v *column.Vector, budget *int) bool {
	if !v.HasOffsets() || v.Spread >= maxCacheEntries || v.Len < column.BatchRows/8 {
		return false
	}
	if v.Form == column.Coded && v.Dict.ID() != m.dict {
		m.dict, m.heap = v.Dict.ID(), m.heap[:0]
		clear(m.entries)
	}
	if size := 1 << bits.Len64(v.Spread); size > len(m.entries) {
		if size-len(m.entries) > *budget {
			return false
		}
		*budget -= size - len(m.entries)
		m.entries, m.heap = make([]cacheEntry, size), m.heap[:0]
	}
	return true
}

// format sets the spans to the fields of v's rows, in the heap that it returns.
func (m *textCache) format(spans []column.Span, f *Field, v *column.Vector) []byte {
	if len(m.heap) == 0 || len(m.heap) > len(f.Null)+cacheEntryBytes*len(m.entries) {
		m.heap = append(m.heap[:0], f.Null...)
		clear(m.entries)
	}
	column.ConvertOffsets(spans, v, column.Span(v.Base))
	entries := m.entries
	for row, key := range spans {
		e := &entries[int(key)&(len(entries)-1)]
		if (e.key != uint64(key) || e.text == 0) && !v.IsNull(row) {
			start := len(m.heap)
			m.heap = f.Format(m.heap, v, row)
			*e = cacheEntry{uint64(key), column.NewSpan(start, len(m.heap)-start)}
		}
		spans[row] = e.text
	}
	for row := range v.Nulls.Rows() {
		spans[row] = column.NewSpan(0, len(f.Null))
	}
	return m.heap
}
