package main

import (
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/column/texttable"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/textform"
)

// maintenance completes a command that works on a database that exists, and then says what it did.
func (a *app) maintenance(mode openMode, cmd *cobra.Command, work func(ctx context.Context, store *db.DB, args []string) (summary string, err error)) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withDatabase(cmd.Context(), args[0], mode, func(ctx context.Context, store *db.DB) error {
			ctx, rows := rowGauge(ctx)
			a.progress.show(rows)
			summary, err := work(ctx, store, args)
			if err == nil {
				a.note("%s", summary)
			}
			return err
		})
	}
	return cmd
}

func (a *app) checkCommand() *cobra.Command {
	return a.maintenance(onlyRead, &cobra.Command{
		Use:     "check DB",
		Short:   "Verify every segment, dictionary and key, and name what is damaged",
		Example: "  cairn check shop.cairn",
		Args:    arguments(1, 1),
	}, func(ctx context.Context, store *db.DB, _ []string) (string, error) {
		return "no damage found", store.Check(ctx)
	})
}

func (a *app) salvageCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "salvage DB DEST",
		Short: "Copy what is intact of a damaged database to a directory that is missing or empty",
		Long: "Copies what is provably intact of a damaged database into a new one, and lists what is not.\n" +
			"It never writes to DB.",
		Example: "  cairn salvage shop.cairn saved.cairn",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := a.options()
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			ctx, rows := rowGauge(ctx)
			a.progress.show(rows)
			defer a.progress.hide()
			report, err := db.Salvage(ctx, args[0], args[1], options)
			if err == nil {
				a.printSalvaged(report)
			}
			return err
		},
	}
}

func (a *app) printSalvaged(report db.SalvageReport) {
	for _, table := range slices.Sorted(maps.Keys(report.Rows)) {
		a.note("saved: %s of table %s", texttable.Counted(report.Rows[table], "row"), textform.QuoteName(table))
	}
	for _, lost := range report.Lost {
		a.note("lost: %s", lost)
	}
	if len(report.Lost) == 0 {
		a.note("nothing was lost")
	}
}

func diskBytes(folder string) (bytes int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil { // files come and go
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}

func (a *app) vacuumCommand() *cobra.Command {
	return a.maintenance(mustExist, &cobra.Command{
		Use:     "vacuum DB",
		Short:   "Erase deleted rows, and return their space to the file system",
		Example: "  cairn vacuum shop.cairn",
		Args:    arguments(1, 1),
	}, func(ctx context.Context, store *db.DB, _ []string) (string, error) {
		before := store.Stats().DiskBytes
		err := store.Vacuum(ctx)
		return size(before) + " before, " + size(store.Stats().DiskBytes) + " after", err
	})
}
