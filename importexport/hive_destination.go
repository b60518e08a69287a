package importexport

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/textform"
)

const (
	appendOption    = "append"
	overwriteOption = "overwrite"
	replaceOption   = "overwrite_or_ignore"
	patternOption   = "filename_pattern"
)

// A destination is the directory of a partitioned export, and the hidden one in which that is prepared.
type destination struct {
	disk            fileSystem
	path, temporary string
	// appends and overwrites say what happens to a directory that is not empty. Both are false for any other.
	appends, overwrites bool
	// replaces goes with appends, and lets new files take the place of older ones.
	replaces bool
	// The name of each file comes from pattern, or else begins with stem. It ends in suffix.
	pattern, stem, suffix string
	// names has the names in the directories to which partitions have been appended.
	names map[string]map[string]bool
}

func hiddenName(dir string) string { return filepath.Join(dir, ".cairn-"+rand.Text()+".tmp") }

// newDestination checks that an export in a format, with some keys, may go to a path, and makes the hidden directory.
func newDestination(disk fileSystem, out *format.Output, f *format.Format, keys []string) (*destination, error) {
	if out.Name == StreamPath {
		return nil, errors.New("a partitioned export goes to a directory, not to a stream")
	}
	d := &destination{disk: disk, path: filepath.Clean(disk.target(filepath.Clean(out.Name))), stem: "data", names: make(map[string]map[string]bool)}
	appends, overwrites := out.Options.Bool(false, appendOption), out.Options.Bool(false, overwriteOption)
	d.replaces, d.pattern, d.suffix = out.Options.Bool(false, replaceOption), out.Options.Text("", patternOption), partitionSuffix(f, out)
	switch {
	case appends && overwrites:
		out.Options.Fail(appendOption, "cannot go with %s", overwriteOption)
	case d.replaces && (appends || overwrites):
		out.Options.Fail(replaceOption, "cannot go with %s or %s", appendOption, overwriteOption)
	case d.pattern == "":
	case isHidden(d.pattern) || escapedBytes.Meets([]byte(strings.NewReplacer("{i}", "", "{uuid}", "").Replace(d.pattern))):
		out.Options.Fail(patternOption, "must be a plain name that is not hidden, in which {i} and {uuid} are replaced, not %s", textform.QuoteText(d.pattern))
	case appends && !strings.Contains(d.pattern, "{uuid}"):
		out.Options.Fail(patternOption, "needs {uuid} to go with %s, or files would be replaced", appendOption)
	}
	info, err := disk.stat(d.path)
	var entries []fs.DirEntry
	if err == nil {
		entries, err = disk.list(d.path)
	}
	switch d.temporary = hiddenName(filepath.Dir(d.path)); {
	case out.Options.Failure() != nil:
		return nil, out.Options.Failure()
	case errors.Is(err, fs.ErrNotExist), err == nil && info.IsDir() && len(entries) == 0:
		err = nil
	case err != nil:
	case info.IsDir() && appends:
		// The time keeps the files in the order of their exports, and the random part keeps concurrent ones apart.
		d.appends, d.temporary = true, hiddenName(d.path)
		d.stem = fmt.Sprintf("data_%d_%s", time.Now().UnixMicro(), rand.Text()[:8])
		err = d.checkAppend(d.path, f, keys)
	case info.IsDir() && d.replaces:
		d.appends, d.temporary, err = true, hiddenName(d.path), d.checkAppend(d.path, f, keys)
	case info.IsDir() && overwrites:
		d.overwrites, err = true, d.checkOverwrite(entries)
	default:
		err = fmt.Errorf("%s: a partitioned export needs a directory that is missing or empty, or else the option %s or %s", d.path, appendOption, overwriteOption)
	}
	if err == nil {
		err = pathError(d.path, disk(func(dir directory) error { return dir.Mkdir(d.temporary, 0o777) }))
	}
	return d, err
}

// fileName names the file of that number within a partition.
func (d *destination) fileName(number int) string {
	if d.pattern == "" {
		return fmt.Sprintf("%s_%05d%s", d.stem, number, d.suffix)
	}
	pattern := d.pattern
	if !strings.Contains(pattern, "{i}") && !strings.Contains(pattern, "{uuid}") {
		pattern += "{i}"
	}
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	uuid := fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	return strings.NewReplacer("{i}", strconv.Itoa(number), "{uuid}", uuid).Replace(pattern) + d.suffix
}

// removeReplaced removes from a partition the older files with default names that no new file has taken the place of.
// They are left if the older export had more files, or if DuckDB wrote it, which does not pad the numbers.
func (d *destination) removeReplaced(dir string, written []fs.DirEntry) error {
	entries, err := d.disk.list(dir)
	for _, entry := range entries {
		number, hasStem := strings.CutPrefix(entry.Name(), d.stem+"_")
		number, hasSuffix := strings.CutSuffix(number, d.suffix)
		isNew := slices.ContainsFunc(written, func(e fs.DirEntry) bool { return e.Name() == entry.Name() })
		if err == nil && hasStem && hasSuffix && strings.Trim(number, "0123456789") == "" && !isNew {
			err = d.disk(func(parent directory) error { return parent.Remove(filepath.Join(dir, entry.Name())) })
		}
	}
	return err
}

