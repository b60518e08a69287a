package fsst

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"sync"
	"unsafe"
)

// Slack is the room past the decoded bytes that lets decoding keep its full speed to the end.
// It is never required.
const Slack = 8*MaxSymbolLen + 1

var (
	errLoneEscape = fmt.Errorf("%w: a string ends in an escape", errDamaged)
	errTooLong    = fmt.Errorf("%w: the strings are longer than their stated length", errDamaged)
	errBadRange   = fmt.Errorf("%w: a string lies outside its block", errDamaged)
)

// Decode decodes src, which is any number of encoded strings end to end, into dst, and returns
// the bytes that they take. It may overwrite the rest of dst. It is an error if they do not fit.
func (t *Table) Decode(dst, src []byte) (int, error) { return t.decode(dst, 0, src, 0, len(src)) }

// A Range is the bytes from Start up to End.
type Range struct{ Start, End uint32 }

// DecodeEach decodes the strings at the given ranges of src into dst, end to end, and changes
// each range to its place in dst. In all else it is like Decode.
func (t *Table) DecodeEach(dst, src []byte, ranges []Range) (int, error) {
	dst = dst[:min(uint(len(dst)), math.MaxUint32)]
	out := 0
	var places *[longestRun + 1]uint16
	for len(ranges) > 0 {
		r, count := ranges[0], runOf(ranges)
		if r.End = ranges[count-1].End; r.Start > r.End || uint(r.End) > uint(len(src)) {
			return 0, errBadRange
		}
		var err error
		if codes := src[r.Start:r.End]; count > 1 && len(codes)*MaxSymbolLen <= len(dst)-out {
			if places == nil {
				places = placeBuffers.Get().(*[longestRun + 1]uint16)
			}
			out, err = t.decodeRun(dst, out, codes, ranges[:count], places)
		} else {
			out, err = t.decodeApart(dst, out, src, ranges[:count])
		}
		ranges = ranges[count:]
		if err != nil {
			return 0, err
		}
	}
	if places != nil {
		placeBuffers.Put(places)
	}
	return out, nil
}

// longestRun is as many codes as decode to positions that fit a uint16.
const longestRun = 4 << 10

var placeBuffers = sync.Pool{New: func() any { return new([longestRun + 1]uint16) }}

// runOf returns how many ranges, at least one, adjoin from the first on.
func runOf(ranges []Range) (count int) {
	for count = 1; count < len(ranges); count++ {
		before, r := ranges[count-1], ranges[count]
		if r.Start != before.End || before.Start > before.End || r.Start > r.End || r.End-ranges[0].Start > longestRun {
			break
		}
	}
	return count
}

func (t *Table) decodeApart(dst []byte, out int, src []byte, ranges []Range) (int, error) {
	for i, r := range ranges {
		end, err := t.decode(dst, out, src, int(r.Start), int(r.End))
		if err != nil {
			return 0, err
		}
		ranges[i], out = Range{uint32(out), uint32(end)}, end
	}
	return out, nil
}

// decodeRun decodes adjoining strings, for which dst has room at worst, without stopping at their
// ends. It notes where the bytes of each code go, and looks the ends up afterwards.
func (t *Table) decodeRun(dst []byte, base int, codes []byte, ranges []Range, places *[longestRun + 1]uint16) (int, error) {
	const lows, highs, literal = 0x0101010101010101, 0x8080808080808080, math.MaxUint16
	to, out := unsafe.Pointer(unsafe.SliceData(dst[base:])), 0
	put := func(place *uint16, code byte) {
		*place = uint16(out)
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(to, out))[:], t.values[code])
		out += int(t.lengths[code])
	}
	for in := 0; in < len(codes); {
		for ; in+8 <= len(codes); in += 8 {
			c, p := (*[8]byte)(codes[in:]), (*[8]uint16)(places[in:])
			if word := binary.LittleEndian.Uint64(c[:]); (^word-lows)&word&highs != 0 {
				break
			}
			put(&p[0], c[0])
			put(&p[1], c[1])
			put(&p[2], c[2])
			put(&p[3], c[3])
			put(&p[4], c[4])
			put(&p[5], c[5])
			put(&p[6], c[6])
			put(&p[7], c[7])
		}
		for ; in < len(codes) && codes[in] != escape; in++ {
			put(&places[in], codes[in])
		}
		if in+1 == len(codes) {
			return 0, errLoneEscape
		}
		if in < len(codes) {
			places[in], places[in+1], dst[base+out] = uint16(out), literal, codes[in+1]
			in, out = in+2, out+1
		}
	}
	places[len(codes)] = uint16(out)
	first, start := ranges[0].Start, uint32(base)
	for i, r := range ranges {
		end := places[r.End-first]
		if end == literal {
			return 0, errLoneEscape
		}
		ranges[i] = Range{start, uint32(base) + uint32(end)}
		start = ranges[i].End
	}
	return base + out, nil
}

// decode decodes src[in:end] to dst[out:], and returns the new out.
//
// It takes eight codes a step. Those from an escape or from the end onwards are turned
// into escapes, which have no length, so that every step runs the same straight code.
func (t *Table) decode(dst []byte, out int, src []byte, in, end int) (int, error) {
	const lows, highs = 0x0101010101010101, 0x8080808080808080
	to := unsafe.Pointer(unsafe.SliceData(dst))
	put := func(code byte) {
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(to, out))[:], t.values[code])
		out += int(t.lengths[code])
	}
	for lastIn, lastOut := min(end-1, len(src)-8), len(dst)-Slack; in <= lastIn && out <= lastOut; {
		codes, count := binary.LittleEndian.Uint64(src[in:in+8]), 8
		if escapes := (^codes - lows) & codes & highs; escapes != 0 || end-in < 8 {
			count = min(bits.TrailingZeros64(escapes)>>3, end-in)
			codes |= math.MaxUint64 << (8 * count & 63)
		}
		put(byte(codes))
		put(byte(codes >> 8))
		put(byte(codes >> 16))
		put(byte(codes >> 24))
		put(byte(codes >> 32))
		put(byte(codes >> 40))
		put(byte(codes >> 48))
		put(byte(codes >> 56))
		in += count
		if count < 8 && in < end {
			if in+1 == end {
				return 0, errLoneEscape
			}
			dst[out] = src[in+1]
			in, out = in+2, out+1
		}
	}
	if in == end {
		return out, nil
	}
	return t.decodeExactly(dst, out, src[in:end])
}

// decodeExactly serves the ends of both buffers, where a step has no room.
func (t *Table) decodeExactly(dst []byte, out int, src []byte) (int, error) {
	for in := 0; in < len(src); in++ {
		s := t.symbol(int(src[in]))
		if src[in] == escape {
			in++
			if in == len(src) {
				return 0, errLoneEscape
			}
			s = symbol{uint64(src[in]), 1}
		}
		switch room := len(dst) - out; {
		case room >= 8:
			binary.LittleEndian.PutUint64(dst[out:], s.value)
		case room < int(s.length):
			return 0, errTooLong
		default:
			for i := range int(s.length) {
				dst[out+i] = byte(s.value >> (8 * i))
			}
		}
		out += int(s.length)
	}
	return out, nil
}
