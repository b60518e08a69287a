package store

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// The versions of docs/format.md that this package reads. Each only adds to the one before.
const (
	oldestFormat  = 1
	currentFormat = 2
)

const (
	formatFile  = "CAIRN"
	formatDraft = "CAIRN.new"
	formatText  = "Cairn database, format %d\n"
)

func (d directory) writeFormat(version int) error {
	if err := d.writeFile(formatDraft, strings.NewReader(fmt.Sprintf(formatText, version))); err != nil {
		return err
	}
	if err := d.fs.Rename(d.join(formatDraft), d.join(formatFile)); err != nil {
		return err
	}
	return d.sync()
}

func (d directory) readFormat() (version int, _ error) {
	text, err := d.readFile(formatFile)
	if err != nil {
		return 0, err
	}
	if _, err := fmt.Sscanf(string(text), formatText, &version); err != nil {
		return 0, fmt.Errorf("%s is %w: its %s file names no format", d.path, ErrNotDatabase, formatFile)
	}
	if version < oldestFormat || version > currentFormat {
		return 0, fmt.Errorf("%s has format %d, and this version of Cairn reads only formats %d to %d", d.path, version, oldestFormat, currentFormat)
	}
	return version, nil
}

// Outdated reports whether the directory is marked with an older format than the current one.
func (s *Store) Outdated() bool { return s.format.Load() < currentFormat }

// Upgrade durably marks the directory with the current format, or returns why the store takes no writes. It must
// precede any record that an older version would misread. Segments that no record names need no upgrade.
func (s *Store) Upgrade() error {
	if err := s.Err(); err != nil || !s.Outdated() {
		return err
	}
	if err := s.allowWrites(); err != nil {
		return err
	}
	// The file is overwritten in place, since on Windows it holds the lock. One byte changes, so a crash cannot tear it.
	return s.use(func() error {
		file, err := s.dir.fs.OpenReadWrite(s.dir.join(formatFile), vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		_, err = file.WriteAt(fmt.Appendf(nil, formatText, currentFormat), 0)
		if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
			s.format.Store(currentFormat)
		}
		return err
	})
}
