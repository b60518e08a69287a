package gobind

import (
	"unsafe"

	"github.com/cairn/cairn/column"
)

const (
	// maxSharedHeap bounds the bytes that a caller keeps alive by keeping one string.
	maxSharedHeap = 256 << 10
	// entriesPerRow is how large a dictionary may be, for each row read from it, before a table
	// of its converted entries costs more than it saves.
	entriesPerRow = 4
)

// stringReader turns the rows of one column of a result into Go strings, or into what wrap makes of them.
// Each dictionary entry is converted once, and other strings share the heap of their batch, which
// is a copy that nothing changes.
type stringReader[T any] struct {
	wrap func(string) T

	dict    column.Dictionary
	id      column.DictionaryID
	read    int // rows under this id
	entries []convertedEntry[T]
}

type convertedEntry[T any] struct {
	value T
	known bool
}

func newStrings[T any](wrap func(string) T) *stringReader[T] { return &stringReader[T]{wrap: wrap} }

// at converts each dictionary entry once, in a table by code that it makes only when enough rows have been read to pay for it.
func (r *stringReader[T]) at(v *column.Vector, row int) T {
	if v.Form != column.Coded {
		bytes := v.Bytes(row)
		if cap(v.Heap) > maxSharedHeap {
			return r.wrap(string(bytes))
		}
		return r.wrap(unsafe.String(unsafe.SliceData(bytes), len(bytes)))
	}
	if v.Dict != r.dict {
		if r.dict = v.Dict; v.Dict.ID() != r.id {
			r.id, r.read, r.entries = v.Dict.ID(), 0, nil
		}
	}
	code := int(v.Int(row))
	if code >= len(r.entries) {
		r.read++
		size := v.Dict.Entries().Len
		if size > r.read*entriesPerRow {
			return r.wrap(string(v.Bytes(row)))
		}
		r.entries = append(r.entries, make([]convertedEntry[T], size-len(r.entries))...)
	}
	entry := &r.entries[code]
	if !entry.known {
		*entry = convertedEntry[T]{r.wrap(string(v.Bytes(row))), true}
	}
	return entry.value
}

// spelled returns what gives the text of a row.
func spelled(t column.Type) func(v *column.Vector, row int) string {
	format := column.FormatterFor(t, nil)
	var text []byte
	return func(v *column.Vector, row int) string {
		text = format(text[:0], v, row)
		return string(text)
	}
}
