package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
)

// An openMode is the most that a command does to its database.
type openMode int

const (
	onlyRead openMode = iota
	mustExist
	mayCreate
)

// withDatabase opens a database for work, which Ctrl-C cancels.
func (a *app) withDatabase(ctx context.Context, path string, mode openMode, work func(context.Context, *db.DB) error) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	return a.open(path, mode, func(store *db.DB) error { return work(ctx, store) })
}

func (a *app) options() (options *db.Options, err error) {
	options = &db.Options{Threads: a.threads, AnyFile: true, Output: a.out}
	if a.memoryLimit != "" {
		if options.MemoryLimit, err = db.ParseSize(a.memoryLimit); err != nil {
			return nil, fmt.Errorf("--memory-limit: %w", err)
		}
	}
	return options, nil
}

// open removes a directory that it has created if work fails or leaves nothing in it.
func (a *app) open(path string, mode openMode, work func(*db.DB) error) (err error) {
	options, err := a.options()
	if err != nil {
		return err
	}
	options.MustExist, options.ReadOnly = mode == mustExist, a.readOnly || mode == onlyRead && path != db.InMemory
	created := missingFolders(path)
	store, err := db.Open(path, options)
	if errors.Is(err, db.ErrInUse) {
		return fmt.Errorf("%w\nA process that writes to a database has it to itself, and only those that use --read-only share one. "+
			"For sql, export and inspect to work meanwhile, have the writer call pgwire.Serve, or run cairn serve; or use a copy from DB.Backup", err)
	}
	if _, damaged := errors.AsType[*db.DamageError](err); damaged {
		return fmt.Errorf("%w\nNothing was changed. Restore a backup, or copy what is intact with: cairn salvage DB DEST", err)
	}
	if err != nil {
		return err
	}
	if torn := store.TornLog(); torn != nil {
		a.note("note: %v", torn)
	}
	err = work(store)
	a.progress.hide()
	unwanted := created != nil && (err != nil || isEmpty(store))
	if err = errors.Join(err, store.Close()); unwanted {
		err = errors.Join(err, os.RemoveAll(created[0]))
		for _, parent := range created[1:] {
			_ = os.Remove(parent) // fails, as it should, if the command wrote a file there
		}
	}
	return err
}

func isEmpty(store *db.DB) bool {
	const objects = "SELECT table_name FROM information_schema.tables UNION ALL SELECT name FROM cairn_dictionaries()"
	names, err := db.Collect[string](context.Background(), store, query.SQL(objects))
	return err == nil && len(names) == 0
}

// missingFolders returns the path, if nothing is there, and then those of its parents that are missing too.
func missingFolders(path string) (missing []string) {
	for folder := filepath.Clean(path); path != db.InMemory && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, folder)
	}
	return missing
}
