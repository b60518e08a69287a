package db

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/gobind"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// Insert adds structs, or pointers to them, to a table, all or none. Fields find their columns as in Collect,
// and each value is stored exactly, or rounded to what its column declares, or refused. Columns that have no field,
// or one tagged `identity`, take their defaults. A field tagged `generated` is left out.
func Insert[T any](ctx context.Context, into Querier, table string, items []T) error {
	_, err := insertStructs(ctx, into.base(), table, items, engine.RefuseExisting)
	return err
}

// Upsert is Insert, but a struct whose key exists replaces the values of that row.
func Upsert[T any](ctx context.Context, into Querier, table string, items []T) error {
	_, err := insertStructs(ctx, into.base(), table, items, engine.ReplaceExisting)
	return err
}

// InsertNew is Insert, but skips a struct if the table, or an earlier struct, has its primary key or one of its
// unique keys. It returns how many it has added.
func InsertNew[T any](ctx context.Context, into Querier, table string, items []T) (added int64, err error) {
	return insertStructs(ctx, into.base(), table, items, engine.SkipExisting)
}

// InsertReturning is Insert, and returns the rows as they were stored, in the order of items. Fields that are tagged
// `identity` have their numbers.
func InsertReturning[T any](ctx context.Context, into Querier, table string, items []T) (stored []T, err error) {
	rows, err := gobind.Structs(items, tagsOf(into))
	if err != nil {
		return nil, err
	}
	fields, err := gobind.Structs[T](nil, tagsOf(into))
	if err != nil {
		return nil, err
	}
	rows = rows.WithoutGenerated().WithoutIdentities()
	st := &statement{
		build: func(j *job, cat catalog.Catalog) (*engine.Statement, error) {
			wanted, err := j.sourceFor(cat, table, fields)
			if err != nil {
				return nil, err
			}
			source, err := j.sourceFor(cat, table, rows)
			return engine.Insert(j.TableName(table), source, engine.RefuseExisting, wanted.Schema()...), err
		},
		consume: func(result *Rows) (err error) {
			stored, err = ScanAll[T](result)
			return err
		},
	}
	if _, err := into.base().runOne(ctx, st, returnRows); err != nil {
		return nil, err
	}
	return stored, nil
}

func insertStructs[T any](ctx context.Context, s *scope, name string, items []T, existing engine.OnExisting) (int64, error) {
	rows, err := gobind.Structs(items, tagsOf(s))
	if err != nil {
		return 0, err
	}
	return s.insert(ctx, name, rows, existing)
}

func (s *scope) insert(ctx context.Context, name string, rows gobind.Rows, existing engine.OnExisting) (changed int64, _ error) {
	if rows = rows.WithoutGenerated(); existing != engine.ReplaceExisting {
		rows = rows.WithoutIdentities()
	}
	result, err := s.runOne(ctx, &statement{build: func(j *job, cat catalog.Catalog) (*engine.Statement, error) {
		source, err := j.sourceFor(cat, name, rows)
		return engine.Insert(j.TableName(name), source, existing), err
	}}, discardRows)
	if err != nil {
		return 0, err
	}
	return result.changed, nil
}

// sourceFor converts Go values to the columns of a table.
func (j *job) sourceFor(cat catalog.Catalog, name string, rows gobind.Rows) (column.Source, error) {
	table, ok := cat.Table(j.TableName(name))
	if !ok {
		return nil, sqlstate.UndefinedTable.Errorf("there is no table %s", textform.QuoteName(name))
	}
	return rows.Source(j.ctx, table.Schema(), convert.Rule{Zone: j.Settings.Zone, FromGo: true}, j.Threads)
}
