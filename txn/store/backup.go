package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
)

// Backup copies the database, with every batch that is durable by now, into a directory that is
// missing or empty. Writes wait only while the files are linked into a snapshot.
func (s *Store) Backup(ctx context.Context, path string) error {
	target := directory{s.host, path}
	if names, err := target.list(); err != nil || len(names) > 0 {
		return cmp.Or(err, fmt.Errorf("%s is not empty", path))
	}
	snapshot := directory{fs: s.dir.fs}
	err := s.write(func() (err error) {
		if snapshot.path, err = s.dir.scratch(s.NewID()); err != nil {
			return err
		}
		// Pebble lists its tables first and copies its log last, so neither may change in between.
		s.changingFiles <- struct{}{}
		s.log.writing <- struct{}{}
		defer func() { <-s.log.writing; <-s.changingFiles }()
		return s.db.Checkpoint(snapshot.path)
	})
	if err != nil {
		return err
	}
	defer s.removeScratch(snapshot.path)
	// Close removes the snapshot. It must not be listed halfway through that, which would hide what is missing.
	var names []string
	if err := s.use(func() (err error) { names, err = snapshot.fs.List(snapshot.path); return err }); err != nil {
		return err
	}
	return snapshot.copyTo(ctx, target, names)
}

// copyTo writes the format file last, so that half a backup is never taken for a database.
func (d directory) copyTo(ctx context.Context, target directory, names []string) (err error) {
	if err := target.make(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			for _, name := range append([]string{formatFile, formatDraft}, names...) {
				_ = target.fs.Remove(target.join(name)) // most were never made
			}
		}
	}()
	for _, name := range names {
		file, err := d.fs.Open(d.join(name))
		if err != nil {
			return err
		}
		if err := cmp.Or(target.writeFile(name, cancellable{ctx, file}), file.Close()); err != nil {
			return err
		}
	}
	if err := target.sync(); err != nil {
		return err
	}
	return target.writeFormat()
}

type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.reader.Read(p)
}
