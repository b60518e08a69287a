// Package bitmap has dense masks for the rows of one vector, and compressed sets of rows. It is not for users.
package bitmap

import (
	"iter"
	"math/bits"

	"github.com/cairn/cairn/simd"
)

// A Mask has one bit per row: row i is bit i%64 of word i/64. Bits past the last row are zero.
// Operations on two masks take the receiver's length, and read a nil argument as all zeros.
type Mask []uint64

// Words returns the length of a mask for that many rows.
func Words(rows int) int { return (rows + 63) >> 6 }

// New returns a mask with no row set.
func New(rows int) Mask { return make(Mask, Words(rows)) }

func (m Mask) resized(rows int) Mask {
	if m == nil || cap(m) < Words(rows) {
		return New(rows)
	}
	return m[:Words(rows)]
}

// Cleared returns a mask with no row set, in m's memory if that is large enough.
func (m Mask) Cleared(rows int) Mask {
	m = m.resized(rows)
	clear(m)
	return m
}

// Filled returns a mask with every row set, in m's memory if that is large enough.
func (m Mask) Filled(rows int) Mask {
	m = m.resized(rows)
	for i := range m {
		m[i] = ^uint64(0)
	}
	m.trim(rows)
	return m
}

func (m Mask) trim(rows int) {
	if rows&63 != 0 {
		m[rows>>6] &= 1<<(rows&63) - 1
	}
}

// Has reports whether a row is set.
func (m Mask) Has(row int) bool { return m[row>>6]>>(row&63)&1 != 0 }

// Bit returns a row's bit as 0 or 1, for loops that avoid branches.
func (m Mask) Bit(row int) uint64 { return m[row>>6] >> (row & 63) & 1 }

// Set sets a row.
func (m Mask) Set(row int) { m[row>>6] |= 1 << (row & 63) }

// Clear clears a row.
func (m Mask) Clear(row int) { m[row>>6] &^= 1 << (row & 63) }

// SetRange sets the rows from start up to, but not including, end.
func (m Mask) SetRange(start, end int) {
	for ; start < end; start = start&^63 + 64 {
		m[start>>6] |= wordRange(start, end)
	}
}

// ClearRange clears the rows from start up to, but not including, end.
func (m Mask) ClearRange(start, end int) {
	for ; start < end; start = start&^63 + 64 {
		m[start>>6] &^= wordRange(start, end)
	}
}

// wordRange returns the bits of start's word that lie in [start, end).
func wordRange(start, end int) uint64 {
	return ^uint64(0) >> (64 - min(end-start, 64)) << (start & 63)
}

// Count returns the number of rows set.
func (m Mask) Count() int { return simd.Count(m) }

// Any reports whether a row is set.
func (m Mask) Any() bool {
	for _, word := range m {
		if word != 0 {
			return true
		}
	}
	return false
}

// And keeps the rows that other has too.
func (m Mask) And(other Mask) {
	if other == nil {
		clear(m)
		return
	}
	for i, word := range other[:len(m)] {
		m[i] &= word
	}
}

// AndNot clears the rows that other has.
func (m Mask) AndNot(other Mask) {
	if other == nil {
		return
	}
	for i, word := range other[:len(m)] {
		m[i] &^= word
	}
}

// Or sets the rows that other has.
func (m Mask) Or(other Mask) {
	if other == nil {
		return
	}
	for i, word := range other[:len(m)] {
		m[i] |= word
	}
}

// OrAt sets row at+i for each row i that other has.
func (m Mask) OrAt(at int, other Mask) {
	first, shift := at>>6, uint(at&63)
	for i, word := range other {
		if word == 0 {
			continue
		}
		m[first+i] |= word << shift
		if spill := word >> (64 - shift); spill != 0 {
			m[first+i+1] |= spill
		}
	}
}

// Extract makes m, a mask for that many rows, a copy of the rows of src that begin at start.
func (m Mask) Extract(src Mask, start, rows int) {
	src, shift := src[start>>6:], uint(start&63)
	for i := range m {
		m[i] = src[i] >> shift
		if i+1 < len(src) {
			m[i] |= src[i+1] << (64 - shift)
		}
	}
	m.trim(rows)
}

// Invert flips each of that many rows.
func (m Mask) Invert(rows int) {
	for i := range m {
		m[i] = ^m[i]
	}
	m.trim(rows)
}

// Rows yields the rows that are set, ascending. The loop may clear the row that it is given.
func (m Mask) Rows() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Missing yields those of that many rows that are not set, ascending. For a nil mask it yields none.
func (m Mask) Missing(rows int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range m {
			for word = ^word; word != 0; word &= word - 1 {
				if row := i<<6 + bits.TrailingZeros64(word); row >= rows || !yield(row) {
					return
				}
			}
		}
	}
}
