package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"

	"github.com/cairn/cairn/internal/resource"
)

// The hybrid encoding holds levels and dictionary indexes as a series of runs:
//
//	varint(count<<1)     one value in whole bytes, repeated count times
//	varint(groups<<1|1)  groups of eight values, packed from the lowest bit up

// padding is the capacity past its end that a buffer needs for bitpack to read from it.
const padding = 64

// unpack fills dst from the start of src, which has padding.
func unpack[T uint32 | uint64](dst []T, src []byte, width int) error {
	switch {
	case len(dst)*width > 8*len(src):
		return errShortPage
	case width == 0 || len(dst) == 0:
		clear(dst)
	default:
		bitpack.Unpack(dst, src[:len(src)+4], uint(width)) // its portable code reads whole words, within the length
	}
	return nil
}

// A run is the head of a hybrid stream. Only one that is not packed has a value.
type run struct {
	count  int
	packed bool
	value  uint32
}

func readRun(src []byte, width int) (r run, rest []byte, err error) {
	header, n := binary.Uvarint(src)
	if n <= 0 || header>>32 != 0 {
		return r, nil, errShortPage
	}
	src = src[n:]
	if header&1 == 1 {
		return run{count: int(header>>1) * 8, packed: true}, src, nil
	}
	size := (width + 7) / 8
	if len(src) < size {
		return r, nil, errShortPage
	}
	for i, b := range src[:size] {
		r.value |= uint32(b) << (8 * i)
	}
	r.count = int(header >> 1)
	return r, src[size:], nil
}

func decodeHybrid(dst []uint32, src []byte, width int) error {
	if width > 32 {
		return damaged("values cannot be %d bits wide", width)
	}
	for len(dst) > 0 {
		r, rest, err := readRun(src, width)
		if err != nil {
			return err
		}
		n := min(r.count, len(dst))
		src = rest
		if r.packed {
			if err := unpack(dst[:n], src, width); err != nil {
				return err
			}
			src = src[n*width/8:]
		} else {
			resource.Fill(dst[:n], r.value)
		}
		dst = dst[n:]
	}
	return nil
}

// minRun is the length of a run that is worth breaking the packed values for.
const minRun = 32

func appendHybrid(dst []byte, values []uint32, width int) []byte {
	packedFrom := 0
	for at := 0; at+minRun <= len(values); {
		value, end := values[at], at+1
		if values[at+minRun-1] == value {
			for end < len(values) && values[end] == value {
				end++
			}
		}
		if end-at < minRun {
			at += 8
			continue
		}
		dst = appendRun(appendPacked(dst, values[packedFrom:at], width), value, end-at, width)
		at, packedFrom = end, end
	}
	return appendPacked(dst, values[packedFrom:], width)
}

func appendRun(dst []byte, value uint32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+(width+7)/8]
}

func appendPacked(dst []byte, values []uint32, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	return appendBits(dst, values, width, groups*width)
}

// appendBits packs values into size bytes.
func appendBits(dst []byte, values []uint32, width, size int) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, size+padding)...)
	bitpack.Pack(dst[start:], values, uint(width))
	return dst[:start+size]
}
