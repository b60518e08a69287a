package db

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query"
)

// InsertColumns is [Insert] for rows that are held by column: C is a struct of slices, all of one
// length. The slices are the caller's again when it returns.
func InsertColumns[C any](ctx context.Context, into Querier, table string, columns C) error {
	record := reflect.ValueOf(&columns).Elem()
	fields, err := sliceFields(record.Type())
	if err != nil {
		return err
	}
	fields = slices.DeleteFunc(fields, func(f taggedField) bool { return f.has("identity") })
	rows := goRows{record: record.Type()}
	for i, field := range fields {
		slice := record.FieldByIndex(field.Index)
		if i > 0 && slice.Len() != rows.rows {
			return fmt.Errorf("the column %s has %d values, but %s has %d",
				textform.QuoteName(field.Name), slice.Len(), textform.QuoteName(fields[0].Name), rows.rows)
		}
		rows.rows, rows.columns = slice.Len(), append(rows.columns, goSlice{field, elementsOf(slice)})
	}
	return into.base().insert(ctx, table, rows, false)
}

// CollectColumns is [Collect] by column: C is a struct with a slice for each column of the result.
func CollectColumns[C any](ctx context.Context, from Querier, frame query.Frame) (columns C, err error) {
	rows, err := from.Run(ctx, frame)
	if err != nil {
		return columns, err
	}
	return ScanColumns[C](rows)
}

// ScanColumns reads a result as CollectColumns does, and closes it.
func ScanColumns[C any](rows *Rows) (none C, err error) {
	defer rows.Close()
	var columns C
	record := reflect.ValueOf(&columns).Elem()
	tagged, err := sliceFields(record.Type())
	if err != nil {
		return none, err
	}
	fields := make([]gostruct.Field, len(tagged))
	for i, field := range tagged {
		fields[i] = field.Field
	}
	loaders, err := fieldLoaders(record.Type(), fields, rows.schema)
	if err != nil {
		return none, err
	}
	batches, err := rows.gather()
	if err != nil {
		return none, err
	}
	for _, loader := range loaders {
		slice := record.FieldByIndex(loader.Index)
		slice.Set(reflect.MakeSlice(slice.Type(), batches.Rows(), batches.Rows()))
		elementsOf(slice).willFill(slice.Len())
	}
	err = rows.load(batches, loaders, func(field *fieldLoader, start int) strided {
		return elementsOf(record.FieldByIndex(field.Index)).from(start, 0)
	})
	if err != nil {
		return none, err
	}
	return columns, nil
}

// sliceFields returns the fields of a struct of slices, each with the type of its elements.
func sliceFields(t reflect.Type) ([]taggedField, error) {
	if !gostruct.IsRecord(t) {
		return nil, fmt.Errorf("columns must be a struct of slices, not the Go type %s", t)
	}
	fields, err := taggedFields(t)
	for i, field := range fields {
		if field.Type.Kind() != reflect.Slice {
			return nil, fmt.Errorf("the field %s of the Go type %s must be a slice, with a value for each row", field.Name, t)
		}
		fields[i].Type = field.Type.Elem()
	}
	return fields, err
}
