// Package fsst compresses short strings with a table of up to 255 symbols of 1 to 8 bytes, after
// Boncz, Neumann and Leis, "FSST: Fast Random Access String Compression". It is not for users.
//
// Each byte of the encoded form is the code of a symbol, or an escape followed by a literal byte.
// Strings are encoded one by one, so each can be decoded alone, and a run of them in one call.
// Under one table, two strings are equal exactly if their encoded forms are.
package fsst

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
)

const (
	// MaxSymbolLen is the most bytes that one encoded byte stands for.
	MaxSymbolLen = 8

	maxSymbols = 255
	escape     = 255
)

// errDamaged marks a table or encoded bytes that this package cannot have written.
var errDamaged = errors.New("damaged FSST data")

// A symbol is its bytes as a little-endian number.
type symbol struct {
	value  uint64
	length uint8
}

// A Table is immutable and safe for concurrent use.
type Table struct {
	// By code. The escape has length zero, so that decoding it as a symbol writes nothing that stays.
	values  [256]uint64
	lengths [256]uint8
	learned int // the codes from here on are single bytes that fill the table

	indexOnce sync.Once
	index     *index // built at the first encoding: most tables that are read never need it
}

// newTable gives the spare codes to single bytes, printable ones first.
// That saves escapes, and leaves no code that a decoder would have to reject.
func newTable(symbols []symbol) *Table {
	t := &Table{learned: len(symbols)}
	var single [256]bool
	for code, s := range symbols {
		t.values[code], t.lengths[code] = s.value, s.length
		if s.length == 1 {
			single[s.value] = true
		}
	}
	for code, b := len(symbols), byte(' '); code < maxSymbols; b++ {
		if !single[b] {
			t.values[code], t.lengths[code] = uint64(b), 1
			code++
		}
	}
	return t
}

func (t *Table) symbol(code int) symbol { return symbol{t.values[code], t.lengths[code]} }

// AppendTo appends the table's stored form: eight bytes that count the symbols
// of each length, then the symbols in the order of their codes, shortest first.
func (t *Table) AppendTo(dst []byte) []byte {
	var counts [MaxSymbolLen]byte
	for _, length := range t.lengths[:t.learned] {
		counts[length-1]++
	}
	dst = append(dst, counts[:]...)
	for code, length := range t.lengths[:t.learned] {
		dst = binary.LittleEndian.AppendUint64(dst, t.values[code])[:len(dst)+int(length)]
	}
	return dst
}

// Parse reads what AppendTo wrote from the start of data, and returns the bytes after it.
func Parse(data []byte) (t *Table, rest []byte, err error) {
	if len(data) < MaxSymbolLen {
		return nil, nil, errShortTable
	}
	symbols, rest := make([]symbol, 0, maxSymbols), data[MaxSymbolLen:]
	for i, count := range data[:MaxSymbolLen] {
		length := i + 1
		if len(symbols)+int(count) > maxSymbols {
			return nil, nil, fmt.Errorf("%w: the table has over %d symbols", errDamaged, maxSymbols)
		}
		if len(rest) < length*int(count) {
			return nil, nil, errShortTable
		}
		for range count {
			symbols, rest = append(symbols, symbol{wordAt(rest[:length], 0), uint8(length)}), rest[length:]
		}
	}
	return newTable(symbols), rest, nil
}

var errShortTable = fmt.Errorf("%w: the table is cut short", errDamaged)

// wordAt returns up to eight bytes of s from offset at, padded with zeros.
func wordAt(s []byte, at int) uint64 {
	le := binary.LittleEndian
	switch n := len(s); {
	case n-at >= 8:
		return le.Uint64(s[at:])
	case n >= 8:
		return le.Uint64(s[n-8:]) >> (8 * uint(at+8-n))
	case n >= 4:
		return (uint64(le.Uint32(s)) | uint64(le.Uint32(s[n-4:]))<<(8*uint(n-4))) >> (8 * uint(at))
	case n > 0:
		return (uint64(s[0]) | uint64(s[n/2])<<(8*uint(n/2)) | uint64(s[n-1])<<(8*uint(n-1))) >> (8 * uint(at))
	}
	return 0
}
