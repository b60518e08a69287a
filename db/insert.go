package db

import (
	"context"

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
	return insertStructs(ctx, into.base(), table, items, false)
}

// Upsert is Insert, but a struct whose key exists replaces the values of that row.
func Upsert[T any](ctx context.Context, into Querier, table string, items []T) error {
	return insertStructs(ctx, into.base(), table, items, true)
}

func insertStructs[T any](ctx context.Context, s *scope, name string, items []T, upsert bool) error {
	rows, err := gobind.Structs(items)
	if err != nil {
		return err
	}
	return s.insert(ctx, name, rows, upsert)
}

func (s *scope) insert(ctx context.Context, name string, rows gobind.Rows, upsert bool) error {
	if rows = rows.WithoutGenerated(); !upsert {
		rows = rows.WithoutIdentities()
	}
	return s.write(ctx, func(j *job, cat catalog.Catalog) (*engine.Statement, error) {
		table, ok := cat.Table(j.TableName(name))
		if !ok {
			return nil, sqlstate.UndefinedTable.Errorf("there is no table %s", textform.QuoteName(name))
		}
		source, err := rows.Source(j.ctx, table.Schema(), convert.Rule{Zone: j.Settings.Zone, FromGo: true}, j.Threads)
		return engine.Insert(table.Def().Name, source, upsert), err
	})
}
