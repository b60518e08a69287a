package dict

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"
)

// Verify reads the store, and returns an error unless it has every stored entry once. It holds only a hash of each.
// The store may have more entries, of a commit that is under way.
func (d *Dict) Verify() error {
	stored := d.Stored()
	var hashes []uint64
	var p page
	err := d.options.Store.ReadFrom(0, func(chunk []byte) (bool, error) {
		if err := p.decode(chunk); err != nil {
			return false, err
		}
		if p.from > len(hashes) {
			return false, missingEntry(len(hashes))
		}
		for code := p.from; code < p.to(); code++ {
			if hash := xxh3.Hash(p.entry(code)); code == len(hashes) {
				hashes = append(hashes, hash)
			} else if hash != hashes[code] {
				return false, fmt.Errorf("%w: two chunks disagree on entry %d", ErrDamaged, code)
			}
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	if len(hashes) < stored {
		return missingEntry(len(hashes))
	}
	return d.verifyUnique(hashes)
}

// verifyUnique compares the entries whose hashes are equal.
func (d *Dict) verifyUnique(hashes []uint64) error {
	slices.Sort(hashes)
	repeated, seen := map[uint64]bool{}, map[string]bool{}
	for i := 1; i < len(hashes); i++ {
		if hashes[i] == hashes[i-1] {
			repeated[hashes[i]] = true
		}
	}
	if len(repeated) == 0 {
		return nil
	}
	return d.eachPage(0, len(hashes), func(p *page, first, end int) error {
		for code := first; code < end; code++ {
			if entry := p.entry(code); seen[string(entry)] {
				return fmt.Errorf("%w: entry %d is there twice", ErrDamaged, code)
			} else if repeated[xxh3.Hash(entry)] {
				seen[string(entry)] = true
			}
		}
		return nil
	})
}
