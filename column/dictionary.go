package column

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
)

// A Dictionary is an immutable picture of a list of strings that only grows. It stays valid for as
// long as it is referred to, and is safe for concurrent use.
//
// It may hold strings that no live row uses, so it never answers a query alone.
type Dictionary interface {
	// ID is the same for all pictures of one list, and is never used for another in this process.
	// What was computed per code therefore stays true under one ID, whatever the length.
	ID() DictionaryID
	// Entries returns a flat vector without NULLs, whose row i is the string with code i.
	Entries() *Vector
	// Unique reports whether different codes always mean different strings.
	Unique() bool
	// Lookup returns the code of a string. Only a Unique dictionary need find it.
	Lookup(value []byte) (code uint32, ok bool)
	// Ranks returns, for each code, a number below the length that sorts as its string does.
	// Equal strings have equal ranks. The caller must not change them.
	Ranks() []uint32
}

// DictionaryID tells dictionaries apart. Zero names none.
type DictionaryID uint64

var lastDictionaryID atomic.Uint64

// NewDictionaryID returns an unused id.
func NewDictionaryID() DictionaryID { return DictionaryID(lastDictionaryID.Add(1)) }

// NewDictionary returns a dictionary over entries that may repeat, such as those of a Parquet
// page or the results of a function. The entries must never change or be reused.
func NewDictionary(id DictionaryID, entries *Vector) Dictionary {
	return &plainDictionary{id: id, entries: entries}
}

type plainDictionary struct {
	id      DictionaryID
	entries *Vector
	ranked  sync.Once
	ranks   []uint32
}

func (d *plainDictionary) ID() DictionaryID             { return d.id }
func (d *plainDictionary) Entries() *Vector             { return d.entries }
func (d *plainDictionary) Unique() bool                 { return false }
func (d *plainDictionary) Lookup([]byte) (uint32, bool) { return 0, false }

func (d *plainDictionary) Ranks() []uint32 {
	d.ranked.Do(func() {
		spans, heap := Values[Span](d.entries), d.entries.Heap
		compare := func(a, b uint32) int { return bytes.Compare(spans[a].In(heap), spans[b].In(heap)) }
		order := make([]uint32, len(spans))
		for i := range order {
			order[i] = uint32(i)
		}
		slices.SortFunc(order, compare)
		d.ranks = make([]uint32, len(spans))
		for i := 1; i < len(order); i++ {
			d.ranks[order[i]] = d.ranks[order[i-1]] + uint32(compare(order[i], order[i-1]))
		}
	})
	return d.ranks
}
