package gobind

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/cairn/cairn/column"
)

// A ColumnScanner converts a column a vector at a time, as Collect does, for the type of target
// that it was given first.
type ColumnScanner struct {
	pointer reflect.Type
	fill    filler // nil if that type has none
	// box serves nested values, which must not be made ahead: two Scans of a row would share them.
	box    Boxer
	values reflect.Value
	// vector is the one that was tried last, and filled says that values has its rows.
	vector *column.Vector
	filled bool
}

// Scan stores a row in a target. It returns false to leave the row to Value.Store.
func (s *ColumnScanner) Scan(target any, v *column.Vector, row int) bool {
	if boxed, ok := target.(*any); ok && boxed != nil && v.Type.IsNested() {
		if s.box == nil {
			s.box = orNil(BoxerFor(v.Type))
		}
		*boxed = s.box(v, row)
		return true
	}
	t := reflect.TypeOf(target)
	if s.pointer == nil && t != nil && t.Kind() == reflect.Pointer {
		s.pointer, s.fill = t, fillerFor(t.Elem(), v.Type)
	}
	if s.fill == nil || t != s.pointer {
		return false
	}
	if v != s.vector {
		s.convert(v)
	}
	pointer := reflect.ValueOf(target)
	if !s.filled || pointer.IsNil() {
		return false
	}
	switch values := s.values.UnsafePointer(); target := target.(type) { // the commonest types are spared reflection
	case *int64:
		copyElement(target, values, row)
	case *int:
		copyElement(target, values, row)
	case *float64:
		copyElement(target, values, row)
	case *string:
		copyElement(target, values, row)
	case *time.Time:
		copyElement(target, values, row)
	default:
		pointer.Elem().Set(s.values.Index(row))
	}
	return true
}

func copyElement[T any](target *T, values unsafe.Pointer, row int) {
	*target = *at[T](strided{values, unsafe.Sizeof(*target)}, row)
}

func (s *ColumnScanner) convert(v *column.Vector) {
	if s.values.IsValid() && s.values.Len() >= v.Len {
		s.values.Clear()
	} else {
		s.values = reflect.MakeSlice(reflect.SliceOf(s.pointer.Elem()), v.Len, v.Len)
	}
	s.vector, s.filled = v, s.fill(elementsOf(s.values), v)
}
