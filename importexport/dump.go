package importexport

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// The scripts of a dump, which is the directory that EXPORT DATABASE writes.
const (
	SchemaScript = "schema.sql"
	LoadScript   = "load.sql"
)

// WriteDump makes a dump of two scripts and of the files that fill writes into the directory that it is given. The dump
// appears whole, or not at all. Its path may be an empty directory or an older dump, but nothing else that exists.
func (o *Opener) WriteDump(path, schema, load string, fill func(directory string) error) (err error) {
	d := &destination{disk: o.disk, path: filepath.Clean(o.disk.target(filepath.Clean(path)))}
	d.temporary = hiddenName(filepath.Dir(d.path))
	if d.overwrites, err = o.holdsDump(d.path); err != nil {
		return err
	}
	if err := o.disk(func(dir directory) error { return dir.Mkdir(d.temporary, 0o777) }); err != nil {
		return pathError(d.path, err)
	}
	defer func() {
		if err != nil {
			d.remove(d.temporary)
		}
	}()
	for name, script := range map[string]string{SchemaScript: schema, LoadScript: load} {
		if err := o.writeScript(filepath.Join(d.temporary, name), script); err != nil {
			return err
		}
	}
	if err := fill(d.temporary); err != nil {
		return err
	}
	return d.commit(nil)
}

// holdsDump fails if a directory has anything that is no part of a dump, since all of it would be replaced.
func (o *Opener) holdsDump(path string) (bool, error) {
	if _, err := o.disk.stat(path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	entries, err := o.disk.list(path)
	if err != nil || len(entries) == 0 {
		return false, err
	}
	load, _ := o.ReadScript(path, LoadScript) // without it, no entry is part of a dump
	for _, entry := range entries {
		name := entry.Name()
		if load == "" || entry.IsDir() || name != SchemaScript && name != LoadScript && !strings.Contains(load, "/"+name+"'") {
			return false, sqlstate.DuplicateFile.Errorf("%s: cannot be replaced, since %s is not from EXPORT DATABASE", path, textform.QuoteText(name))
		}
	}
	return true, nil
}

func (o *Opener) writeScript(path, script string) error {
	file, err := createPending(o.disk, path)
	if err != nil {
		return err
	}
	if _, err = io.WriteString(file, script); err == nil {
		err = file.commit()
	}
	if err != nil {
		file.discard()
	}
	return err
}

// ReadScript returns the text of one of a dump's scripts.
func (o *Opener) ReadScript(directory, name string) (string, error) {
	path := filepath.Join(directory, name)
	file, err := o.disk.read(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	const longestScript = 128 << 20
	script, err := io.ReadAll(io.LimitReader(file, longestScript+1))
	if len(script) > longestScript {
		err = sqlstate.ProgramLimitExceeded.Errorf("the script is over the limit of %d bytes", longestScript)
	}
	return string(script), pathError(path, err)
}
