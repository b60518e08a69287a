package txn

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/store"
)

// A keyIndex maps the hashes of a key to positions in one part or batch. It is immutable, and lives
// and dies with those rows. For n rows, and b the least power of two that is at least n/8:
//
//	filter   2b uint64    a Bloom filter whose keys each touch one word
//	starts   b+1 uint32   where each bucket's entries begin
//	entries  ≤ n uint32   16 more bits of the hash, above the position
//
// A lookup among keys in no order asks every row group, so the filters stay in memory and the rest
// is left to the cache.
type keyIndex struct {
	keyRange
	data            []byte
	filter          keyFilter
	starts, entries []uint32
}

type keyFilter []uint64

func filterBits(hash uint64) uint64 {
	return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
}

func (f keyFilter) word(hash uint64) *uint64 { return &f[int(hash>>48)&(len(f)-1)] }

func (f keyFilter) mayHave(hash uint64) bool {
	want := filterBits(hash)
	return *f.word(hash)&want == want
}

func (f keyFilter) cost() int64 { return store.HeapFactor * 8 * int64(len(f)) }

func bucketsFor(rows int) int { return 1 << bits.Len(uint(rows-1)/8) }

func headerBytes(buckets int) int { return 16*buckets + 4*(buckets+1) }

func layOutIndex(data []byte, buckets int) *keyIndex {
	words := resource.Cast[uint32](data[16*buckets:])
	return &keyIndex{data: data, filter: resource.Cast[uint64](data[:16*buckets]), starts: words[:buckets+1], entries: words[buckets+1:]}
}

func (x *keyIndex) bucket(hash uint64) int { return int(hash>>48) & (len(x.starts) - 2) }

func fingerprint(hash uint64) uint32 { return uint32(uint16(hash >> 32)) }

// newKeyIndex indexes the rows of values by their place in its batch.
func newKeyIndex(values *probes) *keyIndex {
	buckets, hashes := bucketsFor(values.batch.Len), values.hashed()
	x := layOutIndex(resource.Take[byte](nil, headerBytes(buckets)+4*len(hashes)), buckets)
	x.keyRange = values.keyRange
	for _, hash := range hashes {
		*x.filter.word(hash) |= filterBits(hash)
		x.starts[x.bucket(hash)]++
	}
	for i := range buckets {
		x.starts[i+1] += x.starts[i]
	}
	for i, hash := range hashes {
		start := &x.starts[x.bucket(hash)]
		*start--
		x.entries[*start] = fingerprint(hash)<<positionBits | uint32(values.rows[i])
	}
	return x
}

func parseKeyIndex(data []byte, rows int) (*keyIndex, error) {
	if buckets := bucketsFor(rows); len(data) >= headerBytes(buckets) {
		x := layOutIndex(data, buckets)
		outside := func(entry uint32) bool { return int(uint16(entry)) >= rows }
		if slices.IsSorted(x.starts) && int(x.starts[buckets]) == len(x.entries) && !slices.ContainsFunc(x.entries, outside) {
			return x, nil
		}
	}
	return nil, errors.New("damaged key index")
}

// candidates yields the positions whose key may have a hash.
func (x *keyIndex) candidates(hash uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		bucket, want := x.bucket(hash), fingerprint(hash)
		for _, entry := range x.entries[x.starts[bucket]:x.starts[bucket+1]] {
			if entry>>positionBits == want && !yield(int(uint16(entry))) {
				return
			}
		}
	}
}

// duplicate returns a row, of those that the index was made of, whose key another has too.
func (x *keyIndex) duplicate(values *probes) (row int, found bool) {
	for i, hash := range values.hashed() {
		row := int(values.rows[i])
		for other := range x.candidates(hash) {
			if other != row && sameKey(values.batch, row, values.batch, other) {
				return row, true
			}
		}
	}
	return 0, false
}
