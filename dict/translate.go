package dict

import (
	"slices"

	"github.com/cairn/cairn/column"
)

// Translate returns, for each code of from, the code of the same string in to, which must be
// Unique. A string that to lacks gets a number at or above to's length, such as Absent.
// The caller must not change the result.
//
// If to is a Dict's snapshot, the result is kept, and later extended as either side grows.
func Translate(from, to column.Dictionary) []uint32 {
	target, ok := to.(*snapshot)
	if !ok {
		return new(translation).extended(from, to).codes
	}
	r, length := target.resident, from.Entries().Len
	r.translations.Lock()
	defer r.translations.Unlock()
	known := r.translations.get(from.ID())
	if known == nil {
		known = new(translation)
	}
	if len(known.codes) < length || known.searched < to.Entries().Len {
		known = known.extended(from, to)
		r.meter.set(translationMemory, r.translations.put(from.ID(), known))
	}
	return known.codes[:length:length]
}

// A translation is immutable, because callers keep its codes.
type translation struct {
	codes    []uint32
	searched int // no Absent string is among this many first entries of the target
}

func (t *translation) footprint() int64 { return 4 * int64(cap(t.codes)) }

// extended returns the translation of all of from into all of to, reusing what t has.
func (t *translation) extended(from, to column.Dictionary) *translation {
	source, target := from.Entries(), to.Entries()
	codes := make([]uint32, source.Len)
	old := codes[:copy(codes, t.codes)]
	lookUp := func(code int) {
		found, ok := to.Lookup(source.Bytes(code))
		if codes[code] = found; !ok {
			codes[code] = Absent
		}
	}
	switch gained := target.Len - t.searched; {
	case gained <= 0 || !slices.Contains(old, Absent):
	case from.Unique() && gained < len(old)/8:
		for found := t.searched; found < target.Len; found++ {
			if code, ok := from.Lookup(target.Bytes(found)); ok {
				codes[code] = uint32(found)
			}
		}
	default:
		for code, found := range old {
			if found == Absent {
				lookUp(code)
			}
		}
	}
	for code := len(old); code < len(codes); code++ {
		lookUp(code)
	}
	return &translation{codes, target.Len}
}
