package db

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// FileOptions say how files are read or written. Nil gives the defaults.
type FileOptions struct {
	// Format is "csv", "parquet" and so on. By default it follows the extension.
	Format string
	// Options are the format's, by the names that read_csv and COPY give them.
	Options map[string]any
	// Progress is told how many bytes of the files are done. The total is zero for an export.
	Progress func(done, total int64)

	// The rest serve imports.

	// FS, unless nil, has the files.
	FS fs.FS
	// AddColumns adds the columns that the table lacks, with NULL in its older rows.
	AddColumns bool
	// Upsert lets a row whose key exists replace the values that the files have.
	Upsert bool
	// Key is the primary key of a table that the import creates.
	Key []string
	// Dictionaries names a shared dictionary, which is created if need be, for some of the new columns.
	Dictionaries map[string]string
}

// A FileReport tells what a statement decided about the files that it read, and how many bad rows it
// left out on request.
//
//	Notes    []string
//	Rejected int64
type FileReport = importexport.Report

// A transfer is an import or export whose paths come from the program, and so are not confined.
type transfer struct {
	spec      column.FileSpec
	progress  func(done, total int64)
	importing bool
	from      fs.FS
}

func (o *FileOptions) transfer(paths ...string) (t *transfer, err error) {
	if o == nil {
		o = new(FileOptions)
	}
	t = &transfer{progress: o.Progress, from: o.FS, spec: column.FileSpec{Paths: paths, Format: o.Format, Options: map[string]column.Value{}}}
	for name, option := range o.Options {
		if t.spec.Options[strings.ToLower(name)], err = column.ValueOf(option); err != nil {
			return nil, sqlstate.InvalidParameterValue.Errorf("option %s: %w", name, err)
		}
	}
	return t, nil
}

// openFiles gives the job the files that its SQL may reach and, for a transfer, those that it names.
func (j *job) openFiles() {
	options, t := j.conn.options, j.statement.transfer
	config := importexport.Config{Zone: j.Settings.Zone, ParseType: engine.ParseType, Threads: j.Threads, Memory: j.Memory}
	config.Guard = j.guardFiles
	anywhere := config
	anywhere.Output = options.Output
	named := anywhere
	if t != nil && !t.importing {
		named.Guard = func(path string, _ bool) error { return txn.CheckOutside(path) } // the program itself names the file
	}
	if t != nil && t.progress != nil {
		named.Progress = func(p importexport.Progress) { t.progress(p.Done, p.Total) }
	}
	switch {
	case t != nil && t.importing && t.from != nil:
		j.files = importexport.Within(t.from, named)
	case t != nil && t.importing:
		j.files = importexport.Anywhere(named)
	case options.FS != nil:
		j.files = importexport.Within(options.FS, config)
	case options.AnyFile:
		j.files = importexport.Anywhere(anywhere)
	case options.Files != "":
		j.files = importexport.Beneath(options.Files, config)
	default:
		j.files = importexport.NoFiles(config)
	}
	j.Input, j.Output = admittedFiles{j.files, j.ticket}, j.files
	if t != nil && !t.importing {
		j.Output = importexport.Anywhere(named)
	}
}

// admittedFiles waits for admission before it opens a source, since inferring types takes memory and time.
type admittedFiles struct {
	*importexport.Opener
	ticket *resource.Ticket
}

func (f admittedFiles) OpenSource(ctx context.Context, spec column.FileSpec) (column.Source, error) {
	if err := f.ticket.Enter(ctx, resource.Long); err != nil {
		return nil, err
	}
	return f.Opener.OpenSource(ctx, spec)
}

// guardFiles keeps SQL out of the directories of open databases, and read-only SQL from writing anywhere.
func (j *job) guardFiles(path string, write bool) error {
	if err := j.mayWrite(); write && err != nil {
		return fmt.Errorf("%w, so its SQL writes no files; use Export or cairn export", err)
	}
	return txn.CheckOutside(path)
}

// FileReport returns the statement's report, once all its rows have been read.
func (r *Rows) FileReport() FileReport {
	if r.stream != nil || r.report == nil {
		return FileReport{}
	}
	return *r.report
}
