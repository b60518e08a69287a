package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/db"
)

// standardStream stands for standard input or output in the place of a path.
const standardStream = "-"

func (a *app) backupCommand() *cobra.Command {
	var since, mark string
	cmd := a.maintenance(onlyRead, &cobra.Command{
		Use:   "backup DB DEST",
		Short: "Copy a database to a directory that is missing or empty, or stream it to standard output with -",
		Example: `  cairn backup shop.cairn backups/monday.cairn
  cairn backup shop.cairn - > monday.backup
  cairn backup shop.cairn - --since monday.backup > tuesday.backup`,
		Args: arguments(2, 2),
	}, func(ctx context.Context, store *db.DB, args []string) (string, error) {
		if args[1] == standardStream {
			return a.streamBackup(ctx, store, since, mark)
		}
		if since != "" || mark != "" {
			return "", errors.New("--since and --mark are for a stream: give - as DEST")
		}
		total := store.Stats().DiskBytes
		a.progress.show(gauge{func() (int64, int64) { return diskBytes(args[1]), total }, size})
		return "copied to " + args[1], store.Backup(ctx, args[1])
	})
	cmd.Flags().StringVar(&since, "since", "", "stream only what has changed since the backup or the mark in this `file`")
	cmd.Flags().StringVar(&mark, "mark", "", "save this backup's mark in a small `file`, which --since takes in its place")
	return cmd
}

func (a *app) streamBackup(ctx context.Context, store *db.DB, sincePath, markPath string) (summary string, err error) {
	if a.out.width() > 0 {
		return "", errors.New("a backup is not written to a terminal: redirect standard output")
	}
	var since io.Reader
	if sincePath != "" {
		file, err := os.Open(sincePath)
		if err != nil {
			return "", err
		}
		defer file.Close()
		since = file
	}
	out, total := &countingWriter{to: a.out.raw}, store.Stats().DiskBytes
	a.progress.show(gauge{func() (int64, int64) { return out.bytes.Load(), total }, size})
	mark, err := store.BackupTo(ctx, out, since)
	if err == nil && markPath != "" {
		err = os.WriteFile(markPath, mark, 0o600)
	}
	return "streamed " + size(out.bytes.Load()), err
}

type countingWriter struct {
	to    io.Writer
	bytes atomic.Int64
}

func (w *countingWriter) Write(data []byte) (int, error) {
	n, err := w.to.Write(data)
	w.bytes.Add(int64(n))
	return n, err
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore DEST [BACKUP...]",
		Short: "Make a database of a streamed backup and its increments",
		Long: "Makes a database in a directory that is missing or empty, of a whole backup and then each of its increments in order.\n" +
			"With no BACKUP, or with -, it reads them from standard input.",
		Example: `  cairn restore shop.cairn monday.backup tuesday.backup
  cat monday.backup tuesday.backup | cairn restore shop.cairn`,
		Args: arguments(1, 1<<20),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := a.options()
			if err != nil {
				return err
			}
			if len(args) == 1 {
				args = append(args, standardStream)
			}
			var chain []io.Reader
			for _, path := range args[1:] {
				if path == standardStream {
					if terminalWidth(a.in) > 0 {
						return errors.New("a backup is not read from a terminal: name its file, or redirect standard input")
					}
					chain = append(chain, a.in)
					continue
				}
				file, err := os.Open(path)
				if err != nil {
					return err
				}
				defer file.Close()
				chain = append(chain, file)
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			a.progress.show(gauge{func() (int64, int64) { return diskBytes(args[0]), 0 }, size})
			defer a.progress.hide()
			if err := db.Restore(ctx, args[0], options, chain...); err != nil {
				return cmp.Or(ctx.Err(), err)
			}
			a.note("restored to %s, and no damage found", args[0])
			return nil
		},
	}
}
