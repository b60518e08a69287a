package keyindex

import "github.com/cairn/cairn/bitmap"

// sweepBits of a check pick a bit. The bitmap fits in a core's cache, and is at most a 32nd full.
const sweepBits = 21

// A Sweep looks for many keys in an index by turning the lookup around, as a hash join would: the keys are the
// build side, and the index is read in order. A probe in an index costs a cache miss, while testing an entry
// against a bitmap of the keys costs a tenth of that.
type Sweep struct {
	present bitmap.Mask
	keys    *Index
}

// NewSweep readies some keys for any number of indexes.
func NewSweep(keys *Keys) *Sweep {
	s := &Sweep{present: bitmap.New(1 << sweepBits), keys: New(keys)}
	for _, check := range s.keys.checks {
		s.present.Set(int(check % (1 << sweepBits)))
	}
	return s
}

// Match visits each row of the keys, and each position in the index that may have its key.
func (s *Sweep) Match(index *Index, visit func(row, position int) error) error {
	present := (*[1 << sweepBits / 64]uint64)(s.present)
	for top := range 1 << leastBucketBits {
		first, checks := index.withTopBits(top)
		for i, check := range checks {
			if present[check%(1<<sweepBits)/64]>>(check%64)&1 == 0 {
				continue
			}
			for row := range s.keys.Candidates(keptHash(top, check)) {
				if err := visit(row, int(index.positions[first+i])); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
