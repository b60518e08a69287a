package csv

import (
	"math/bits"
	"slices"

	"github.com/cairn/cairn/column"
)

const (
	// A column is memoised if its values or codes span at most maxMemoEntries, and while all
	// memos of a worker together have at most memoBudget.
	maxMemoEntries = 4096
	memoBudget     = 16 * maxMemoEntries
)

// A memo keeps the fields that were written for the numbers or codes of one column. Dates, flags
// and quantities repeat so often that most are copied rather than formatted.
type memo struct {
	entries []memoEntry
	dict    column.DictionaryID
	// active says that the memo serves the current batch.
	active bool
}

type memoEntry struct {
	key    int64
	text   [23]byte
	length uint8 // zero if unused
}

// prepare decides whether the memo serves a vector, and takes any new entries off the budget.
func (m *memo) prepare(v *column.Vector, budget *int) {
	if m.active = v.HasOffsets() && v.Spread < maxMemoEntries && v.Len >= column.BatchRows/8; !m.active {
		return
	}
	if v.Form == column.Coded && v.Dict.ID() != m.dict {
		m.dict = v.Dict.ID()
		clear(m.entries)
	}
	if size := 1 << bits.Len64(v.Spread); size > len(m.entries) {
		if m.active = size-len(m.entries) <= *budget; m.active {
			*budget -= size - len(m.entries)
			m.entries = make([]memoEntry, size)
		}
	}
}

func (m *memo) entry(key int64) *memoEntry { return &m.entries[int(key)&(len(m.entries)-1)] }

// appendTo moves a fixed number of bytes, which needs no call.
func (e *memoEntry) appendTo(dst []byte) []byte {
	dst = slices.Grow(dst, len(e.text))
	*(*[23]byte)(dst[len(dst) : len(dst)+len(e.text)]) = e.text
	return dst[:len(dst)+int(e.length)]
}

func (e *memoEntry) keep(key int64, text []byte) {
	if len(text) <= len(e.text) {
		e.key, e.length = key, uint8(copy(e.text[:], text))
	}
}
