package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"time"
)

// BackupTo is Backup into a stream. If since is not nil, it starts with the mark of an earlier backup, and what that
// one has is left out. The result is the new backup's mark.
func (s *Store) BackupTo(ctx context.Context, w io.Writer, since io.Reader) (_ []byte, err error) {
	var parent, own *mark
	if since != nil {
		if parent, err = readMark(since); err != nil {
			return nil, fmt.Errorf("the earlier backup cannot be read: %w", err)
		}
	}
	err = s.withSnapshot(func(found *survey) error {
		if own, err = found.markSince(parent, int(s.format.Load())); err != nil {
			return err
		}
		return found.stream(ctx, w, own)
	})
	if err != nil {
		return nil, err
	}
	return own.encoded, nil
}

func (s *survey) markSince(parent *mark, format int) (*mark, error) {
	h, earlier := backupHeader{Taken: time.Now().UTC(), Format: format}, parent.byName()
	if parent != nil {
		h.Parent, h.ParentTaken = parent.id, parent.Taken
	}
	for _, name := range slices.Sorted(slices.Values(s.needed())) {
		f, err := s.describe(name, earlier[name])
		if err != nil {
			return nil, err
		}
		h.Files = append(h.Files, f)
	}
	return h.seal()
}

// describe finds out how much of a file an earlier backup has. An sstable never changes, and the others only grow.
func (s *survey) describe(name string, earlier backupFile) (f backupFile, err error) {
	info, err := s.dir.fs.Stat(s.dir.join(name))
	if err != nil {
		return f, err
	}
	f = backupFile{Name: name, Size: info.Size()}
	if i := s.sound.index(name); i >= 0 && !s.isClosedLog(name) {
		f.Size = s.sound[i].bytes
	}
	if f.Stamp, err = s.stamp(name, f.Size, info.ModTime()); err != nil || earlier.Size == 0 || earlier.Size > f.Size {
		return f, err
	}
	same, err := s.stamp(name, earlier.Size, info.ModTime())
	if same == earlier.Stamp {
		f.Kept = earlier.Size
	}
	return f, err
}

// isClosedLog reports whether a file is a log before the newest, whose trailer must be copied with it.
func (s *survey) isClosedLog(name string) bool {
	return logFiles.has(name) && name != s.logs[len(s.logs)-1].name
}

// stampedBytes of an sstable's end hold its index, its properties and its last values.
const stampedBytes = 16 << 10

// stamp hashes the first bytes of a file. So that an increment need not read all sstables, it knows one by its
// time of writing and its end, as rsync would. A restored database numbers new files as its original does, so a name is not enough.
func (s *survey) stamp(name string, size int64, written time.Time) (string, error) {
	hash, from := sha256.New(), int64(0)
	if sstableFiles.has(name) {
		fmt.Fprintln(hash, size, written.UnixNano())
		from = max(size-stampedBytes, 0)
	}
	err := s.copyRange(context.Background(), hash, name, from, size)
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}

func (s *survey) copyRange(ctx context.Context, w io.Writer, name string, from, to int64) error {
	if from == to {
		return nil
	}
	file, err := s.dir.fs.Open(s.dir.join(name))
	if err != nil {
		return err
	}
	return cmp.Or(copyExactly(w, cancellable{ctx, io.NewSectionReader(file, from, to-from)}, to-from), file.Close())
}

func (s *survey) stream(ctx context.Context, w io.Writer, m *mark) error {
	if _, err := w.Write(m.encoded); err != nil {
		return err
	}
	hash := sha256.New()
	for _, f := range m.Files {
		if err := s.copyRange(ctx, io.MultiWriter(w, hash), f.Name, f.Kept, f.Size); err != nil {
			return err
		}
	}
	_, err := w.Write(hash.Sum(nil))
	return err
}
