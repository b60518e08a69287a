package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/column/texttable"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

// fileFlags are those of import and export.
type fileFlags struct {
	format  string
	options []string
	// table has the flags that only import has.
	table db.FileOptions
}

func (f *fileFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.format, "format", "", "`name` of the file format (default: by the extension)")
	cmd.Flags().StringArrayVarP(&f.options, "option", "o", nil, "an option of the format, as `name=value`; may be repeated")
}

func (f *fileFlags) parse() (*db.FileOptions, error) {
	options := &f.table
	options.Format, options.Options = f.format, map[string]any{}
	for _, option := range f.options {
		name, value, ok := strings.Cut(option, "=")
		if !ok {
			return nil, fmt.Errorf("the option %q is not of the form name=value", option)
		}
		options.Options[name] = value
	}
	return options, nil
}

// transfer runs an import or export, and says what it did.
func (a *app) transfer(ctx context.Context, flags *fileFlags, work func(context.Context, *db.FileOptions) (summary string, err error)) error {
	options, err := flags.parse()
	if err != nil {
		return err
	}
	start := time.Now()
	summary, err := work(ctx, options)
	if err == nil {
		a.note("%s in %s", summary, time.Since(start).Round(time.Millisecond))
	}
	return err
}

func (a *app) importCommand() *cobra.Command {
	var flags fileFlags
	cmd := &cobra.Command{
		Use:   "import DB TABLE FILE...",
		Short: "Load files into a table",
		Long: "Loads all the files or none. It creates the table with inferred types or, if it exists, appends by column name.\n" +
			"A FILE may also be a directory, a glob, or - for standard input.",
		Example: `  cairn import shop.cairn orders orders.csv
  cairn import shop.cairn logs 'logs/*.ndjson.gz'
  cairn import shop.cairn prices prices.txt --format csv -o delim=';' -o header=false`,
		Args: arguments(3, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			var imported db.Imported
			err := a.withDatabase(cmd.Context(), args[0], mayCreate, func(ctx context.Context, store *db.DB) error {
				return a.transfer(ctx, &flags, func(ctx context.Context, options *db.FileOptions) (_ string, err error) {
					var read, all atomic.Int64
					options.Progress = func(done, total int64) {
						read.Store(done)
						all.Store(total)
					}
					a.progress.show(gauge{func() (int64, int64) { return read.Load(), all.Load() }, size})
					imported, err = store.Import(ctx, args[1], args[2:], options)
					return fmt.Sprintf("imported %s into %s", texttable.Counted(imported.Rows, "row"), args[1]), err
				})
			})
			a.printReport(imported.FileReport)
			return err
		},
	}
	cmd.Flags().BoolVar(&flags.table.AddColumns, "add-columns", false, "add the columns that the table lacks")
	cmd.Flags().BoolVar(&flags.table.Upsert, "upsert", false, "replace the values of rows whose key exists")
	cmd.Flags().StringSliceVar(&flags.table.Key, "key", nil, "the `columns` of a new table's primary key")
	cmd.Flags().StringToStringVar(&flags.table.Dictionaries, "dictionary", nil, "a shared dictionary for a new column, as `column=name`; may be repeated")
	flags.add(cmd)
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	var flags fileFlags
	cmd := &cobra.Command{
		Use:   "export DB TABLE_OR_QUERY FILE",
		Short: "Write a table, a file or the result of a query to a file",
		Long:  "The format follows the extension. The file appears, or replaces an older one, only when it is whole.\nA FILE of - is standard output.",
		Example: `  cairn export shop.cairn orders orders.parquet
  cairn export shop.cairn "SELECT * FROM orders WHERE total > 100" large.csv.gz
  cairn export :memory: orders.csv orders.ndjson`,
		Args: arguments(3, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSession(cmd.Context(), args[0], onlyRead, func(ctx context.Context, s session) error {
				return a.transfer(ctx, &flags, func(ctx context.Context, options *db.FileOptions) (string, error) {
					ctx, rowsRead := rowGauge(ctx)
					a.progress.show(rowsRead)
					var rows int64
					err := s.withTableOrQuery(ctx, args[1], func(frame query.Frame) (err error) {
						rows, err = s.conn.Export(ctx, frame, args[2], options)
						return err
					})
					return fmt.Sprintf("exported %s to %s", texttable.Counted(rows, "row"), args[2]), err
				})
			})
		},
	}
	flags.add(cmd)
	return cmd
}

// withTableOrQuery takes text for the name of a table or file if there is one, and one word for a table's in any case.
func (s session) withTableOrQuery(ctx context.Context, text string, use func(query.Frame) error) error {
	tables, err := collect[string](ctx, s, "SHOW TABLES")
	isTable := slices.ContainsFunc(tables, func(name string) bool { return strings.EqualFold(name, text) })
	frame, sql := query.SQL(text), text
	switch info, missing := os.Stat(text); {
	case err != nil:
		return err
	case !isTable && missing == nil && info.Mode().IsRegular():
		return use(query.File(text))
	case isTable || len(strings.Fields(text)) == 1:
		frame, sql = query.Table(text), "FROM "+engine.QuoteName(text)
	}
	if s.remote == nil {
		return use(frame)
	}
	if _, err := frame.Statement(); err != nil { // it must be one query
		return err
	}
	return s.remote.Script(ctx, sql, use)
}
