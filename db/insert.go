package db

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// Insert adds structs, or pointers to them, to a table, all or none. Fields find their columns as in Collect,
// and each value is stored exactly, or rounded to what its column declares, or refused. Columns that have no field,
// or one tagged `identity`, take their defaults.
func Insert[T any](ctx context.Context, into Querier, table string, items []T) error {
	return insertStructs(ctx, into.base(), table, items, false)
}

// Upsert is Insert, but a struct whose key exists replaces the values of that row.
func Upsert[T any](ctx context.Context, into Querier, table string, items []T) error {
	return insertStructs(ctx, into.base(), table, items, true)
}

func insertStructs[T any](ctx context.Context, s *scope, name string, items []T, upsert bool) error {
	record, indirect := recordOf[T]()
	fields, err := taggedFields(record)
	if err != nil {
		return err
	}
	records := stridedOver(items)
	if indirect {
		if records, err = copyRecords(record, reflect.ValueOf(items)); err != nil {
			return err
		}
	}
	columns := make([]goSlice, len(fields))
	for i, field := range fields {
		if columns[i].taggedField = field; len(items) > 0 {
			columns[i].values = records.from(0, field.Offset)
		}
	}
	return s.insert(ctx, name, goRows{record, len(items), columns}, upsert)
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

func (s *scope) insert(ctx context.Context, name string, rows goRows, upsert bool) error {
	if !upsert {
		rows.columns = slices.DeleteFunc(rows.columns, func(c goSlice) bool { return c.has("identity") })
	}
	return s.write(ctx, func(j *job, cat catalog.Catalog) (*engine.Statement, error) {
		table, ok := cat.Table(name)
		if !ok {
			return nil, fmt.Errorf("there is no table %s", textform.QuoteName(name))
		}
		source, err := rows.source(j.ctx, table.Schema(), convert.Rule{Zone: j.Settings.Zone, FromGo: true}, j.Threads)
		return engine.Insert(name, source, upsert), err
	})
}
