package db

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/sql/ast"
	"github.com/cairn/cairn/query/sql/bind"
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

	// AddColumns adds the columns that the table lacks, with NULL in its older rows.
	AddColumns bool
	// Upsert lets a row whose key exists replace the values that the files have.
	Upsert bool
	// Key is the primary key of a table that the import creates.
	Key []string
	// Dictionaries names a shared dictionary, which is created if need be, for some of the new columns.
	Dictionaries map[string]string
}

// A FileReport tells what a statement decided about the files that it read, and what it left out.
type FileReport = importexport.Report

// A transfer is an import or export whose paths come from the program, and so are not confined.
type transfer struct {
	spec      column.FileSpec
	progress  func(done, total int64)
	importing bool
}

func (o *FileOptions) transfer(paths ...string) (t *transfer, err error) {
	if o == nil {
		o = new(FileOptions)
	}
	t = &transfer{progress: o.Progress, spec: column.FileSpec{Paths: paths, Format: o.Format, Options: map[string]column.Value{}}}
	for name, option := range o.Options {
		if t.spec.Options[strings.ToLower(name)], err = column.ValueOf(option); err != nil {
			return nil, fmt.Errorf("option %s: %w", name, err)
		}
	}
	return t, nil
}

// openFiles gives the job the files that its SQL may reach and, for a transfer, those that it names.
func (j *job) openFiles() {
	options, t := j.conn.options, j.statement.transfer
	config := importexport.Config{Zone: j.env.Settings.Zone, ParseType: bind.Type, Threads: j.env.Threads, Memory: j.env.Memory}
	named := config
	if t != nil && t.progress != nil {
		named.Progress = func(p importexport.Progress) { t.progress(p.Done, p.Total) }
	}
	switch {
	case t != nil && t.importing:
		j.files = importexport.Anywhere(named)
	case options.AnyFile:
		j.files = importexport.Anywhere(config)
	case options.Files != "":
		j.files = importexport.Beneath(options.Files, config)
	default:
		j.files = importexport.NoFiles(config)
	}
	if j.env.Files = j.files; t != nil && !t.importing {
		j.env.Files = importexport.Anywhere(named) // execution only writes with it
	}
}

// Export writes the rows of a frame to a file, which appears only when it is whole, and returns
// their number. The path is not confined to Options.Files; "-" is standard output.
func (s *scope) Export(ctx context.Context, frame query.Frame, path string, options *FileOptions) (int64, error) {
	node, err := frame.Syntax()
	if err != nil {
		return 0, err
	}
	t, err := options.transfer(path)
	if err != nil {
		return 0, err
	}
	if t.spec.Format != "" {
		t.spec.Options["format"] = text(t.spec.Format)
	}
	copyTo := &ast.CopyTo{Query: node.(*ast.Query), Path: &ast.Constant{Value: text(path)}}
	for _, name := range slices.Sorted(maps.Keys(t.spec.Options)) {
		copyTo.Options = append(copyTo.Options, ast.Option{Name: ast.Ident{Name: name}, Value: &ast.Constant{Value: t.spec.Options[name]}})
	}
	st := &statement{kind: reads, transfer: t}
	st.Node = copyTo
	rows, err := s.runOne(ctx, st, discardRows)
	if err != nil {
		return 0, err
	}
	return rows.changed, nil
}

// FileReport returns the statement's report, once all its rows have been read.
func (r *Rows) FileReport() FileReport {
	if r.stream != nil || r.report == nil {
		return FileReport{}
	}
	return *r.report
}

// Encode writes the rows that are left to w, as CSV unless the options name a format, and closes them.
func (r *Rows) Encode(ctx context.Context, w io.Writer, options *FileOptions) (err error) {
	defer r.Close()
	defer resource.Recover(&err)
	t, err := options.transfer(importexport.StreamPath)
	if err != nil {
		return err
	}
	sink, err := importexport.NoFiles(importexport.Config{Output: w, Zone: r.zone}).CreateSink(ctx, t.spec, r.schema)
	if err != nil {
		return err
	}
	if err = r.feed(ctx, sink); err == nil {
		err = sink.Finish(ctx)
	}
	if err != nil {
		sink.Abort()
	}
	return err
}

func (r *Rows) feed(ctx context.Context, sink column.Sink) error {
	var chunk column.Chunk
	number, room, bytes := 0, sink.ChunkRows(), 0
	for b := r.NextBatch(); b != nil; b = r.NextBatch() {
		for _, v := range b.Columns {
			bytes += v.Footprint()
		}
		for start := 0; start < b.Len; {
			part := new(column.Batch)
			part.Slice(b, start, min(b.Len, start+room))
			chunk, start, room = append(chunk, part), start+part.Len, room-part.Len
			if room > 0 && bytes < column.ChunkBytes {
				continue
			}
			if err := sink.Write(ctx, number, chunk); err != nil {
				return err
			}
			chunk, number, room, bytes = nil, number+1, sink.ChunkRows(), 0
		}
	}
	if r.err != nil || chunk == nil {
		return r.err
	}
	return sink.Write(ctx, number, chunk)
}
