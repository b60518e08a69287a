package gobind

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/textform"
)

// Structs returns the rows of some structs, or of pointers to them.
func Structs[T any](items []T, tags gostruct.Tags) (Rows, error) {
	record, indirect := recordOf[T]()
	fields, err := taggedFields(record, tags)
	if err != nil {
		return Rows{}, err
	}
	records := stridedOver(items)
	if indirect {
		if records, err = copyRecords(record, reflect.ValueOf(items)); err != nil {
			return Rows{}, err
		}
	}
	columns := make([]goSlice, len(fields))
	for i, field := range fields {
		if columns[i].Field = field; len(items) > 0 {
			columns[i].values = records.from(0, field.Offset)
		}
	}
	return Rows{record, len(items), columns}, nil
}

// copyRecords lays the structs that some pointers point at side by side.
func copyRecords(record reflect.Type, pointers reflect.Value) (strided, error) {
	copies := reflect.MakeSlice(reflect.SliceOf(record), pointers.Len(), pointers.Len())
	for i := range pointers.Len() {
		if pointers.Index(i).IsNil() {
			return strided{}, inItem(i, errors.New("the pointer is nil"))
		}
		copies.Index(i).Set(pointers.Index(i).Elem())
	}
	return elementsOf(copies), nil
}

// Columns returns the rows of a struct of slices, all of one length, less those that are tagged `identity`.
func Columns[C any](columns C, tags gostruct.Tags) (Rows, error) {
	record := reflect.ValueOf(&columns).Elem()
	fields, err := sliceFields(record.Type(), tags)
	if err != nil {
		return Rows{}, err
	}
	fields = slices.DeleteFunc(fields, func(f Field) bool { return f.Has("identity") })
	rows := Rows{record: record.Type()}
	for i, field := range fields {
		slice := record.FieldByIndex(field.Index)
		if i > 0 && slice.Len() != rows.rows {
			return Rows{}, fmt.Errorf("the column %s has %d values, but %s has %d",
				textform.QuoteName(field.Name), slice.Len(), textform.QuoteName(fields[0].Name), rows.rows)
		}
		rows.rows, rows.columns = slice.Len(), append(rows.columns, goSlice{field, elementsOf(slice)})
	}
	return rows, nil
}

// WithoutIdentities leaves out the fields that are tagged `identity`.
func (r Rows) WithoutIdentities() Rows {
	r.columns = slices.DeleteFunc(r.columns, func(c goSlice) bool { return c.Has("identity") })
	return r
}

// WithoutGenerated leaves out the fields that are tagged `generated`.
func (r Rows) WithoutGenerated() Rows {
	r.columns = slices.DeleteFunc(r.columns, func(c goSlice) bool { return c.Has("generated") })
	return r
}

// A chunk of a sequence is inserted when it fills a row group for each of two workers, or is this large.
const (
	chunkRows  = 2 * morselRows
	chunkBytes = 32 << 20
)

// InChunks gathers the structs of a sequence into slices of bounded size, and calls insert with each. The last may be empty.
func InChunks[T any](items iter.Seq[T], tags gostruct.Tags, insert func([]T) error) error {
	record, indirect := recordOf[T]()
	fields, err := taggedFields(record, tags)
	if err != nil {
		return err
	}
	sized, recordBytes := lengthOffsets(fields), int(record.Size())
	chunk := make([]T, 0, column.BatchRows)
	inserted, bytes := 0, 0
	flush := func() error {
		if err := insert(chunk); err != nil {
			return fmt.Errorf("counting from item %d: %w", inserted, err)
		}
		inserted, bytes, chunk = inserted+len(chunk), 0, chunk[:0]
		return nil
	}
	for item := range items {
		if len(chunk) == cap(chunk) { // append would grow by quarters
			chunk = append(make([]T, 0, min(8*len(chunk), chunkRows)), chunk...)
		}
		chunk = append(chunk, item)
		last := unsafe.Pointer(&chunk[len(chunk)-1])
		if indirect {
			if last = *(*unsafe.Pointer)(last); last == nil {
				return flush() // which reports it
			}
		}
		bytes += recordBytes
		for _, offset := range sized {
			bytes += len(*(*string)(unsafe.Add(last, offset)))
		}
		if len(chunk) == chunkRows || bytes >= chunkBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// lengthOffsets locates the strings and slices among the fields. Both begin with a pointer and a length.
func lengthOffsets(fields []Field) (offsets []uintptr) {
	for _, field := range fields {
		if kind := field.Type.Kind(); kind == reflect.String || kind == reflect.Slice {
			offsets = append(offsets, field.Offset)
		}
	}
	return offsets
}
