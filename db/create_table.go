package db

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/gobind"
	"github.com/cairn/cairn/query/engine"
)

// CreateTable creates a table with a column for each field of the struct T, unless the table exists.
// Columns have the types of [column.TypeOf], and are NOT NULL unless their fields can hold NULL.
// After the name, a `cairn` tag may have these options:
//
//	key                 part of the primary key
//	unique              no two rows have the same value
//	identity            numbered by the database
//	order               part of the order in which rows are stored
//	type=DECIMAL(9,2)   another type
//	dictionary=NAME     a shared dictionary, which is created if need be
//	encoding=NAME       a forced encoding
//	check=qty > 0       a CHECK constraint
//	references=users    a foreign key, perhaps with (columns) and ON DELETE, as in SQL
//	generated=a * b     a stored generated column, which Insert leaves out
//	ttl=30 days         a row expires so long after this time
func CreateTable[T any](ctx context.Context, in Querier, table string) error {
	fields, err := gobind.FieldsOf[T](tagsOf(in))
	if err != nil {
		return err
	}
	columns := make([]engine.ColumnSpec, len(fields))
	for i, field := range fields {
		if columns[i], err = columnSpec(field); err != nil {
			return inColumn(field.Name, err)
		}
	}
	create, err := engine.CreateTable(table, columns)
	if err != nil {
		return err
	}
	return in.base().write(ctx, func(j *job, cat catalog.Catalog) (*engine.Statement, error) {
		if _, exists := cat.Table(j.TableName(table)); exists {
			return create, nil
		}
		return create, createDictionaries(j.ctx, cat, fields)
	})
}

func createDictionaries(ctx context.Context, cat catalog.Catalog, fields []gobind.Field) error {
	for _, field := range fields {
		if name := field.Option("dictionary"); name != "" {
			if err := cat.Apply(ctx, catalog.CreateDictionary{Name: name, IfNotExists: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

func columnSpec(f gobind.Field) (spec engine.ColumnSpec, err error) {
	spec = engine.ColumnSpec{
		Name: f.Name, NotNull: !f.Nullable(), Identity: f.Has("identity"), Unique: f.Has("unique"), InKey: f.Has("key"), InOrder: f.Has("order"),
		Dictionary: f.Option("dictionary"), Encoding: f.Option("encoding"),
		Check: f.Option("check"), Generated: f.Option("generated"), References: f.Option("references"), TTL: f.Option("ttl"),
	}
	if f.Has("type") {
		spec.Spelled = new(f.Option("type"))
	} else if spec.Type, err = column.TypeOf(f.Type); err != nil {
		return spec, fmt.Errorf("%w; name one with the tag option type=", err)
	}
	return spec, nil
}
