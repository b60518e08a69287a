package gobind

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

// A Result is the rows of a query, in batches that stay valid.
type Result interface {
	Schema() column.Schema
	// NextBatch returns nil at the end, and Err then says whether that was reached in good order.
	NextBatch() *column.Batch
	Err() error
}

// ScanAll reads a result into structs, or into plain values if it has one column.
func ScanAll[T any](rows Result, tags gostruct.Tags, threads int) (all []T, err error) {
	loader, err := newLoader[T](rows.Schema(), tags)
	if err != nil {
		return nil, err
	}
	batches, err := gather(rows)
	if err != nil {
		return nil, err
	}
	all = make([]T, batches.Rows())
	stridedOver(all).willFill(len(all))
	records := loader.records(all)
	err = load(rows.Schema(), batches, threads, loader.fields, func(field *fieldLoader, start int) strided { return records.from(start, field.Offset) })
	if err != nil {
		return nil, err
	}
	return all, nil
}

// ScanColumns reads a result into a struct of slices.
func ScanColumns[C any](rows Result, tags gostruct.Tags, threads int) (none C, err error) {
	var columns C
	record := reflect.ValueOf(&columns).Elem()
	tagged, err := sliceFields(record.Type(), tags)
	if err != nil {
		return none, err
	}
	fields := make([]gostruct.Field, len(tagged))
	for i, field := range tagged {
		fields[i] = field.Field
	}
	loaders, err := fieldLoaders(record.Type(), fields, rows.Schema())
	if err != nil {
		return none, err
	}
	batches, err := gather(rows)
	if err != nil {
		return none, err
	}
	for _, loader := range loaders {
		slice := record.FieldByIndex(loader.Index)
		slice.Set(reflect.MakeSlice(slice.Type(), batches.Rows(), batches.Rows()))
		elementsOf(slice).willFill(slice.Len())
	}
	err = load(rows.Schema(), batches, threads, loaders, func(field *fieldLoader, start int) strided {
		return elementsOf(record.FieldByIndex(field.Index)).from(start, 0)
	})
	if err != nil {
		return none, err
	}
	return columns, nil
}

// batchesPerWorker are worth a goroutine, and its own table of converted dictionary entries.
const batchesPerWorker = 32

// load writes batches to where `to` says that a field's values from some row on belong. It does so
// in parallel, unless a field's type may have methods of the caller's that it would call.
func load(schema column.Schema, batches column.Chunk, threads int, fields []fieldLoader, to func(field *fieldLoader, start int) strided) error {
	workers := max(1, min(threads, len(batches)/batchesPerWorker))
	if slices.ContainsFunc(fields, func(f fieldLoader) bool { return f.fast == nil }) {
		workers = 1
	}
	return resource.ForEach(context.Background(), workers, workers, func(_, part int) error {
		own := fields
		if workers > 1 {
			own = slices.Clone(fields)
			for i := range own {
				own[i].fast = fillerFor(own[i].Type, schema[i].Type)
			}
		}
		first := part * len(batches) / workers
		start := batches[:first].Rows()
		for _, b := range batches[first : (part+1)*len(batches)/workers] {
			for i, v := range b.Columns {
				if err := own[i].load(to(&own[i], start), v); err != nil {
					return err
				}
			}
			start += b.Len
		}
		return nil
	})
}

// gather reads all batches. They are far smaller than Go values, so that beats growing a slice.
func gather(r Result) (batches column.Chunk, err error) {
	for b := r.NextBatch(); b != nil; b = r.NextBatch() {
		batches = append(batches, b)
	}
	return batches, r.Err()
}

// Yield is ScanAll for one batch at a time.
func Yield[T any](rows Result, tags gostruct.Tags, yield func(T, error) bool) error {
	loader, err := newLoader[T](rows.Schema(), tags)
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
	return rows.Err()
}

// A loader writes batches into values of T, a column at a time.
type loader[T any] struct {
	fields []fieldLoader
	// pointee is the struct that has the fields, if T points at it.
	pointee reflect.Type
}

type fieldLoader struct {
	gostruct.Field
	fast filler // nil if there is none
}

func newLoader[T any](schema column.Schema, tags gostruct.Tags) (l loader[T], err error) {
	t := reflect.TypeFor[T]()
	record, indirect := recordOf[T]()
	var fields []gostruct.Field
	if gostruct.IsRecord(record) {
		if fields, err = tags.Fields(record); err != nil {
			return l, err
		}
	}
	if len(schema) == 1 && gostruct.Find(fields, schema[0].Name) < 0 && (fields == nil || schema[0].Type.Kind == column.KindStruct) {
		l.fields = []fieldLoader{{gostruct.Field{Name: schema[0].Name, Type: t}, fillerFor(t, schema[0].Type)}}
		return l, nil
	}
	if fields == nil {
		return l, fmt.Errorf("the result has %d columns, so it needs a struct and not the Go type %s", len(schema), t)
	}
	if indirect {
		l.pointee = record
	}
	l.fields, err = fieldLoaders(record, fields, schema)
	return l, err
}

// fieldLoaders finds the field of the struct t for each column.
func fieldLoaders(t reflect.Type, fields []gostruct.Field, schema column.Schema) ([]fieldLoader, error) {
	l := make([]fieldLoader, len(schema))
	taken := make([]bool, len(fields))
	for i, c := range schema {
		at := gostruct.Find(fields, c.Name)
		switch {
		case at < 0:
			return nil, fmt.Errorf("the Go type %s has no field for the column %s", t, textform.QuoteName(c.Name))
		case taken[at]:
			return nil, fmt.Errorf("the result has two columns for the field %s of the Go type %s", textform.QuoteName(c.Name), t)
		}
		l[i], taken[at] = fieldLoader{fields[at], fillerFor(fields[at].Type, c.Type)}, true
	}
	return l, nil
}

// records returns where the fields of items, which are zero, belong. If they are pointers it sets them.
func (l loader[T]) records(items []T) strided {
	if l.pointee == nil {
		return stridedOver(items)
	}
	records := elementsOf(reflect.MakeSlice(reflect.SliceOf(l.pointee), len(items), len(items)))
	for i := range items {
		*(*unsafe.Pointer)(unsafe.Pointer(&items[i])) = records.address(i)
	}
	return records
}

// load writes a batch to as many items, which are zero.
func (l loader[T]) load(items []T, b *column.Batch) error {
	records := l.records(items)
	for i := range l.fields {
		if err := l.fields[i].load(records.from(0, l.fields[i].Offset), b.Columns[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *fieldLoader) load(dst strided, v *column.Vector) (err error) {
	defer resource.Recover(&err)
	if f.fast != nil && f.fast(dst, v) {
		return nil
	}
	for row := range v.Len {
		if err := v.Value(row).Store(reflect.NewAt(f.Type, dst.address(row)).Interface()); err != nil {
			return inColumn(f.Name, err)
		}
	}
	return nil
}
