package compress

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/simd"
)

// bitpack stores each block as offsets from a reference of its own, in as few bits as they need.
//
//	per block: width, reference | per block: offsets as simd.Pack lays them out
//
// The headers come first so that zstd finds similar bytes together. The last block is cut short after
// the last SIMD register that holds a value.
type bitpack[T simd.Lane] struct{}

func width[T simd.Lane](largest T) int { return bits.Len64(uint64(largest)) }

// frame returns the reference and width of a block. The reference is zero where that costs no
// bit, since equal values then give equal bytes in all blocks.
func frame[T simd.Lane](lo, hi T) (reference T, bits int) {
	if width(hi) == width(hi-lo) {
		return 0, width(hi)
	}
	return lo, width(hi - lo)
}

// storedSize returns the bytes at the start of a packed block that hold its first values.
func storedSize[T simd.Lane](values, width int) int {
	const registerBits = 256
	lanes := registerBits / laneBits[T]()
	rows := (values + lanes - 1) / lanes
	return (rows*width + laneBits[T]() - 1) / laneBits[T]() * registerBits / 8
}

func packedBits[T simd.Lane](values []T) float64 {
	total := 0
	for block := range slices.Chunk(values, BlockLen) {
		lo, hi := simd.MinMax(block)
		total += len(block) * width(hi-lo)
	}
	return float64(total) / float64(len(values))
}

func packedSize[T simd.Lane](values []T) int {
	size := 0
	for block := range slices.Chunk(values, BlockLen) {
		reference, bits := frame(simd.MinMax(block))
		size += 2 + width(reference)/7 + storedSize[T](len(block), bits)
	}
	return size
}

func (bitpack[T]) Estimate(s *sample[T]) float64 { return s.packed }

func (bitpack[T]) Encode(dst []byte, values []T, _ plan) []byte {
	frames := make([]packedBlock[T], 0, 64)
	for block := range slices.Chunk(values, BlockLen) {
		reference, bits := frame(simd.MinMax(block))
		frames = append(frames, packedBlock[T]{reference: reference, width: uint8(bits)})
		dst = binary.AppendUvarint(append(dst, byte(bits)), uint64(reference))
	}
	for i, f := range frames {
		block, size := values[i*BlockLen:][:blockRows(len(values), i)], simd.PackedSize(int(f.width))
		dst = slices.Grow(dst, size)
		simd.Pack(dst[len(dst):len(dst)+size], block, f.reference, int(f.width))
		dst = dst[:len(dst)+storedSize[T](len(block), int(f.width))]
	}
	return dst
}

// parseFrames reads the headers of the blocks.
func parseFrames[T simd.Lane](c *Cursor, rows int) packedBlocks[T] {
	if !c.Require(blockCount(rows) <= len(c.data), "it ends too soon") {
		return nil
	}
	blocks := make(packedBlocks[T], blockCount(rows))
	c.Hold(len(blocks) * int(unsafe.Sizeof(blocks[0])))
	for i := range blocks {
		blocks[i].width, blocks[i].reference = uint8(c.Count(laneBits[T]())), T(c.Uint())
	}
	return blocks
}

func (bitpack[T]) Parse(c *Cursor, rows int) decoder[T] {
	blocks := parseFrames[T](c, rows)
	if c.err != nil {
		return nil
	}
	for i := range blocks {
		b := &blocks[i]
		b.data = c.Pin(storedSize[T](blockRows(rows, i), int(b.width)))
		if size := simd.PackedSize(int(b.width)); len(b.data) < size && c.err == nil {
			b.data = append(make([]byte, 0, size), b.data...)[:size]
			c.Hold(size)
		}
	}
	return blocks
}

type packedBlock[T simd.Lane] struct {
	data      []byte
	reference T
	width     uint8
}

type packedBlocks[T simd.Lane] []packedBlock[T]

func (p packedBlocks[T]) Decode(dst []T, block int) {
	b := &p[block]
	simd.Unpack(dst, b.data, b.reference, int(b.width))
}

func (p packedBlocks[T]) Gather(dst []T, block int, positions []uint16) {
	b := &p[block]
	simd.GatherPacked(dst, b.data, b.reference, int(b.width), positions)
}

func (p packedBlocks[T]) Keep(mask []uint64, block int, lo, hi T) {
	b := &p[block]
	if hi < b.reference {
		clear(mask)
		return
	}
	simd.KeepPackedRange(mask, b.data, int(b.width), max(lo, b.reference)-b.reference, hi-b.reference)
}
