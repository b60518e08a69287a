package simd

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Index returns the offset of the first needle in haystack, or -1. It tests
// the needle's first and last byte at many offsets at once, and so is made for
// long haystacks.
func Index(haystack, needle []byte) int {
	skipped, found := indexVector(haystack, needle)
	if found {
		return skipped
	}
	if at := bytes.Index(haystack[skipped:], needle); at >= 0 {
		return skipped + at
	}
	return -1
}

// CommonPrefix returns how many bytes two strings begin with alike.
func CommonPrefix(a, b []byte) (n int) {
	most := min(len(a), len(b))
	for ; n+8 <= most; n += 8 {
		if differs := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differs != 0 {
			return n + bits.TrailingZeros64(differs)/8
		}
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}
