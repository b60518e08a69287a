package db

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"unsafe"

	"github.com/cairn/cairn/column"
)

// A chunk of a sequence is inserted when it fills a row group for each of two workers, or is this large.
const (
	chunkRows  = 2 * goMorselRows
	chunkBytes = 32 << 20
)

// InsertSeq is [Insert] for more structs than should be in memory at once. It ranges over them once,
// and inserts them a chunk at a time, so what they point at must not be reused for later ones.
// They become durable and visible when tx commits. After an error tx has the chunks before the one
// that failed, and should be rolled back. A sequence may be spent once it is read, so [DB.Update] does
// not run the transaction again after a conflict, but returns the *ConflictError.
func InsertSeq[T any](ctx context.Context, tx *Tx, table string, items iter.Seq[T]) error {
	record, indirect := recordOf[T]()
	fields, err := taggedFields(record)
	if err != nil {
		return err
	}
	tx.inner.ForbidRetry()
	sized, recordBytes := lengthOffsets(fields), int(record.Size())
	chunk := make([]T, 0, column.BatchRows)
	inserted, bytes := 0, 0
	flush := func() error {
		if err := Insert(ctx, tx, table, chunk); err != nil {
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
func lengthOffsets(fields []taggedField) (offsets []uintptr) {
	for _, field := range fields {
		if kind := field.Type.Kind(); kind == reflect.String || kind == reflect.Slice {
			offsets = append(offsets, field.Offset)
		}
	}
	return offsets
}
