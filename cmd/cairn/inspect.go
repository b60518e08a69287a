package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

func (a *app) inspectCommand() *cobra.Command {
	var format outputFormat
	cmd := &cobra.Command{
		Use:   "inspect DB [TABLE] | FILE",
		Short: "Show how tables are stored, or the columns of a file",
		Long: "Shows the rows and bytes of each table; or the encodings and bytes of each column of one; or the names and types\n" +
			"that an import of a file would give. The bytes include private dictionaries; rows that are not encoded yet show as \"tail\".\n" +
			"For a Parquet file it shows the row groups, column chunks and statistics too.",
		Example: `  cairn inspect shop.cairn
  cairn inspect shop.cairn orders
  cairn inspect orders.parquet`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, describe := args[0], describeTables
			if info, err := os.Stat(path); err == nil && !info.IsDir() && len(args) == 1 {
				if db.IsParquet(path) {
					return a.inspectParquet(cmd.Context(), path, format)
				}
				path, describe = db.InMemory, describeFile
			} else if len(args) == 2 {
				describe = describeColumns
			}
			return a.withSession(cmd.Context(), path, onlyRead, func(ctx context.Context, s session) error {
				return describe(ctx, s, args[len(args)-1], func(rows *db.Rows) error { return a.print(ctx, rows, format) })
			})
		},
	}
	format.addFlag(cmd)
	return cmd
}

func describeFile(ctx context.Context, s session, path string, show func(*db.Rows) error) error {
	return s.script(ctx, "SELECT column_name, column_type FROM (DESCRIBE "+engine.QuoteString(path)+")", show)
}

// about puts a table's name in place of $table, since a socket takes scripts with no parameters.
func about(table, sql string) string {
	return strings.ReplaceAll(sql, "$table", engine.QuoteString(table))
}

// allColumns names each table in full, as cairn_segments and cairn_dictionaries do.
const allColumns = `(
	SELECT * REPLACE (if(schema_name = 'main', '', schema_name || '.') || table_name AS table_name) FROM duckdb_columns()
)`

// columnSizes has a row for each column of the table $table.
const columnSizes = `
	SELECT c.column_index AS place, c.column_name AS "column", c.data_type AS type, coalesce(s.encodings, '') AS encodings,
		coalesce(s.live, 0) AS live, coalesce(s.bytes, 0) + coalesce(d.bytes, 0) AS bytes
	FROM ` + allColumns + ` c
	LEFT JOIN (
		SELECT "column", string_agg(encoding, ', ' ORDER BY encoding) AS encodings, sum(live) AS live, sum(bytes) AS bytes
		FROM (
			SELECT "column", encoding, sum("rows" - deleted) FILTER (WHERE field IS NULL) AS live, sum(bytes) AS bytes
			FROM cairn_segments($table) GROUP BY ALL
		)
		GROUP BY ALL
	) s ON s."column" = c.column_name
	LEFT JOIN cairn_dictionaries() d ON NOT d.shared AND d.name = c.table_name || '.' || c.column_name
	WHERE lower(c.table_name) = lower($table)`

const barWidth = 20

func describeColumns(ctx context.Context, s session, table string, show func(*db.Rows) error) error {
	if err := s.findTable(ctx, table); err != nil {
		return err
	}
	return s.script(ctx, about(table, fmt.Sprintf(`
		SELECT "column", type, encodings, bytes, round(bytes / nullif(live, 0), 2) AS bytes_per_row,
			repeat('█', coalesce(round(%d * bytes / nullif(sum(bytes) OVER (), 0)), 0)::INTEGER) AS share
		FROM (%s) ORDER BY place`, barWidth, columnSizes)), show)
}

// tableList has the bytes of each table's private dictionaries, and tableSize those of the segments of one.
const (
	tableList = `
		SELECT table_name AS name, count(*) AS "columns", coalesce(sum(d.bytes), 0) AS bytes
		FROM ` + allColumns + ` c SEMI JOIN duckdb_tables() USING (table_oid)
		LEFT JOIN cairn_dictionaries() d ON NOT d.shared AND d.name = table_name || '.' || c.column_name
		GROUP BY ALL ORDER BY ALL`
	tableSize = `
		SELECT coalesce(max(live), 0) AS live, coalesce(sum(bytes), 0) AS bytes
		FROM (SELECT sum("rows" - deleted) FILTER (WHERE field IS NULL) AS live, sum(bytes) AS bytes FROM cairn_segments($table) GROUP BY "column")`
)

func describeTables(ctx context.Context, s session, _ string, show func(*db.Rows) error) error {
	type totals struct {
		Name                 string
		Columns, Live, Bytes int64
	}
	tables, err := collect[totals](ctx, s, tableList)
	if err != nil {
		return err
	}
	sizes := [][]any{{"", 0, 0, 0}} // gives the types, should there be no table
	for _, table := range tables {
		segments, err := collect[totals](ctx, s, about(table.Name, tableSize))
		if err != nil {
			return err
		}
		sizes = append(sizes, []any{table.Name, table.Columns, segments[0].Live, table.Bytes + segments[0].Bytes})
	}
	rows, err := s.conn.Run(ctx, q.Values([]string{"table", "columns", "rows", "bytes"}, sizes...).Filter(q.Col("columns").Gt(0)))
	if err != nil {
		return err
	}
	return show(rows)
}
