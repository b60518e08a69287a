package db

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query"
)

// Collect runs a frame and returns its rows. For SQL text, pass [query.SQL].
//
// T is a struct with a field for each column, or any other type for a result of one column. A field
// takes the column that its `cairn` tag names, or else the one with its own name, apart from letter
// case and underscores. Values are converted as [column.Value.Store] does.
func Collect[T any](ctx context.Context, from Querier, frame query.Frame) ([]T, error) {
	rows, err := from.Run(ctx, frame)
	if err != nil {
		return nil, err
	}
	return ScanAll[T](rows)
}

// ScanAll reads a result as Collect does, and closes it.
func ScanAll[T any](rows *Rows) (all []T, err error) {
	defer rows.Close()
	loader, err := newLoader[T](rows.schema)
	if err != nil {
		return nil, err
	}
	// The batches are far smaller than the structs, so gathering them first beats growing the slice.
	var batches column.Chunk
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		batches = append(batches, b)
	}
	if rows.err != nil {
		return nil, rows.err
	}
	all = make([]T, batches.Rows())
	rest := all
	for i, b := range batches {
		if err := loader.load(rest, b); err != nil {
			return nil, err
		}
		rest, batches[i] = rest[b.Len:], nil
	}
	return all, nil
}

// All is Collect as a sequence, which runs the frame each time it is ranged over and holds only
// a batch of rows at a time. An error is the last item.
func All[T any](ctx context.Context, from Querier, frame query.Frame) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rows, err := from.Run(ctx, frame)
		if err == nil {
			err = yieldRows(rows, yield)
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

func yieldRows[T any](rows *Rows, yield func(T, error) bool) error {
	defer rows.Close()
	loader, err := newLoader[T](rows.schema)
	if err != nil {
		return err
	}
	var items []T
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		items = slices.Grow(items[:0], b.Len)[:b.Len]
		clear(items)
		if err := loader.load(items, b); err != nil {
			return err
		}
		for _, item := range items {
			if !yield(item, nil) {
				return nil
			}
		}
	}
	return rows.err
}

// A loader writes batches into values of T, a column at a time.
type loader[T any] []fieldLoader

type fieldLoader struct {
	column.GoField
	fast filler // nil if there is none
}

func newLoader[T any](schema column.Schema) (loader[T], error) {
	t := reflect.TypeFor[T]()
	var fields []column.GoField
	if column.IsGoRecord(t) {
		var err error
		if fields, err = column.GoFields(t); err != nil {
			return nil, err
		}
	}
	if len(schema) == 1 && column.FindGoField(fields, schema[0].Name) < 0 && (fields == nil || schema[0].Type.Kind == column.KindStruct) {
		return loader[T]{{column.GoField{Name: schema[0].Name, Type: t}, fillerFor(t, schema[0].Type)}}, nil
	}
	if fields == nil {
		return nil, fmt.Errorf("the result has %d columns, so it needs a struct and not the Go type %s", len(schema), t)
	}
	l := make(loader[T], len(schema))
	taken := make([]bool, len(fields))
	for i, c := range schema {
		at := column.FindGoField(fields, c.Name)
		switch {
		case at < 0:
			return nil, fmt.Errorf("the Go type %s has no field for the column %s", t, column.QuoteName(c.Name))
		case taken[at]:
			return nil, fmt.Errorf("the result has two columns for the field %s of the Go type %s", column.QuoteName(c.Name), t)
		}
		l[i], taken[at] = fieldLoader{fields[at], fillerFor(fields[at].Type, c.Type)}, true
	}
	return l, nil
}

// load writes a batch to the start of items, which are zero.
func (l loader[T]) load(items []T, b *column.Batch) (err error) {
	defer resource.Recover(&err)
	for i, field := range l {
		v, dst := b.Columns[i], fieldOf(items[:b.Len], field.Offset)
		if field.fast != nil && field.fast(dst, v) {
			continue
		}
		for row := range b.Len {
			if err := v.Value(row).Store(reflect.NewAt(field.Type, dst.address(row)).Interface()); err != nil {
				return inColumn(field.Name, err)
			}
		}
	}
	return nil
}

// strided is one field in each struct of a slice.
type strided struct {
	first  unsafe.Pointer
	stride uintptr
}

func fieldOf[T any](items []T, offset uintptr) strided {
	return strided{unsafe.Add(unsafe.Pointer(&items[0]), offset), unsafe.Sizeof(items[0])}
}

func (s strided) address(row int) unsafe.Pointer { return unsafe.Add(s.first, uintptr(row)*s.stride) }

func at[T any](s strided, row int) *T { return (*T)(s.address(row)) }