// checkAppend follows one branch of the directory, and requires the keys and the format of the export.
func (d *destination) checkAppend(dir string, f *format.Format, keys []string) error {
	entries, err := d.disk.list(dir)
	below := ""
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		extension, _ := splitExtension(name)
		key, _, isPartition := strings.Cut(name, "=")
		switch named := formatNamed(extension); {
		case isHidden(name):
		case entry.IsDir() && isPartition && len(keys) > 0 && strings.EqualFold(hiveUnescape(key), keys[0]):
			below = path
		case entry.IsDir() && isPartition, !entry.IsDir() && named != nil && extension != "txt" && (len(keys) > 0 || !sameReader(named, f)):
			return fmt.Errorf("%s: cannot append, since %s has other keys or another format than this export", d.path, path)
		}
	}
	if below == "" {
		return err
	}
	return d.checkAppend(below, f, keys[1:])
}

// checkOverwrite keeps a mistyped path from emptying a directory that is no export.
func (d *destination) checkOverwrite(entries []fs.DirEntry) error {
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && !strings.Contains(name, "=") && !strings.HasPrefix(name, ".cairn-") || !entry.IsDir() && !isHidden(name) {
			return fmt.Errorf("%s: cannot overwrite, since %s is not a partition; move it away, or remove the directory", d.path, textform.QuoteText(name))
		}
	}
	return nil
}

// commit gives the hidden directory's files, in the directories listed, their place.
func (d *destination) commit(directories map[string]bool) error {
	if d.appends {
		return pathError(d.path, d.moveFiles(slices.Sorted(maps.Keys(directories))))
	}
	for path := range directories {
		d.disk.syncDirectory(filepath.Join(d.temporary, path))
	}
	old := hiddenName(filepath.Dir(d.path))
	err := d.disk(func(dir directory) error {
		if d.overwrites {
			if err := dir.Rename(d.path, old); err != nil {
				return err
			}
		} else if info, err := dir.Stat(d.path); err == nil && info.IsDir() {
			_ = dir.Remove(d.path) // if it is no longer empty it stays, and the renaming fails
		}
		err := dir.Rename(d.temporary, d.path)
		if err != nil && d.overwrites {
			err = errors.Join(err, dir.Rename(old, d.path))
		}
		return err
	})
	d.disk.syncDirectory(filepath.Dir(d.path))
	if err == nil && d.overwrites {
		d.remove(old)
	}
	return pathError(d.path, err)
}

// moveFiles takes the directories parents first. After a failure it removes the files that it has moved, unless they
// may have replaced others.
func (d *destination) moveFiles(directories []string) (err error) {
	var moved []string
	defer func() {
		for i := 0; err != nil && !d.replaces && i < len(moved); i++ {
			d.remove(moved[i])
		}
		d.discard()
	}()
	for _, path := range directories {
		from, to := filepath.Join(d.temporary, path), filepath.Join(d.path, path)
		entries, err := d.disk.list(from)
		if err == nil && path != "." {
			err = d.makePartition(to)
		}
		for _, entry := range entries {
			if name := entry.Name(); err == nil && !entry.IsDir() {
				moved = append(moved, filepath.Join(to, name))
				err = d.disk(func(dir directory) error { return dir.Rename(filepath.Join(from, name), filepath.Join(to, name)) })
			}
		}
		if err == nil && d.replaces && d.pattern == "" && len(entries) > 0 && !entries[0].IsDir() {
			err = d.removeReplaced(to, entries)
		}
		if err != nil {
			return err
		}
	}
	for _, path := range directories {
		d.disk.syncDirectory(filepath.Join(d.path, path))
	}
	return nil
}

var errLetterCase = errors.New("two partitions differ only in letter case, which this file system ignores")

// makePartition makes a directory unless there is one of exactly that name.
func (d *destination) makePartition(path string) error {
	err := d.disk(func(dir directory) error { return dir.Mkdir(path, 0o777) })
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	parent := filepath.Dir(path)
	if !d.names[parent][filepath.Base(path)] { // another export may have made it since the last listing
		entries, err := d.disk.list(parent)
		if err != nil {
			return err
		}
		d.names[parent] = make(map[string]bool, len(entries))
		for _, entry := range entries {
			d.names[parent][entry.Name()] = true
		}
	}
	if d.names[parent][filepath.Base(path)] {
		return nil
	}
	return pathError(path, errLetterCase)
}

func (d *destination) discard() { d.remove(d.temporary) }

// remove reports nothing: it follows a failure that has been reported, or clears what is hidden.
func (d *destination) remove(path string) {
	_ = d.disk(func(dir directory) error { return dir.RemoveAll(path) })
}
