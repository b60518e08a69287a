package gobind

import (
	"reflect"
	"unsafe"

	"github.com/cairn/cairn/internal/resource"
)

// strided is the elements of a slice, or one field of each.
type strided struct {
	first  unsafe.Pointer
	stride uintptr
}

func stridedOver[T any](items []T) strided {
	return strided{unsafe.Pointer(unsafe.SliceData(items)), reflect.TypeFor[T]().Size()}
}

func elementsOf(slice reflect.Value) strided {
	return strided{slice.UnsafePointer(), slice.Type().Elem().Size()}
}

func (s strided) willFill(rows int) { resource.WillFill(s.first, rows*int(s.stride)) }

// from returns the field at an offset, from a row on. That row must exist.
func (s strided) from(row int, offset uintptr) strided {
	return strided{unsafe.Add(s.address(row), offset), s.stride}
}

func (s strided) address(row int) unsafe.Pointer { return unsafe.Add(s.first, uintptr(row)*s.stride) }

func at[T any](s strided, row int) *T { return (*T)(s.address(row)) }
