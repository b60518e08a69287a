package db

import (
	"context"
	"io"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn"
)

// Backup copies what has been committed to a directory that is missing or empty, while work goes on.
// The copy is a database like any other.
func (d *DB) Backup(ctx context.Context, path string) error {
	return d.do(ctx, func(ctx context.Context) error { return d.store.Backup(ctx, path) })
}

// BackupTo streams what has been committed to w, while work goes on. With a nil since the backup is whole. Otherwise since
// reads an earlier backup, or just its mark, and the new one is an increment with only what has changed.
//
// The mark that it returns is the start of the stream, about a hundred bytes for each file. Keep it for the next increment.
func (d *DB) BackupTo(ctx context.Context, w io.Writer, since io.Reader) (mark []byte, err error) {
	err = d.do(ctx, func(ctx context.Context) (err error) {
		mark, err = d.store.BackupTo(ctx, w, since)
		return err
	})
	return mark, err
}

// Restore makes a database in a directory that is missing or empty, of a whole backup from BackupTo and then each of its
// increments in order. It verifies the streams and then the database, and after an error leaves none. Of the options,
// MemoryLimit and Threads apply.
func Restore(ctx context.Context, path string, options *Options, chain ...io.Reader) (err error) {
	defer resource.Recover(&err)
	settled, err := options.withDefaults()
	switch {
	case err != nil:
		return err
	case path == "" || path == InMemory:
		return errNoDirectory
	}
	return txn.Restore(ctx, path, chain, txn.Options{Memory: resource.NewAccount(settled.MemoryLimit), Threads: settled.Threads})
}
