package keyindex

import "math/bits"

// A Bloom is a register-blocked Bloom filter: each hash sets five bits of one word. Its length is a power of two.
type Bloom []uint64

// NewBloom gives each hash 16 bits or more, so that at most one in 200 others gets through.
func NewBloom(hashes []uint64) Bloom {
	f := make(Bloom, 1<<bits.Len(uint(max(len(hashes), 1)-1)/4))
	for _, hash := range hashes {
		*f.word(hash) |= bloomBits(hash)
	}
	return f
}

func bloomBits(hash uint64) uint64 {
	return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
}

func (f Bloom) word(hash uint64) *uint64 { return &f[int(hash>>48)&(len(f)-1)] }

// MayHave is false only for a hash that the filter was not made of.
func (f Bloom) MayHave(hash uint64) bool {
	want := bloomBits(hash)
	return *f.word(hash)&want == want
}

// Folded halves a filter in place for as long as repeated hashes have left room for that.
func (f Bloom) Folded() Bloom {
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
