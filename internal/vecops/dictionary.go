package vecops

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
)

var lastDictionaryID atomic.Uint64

// NewDictionaryID returns an unused id.
func NewDictionaryID() column.DictionaryID { return column.DictionaryID(lastDictionaryID.Add(1)) }

// NewDictionary returns a dictionary over entries that may repeat, such as those of a Parquet
// page or the results of a function. The entries must never change or be reused.
func NewDictionary(id column.DictionaryID, entries *column.Vector) column.Dictionary {
	return &plainDictionary{id: id, entries: entries}
}

// NewTransientDictionary is NewDictionary for entries that no query's account is charged for. See [column.TransientDictionary].
func NewTransientDictionary(entries *column.Vector) column.TransientDictionary {
	return transientDictionary{&plainDictionary{id: NewDictionaryID(), entries: entries}}
}

type transientDictionary struct{ *plainDictionary }

func (transientDictionary) Transient() {}

type plainDictionary struct {
	id      column.DictionaryID
	entries *column.Vector
	ranked  sync.Once
	ranks   []uint32
}

func (d *plainDictionary) ID() column.DictionaryID { return d.id }

func (d *plainDictionary) Entries() *column.Vector { return d.entries }

func (d *plainDictionary) Unique() bool { return false }

func (d *plainDictionary) Lookup([]byte) (uint32, bool) { return 0, false }

func (d *plainDictionary) Ranks() []uint32 {
	d.ranked.Do(func() {
		spans, heap := column.Values[column.Span](d.entries), d.entries.Heap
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
