package compress

import (
	"fmt"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

// A LateFault records damage that shows only when parsed values are read. The read that finds it gives safe values,
// which its caller must drop. It is safe for concurrent use, and a nil one has no fault.
type LateFault struct{ fault atomic.Pointer[string] }

// Require records a fault unless ok, and returns ok.
func (f *LateFault) Require(ok bool, fault string) bool {
	if !ok {
		f.fault.CompareAndSwap(nil, new(fault))
	}
	return ok
}

// Err returns the first fault.
func (f *LateFault) Err() error {
	if f == nil || f.fault.Load() == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrDamaged, *f.fault.Load())
}

// unchecked is a stream whose blocks were not checked when it was parsed. It checks the values that it hands out.
type unchecked[T simd.Lane] struct {
	stored *stream[T]
	spread uint64
	late   *LateFault
}

func (u unchecked[T]) check(values []T) {
	if _, hi := simd.MinMax(values); !u.late.Require(len(values) == 0 || uint64(hi) <= u.spread, outOfRange) {
		clear(values)
	}
}

func (u unchecked[T]) Decode(dst []T, block int) {
	u.stored.Decode(dst, block)
	u.check(dst)
}

func (u unchecked[T]) Gather(dst []T, block int, positions []uint16) {
	u.stored.Gather(dst, block, positions)
	u.check(dst[:len(positions)])
}

func (u unchecked[T]) Keep(mask []uint64, block int, lo, hi T) { u.stored.Keep(mask, block, lo, hi) }

func (u unchecked[T]) CountValues(live bitmap.Mask, add func(T, int)) {
	u.stored.CountValues(live, func(value T, rows int) {
		if rows > 0 && !u.late.Require(uint64(value) <= u.spread, outOfRange) {
			value = 0
		}
		add(value, rows)
	})
}
