package compress

import (
	"encoding/binary"

	"github.com/cairn/cairn/simd"
)

// streamVByte stores each value in whole bytes, as few as it needs of four sizes, and keeps the
// two bits that name the size apart from them.
//
//	one control byte for four values, the values' bytes
type streamVByte[T simd.Lane] struct{}

func byteSizes[T simd.Lane]() [4]int {
	switch laneBits[T]() {
	case 64:
		return [...]int{1, 2, 4, 8}
	case 32:
		return [...]int{1, 2, 3, 4}
	}
	return [...]int{0, 1, 2, 2}
}

func sizeCode(v uint64, sizes *[4]int) int {
	return bit(v>>(8*sizes[0]) != 0) + bit(v>>(8*sizes[1]) != 0) + bit(v>>(8*sizes[2]) != 0)
}

func (streamVByte[T]) Estimate(s *sample[T]) float64 {
	sizes, total := byteSizes[T](), 0
	some := s.values[:min(len(s.values), BlockLen)]
	for _, v := range some {
		total += sizes[sizeCode(uint64(v), &sizes)]
	}
	return 2 + 8*float64(total)/float64(len(some))
}

func (streamVByte[T]) Encode(dst []byte, values []T, _ plan) []byte {
	sizes, controls := byteSizes[T](), len(dst)
	dst = append(dst, make([]byte, (len(values)+3)/4)...)
	for i, v := range values {
		code := sizeCode(uint64(v), &sizes)
		dst[controls+i/4] |= byte(code) << (i % 4 * 2)
		dst = binary.LittleEndian.AppendUint64(dst, uint64(v))[:len(dst)+sizes[code]]
	}
	return dst
}

func (streamVByte[T]) Parse(c *Cursor, rows int) decoder[T] {
	d := &sizedBytes[T]{controls: c.Pin((rows + 3) / 4)}
	if c.err != nil {
		return nil
	}
	sizes, total := byteSizes[T](), 0
	for i := range rows {
		if i%BlockLen == 0 {
			d.starts = append(d.starts, total)
		}
		total += sizes[d.controls[i/4]>>(i%4*2)&3]
	}
	d.data = c.padded(total)
	return d
}

type sizedBytes[T simd.Lane] struct {
	controls, data []byte
	starts         []int
}

func (d *sizedBytes[T]) Decode(dst []T, block int) {
	sizes, controls, at := byteSizes[T](), d.controls[block*BlockLen/4:], d.starts[block]
	for i := range dst {
		size := sizes[controls[i/4]>>(i%4*2)&3]
		dst[i] = T(binary.LittleEndian.Uint64(d.data[at:]) & (1<<(8*size) - 1))
		at += size
	}
}
