package keyindex

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/internal/resource"
)

// An Index maps the hashes of a key to positions in one part or batch. It is immutable. For n
// rows, and b the least power of two that is at least n/8 and at least 16:
//
//	starts     b+1 uint32   where each bucket's entries begin; the top bits of a hash pick the bucket
//	checks     ≤ n uint32   the 32 bits of the hash that follow the first four
//	positions  ≤ n uint16
//
// So it holds the first keptHashBits of each hash, from which a run can be made.
type Index struct {
	Range
	// Data is the stored form, which the three lists view.
	Data           []byte
	starts, checks []uint32
	positions      []uint16
	shift          uint8
	// Filter, if set, is a quicker first test. The batches of a tail have one, since a lookup asks them all.
	Filter Bloom
}

const (
	leastBucketBits = 4
	keptHashBits    = leastBucketBits + 32
	entryBytes      = 4 + 2
	// BatchBytesPerRow is about what the index of a tail's batch takes for each row.
	BatchBytesPerRow = entryBytes + 3
)

func bucketBitsFor(rows int) int { return max(leastBucketBits, bits.Len(uint(rows-1)/8)) }

func startsBytes(bucketBits int) int { return 4 * (1<<bucketBits + 1) }

// EntriesIn returns the number of entries in a stored index of some size, for so many rows.
func EntriesIn(size, rows int) int { return max(size-startsBytes(bucketBitsFor(rows)), 0) / entryBytes }

func layOutIndex(data []byte, bucketBits int) *Index {
	starts, entries := data[:startsBytes(bucketBits)], data[startsBytes(bucketBits):]
	n := len(entries) / entryBytes
	return &Index{
		Data: data, shift: uint8(64 - bucketBits),
		starts: resource.Cast[uint32](starts), checks: resource.Cast[uint32](entries[:4*n]), positions: resource.Cast[uint16](entries[4*n:]),
	}
}

func checkOf(hash uint64) uint32 { return uint32(hash >> (64 - keptHashBits)) }

// New indexes the rows of values by their place in its batch, with a counting sort by bucket.
func New(values *Keys) *Index {
	bucketBits, hashes := bucketBitsFor(values.Batch.Len), values.Hashes()
	x := layOutIndex(resource.Take[byte](nil, startsBytes(bucketBits)+entryBytes*len(hashes)), bucketBits)
	x.Range = values.Range
	for _, hash := range hashes {
		x.starts[hash>>x.shift]++
	}
	accumulate(x.starts)
	for i, hash := range hashes {
		start := &x.starts[hash>>x.shift]
		*start--
		x.checks[*start], x.positions[*start] = checkOf(hash), values.Rows[i]
	}
	return x
}

// accumulate turns the sizes of buckets into their ends.
func accumulate(counts []uint32) {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
}

// Parse checks the stored form of the index of so many rows, and views it in place. The caller sets the Range.
func Parse(data []byte, rows int) (*Index, error) {
	if bucketBits := bucketBitsFor(rows); len(data) >= startsBytes(bucketBits) {
		x := layOutIndex(data, bucketBits)
		outside := func(position uint16) bool { return int(position) >= rows }
		if slices.IsSorted(x.starts) && int(x.starts[1<<bucketBits]) == len(x.checks) && !slices.ContainsFunc(x.positions, outside) {
			return x, nil
		}
	}
	return nil, errors.New("damaged key index")
}

// Candidates yields the positions whose key may have a hash.
func (x *Index) Candidates(hash uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		bucket, want := hash>>x.shift, checkOf(hash)
		start := x.starts[bucket]
		for i, check := range x.checks[start:x.starts[bucket+1]] {
			if check == want && !yield(int(x.positions[int(start)+i])) {
				return
			}
		}
	}
}

// withTopBits returns the checks of the hashes that begin with some leastBucketBits, and the place of the first.
func (x *Index) withTopBits(top int) (first int, checks []uint32) {
	step := (len(x.starts) - 1) >> leastBucketBits
	return int(x.starts[top*step]), x.checks[x.starts[top*step]:x.starts[(top+1)*step]]
}

func keptHash(top int, check uint32) uint64 {
	return (uint64(top)<<32 | uint64(check)) << (64 - keptHashBits)
}

// A repeatFinder spares most entries of a bucket the search for an equal one. It has, for the low bits of a check, the
// place after the last entry with those.
type repeatFinder [1 << 12]uint32

// next notes the entry at a place. No earlier one with its check lies at or after the place that it returns.
func (r *repeatFinder) next(check uint32, place int) (end uint32) {
	last := &r[check%uint32(len(r))]
	end, *last = *last, uint32(place+1)
	return end
}

// hasCollisions reports whether two entries agree in the kept bits of their hashes.
func (x *Index) hasCollisions() bool {
	var repeats repeatFinder
	for top := range 1 << leastBucketBits {
		first, checks := x.withTopBits(top)
		for i, check := range checks {
			start := x.starts[keptHash(top, check)>>x.shift]
			if end := repeats.next(check, first+i); end > start && slices.Contains(x.checks[start:end], check) {
				return true
			}
		}
	}
	return false
}

// Duplicate returns the first row, of those that the index was made of, whose key another has too.
func (x *Index) Duplicate(values *Keys) (row int, found bool) {
	if !x.hasCollisions() {
		return 0, false
	}
	for i, hash := range values.Hashes() {
		row := int(values.Rows[i])
		for other := range x.Candidates(hash) {
			if other != row && Equal(values.Batch, row, values.Batch, other) {
				return row, true
			}
		}
	}
	return 0, false
}
