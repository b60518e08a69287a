package simd

import (
	"encoding/binary"
	"unsafe"
)

// BlockLen is the number of values in a packed block.
//
// The layout is vertical over 32-byte registers. With L lanes to a register,
// value i lies in lane i%L and row i/L. Each lane is a little-endian stream of
// width-bit fields that runs down the registers. For 8-bit lanes and width 3:
//
//	             lane 0                lane 1
//	register 0   v0 v32 v64(2 bits)    v1 v33 v65(2 bits)   ...
//	register 1   v64(1 bit) v96 ...    v65(1 bit) v97 ...
//
// All lanes of a row share one shift, and rows unpack in natural order.
const BlockLen = 1024

const (
	registerBytes = 32
	blockWords    = BlockLen / 64
)

// PackedSize returns the bytes that one block takes at width bits a value.
func PackedSize(width int) int { return BlockLen / 8 * width }

// packedBlock checks width and returns the block at the start of data.
func packedBlock[T Lane](data []byte, width int) []byte {
	if uint(width) > uint(laneBits[T]()) {
		panic("simd: width exceeds the lane")
	}
	return prefix(data, PackedSize(width))
}

// Pack writes the low width bits of src[i]-base, for one block, to dst.
// A src shorter than a block is padded with zero offsets.
func Pack[T Lane](dst []byte, src []T, base T, width int) {
	dst = packedBlock[T](dst, width)
	switch {
	case width == 0:
	case len(src) < BlockLen:
		packPadded(dst, src, base, width)
	case !packVector(dst, src, base, width):
		packPortable(dst, src, base, width)
	}
}

func packPadded[T Lane](dst []byte, src []T, base T, width int) {
	var block [BlockLen]T
	Convert(block[:], src, -base)
	Pack(dst, block[:], 0, width)
}

// Unpack decodes a block into dst and adds base. A dst shorter than a block
// gets the first values, at the cost of a copy.
func Unpack[T Lane](dst []T, src []byte, base T, width int) {
	src = packedBlock[T](src, width)
	switch {
	case width == 0:
		fill(dst[:min(len(dst), BlockLen)], base)
	case len(dst) < BlockLen:
		unpackPrefix(dst, src, base, width)
	case !unpackVector(dst, src, base, width):
		unpackPortable(dst, src, base, width)
	}
}

func unpackPrefix[T Lane](dst []T, src []byte, base T, width int) {
	var block [BlockLen]T
	Unpack(block[:], src, base, width)
	copy(dst, block[:])
}

// fill computes dst-dst+value, which needs no kernel of its own.
func fill[T Lane](dst []T, value T) { Sub(dst, dst, dst, value) }

// KeepPackedRange keeps the rows of a block whose packed offset v has
// lo <= v <= hi. The mask may be shorter than the block.
func KeepPackedRange[T Lane](mask []uint64, src []byte, width int, lo, hi T) {
	src = packedBlock[T](src, width)
	largest := T(lowBits(width))
	hi = min(hi, largest)
	switch {
	case lo > hi:
		clear(mask[:min(len(mask), blockWords)])
	case hi-lo == largest:
	case len(mask) < blockWords:
		var whole [blockWords]uint64
		copy(whole[:], mask)
		KeepPackedRange(whole[:], src, width, lo, hi)
		copy(mask, whole[:])
	case !keepPackedRangeVector(mask, src, width, lo, hi):
		keepPackedRangePortable(mask, src, width, lo, hi)
	}
}

// GatherPacked sets dst[i] to base plus the offset at positions[i]%BlockLen.
func GatherPacked[T Lane](dst []T, src []byte, base T, width int, positions []uint16) {
	src = packedBlock[T](src, width)
	dst = prefix(dst, len(positions))
	if width == 0 {
		fill(dst, base)
		return
	}
	done := gatherPackedVector(dst, src, base, width, positions)
	gatherPackedPortable(dst[done:], src, base, width, positions[done:])
}

// The twins treat a register as four 64-bit words of several lanes each.

