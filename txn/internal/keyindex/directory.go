package keyindex

import (
	"math/bits"

	"github.com/cairn/cairn/simd"
)

// MaxMembers is the most indexes that one Directory covers.
const MaxMembers = 256

const rowsPerBucket = 16

// A Directory is a second-level hash index. It says which of several indexes may have a key, so that a
// lookup among keys in no order need not ask each. It has the layout of an Index, with shorter checks.
type Directory struct {
	shift  uint8    // the top bits of a hash pick a bucket
	starts []uint32 // of each bucket's entries
	checks []uint16 // for each entry, the last 16 kept bits of its hash
	owners []uint8  // and its member
}

// DirectoryBytes is the most memory that a directory of so many rows takes.
func DirectoryBytes(rows int) int64 { return int64(3*rows + 8*rows/rowsPerBucket + 8) }

// NewDirectory covers indexes of at most so many rows in all. It has each visit them twice, to count and
// then to place their entries, so that they need not all be in memory at once.
func NewDirectory(rows int, each func(visit func(member int, index *Index)) error) (*Directory, error) {
	bucketBits := bits.Len(uint(rows-1) / rowsPerBucket)
	d := &Directory{shift: uint8(64 - bucketBits), starts: make([]uint32, 1<<bucketBits+1)}
	err := each(func(_ int, index *Index) {
		for hash := range index.hashes {
			d.starts[hash>>d.shift]++
		}
	})
	if err != nil {
		return nil, err
	}
	accumulate(d.starts)
	d.checks, d.owners = make([]uint16, d.starts[1<<bucketBits]), make([]uint8, d.starts[1<<bucketBits])
	return d, each(func(member int, index *Index) {
		for hash := range index.hashes {
			start := &d.starts[hash>>d.shift]
			*start--
			d.checks[*start], d.owners[*start] = uint16(checkOf(hash)), uint8(member)
		}
	})
}

// Len returns the number of entries.
func (d *Directory) Len() int { return len(d.checks) }

// A Match is a hash, by its place in a list, and a member whose index may have it.
type Match struct {
	Probe  uint16
	Member uint8
}

// AppendMatches looks for some hashes. It takes them 64 at a time, so that their cache misses overlap.
func (d *Directory) AppendMatches(dst []Match, hashes []uint64) []Match {
	var starts, ends [64]uint32
	for first := 0; first < len(hashes); first += len(starts) {
		step := hashes[first:min(first+len(starts), len(hashes))]
		for i, hash := range step {
			starts[i], ends[i] = d.starts[hash>>d.shift], d.starts[hash>>d.shift+1]
		}
		if len(d.checks) > 0 {
			simd.Prefetch(d.checks, starts[:len(step)])
		}
		for i, hash := range step {
			want := uint16(checkOf(hash))
			for j, check := range d.checks[starts[i]:ends[i]] {
				if check == want {
					dst = append(dst, Match{uint16(first + i), d.owners[int(starts[i])+j]})
				}
			}
		}
	}
	return dst
}
