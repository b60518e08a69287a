package txn

import "math/bits"

// A bloom is a Bloom filter of hashes, each of which touches one word. Its length is a power of two.
type bloom []uint64

// newBloom gives each hash 16 bits or more, so that at most one in 200 others gets through.
func newBloom(hashes []uint64) bloom {
	f := make(bloom, 1<<bits.Len(uint(max(len(hashes), 1)-1)/4))
	for _, hash := range hashes {
		*f.word(hash) |= bloomBits(hash)
	}
	return f
}

func bloomBits(hash uint64) uint64 {
	return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
}

func (f bloom) word(hash uint64) *uint64 { return &f[int(hash>>48)&(len(f)-1)] }

func (f bloom) mayHave(hash uint64) bool {
	want := bloomBits(hash)
	return *f.word(hash)&want == want
}

// folded halves a filter in place for as long as repeated hashes have left room for that.
func (f bloom) folded() bloom {
	const mostBitsPerWord = 18
	for half := len(f) / 2; half > 0; half /= 2 {
		set := 0
		for i, word := range f[:half] {
			set += bits.OnesCount64(word | f[half+i])
		}
		if set > mostBitsPerWord*half {
			break
		}
		for i, word := range f[half:] {
			f[i] |= word
		}
		f = f[:half]
	}
	return f
}
