package txn

import "github.com/cairn/cairn/bitmap"

// Many probes meet many indexes when memory is too short for directories. A probe in an index costs
// a cache miss, while an index can be read in order and held against a bitmap of the probes for a
// tenth of that an entry. So the lookup is turned around.

const (
	// sweepBits of a check pick a bit. The bitmap fits in a core's cache, and is at most a 32nd full.
	sweepBits = 21
	// A sweep pays for fewestSweptProbes or more, in fewestSweptIndexes or more.
	fewestSweptProbes  = 8 << 10
	fewestSweptIndexes = 3
)

// A sweep is the probes of a finder, arranged to be looked for by hash.
type sweep struct {
	present bitmap.Mask
	index   *keyIndex
}

func newSweep(values *probes) *sweep {
	s := &sweep{present: bitmap.New(1 << sweepBits), index: newKeyIndex(values)}
	for _, check := range s.index.checks {
		s.present.Set(int(check % (1 << sweepBits)))
	}
	return s
}

// sweepIndex is inIndex for a large part.
func (f *finder) sweepIndex(index *keyIndex, p *part) error {
	present, deleted := (*[1 << sweepBits / 64]uint64)(f.sweep.present), f.table.deleted.get(p.id).rows
	for top := range 1 << leastBucketBits {
		first, checks := index.withTopBits(top)
		for i, check := range checks {
			if present[check%(1<<sweepBits)/64]>>(check%64)&1 == 0 {
				continue
			}
			for row := range f.sweep.index.candidates(keptHash(top, check)) {
				if position := int(index.positions[first+i]); !deleted.Has(position) {
					if err := f.consider(uint16(row), rowID(p.id, position)); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}
