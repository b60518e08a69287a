package importexport

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/importexport/internal/format"
)

const wildcards = "*?["

// An expansion is the files that one path means. A directory is the pattern of all that lies beneath it,
// and so is a directory that a pattern matches.
type expansion struct {
	ctx  context.Context
	disk fileSystem
	path string
	// named says that the path is itself the one file, which is read whatever it is called.
	named bool
	// names are the candidates. hidden has the files that would be but for a first _, and passed what else is left out.
	names, hidden, passed []string
}

func expand(ctx context.Context, disk fileSystem, path string) (*expansion, error) {
	e := &expansion{ctx: ctx, disk: disk, path: path}
	info, err := disk.stat(path)
	switch {
	case err == nil && info.IsDir():
		err = e.match(path, []string{"**"})
	case err == nil:
		e.names, e.named = []string{path}, true
	case strings.ContainsAny(path, wildcards):
		fixed, _ := filepath.Split(path[:strings.IndexAny(path, wildcards)])
		err = e.match(filepath.Clean(fixed), strings.Split(strings.TrimRight(filepath.ToSlash(path[len(fixed):]), "/"), "/"))
	}
	e.names = sortedSet(e.names)
	return e, err
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// isHidden reports whether a name is one of those that Spark and Hive keep for markers, checksums and work in progress.
func isHidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, "._COPYING_")
}

