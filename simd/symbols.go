package simd

//go:generate go run -C internal/gen ./symbols -out ../../symbols_amd64.s -stubs ../../symbols_amd64.go -pkg simd

import (
	"encoding/binary"
	"math"
)

// SymbolSlotBits is the size of a hash of the first three bytes of a symbol.
const SymbolSlotBits = 10

// SymbolSlot hashes the lowest three bytes of a word.
func SymbolSlot(word uint64) uint32 {
	return uint32(word) * (0x9e3779b1 << 8 & math.MaxUint32) >> (32 - SymbolSlotBits)
}

// A LongSymbol matches the words that have its Value under its Mask.
type LongSymbol struct {
	Value, Mask uint64
	Step        uint32
}

// A SymbolWalk replaces text by the codes of its symbols, as FSST does.
//
// A walk is a position in Text, with one in Codes 16 bits above it. A step has a code in its lowest
// byte, and above that what it adds to the walk. Positions of 16 bits need no bounds check.
// The kernel's generator knows the layout.
type SymbolWalk struct {
	// The step for a word is that of the Long symbol in its slot, if it matches, or else Short's for its first two bytes.
	Long  [1 << SymbolSlotBits]LongSymbol
	Short [1 << 16]uint32
	// The spare bytes let the last position be the start of a wide move.
	Text, Codes [1<<16 + 32]byte
	// CodeAt has the position in Codes for each in Text at which a symbol begins.
	CodeAt [1 << 16]uint16
}

// Walks is how many walks take turns, since each step of one waits for the step before.
const Walks = 8

// Run takes the walks to their ends in Text.
// It writes a symbol's first byte after its code, where a step of two codes keeps it.
func (s *SymbolWalk) Run(walks [Walks]uint32, ends [Walks]uint16) {
	walkSymbolsVector(s, &walks, &ends)
	for moved := true; moved; {
		moved = false
		for i := range walks {
			if walk := walks[i]; uint16(walk) < ends[i] {
				walks[i], moved = s.emit(walk, s.stepAt(walk)), true
			}
		}
	}
}

// stepAt selects by masking, since the compiler would turn an if into an unpredictable branch.
func (s *SymbolWalk) stepAt(walk uint32) uint32 {
	word := binary.LittleEndian.Uint64(s.Text[uint16(walk):])
	short, long := s.Short[uint16(word)], &s.Long[SymbolSlot(word)]
	return short ^ (short^long.Step)&-uint32(bit(word&long.Mask == long.Value))
}

func (s *SymbolWalk) emit(walk, step uint32) uint32 {
	s.CodeAt[uint16(walk)] = uint16(walk >> 16)
	s.Codes[walk>>16], s.Codes[walk>>16+1] = byte(step), s.Text[uint16(walk)]
	return walk + step>>8
}
