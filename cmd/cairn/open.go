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

type openMode bool

const (
	mustExist openMode = false
	mayCreate openMode = true
)

// withDatabase opens a database for work, which Ctrl-C cancels.
func (a *app) withDatabase(ctx context.Context, path string, mode openMode, work func(context.Context, *db.DB) error) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	return a.open(path, mode, func(store *db.DB) error { return work(ctx, store) })
}

// open removes a directory that it has created if work fails or leaves nothing in it.
func (a *app) open(path string, mode openMode, work func(*db.DB) error) (err error) {
	options := &db.Options{Threads: a.threads, AnyFile: true, Output: a.out, MustExist: mode == mustExist && path != db.InMemory}
	if a.memoryLimit != "" {
		if options.MemoryLimit, err = db.ParseSize(a.memoryLimit); err != nil {
			return fmt.Errorf("--memory-limit: %w", err)
		}
	}
	created := missingFolders(path)
	store, err := db.Open(path, options)
	if errors.Is(err, db.ErrInUse) {
		return fmt.Errorf("%w\nOne process at a time can use a database. To query it meanwhile, have that process call Backup, and open the copy", err)
	}
	if err != nil {
		return err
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
