package fsst

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/simd"
)

// The functions of this file take strings that lie from starts[i] up to starts[i+1] of src. Those
// named Keep need them Whole, and clear bit i of a mask for each that fails. They decode nothing.

// MaxNeedle is the longest suffix or substring to search for.
const MaxNeedle = 64 - MaxSymbolLen

// Whole reports whether no string ends in an escape that lacks its byte. If so, each can be decoded.
func Whole(src []byte, starts []uint32) bool {
	for i, end := range starts[1:] {
		escapes := end
		for escapes > starts[i] && src[escapes-1] == escape {
			escapes--
		}
		if (end-escapes)%2 != 0 {
			return false
		}
	}
	return true
}

// KeepEqual keeps the strings with that encoded form.
func KeepEqual(mask []uint64, src []byte, starts []uint32, encoded []byte) {
	var buffer [1024]uint32
	for first := 0; first < len(starts)-1; first += len(buffer) { // the lengths settle most rows
		lengths := buffer[:min(len(buffer), len(starts)-1-first)]
		simd.Sub(lengths, starts[first+1:][:len(lengths)], starts[first:], 0)
		simd.KeepRange(mask[first/64:], lengths, uint32(len(encoded)), uint32(len(encoded)))
	}
	keep(mask, src, starts, func(codes []byte) bool { return bytes.Equal(codes, encoded) })
}

func keep(mask []uint64, src []byte, starts []uint32, passes func(codes []byte) bool) {
	for w, word := range mask {
		for ; word != 0; word &= word - 1 {
			if row := 64*w + bits.TrailingZeros64(word); !passes(src[starts[row]:starts[row+1]]) {
				mask[w] &^= word & -word
			}
		}
	}
}

// KeepPrefix keeps the strings that begin with some bytes, at least one.
func (t *Table) KeepPrefix(mask []uint64, src []byte, starts []uint32, prefix []byte) {
	var opens [256]uint8
	for code := range opens {
		opens[code] = uint8(bit(code == escape || agrees(t.symbol(code), prefix)))
	}
	if len(src) > 0 {
		sieve(mask, starts[:len(starts)-1], func(start uint32) uint8 { return opens[src[min(int(start), len(src)-1)]] })
	}
	keep(mask, src, starts, func(codes []byte) bool {
		left := prefix
		for in := 0; in < len(codes); in++ {
			s := t.symbol(int(codes[in]))
			if codes[in] == escape {
				in++
				s = symbol{uint64(codes[in]), 1}
			}
			if ok := agrees(s, left); !ok || int(s.length) >= len(left) {
				return ok
			}
			left = left[s.length:]
		}
		return false
	})
}

// agrees reports whether a symbol and a text are equal as far as both go.
func agrees(s symbol, text []byte) bool {
	return (s.value^wordAt(text, 0))<<(64-8*uint(min(int(s.length), len(text)))) == 0
}

// sieve clears, without a branch, the rows for whose place a test gives zero and not one.
func sieve(mask []uint64, places []uint32, test func(place uint32) uint8) {
	for w := range mask {
		if mask[w] != 0 {
			var passed uint64
			for i := min(64*w+64, len(places)) - 1; i >= 64*w; i-- {
				passed = passed<<1 | uint64(test(places[i]))
			}
			mask[w] &= passed
		}
	}
}

// A searcher is the shift-or algorithm, taking a symbol a step. Bit i of its state is zero if the
// bytes so far end in the needle's first i+1. A whole match moves on through the seven bits above
// those, so that one which ends inside a symbol still shows after it.
type searcher struct {
	byByte, byCode [256]uint64
	lengths        [256]uint8
	sieve          simd.SymbolSieve
	marks          []uint64 // of the sieve
}

// placesOf returns the needle that accepts only the bytes of a text.
func placesOf(text []byte) [][]byte { return slices.Collect(slices.Chunk(text, 1)) }

// init takes a needle as the bytes that it accepts at each place.
func (s *searcher) init(t *Table, needle [][]byte) {
	for b := range s.byByte {
		s.byByte[b] = 1<<len(needle) - 1
	}
	for i, accepted := range needle {
		for _, b := range accepted {
			s.byByte[b] &^= 1 << i
		}
	}
	s.lengths = t.lengths
	for code, length := range t.lengths {
		s.byCode[code] = 0
		for i := range length {
			s.byCode[code] = s.byCode[code]<<1 | s.byByte[byte(t.values[code]>>(8*i))]
		}
	}
}

// run returns the last state, and the bits that all states have.
func (s *searcher) run(codes []byte) (state, all uint64) {
	state, all = ^uint64(0), ^uint64(0)
	for in := 0; in < len(codes); in++ {
		if code := codes[in]; code != escape {
			state = s.step(state, code)
		} else {
			in++
			state = state<<1 | s.byByte[codes[in]]
		}
		all &= state
	}
	return state, all
}

