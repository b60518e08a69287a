package spell

import (
	"math/bits"

	"github.com/cairn/cairn/column"
)

const (
	// A column is memoised if its values or codes span at most maxMemoEntries, and while all
	// memos of a worker together have at most memoBudget.
	maxMemoEntries = 4096
	// MemoBudget is where a budget starts.
	MemoBudget = 16 * maxMemoEntries
)

// A Memo keeps the fields that were written for the numbers or codes of one column. Dates, flags
// and quantities repeat so often that most are copied rather than formatted.
type Memo struct {
	entries []memoEntry
	dict    column.DictionaryID
	// Active says that the memo serves the current batch.
	Active bool
}

type memoEntry struct {
	key    int64
	text   [23]byte
	length uint8 // zero if unused
}

// Prepare decides whether the memo serves a vector, and takes any new entries off the budget.
func (m *Memo) Prepare(v *column.Vector, budget *int) {
	if m.Active = v.HasOffsets() && v.Spread < maxMemoEntries && v.Len >= column.BatchRows/8; !m.Active {
		return
	}
	if v.Form == column.Coded && v.Dict.ID() != m.dict {
		m.dict = v.Dict.ID()
		clear(m.entries)
	}
	if size := 1 << bits.Len64(v.Spread); size > len(m.entries) {
		if m.Active = size-len(m.entries) <= *budget; m.Active {
			*budget -= size - len(m.entries)
			m.entries = make([]memoEntry, size)
		}
	}
}

// Recall appends the text that was kept for a number or code, if any. It moves a fixed number of
// bytes, which needs no call.
func (m *Memo) Recall(dst []byte, key int64) (_ []byte, ok bool) {
	e := &m.entries[int(key)&(len(m.entries)-1)]
	if e.key != key || e.length == 0 || cap(dst)-len(dst) < len(e.text) {
		return dst, false
	}
	*(*[23]byte)(dst[len(dst) : len(dst)+len(e.text)]) = e.text
	return dst[:len(dst)+int(e.length)], true
}

// Keep remembers the text of a number or code, if it is short.
func (m *Memo) Keep(key int64, text []byte) {
	if e := &m.entries[int(key)&(len(m.entries)-1)]; len(text) <= len(e.text) {
		e.key, e.length = key, uint8(copy(e.text[:], text))
	}
}
