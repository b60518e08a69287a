package txn

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/cairn/cairn/txn/internal/store"
)

// Backup copies what has been committed to a directory that is missing or empty, while work goes on.
func (db *DB) Backup(ctx context.Context, path string) error {
	if err := db.store.Backup(ctx, path); err != nil {
		return fmt.Errorf("backing up to %s: %w", path, err)
	}
	return nil
}

// BackupTo is Backup into a stream, which is an increment if since reads an earlier one or its mark. It returns the new mark.
func (db *DB) BackupTo(ctx context.Context, w io.Writer, since io.Reader) (mark []byte, err error) {
	if mark, err = db.store.BackupTo(ctx, w, since); err != nil {
		return nil, fmt.Errorf("backing up: %w", err)
	}
	return mark, nil
}

// Restore makes a database of a chain of streams, in a directory that is missing or empty, and checks it.
func Restore(ctx context.Context, path string, chain []io.Reader, options Options) error {
	options.ReadOnly = true
	err := store.Restore(ctx, options.fs, path, chain, func() error {
		db, err := Open(path, options)
		if err != nil {
			return err
		}
		return cmp.Or(db.Check(ctx), db.Close())
	})
	if err != nil {
		return fmt.Errorf("restoring to %s: %w", path, err)
	}
	return nil
}
