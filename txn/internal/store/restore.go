package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Restore makes a database of a whole backup and its increments, in a directory that is missing or empty. A reader may
// hold several, one after another. The format file is written last, and then check is called. If a stream is at fault
// the directory is left as it was. If check finds damage, the other files stay for salvage.
func Restore(ctx context.Context, host FS, path string, chain []io.Reader, check func() error) (err error) {
	r := &restorer{dir: directory{cmp.Or(host, vfs.Default), path}}
	if err := r.dir.checkVacant(); err != nil {
		return err
	}
	_, err = r.dir.fs.Stat(path)
	r.madeDir = errors.Is(err, fs.ErrNotExist)
	if err := r.dir.make(); err != nil {
		return err
	}
	if err := r.restore(ctx, chain); err != nil {
		return errors.Join(err, r.undo())
	}
	err = check()
	if _, damaged := errors.AsType[*DamageError](err); damaged {
		err = fmt.Errorf("the backup is whole, but its database was damaged; the files are left for salvage: %w", err)
		return errors.Join(err, r.dir.fs.Remove(r.dir.join(formatFile)), r.dir.sync())
	} else if err != nil {
		return errors.Join(err, r.undo())
	}
	return nil
}

type restorer struct {
	dir     directory
	madeDir bool
	last    *mark
	applied int
}

func (r *restorer) restore(ctx context.Context, chain []io.Reader) error {
	for _, reader := range chain {
		stream := bufio.NewReaderSize(cancellable{ctx, reader}, 256<<10)
		for more := true; more; {
			if err := r.apply(stream); err != nil {
				return fmt.Errorf("backup %d of the chain: %w", r.applied+1, err)
			}
			_, err := stream.Peek(1)
			if more = err == nil; !more && !errors.Is(err, io.EOF) {
				return err
			}
		}
	}
	if r.last == nil {
		return errors.New("no backup was given")
	}
	var whole syncedLengths
	for _, f := range r.last.Files {
		if logFiles.has(f.Name) || manifestFiles.has(f.Name) {
			whole = append(whole, syncedLength{f.Name, f.Size})
		}
	}
	if err := cmp.Or(r.dir.writeFile(syncedFile, bytes.NewReader(whole.encode(nil))), r.dir.sync()); err != nil {
		return err
	}
	return r.dir.writeFormat(r.last.Format)
}

// apply turns the files of the last backup into those of the next.
func (r *restorer) apply(stream io.Reader) error {
	m, err := readMark(stream)
	if err != nil {
		return err
	}
	if err := r.checkOrder(m); err != nil {
		return err
	}
	had, wanted := r.last.byName(), m.byName()
	for name := range had {
		if wanted[name].Kept == 0 {
			if err := r.dir.fs.Remove(r.dir.join(name)); err != nil {
				return err
			}
		}
	}
	hash := sha256.New()
	for _, f := range m.Files {
		if f.Kept > 0 && f.Kept != had[f.Name].Size {
			return fmt.Errorf("it needs %d bytes of %s, which the backup before it lacks", f.Kept, f.Name)
		}
		if err := r.extend(f, io.TeeReader(stream, hash)); err != nil {
			return err
		}
	}
	var sum bytes.Buffer
	if err := copyExactly(&sum, stream, sha256.Size); err != nil {
		return err
	}
	if !bytes.Equal(sum.Bytes(), hash.Sum(nil)) {
		return errors.New("its contents do not match their checksum")
	}
	r.last, r.applied = m, r.applied+1
	return nil
}

func (r *restorer) checkOrder(m *mark) error {
	at := func(t time.Time) string { return t.Format(time.RFC3339Nano) }
	switch {
	case r.last == nil && m.Parent != "":
		return fmt.Errorf("it is an increment of a backup taken at %s, and a chain starts with a whole backup", at(m.ParentTaken))
	case r.last != nil && m.Parent == "":
		return errors.New("it is a whole backup, which can only come first")
	case r.last != nil && m.Parent != r.last.id:
		return fmt.Errorf("it is an increment of a backup taken at %s, but follows one taken at %s: the order is wrong, or one is missing", at(m.ParentTaken), at(r.last.Taken))
	}
	return nil
}

// extend writes the bytes of a file that a stream has.
func (r *restorer) extend(f backupFile, stream io.Reader) (err error) {
	var file vfs.File
	switch {
	case f.Kept == 0:
		file, err = r.dir.create(r.dir.join(f.Name))
	case f.Kept < f.Size:
		file, err = r.dir.fs.OpenReadWrite(r.dir.join(f.Name), vfs.WriteCategoryUnspecified)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return cmp.Or(copyExactly(io.NewOffsetWriter(file, f.Kept), stream, f.Size-f.Kept), file.Sync(), file.Close())
}

// undo removes the format file first, so that what an error or a crash leaves is no database.
func (r *restorer) undo() error {
	if err := r.dir.fs.Remove(r.dir.join(formatFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	names, err := r.dir.list()
	err = cmp.Or(err, r.dir.sync())
	for _, name := range names {
		err = cmp.Or(err, r.dir.fs.Remove(r.dir.join(name)))
	}
	if err == nil && r.madeDir {
		err = r.dir.fs.Remove(r.dir.path)
	}
	return err
}
