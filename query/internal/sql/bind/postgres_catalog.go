package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// postgresFunctions list what the views of pg_catalog.sql need, and DuckDB's functions do not tell.
func postgresFunctions() map[string]catalogFunction {
	return map[string]catalogFunction{
		"pg_builtin_types": {"oid BIGINT, array_oid BIGINT, name, sql_name, size SMALLINT, category", (*inventory).postgresTypeRows},
		"pg_column_types":  {"table_oid BIGINT, column_index INTEGER, type_oid BIGINT, modifier INTEGER, default_text", (*inventory).postgresColumnRows},
		"pg_reserved_words": {"word", func(*inventory) []record {
			return mapped(parse.ReservedWords(), func(word string) record { return record{text(word)} })
		}},
		"pg_keys": {"oid BIGINT, name, schema_oid BIGINT, table_oid BIGINT, kind, is_unique BOOLEAN, columns SMALLINT[], keys VARCHAR[], predicate, " +
			"parent_oid BIGINT, parent_columns SMALLINT[], delete_rule, definition, options INT2VECTOR", (*inventory).postgresKeyRows},
	}
}

func (*inventory) postgresTypeRows() []record {
	return mapped(postgres.Types, func(t postgres.Type) record {
		return record{number(int64(t.OID)), number(int64(t.ArrayOID)), text(t.Name), text(t.SQLName), column.NewInt(column.SmallInt, int64(t.Size)), text(t.Category)}
	})
}

func (v *inventory) postgresColumnRows() (rows []record) {
	add := func(table string, columns []catalog.ColumnDef) {
		for i, c := range columns {
			oid, _ := postgres.OID(c.Type)
			if isAnyNumeric(c.Type) {
				oid = postgres.Numeric.OID // as it was declared, or migration tools would change it on every run
			}
			value := cmp.Or(c.Default, c.Generated)
			if strings.HasPrefix(value, "P'") {
				value = value[1:]
			}
			rows = append(rows, record{
				v.oid(catalog.ObjectTable, table), column.NewInt(column.Integer, int64(i+1)), number(int64(oid)),
				column.NewInt(column.Integer, int64(postgres.Modifier(c.Type))), textOrNull(value),
			})
		}
	}
	for _, t := range v.tables {
		add(t.Def().Name, t.Def().Columns)
	}
	for _, view := range v.views {
		add(view.Name, v.viewColumns(view))
	}
	return rows
}

// objectConstraint is the kind under which a constraint gets its number. A key's index has the same one.
const objectConstraint catalog.Object = "constraint"

// postgresKeyRows has a row for each constraint but NOT NULL, with pg_constraint's letter for its kind, and one of kind i for each index.
func (v *inventory) postgresKeyRows() (rows []record) {
	letters := map[string]string{string(ast.PrimaryKey): "p", string(ast.Unique): "u", string(ast.Check): "c", string(ast.ForeignKey): "f"}
	for _, t := range v.tables {
		def := t.Def()
		table := v.place(catalog.ObjectTable, def.Name, def.Temporary)[3:]
		for _, c := range v.constraintsOf(def) {
			if c.kind == notNull {
				continue
			}
			letter, parent := letters[c.kind], record{absent, absent, absent}
			if key := c.foreign; key != nil {
				target, _ := v.Catalog.Table(key.Parent)
				parent = record{v.oid(catalog.ObjectTable, key.Parent), positions(mapped(key.Referenced, target.Def().Schema().Index)), text(key.OnDelete.String())}
			}
			definition := c.kind + " " + strings.TrimLeft(strings.TrimPrefix(c.sql, c.kind), " ")
			rows = append(rows, slices.Concat(record{
				v.oid(objectConstraint, def.Name+" "+c.name), text(c.name), table[0], table[2], text(letter), column.NewBool(letter == "p" || letter == "u"),
				positions(c.columns), texts(quotedColumns(def, c.columns)), textOrNull(c.expression),
			}, parent, record{text(definition), noOptions(len(c.columns))}))
		}
		for _, x := range indexesOf(def) {
			own := v.place(catalog.ObjectIndex, x.name, def.Temporary)[4:]
			columns := mapped(x.keys, func(key string) int { // an expression is no column, and gets the position 0
				return slices.IndexFunc(def.Columns, func(c catalog.ColumnDef) bool { return ast.QuoteName(c.Name) == key })
			})
			rows = append(rows, record{
				own[1], own[0], table[0], table[2], text("i"), column.NewBool(x.unique), positions(columns), texts(x.keys), textOrNull(x.where),
				absent, absent, absent, absent, noOptions(len(columns)),
			})
		}
	}
	return rows
}

// positions counts columns from 1.
func positions(columns []int) column.Value {
	return column.NewNested(column.List(column.SmallInt), mapped(columns, func(i int) column.Value { return column.NewInt(column.SmallInt, int64(i+1)) }))
}

func noOptions(keys int) column.Value {
	return column.NewNested(postgres.Int2Vector, slices.Repeat([]column.Value{column.NewInt(column.SmallInt, 0)}, keys))
}
