package vecops

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/cairn/cairn/column"
)

// TextBounds returns the least and the greatest of one or more strings.
func TextBounds(spans []column.Span, heap []byte) (lo, hi []byte) {
	lo, hi = spans[0].In(heap), spans[0].In(heap)
	least, greatest := prefix(spans[0], heap), prefix(spans[0], heap)
	for _, span := range spans {
		head := prefix(span, heap)
		if head <= least && bytes.Compare(span.In(heap), lo) < 0 {
			lo, least = span.In(heap), head
		} else if head >= greatest && bytes.Compare(span.In(heap), hi) > 0 {
			hi, greatest = span.In(heap), head
		}
	}
	return lo, hi
}

// prefix returns the first eight bytes, padded with zeros, as a number that sorts as they do.
func prefix(s column.Span, heap []byte) uint64 {
	var padded [8]byte
	if heap = heap[s.Start():]; len(heap) < len(padded) {
		copy(padded[:], heap)
		heap = padded[:]
	}
	return binary.BigEndian.Uint64(heap) &^ (math.MaxUint64 >> (8 * uint(s.Len())))
}
