package column

import (
	"math"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// The tests of this file are for vectors with offsets, and flat ones of ClassInt. They ignore NULLs.

// KeepRange keeps the rows whose number or code is from lo to hi, or else those that are not inside.
func (v *Vector) KeepRange(keep bitmap.Mask, lo, hi int64, inside bool) {
	least, greatest := int64(math.MinInt64), int64(math.MaxInt64)
	if v.HasOffsets() {
		least, greatest = v.Base, v.Max()
	}
	lo, hi = max(lo, least), min(hi, greatest)
	if all := lo == least && hi == greatest; all || lo > hi {
		if all != inside {
			clear(keep)
		}
		return
	}
	lo, hi = lo-v.Base, hi-v.Base
	if !inside {
		lo, hi = hi+1, lo-1
	}
	switch v.ElementSize() {
	case 1:
		simd.KeepRange(keep, Values[uint8](v), uint8(lo), uint8(hi))
	case 2:
		simd.KeepRange(keep, Values[uint16](v), uint16(lo), uint16(hi))
	case 4:
		simd.KeepRange(keep, Values[uint32](v), uint32(lo), uint32(hi))
	default:
		simd.KeepRange(keep, Values[uint64](v), uint64(lo), uint64(hi))
	}
}

// KeepInSet keeps the rows whose number or code, less first, is in set.
func (v *Vector) KeepInSet(keep bitmap.Mask, first int64, set bitmap.Mask) {
	add := uint64(v.Base - first)
	switch v.ElementSize() {
	case 1:
		simd.KeepInSet(keep, Values[uint8](v), add, set)
	case 2:
		simd.KeepInSet(keep, Values[uint16](v), add, set)
	case 4:
		simd.KeepInSet(keep, Values[uint32](v), add, set)
	default:
		simd.KeepInSet(keep, Values[uint64](v), add, set)
	}
}