// match adds the files beneath dir that fit a pattern, of which ** is any number of directories.
// A hidden name matches only a part of the pattern that begins as it does.
func (e *expansion) match(dir string, pattern []string) error {
	entries, err := e.list(dir)
	if err != nil {
		return err
	}
	deep, rest := pattern[0] == "**", pattern
	for len(rest) > 1 && rest[0] == "**" {
		rest = rest[1:]
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		matched, err := filepath.Match(rest[0], name)
		descends := deep && entry.IsDir() // not through links, which may form a loop
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", rest[0], err)
		case !matched && !descends:
			continue
		case isHidden(name) && (!matched || !isHidden(rest[0]) && rest[0] != name):
			e.hide(path, entry)
			continue
		case descends:
			err = unlessGuarded(e.match(path, pattern))
		}
		if err == nil && matched && (!descends || rest[0] != "**") {
			err = e.take(path, rest[1:], rest[0] != "**")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *expansion) hide(path string, entry fs.DirEntry) {
	switch {
	case entry.Name()[0] == '.':
	case entry.IsDir() || entry.Name()[0] != '_':
		e.passed = append(e.passed, path)
	default:
		e.hidden = append(e.hidden, path)
	}
}

// take adds a path that matched or, if it is a directory to enter, goes on with what is left of the pattern.
func (e *expansion) take(path string, left []string, enter bool) error {
	info, err := e.disk.stat(path)
	switch {
	case err != nil && len(left) > 0:
		return err
	case err != nil: // such as a broken link, which fails the statement only if it is chosen
		e.names = append(e.names, path)
	case info.IsDir() && len(left) > 0:
		return unlessGuarded(e.match(path, left))
	case info.IsDir() && enter:
		return unlessGuarded(e.match(path, []string{"**"}))
	case len(left) > 0:
	case info.Mode().IsRegular():
		e.names = append(e.names, path)
	default:
		e.passed = append(e.passed, path)
	}
	return nil
}

func (e *expansion) list(dir string) ([]fs.DirEntry, error) {
	if err := e.ctx.Err(); err != nil {
		return nil, err
	}
	return e.disk.list(dir)
}

func (disk fileSystem) list(dir string) ([]fs.DirEntry, error) {
	if info, err := disk.stat(dir); err != nil || !info.IsDir() { // opening a pipe would wait
		return nil, err
	}
	var entries []fs.DirEntry
	err := disk(func(d directory) (err error) {
		entries, err = fs.ReadDir(d, dir)
		return err
	})
	return entries, pathError(dir, err)
}

var (
	// serialExtension matches no extension, and those that number a file, as in part-0.c000 and app.log.1.
	serialExtension = regexp.MustCompile(`^(c?\d+([-_].*)?)?$`)
	documentName    = regexp.MustCompile(`(?i)^(readme|licen[cs]e|copying|notice|changelog|makefile|manifest|\w*sums)$`)
)

// namedFormat returns the format of a candidate's extension, if any. Among other files, a .txt is likelier a note than data.
func (e *expansion) namedFormat(name string) *format.Format {
	if extension, _ := splitExtension(name); extension != "txt" || e.named {
		return formatNamed(extension)
	}
	return nil
}

// isData reports whether a candidate is in a format: by its extension, by its first bytes or, for text, by having no extension.
func (e *expansion) isData(name string, f *format.Format) bool {
	if named := e.namedFormat(name); named != nil {
		return sameReader(named, f)
	}
	extension, _ := splitExtension(name)
	s := e.disk.signatureOf(name)
	if !f.Text {
		return s.format != nil && sameReader(s.format, f)
	}
	return s.refuse(name, f) == nil && serialExtension.MatchString(extension) && !documentName.MatchString(filepath.Base(name))
}

// mayBeData reports whether a candidate is neither a document nor, unless the pattern asks for its extension, in another format.
func (e *expansion) mayBeData(name string, _ *format.Format) bool {
	stem, _, _ := strings.Cut(filepath.Base(name), ".")
	return !documentName.MatchString(stem) && (e.namedFormat(name) == nil || filepath.Ext(e.path) == filepath.Ext(name))
}

// choose keeps the candidates that are data in a format or, if none is, those that may be: *.log means the logs.
func (e *expansion) choose(f *format.Format) {
	if e.named {
		return
	}
	var data, others []string
	for _, fits := range []func(string, *format.Format) bool{e.isData, e.mayBeData} {
		data, others = nil, nil
		for _, name := range e.names {
			if fits(name, f) {
				data = append(data, name)
			} else {
				others = append(others, name)
			}
		}
		if len(data) > 0 {
			break
		}
	}
	e.names, e.passed = data, append(e.passed, others...)
	for _, name := range e.hidden {
		if named := e.namedFormat(name); named != nil && sameReader(named, f) {
			e.passed = append(e.passed, name)
		}
	}
}

// findFiles returns the files that some paths mean, and their format, unless that is declared. It notes what it passes over.
func (o *Opener) findFiles(ctx context.Context, paths []string, f *format.Format, note func(string)) (_ *format.Format, names []string, err error) {
	expansions := make([]*expansion, len(paths))
	for i, path := range paths {
		if o.isInput(path) {
			expansions[i] = &expansion{disk: forbidden, names: []string{path}, named: true}
		} else if expansions[i], err = expand(ctx, o.disk, path); err != nil {
			return nil, nil, err
		} else if len(expansions[i].names) == 0 {
			return nil, nil, fmt.Errorf("%s: no file to read: %w", path, fs.ErrNotExist)
		}
	}
	if f == nil {
		if f, err = commonFormat(expansions); err != nil {
			return nil, nil, err
		}
	}
	for _, e := range expansions {
		e.choose(f)
		if len(e.names) == 0 {
			return nil, nil, fmt.Errorf("%s: no %s file to read: %w", e.path, f.Name, fs.ErrNotExist)
		}
		if len(e.passed) > 0 {
			note(e.describePassed(f))
		}
		names = append(names, e.names...)
	}
	return f, names, nil
}

// commonFormat returns the one format that the extensions of the candidates name or else that their bytes show.
func commonFormat(expansions []*expansion) (f *format.Format, err error) {
	var first string
	for _, e := range expansions {
		for _, name := range e.names {
			named := e.namedFormat(name)
			if extension, _ := splitExtension(name); named == nil && e.named && !serialExtension.MatchString(extension) && e.disk.signatureOf(name).format == nil {
				return formatOf(name)
			}
			switch {
			case named == nil:
			case f == nil:
				f, first = named, name
			case !sameReader(f, named):
				return nil, fmt.Errorf("%s and %s are in different formats; choose one with the option format, or a pattern such as *.%s", first, name, f.Extensions[0])
			}
		}
	}
	for _, e := range expansions {
		for i := 0; f == nil && i < len(e.names); i++ {
			f = e.disk.signatureOf(e.names[i]).format
		}
	}
	if e := expansions[0]; f == nil && !slices.ContainsFunc(e.names, func(name string) bool { return e.isData(name, formats[0]) }) {
		return formatOf(e.names[0])
	}
	return cmp.Or(f, formats[0]), nil
}

func (e *expansion) describePassed(f *format.Format) string {
	const mostNames = 20
	names := sortedSet(e.passed)
	list := strings.Join(names[:min(len(names), mostNames)], ", ")
	if len(names) > mostNames {
		list += fmt.Sprintf(" and %d more", len(names)-mostNames)
	}
	return fmt.Sprintf("%s: passed over as hidden or not %s: %s; name a file to read it", e.path, f.Name, list)
}
