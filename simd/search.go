package simd

import "bytes"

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
