package function

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// A memoDigit is one of several coded arguments. A slot has its code as a digit, whose base is the dictionary's length.
type memoDigit struct {
	dict column.DictionaryID
	base uint32
}

// combine makes the key a number for each combination of the varying arguments' codes, and reports false if those are many.
func (m *memo) combine(in *Invoker, args []*column.Vector) bool {
	m.digits = slices.Grow(m.digits, len(args))[:len(args)]
	combinations := 1
	for i, v := range args {
		if in.fixed.has(i) {
			continue
		}
		if digit := (memoDigit{v.Dict.ID(), uint32(v.Dict.Entries().Len)}); digit != m.digits[i] {
			m.digits[i], m.seen = digit, 0
			m.forget()
		}
		if combinations *= int(m.digits[i].base); combinations > maxMemoSpread || combinations == 0 {
			return false
		}
	}
	m.combined.ResetNarrow(column.BigInt, m.key.Len, column.Lane16, 0, uint64(combinations-1))
	m.key, m.codes = &m.combined, slices.Grow(m.codes[:0], m.key.Len)[:m.key.Len]
	numbers := column.Values[uint16](m.key)
	clear(numbers)
	for i, v := range slices.Backward(args) {
		if !in.fixed.has(i) {
			column.ConvertOffsets(m.codes, v, uint16(v.Base))
			simd.MulAdd(numbers, numbers, uint16(m.digits[i].base), m.codes)
		}
	}
	return true
}

// takeDigit returns the lowest digit of each number, and removes it from that.
func (m *memo) takeDigit(numbers []uint32, base uint32) []uint16 {
	m.codes = m.codes[:0]
	for i, number := range numbers {
		m.codes, numbers[i] = append(m.codes, uint16(number%base)), number/base
	}
	return m.codes
}