// spread repeats value in every lane of a word.
func spread[T Lane](value T) uint64 { return ^uint64(0) / uint64(^T(0)) * uint64(value) }

func blockBytes[T Lane](values []T) []byte {
	return unsafe.Slice((*byte)(address(values[:BlockLen])), BlockLen*laneBytes[T]())
}

func register(data []byte, index int) *[registerBytes]byte {
	return (*[registerBytes]byte)(data[index*registerBytes:])
}

// rowPlace says where the fields of one row lie. They start at bit shift of
// register first, and what does not fit there goes to register last.
type rowPlace struct {
	first, last  int
	shift, carry uint   // carry is the number of bits left in first
	low, high    uint64 // the bits of the values that lie in first and in last
}

func placeRow[T Lane](row, width int) rowPlace {
	bits, start := uint(laneBits[T]()), uint(row*width)
	field := T(lowBits(width))
	low := field & (^T(0) >> (start % bits))
	return rowPlace{
		first: int(start / bits), last: int((start + uint(width) - 1) / bits),
		shift: start % bits, carry: bits - start%bits,
		low: spread(low), high: spread(field &^ low),
	}
}

func packPortable[T Lane](dst []byte, src []T, base T, width int) {
	le, values := binary.LittleEndian, blockBytes(src)
	bases, signs := spread(base), spread(^(^T(0) >> 1))
	clear(dst)
	for row := range len(values) / registerBytes {
		p := placeRow[T](row, width)
		in, first, last := register(values, row), register(dst, p.first), register(dst, p.last)
		for i := 0; i < registerBytes; i += 8 {
			v := le.Uint64(in[i:])
			v = ((v | signs) - (bases &^ signs)) ^ ((v ^ ^bases) & signs) // no borrow between lanes
			le.PutUint64(first[i:], le.Uint64(first[i:])|(v&p.low)<<(p.shift&63))
			le.PutUint64(last[i:], le.Uint64(last[i:])|(v&p.high)>>(p.carry&63))
		}
	}
}

func unpackPortable[T Lane](dst []T, src []byte, base T, width int) {
	le, values := binary.LittleEndian, blockBytes(dst)
	bases, signs := spread(base), spread(^(^T(0) >> 1))
	for row := range len(values) / registerBytes {
		p := placeRow[T](row, width)
		out, first, last := register(values, row), register(src, p.first), register(src, p.last)
		for i := 0; i < registerBytes; i += 8 {
			v := le.Uint64(first[i:])>>(p.shift&63)&p.low | le.Uint64(last[i:])<<(p.carry&63)&p.high
			le.PutUint64(out[i:], ((v&^signs)+(bases&^signs))^((v^bases)&signs)) // no carry between lanes
		}
	}
}

func keepPackedRangePortable[T Lane](mask []uint64, src []byte, width int, lo, hi T) {
	var block [BlockLen]T
	unpackPortable(block[:], src, 0, width)
	keepRangePortable(mask[:blockWords], block[:], lo, hi-lo)
}

func gatherPackedPortable[T Lane](dst []T, src []byte, base T, width int, positions []uint16) {
	size, bits := uint(laneBytes[T]()), uint(laneBits[T]())
	lanes, field := registerBytes/size, T(lowBits(width))
	dst = dst[:len(positions)]
	for i, position := range positions {
		start := uint(position) % BlockLen / lanes * uint(width)
		lane := uint(position) % lanes * size
		first := loadLane[T](src, start/bits*registerBytes+lane)
		last := loadLane[T](src, (start+uint(width)-1)/bits*registerBytes+lane)
		// A field that does not straddle reads its lane twice, and is rotated into place.
		dst[i] = (first>>(start%bits)|last<<(-start%bits))&field + base
	}
}

func loadLane[T Lane](data []byte, offset uint) T {
	switch laneBytes[T]() {
	case 1:
		return T(data[offset])
	case 2:
		return T(binary.LittleEndian.Uint16(data[offset : offset+2]))
	case 4:
		return T(binary.LittleEndian.Uint32(data[offset : offset+4]))
	}
	return T(binary.LittleEndian.Uint64(data[offset : offset+8]))
}
