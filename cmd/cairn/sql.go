package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/db"
)

func (a *app) sqlCommand() *cobra.Command {
	var format outputFormat
	cmd := &cobra.Command{
		Use:   "sql DB [SQL]",
		Short: "Run SQL",
		Long: "Runs statements, and stops at the first that fails. Without SQL it reads a script from standard input,\n" +
			"or starts a shell on a terminal. Only statements that return rows print anything.",
		Example: `  cairn sql shop.cairn "SELECT * FROM orders LIMIT 5"
  cairn sql :memory: "SELECT count(*) FROM 'orders.csv'" --format json
  cairn sql shop.cairn < report.sql`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && terminalWidth(a.in) > 0 {
				var lost error // a terminal that fails must not take a new database's commits with it
				err := a.connect(cmd.Context(), args[0], mayCreate, func(s session) error {
					lost = a.shell(cmd.Context(), s, format)
					return nil
				})
				return errors.Join(lost, err)
			}
			if len(args) == 1 {
				script, err := io.ReadAll(a.in)
				if err != nil {
					return err
				}
				args = append(args, strings.TrimPrefix(string(script), "\uFEFF"))
			}
			return a.withSession(cmd.Context(), args[0], mayCreate, func(ctx context.Context, s session) error {
				if err := a.runScript(ctx, s, args[1], format); err != nil || !s.inTransaction() {
					return err
				}
				return errUncommitted
			})
		},
	}
	format.addFlag(cmd)
	return cmd
}

var errUncommitted = errors.New("the SQL ended without COMMIT, so its open transaction was rolled back")

func (a *app) runScript(ctx context.Context, s session, script string, format outputFormat) error {
	ctx, rowsRead := rowGauge(ctx)
	a.progress.show(rowsRead)
	defer a.progress.hide()
	return s.script(ctx, script, func(rows *db.Rows) error {
		err := a.print(ctx, rows, format)
		if err == nil && s.remote != nil {
			a.printReport(s.remote.FileReport())
		}
		if err == nil {
			a.progress.show(rowsRead.fromNow())
		}
		return err
	})
}
