package db

import (
	"errors"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// fewestScannedRows repay the setting up of columnScanners, which a lookup would not.
const fewestScannedRows = 16

// Scan stores the current row, one column in each target, as [column.Value.Store] does.
func (r *Rows) Scan(targets ...any) (err error) {
	defer resource.Recover(&err)
	switch {
	case r.batch == nil:
		return errors.New("there is no row to scan: call Next first")
	case len(targets) != len(r.schema):
		return fmt.Errorf("the result has %d columns, but Scan was given %d targets", len(r.schema), len(targets))
	}
	if r.scanners == nil && r.batch.Len >= fewestScannedRows {
		r.scanners = make([]columnScanner, len(targets))
	}
	for i, target := range targets {
		if r.scanners != nil && r.scanners[i].scan(target, r.batch.Columns[i], r.row) {
			continue
		}
		if err := r.batch.Columns[i].Value(r.row).Store(target); err != nil {
			return inColumn(r.schema[i].Name, err)
		}
	}
	return nil
}

// A columnScanner converts a column a vector at a time, as Collect does, for the type of target
// that it was given first.
type columnScanner struct {
	pointer reflect.Type
	fill    filler // nil if that type has none
	// box serves nested values, which must not be made ahead: two Scans of a row would share them.
	box    boxer
	values reflect.Value
	// vector is the one that was tried last, and filled says that values has its rows.
	vector *column.Vector
	filled bool
}

// scan returns false to leave the row to Value.Store.
func (s *columnScanner) scan(target any, v *column.Vector, row int) bool {
	if boxed, ok := target.(*any); ok && boxed != nil && v.Type.IsNested() {
		if s.box == nil {
			s.box = orNil(boxerFor(v.Type))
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

func (s *columnScanner) convert(v *column.Vector) {
	if s.values.IsValid() && s.values.Len() >= v.Len {
		s.values.Clear()
	} else {
		s.values = reflect.MakeSlice(reflect.SliceOf(s.pointer.Elem()), v.Len, v.Len)
	}
	s.vector, s.filled = v, s.fill(elementsOf(s.values), v)
}
