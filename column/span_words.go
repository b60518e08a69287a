package column

import (
	"bytes"
	"encoding/binary"
	"math"
)

// MoveBytes is what Move copies.
const MoveBytes = 32

// Move copies MoveBytes bytes between slices that do not overlap. For short strings of mixed lengths
// that is several times as fast as copy, which branches on the length.
func Move(dst, src []byte) {
	to, from := (*[MoveBytes]byte)(dst), (*[MoveBytes]byte)(src)
	*(*[16]byte)(to[:]) = *(*[16]byte)(from[:])
	*(*[16]byte)(to[16:]) = *(*[16]byte)(from[16:])
}

// CopyTo copies the span's bytes to the start of dst, and may overwrite what follows them there.
func (s Span) CopyTo(dst, heap []byte) {
	if heap = heap[s>>spanLenBits:]; s&MaxValueBytes <= MoveBytes && len(heap) >= MoveBytes && len(dst) >= MoveBytes {
		Move(dst, heap)
	} else {
		copy(dst, heap[:s&MaxValueBytes])
	}
}

// prefix returns the first eight bytes, padded with zeros, as a number that sorts as they do.
func (s Span) prefix(heap []byte) uint64 {
	var padded [8]byte
	if heap = heap[s>>spanLenBits:]; len(heap) < len(padded) {
		copy(padded[:], heap)
		heap = padded[:]
	}
	return binary.BigEndian.Uint64(heap) &^ (math.MaxUint64 >> (8 * (s & MaxValueBytes)))
}

// TextBounds returns the least and the greatest of one or more strings.
func TextBounds(spans []Span, heap []byte) (lo, hi []byte) {
	lo, hi = spans[0].In(heap), spans[0].In(heap)
	least, greatest := spans[0].prefix(heap), spans[0].prefix(heap)
	for _, span := range spans {
		prefix := span.prefix(heap)
		if prefix <= least && bytes.Compare(span.In(heap), lo) < 0 {
			lo, least = span.In(heap), prefix
		} else if prefix >= greatest && bytes.Compare(span.In(heap), hi) > 0 {
			hi, greatest = span.In(heap), prefix
		}
	}
	return lo, hi
}