// KeepSuffix keeps the strings that end with from 1 to MaxNeedle bytes.
func (t *Table) KeepSuffix(mask []uint64, src []byte, starts []uint32, suffix []byte) {
	var s searcher
	s.init(t, placesOf(suffix))
	matched := uint64(1) << (len(suffix) - 1)
	// The last byte of a string is a code or an escaped byte, and either reading may pass here.
	var closes [256]uint8
	for code := range closes {
		closes[code] = uint8(bit(code != escape && s.byCode[code]&matched == 0 || s.byByte[code]&matched == 0))
	}
	if len(src) > 0 {
		sieve(mask, starts[1:], func(end uint32) uint8 { return closes[src[max(end, 1)-1]] })
	}
	keep(mask, src, starts, func(codes []byte) bool {
		state, _ := s.run(codes)
		return state&matched == 0
	})
}

// KeepContaining keeps the strings that contain from 1 to MaxNeedle bytes.
func (t *Table) KeepContaining(mask []uint64, src []byte, starts []uint32, needle []byte) {
	t.KeepMatching(mask, src, starts, placesOf(needle))
}

// MayContain reports false if some byte of a text is in none of the encoded strings.
func (t *Table) MayContain(src, text []byte) bool {
	var inSymbol [256]bool
	for code, length := range t.lengths {
		for i := range length {
			inSymbol[byte(t.values[code]>>(8*i))] = true
		}
	}
	return !slices.ContainsFunc(text, func(b byte) bool { return !inSymbol[b] && simd.Index(src, []byte{escape, b}) < 0 })
}

// KeepMatching is KeepContaining for a needle that accepts any of some bytes at each place.
func (t *Table) KeepMatching(mask []uint64, src []byte, starts []uint32, needle [][]byte) {
	var s searcher
	if simd.HasSieve() {
		opening := needle[:min(len(needle), simd.MaxSieveNeedle)]
		s.init(t, opening)
		s.sieve.Init(len(opening), &s.lengths, &s.byCode)
	}
	s.init(t, needle)
	matched := ^uint64(0) << (len(needle) - 1)
	contains := func(codes []byte) bool {
		_, all := s.run(codes)
		return all&matched != matched
	}
	for w, word := range mask {
		// From so many live rows of 64 on, one pass over all of them beats a search of each.
		const dense, denseToSieve = 24, 8
		within := starts[64*w : min(64*w+65, len(starts))]
		switch live := bits.OnesCount64(word); {
		case simd.HasSieve() && live >= denseToSieve:
			mask[w] &= s.sifted(src, within)
		case live >= dense:
			mask[w] &= s.suspects(src, within, matched)
		}
		keep(mask[w:w+1], src, within, contains)
	}
}

// suspects runs over up to 64 strings as if they were one, since their ends are hard to predict.
// It returns those in which it has met a match.
func (s *searcher) suspects(src []byte, starts []uint32, matched uint64) (rows uint64) {
	src = src[:starts[len(starts)-1]]
	for row := 0; ; row++ {
		at := starts[row] + s.skip(src[starts[row]:], matched)
		if int(at) == len(src) {
			return rows
		}
		for starts[row+1] <= at {
			row++
		}
		rows |= 1 << row
	}
}

// sifted is suspects with SIMD. It may return more rows.
func (s *searcher) sifted(src []byte, starts []uint32) (rows uint64) {
	codes, row := src[starts[0]:starts[len(starts)-1]], 0
	words := (len(codes) + 63) / 64
	s.marks = slices.Grow(s.marks[:0], words)[:words]
	s.sieve.Mark(s.marks, codes)
	for w, word := range s.marks {
		for ; word != 0; word &= word - 1 {
			for at := starts[0] + uint32(64*w+bits.TrailingZeros64(word)); starts[row+1] <= at; {
				row++
			}
			rows |= 1 << row
		}
	}
	return rows
}

// skip returns the number of codes before the first that ends a match. It passes over eight codes a step
// while they have no escape and end no match.
//
//go:noinline
func (s *searcher) skip(codes []byte, matched uint64) uint32 {
	const lows, highs = 0x0101010101010101, 0x8080808080808080
	state := ^uint64(0)
	for in := 0; in < len(codes); {
		for ; in+8 <= len(codes); in += 8 {
			c := (*[8]byte)(codes[in:])
			if word := binary.LittleEndian.Uint64(c[:]); (^word-lows)&word&highs != 0 {
				break
			}
			next := s.step(state, c[0])
			all := next
			next = s.step(next, c[1])
			all &= next
			next = s.step(next, c[2])
			all &= next
			next = s.step(next, c[3])
			all &= next
			next = s.step(next, c[4])
			all &= next
			next = s.step(next, c[5])
			all &= next
			next = s.step(next, c[6])
			all &= next
			next = s.step(next, c[7])
			if all&next < matched {
				break
			}
			state = next
		}
		for escaped := false; !escaped && in < len(codes); in++ {
			if escaped = codes[in] == escape; escaped {
				in++
				state = state<<1 | s.byByte[codes[in]]
			} else {
				state = s.step(state, codes[in])
			}
			if state < matched {
				return uint32(in)
			}
		}
	}
	return uint32(len(codes))
}

func (s *searcher) step(state uint64, code byte) uint64 {
	return state<<(s.lengths[code]&63) | s.byCode[code]
}
