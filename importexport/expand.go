package importexport

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/importexport/internal/format"
)

const wildcards = "*?["

// An expansion turns paths, directories and patterns into the names of files.
type expansion struct {
	ctx  context.Context
	disk fileSystem
	// format, unless nil, is the only one that is taken from a directory.
	format *format.Format
	names  []string
}

func (e *expansion) add(path string) error {
	before := len(e.names)
	info, err := e.disk.stat(path)
	switch {
	case err == nil && info.IsDir():
		err = e.match(path, []string{"**", "*"}, true)
	case err == nil:
		e.names = append(e.names, path)
	case strings.ContainsAny(path, wildcards):
		fixed, _ := filepath.Split(path[:strings.IndexAny(path, wildcards)])
		err = e.match(filepath.Clean(fixed), strings.Split(filepath.ToSlash(path[len(fixed):]), "/"), false)
	}
	if err == nil && len(e.names) == before {
		return fmt.Errorf("%s: no file to read: %w", path, fs.ErrNotExist)
	}
	slices.Sort(e.names[before:])
	e.names = e.names[:before+len(slices.Compact(e.names[before:]))]
	return err
}

// match adds the files beneath dir that fit a pattern, of which ** is any number of directories.
// Hidden files, and with dataOnly all that are not data, match no wildcard.
func (e *expansion) match(dir string, pattern []string, dataOnly bool) error {
	entries, err := e.list(dir)
	if err != nil {
		return err
	}
	if pattern[0] == "**" && len(pattern) == 1 {
		pattern = []string{"**", "*"}
	}
	deep, rest := pattern[0] == "**", pattern
	for len(rest) > 1 && rest[0] == "**" {
		rest = rest[1:]
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if name[0] == '.' && !strings.HasPrefix(rest[0], ".") || dataOnly && name[0] == '_' {
			continue
		}
		if deep && entry.IsDir() { // not through links, which may form a loop
			if err := unlessGuarded(e.match(path, pattern, dataOnly)); err != nil {
				return err
			}
		}
		matched, err := filepath.Match(rest[0], name)
		if err != nil {
			return fmt.Errorf("%s: %w", rest[0], err)
		}
		if matched && (!dataOnly || e.isData(name)) {
			if err := e.take(path, rest[1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// take adds a path that matched, or goes on into it with what is left of the pattern.
func (e *expansion) take(path string, left []string) error {
	info, err := e.disk.stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir() && len(left) > 0:
		return unlessGuarded(e.match(path, left, false))
	case info.Mode().IsRegular() && len(left) == 0:
		e.names = append(e.names, path)
	}
	return nil
}

func (e *expansion) isData(name string) bool {
	extension, _ := splitExtension(name)
	f := formatNamed(extension)
	return f != nil && extension != "txt" && (e.format == nil || f == e.format)
}

func (e *expansion) list(dir string) ([]fs.DirEntry, error) {
	if err := e.ctx.Err(); err != nil {
		return nil, err
	}
	if info, err := e.disk.stat(dir); err != nil || !info.IsDir() { // opening a pipe would wait
		return nil, err
	}
	file, err := e.disk.open(dir, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	return entries, pathError(dir, err)
}
