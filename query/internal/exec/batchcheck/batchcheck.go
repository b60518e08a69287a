// Package batchcheck verifies what package column promises of batches and vectors. Kernels rely on those promises
// without testing them, so a broken one shows as a wrong answer far from its cause. Builds with invariants
// therefore check each batch that passes between operators.
package batchcheck

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// maxCheckedElements is the longest vector whose elements are checked. All batches of a sort or a join may share
// one child with the items of all lists, and reading that for each batch would take quadratic time.
const maxCheckedElements = 16 * column.BatchRows

// Batch returns the first fault of a batch on its way to an operator, or nil.
func Batch(b *column.Batch) error {
	if b.Len < 1 || b.Len > column.BatchRows {
		return fmt.Errorf("a batch has %d rows", b.Len)
	}
	if err := checkMask(b.Live, b.Len); err != nil {
		return fmt.Errorf("the live mask %w", err)
	}
	for i, v := range b.Columns {
		if err := Vector(v, b.Len); err != nil {
			return fmt.Errorf("column %d: %w", i, err)
		}
	}
	return nil
}

// Types returns an error unless a batch has columns of exactly these types.
func Types(b *column.Batch, types []column.Type) error {
	if len(b.Columns) != len(types) {
		return fmt.Errorf("a batch has %d columns, but %d are declared", len(b.Columns), len(types))
	}
	for i, v := range b.Columns {
		if !v.Type.Equal(types[i]) {
			return fmt.Errorf("column %d is %s, but declared %s", i, v.Type, types[i])
		}
	}
	return nil
}

// Vector returns the first fault of a vector that should have that many rows, or nil.
// NULL rows are checked like the others, since kernels read them too.
func Vector(v *column.Vector, rows int) error {
	switch {
	case v == nil:
		return errors.New("the vector is missing")
	case v.Len != rows:
		return fmt.Errorf("the vector has %d rows, not %d", v.Len, rows)
	}
	stored := rows
	if v.Form == column.Constant {
		stored = 1
	}
	if err := checkMask(v.Nulls, stored); err != nil {
		return fmt.Errorf("the NULL mask %w", err)
	}
	if err := checkForm(v); err != nil {
		return err
	}
	if bytes := len(column.Values[uint8](v)); bytes != stored*v.ElementSize() {
		return fmt.Errorf("%d elements of %d bytes take %d bytes", stored, v.ElementSize(), bytes)
	}
	if err := checkChildren(v, stored); err != nil || stored == 0 || stored > maxCheckedElements {
		return err
	}
	switch class := v.Type.Class(); {
	case v.HasOffsets():
		return checkOffsets(v)
	case class == column.ClassBytes:
		return checkSpans(v, len(v.Heap), "heap")
	case class == column.ClassList:
		return checkSpans(v, v.Children[0].Len, "child")
	}
	return nil
}

func checkMask(m bitmap.Mask, rows int) error {
	switch {
	case m == nil:
	case len(m) != bitmap.Words(rows):
		return fmt.Errorf("has %d words for %d rows", len(m), rows)
	case rows%64 != 0 && m[rows/64]>>(rows%64) != 0:
		return fmt.Errorf("has bits set past its %d rows", rows)
	}
	return nil
}

// checkForm checks that the form suits the type, and the declared bounds the form.
func checkForm(v *column.Vector) error {
	switch class := v.Type.Class(); {
	case v.Form > column.Coded,
		v.Form == column.Narrow && class != column.ClassInt && class != column.ClassWide,
		v.Form == column.Coded && class != column.ClassBytes:
		return fmt.Errorf("%s cannot have form %d", v.Type, v.Form)
	case !v.HasOffsets():
	case !slices.Contains([]column.Lane{column.Lane8, column.Lane16, column.Lane32, column.Lane64}, v.Lane):
		return fmt.Errorf("there is no lane of %d bytes", v.Lane)
	case v.Spread > math.MaxInt64-uint64(v.Base): // which wraps to the right room for a negative base
		return fmt.Errorf("base %d plus spread %d overflows", v.Base, v.Spread)
	case v.Form == column.Coded && v.Dict == nil:
		return errors.New("the codes have no dictionary")
	}
	return nil
}

func checkChildren(v *column.Vector, stored int) error {
	fields := v.Type.Children()
	if len(v.Children) != len(fields) {
		return fmt.Errorf("%s has %d children", v.Type, len(v.Children))
	}
	for i, child := range v.Children {
		rows := stored
		if child != nil && v.Type.Class() == column.ClassList {
			rows = child.Len
		}
		if err := Vector(child, rows); err != nil {
			return fmt.Errorf("child %d: %w", i, err)
		}
		if !child.Type.Equal(fields[i].Type) {
			return fmt.Errorf("child %d of %s is %s", i, v.Type, child.Type)
		}
	}
	return nil
}

func checkOffsets(v *column.Vector) error {
	var greatest uint64
	switch v.Lane {
	case column.Lane8:
		greatest = uint64(slices.Max(column.Values[uint8](v)))
	case column.Lane16:
		greatest = uint64(slices.Max(column.Values[uint16](v)))
	case column.Lane32:
		greatest = uint64(slices.Max(column.Values[uint32](v)))
	case column.Lane64:
		greatest = slices.Max(column.Values[uint64](v))
	}
	if greatest > v.Spread {
		return fmt.Errorf("offset %d is above the spread of %d", greatest, v.Spread)
	}
	if v.Form != column.Coded {
		return nil
	}
	if last, entries := v.Base+int64(greatest), v.Dict.Entries().Len; v.Base < 0 || last >= int64(entries) {
		return fmt.Errorf("codes from %d to %d are outside a dictionary of %d", v.Base, last, entries)
	}
	return nil
}

func checkSpans(v *column.Vector, size int, within string) error {
	for row, span := range column.Values[column.Span](v) {
		if span.End() > size {
			return fmt.Errorf("the span of row %d ends at %d, in a %s of %d", row, span.End(), within, size)
		}
	}
	return nil
}
