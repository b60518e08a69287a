package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Backup copies the database, with every batch that is durable by now, into a directory that is
// missing or empty. Writes wait only while the files are linked into a snapshot.
func (s *Store) Backup(ctx context.Context, path string) error {
	target := directory{s.host, path}
	if err := target.checkVacant(); err != nil {
		return err
	}
	return s.withSnapshot(func(found *survey) error { return found.copyTo(ctx, target, int(s.format.Load())) })
}

// BackingUp reports whether a backup may hold links to files that the store has replaced.
func (s *Store) BackingUp() bool { return s.backups.Load() > 0 }

// withSnapshot calls read with files that hold every durable batch, and that do not change meanwhile.
func (s *Store) withSnapshot(read func(*survey) error) error {
	s.backups.Add(1)
	defer s.backups.Add(-1)
	source := s.dir
	if !s.readOnly {
		var err error
		if source, err = s.snapshot(); err != nil {
			return err
		}
		defer s.removeScratch(source.path)
	}
	// Close removes the snapshot. It must not be listed halfway through that, which would hide what is missing.
	var found *survey
	if err := s.use(func() (err error) { found, err = source.verify(); return err }); err != nil {
		return err
	}
	return read(found)
}

// checkVacant refuses a place for a new database that has files, or lies within an open database.
func (d directory) checkVacant() error {
	if names, err := d.list(); err != nil || len(names) > 0 {
		return cmp.Or(err, errors.New("the directory is not empty"))
	}
	if d.fs == vfs.Default {
		return CheckOutside(d.path)
	}
	return nil
}

func (s *Store) snapshot() (snapshot directory, err error) {
	snapshot.fs = s.dir.fs
	err = s.write(func() (err error) {
		if snapshot.path, err = s.dir.scratch(s.NewID()); err != nil {
			return err
		}
		// Pebble lists its tables first and copies its log last, so neither may change in between.
		s.changingFiles <- struct{}{}
		s.log.writing <- struct{}{}
		defer func() { <-s.log.writing; <-s.changingFiles }()
		return s.db.Checkpoint(snapshot.path)
	})
	return snapshot, err
}

// copyTo writes the format file last, so that half a backup is never taken for a database.
func (s *survey) copyTo(ctx context.Context, target directory, format int) (err error) {
	if err := target.make(); err != nil {
		return err
	}
	names := s.needed()
	defer func() {
		if err != nil {
			for _, name := range append([]string{formatFile, formatDraft, syncedFile}, names...) {
				_ = target.fs.Remove(target.join(name)) // most were never made
			}
		}
	}()
	for _, name := range names {
		if err := s.copyFile(ctx, name, target); err != nil {
			return err
		}
	}
	if err := cmp.Or(target.writeFile(syncedFile, bytes.NewReader(s.sound.encode(nil))), target.sync()); err != nil {
		return err
	}
	return target.writeFormat(format)
}

// copyFile leaves out what follows the last record of the newest log.
func (s *survey) copyFile(ctx context.Context, name string, target directory) error {
	file, err := s.dir.fs.Open(s.dir.join(name))
	if err != nil {
		return err
	}
	var contents io.Reader = file
	if n := len(s.logs); n > 0 && s.logs[n-1].name == name {
		contents = io.LimitReader(file, s.logs[n-1].end)
	}
	return cmp.Or(target.writeFile(name, cancellable{ctx, contents}), file.Close())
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
