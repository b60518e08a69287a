package db

import (
	"time"
	"unsafe"

	"github.com/cairn/cairn/column"
)

// slabValues is how many values share an allocation, and so stay alive together.
const slabValues = 128

// interfaceWords is the layout of an empty interface whose value is not a pointer.
type interfaceWords struct{ dynamicType, value unsafe.Pointer }

// slabBoxer puts values in interfaces with one allocation for many, where a conversion makes one for
// each. No element of a slab is written twice, so the interfaces are as immutable as any other.
func slabBoxer[T int64 | float64 | time.Time](read func(*column.Vector, int) T) boxer {
	var slab []T
	var zero any = *new(T)
	return func(v *column.Vector, row int) any {
		if len(slab) == cap(slab) {
			slab = make([]T, 0, min(slabValues, v.Len))
		}
		slab = append(slab, read(v, row))
		boxed := zero
		(*interfaceWords)(unsafe.Pointer(&boxed)).value = unsafe.Pointer(&slab[len(slab)-1])
		return boxed
	}
}
