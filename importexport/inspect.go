package importexport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync/atomic"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/csv"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

// This file has the table functions that tell about files, and do not read them as tables. Each is asked for as the
// Format of a FileSpec, by its name in SQL.

// describer returns the format that has a describing function of that name, or nil.
func describer(name string) *format.Format {
	for _, f := range []*format.Format{csv.Format, format.Parquet} {
		if f.Describe[name] != nil {
			return f
		}
	}
	return nil
}

// inspect opens the source of one of those functions, and reports whether the spec names one.
func (d *dataset) inspect(ctx context.Context, spec column.FileSpec, in *format.Input) (bool, error) {
	content, whole := map[string]column.Type{"glob": column.Null, "read_text": column.Varchar, "read_blob": column.Blob}[spec.Format]
	f := describer(spec.Format)
	if spec.Load != nil || !whole && f == nil {
		return false, nil
	}
	in.Target = nil
	if whole {
		return true, d.openWhole(ctx, spec.Paths, content, in.Options)
	}
	_, names, err := d.opener.findFiles(ctx, spec.Paths, f, d.notes.add)
	for i := 0; err == nil && i < len(names); i++ {
		var file *format.File
		if file, err = d.file(ctx, names[i]); err == nil && f.Text {
			file.Compression = compressionOption(in.Options)
		}
		in.Files = append(in.Files, file)
	}
	if err != nil {
		return true, err
	}
	report, err := f.Describe[spec.Format](ctx, in)
	if err != nil {
		return true, err
	}
	d.Source = report.Source()
	return true, in.Options.Err()
}

// openWhole opens glob, for content of the NULL type, or else read_text or read_blob. A path that matches nothing gives no row.
func (d *dataset) openWhole(ctx context.Context, paths []string, content column.Type, options *format.Options) error {
	source := &wholeFiles{dataset: d, schema: column.Schema{{Name: "file", Type: column.Varchar}}}
	if content.Kind != column.KindNull {
		source.schema = column.Schema{
			{Name: "filename", Type: column.Varchar}, {Name: "content", Type: content},
			{Name: "size", Type: column.BigInt}, {Name: "last_modified", Type: column.TimestampTZ},
		}
	}
	for _, path := range paths {
		e, err := expand(ctx, d.opener.disk, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		source.names = append(source.names, sortedSet(append(e.names, e.hidden...))...)
	}
	d.Source = source
	return options.Err()
}

// wholeFiles has a row, and a morsel, for each file. It reads a file's bytes only if they are asked for.
type wholeFiles struct {
	dataset *dataset
	schema  column.Schema
	names   []string
}

// The positions of its columns.
const (
	nameColumn = iota
	contentColumn
	sizeColumn
)

func (w *wholeFiles) Schema() column.Schema  { return w.schema }
func (w *wholeFiles) EstimateRows() int64    { return int64(len(w.names)) }
func (w *wholeFiles) Stats(int) column.Stats { return column.Stats{} }

func (w *wholeFiles) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	return &wholeScan{wholeFiles: w, ctx: ctx, request: request, memory: request.Memory.Child()}, nil
}

type wholeScan struct {
	*wholeFiles
	ctx     context.Context
	request column.ScanRequest
	memory  *resource.Account
	claimed atomic.Int64
}

func (s *wholeScan) Parallelism() int { return max(len(s.names), 1) }

func (s *wholeScan) Close() error {
	s.memory.Close()
	return nil
}

func (s *wholeScan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	if err != nil {
		return nil, err
	}
	return &wholeReader{scan: s, sieve: sieve, batch: column.NewBatch(len(sieve.Columns))}, nil
}

type wholeReader struct {
	scan  *wholeScan
	sieve *column.Sieve
	batch *column.Batch
	// pending is the file that has been claimed and not yet read, if any.
	pending string
	// charged is the size of the largest file so far, which the batch keeps room for.
	charged int64
}

func (r *wholeReader) NextMorsel() (number int, ok bool, err error) {
	number = int(r.scan.claimed.Add(1) - 1)
	if number < len(r.scan.names) {
		r.pending = r.scan.names[number]
	}
	return number, number < len(r.scan.names), r.scan.ctx.Err()
}

func (r *wholeReader) Next() (*column.Batch, error) {
	name := r.pending
	if r.pending = ""; name == "" {
		return nil, nil
	}
	r.batch.Len, r.batch.Live = 1, nil
	for i, index := range r.sieve.Columns {
		v := r.batch.Columns[i]
		v.Reset(r.scan.schema[index].Type, 1)
		if err := r.fill(v, index, name); err != nil {
			return nil, err
		}
	}
	return r.sieve.Apply(r.batch)
}

func (r *wholeReader) fill(v *column.Vector, index int, name string) error {
	if index == nameColumn {
		v.SetBytes(0, []byte(name))
		return nil
	}
	info, err := r.scan.dataset.opener.disk.stat(name)
	switch {
	case err != nil:
		return err
	case index == contentColumn:
		return r.readContent(v, name)
	case index == sizeColumn:
		v.SetValue(0, column.NewInt(v.Type, info.Size()))
	default:
		v.SetValue(0, column.NewInt(v.Type, info.ModTime().UnixMicro()))
	}
	return nil
}

func (r *wholeReader) readContent(v *column.Vector, name string) error {
	file, err := r.scan.dataset.file(r.scan.ctx, name)
	if err != nil {
		return err
	}
	if file.Size > column.MaxValueBytes {
		return fmt.Errorf("%s: %d bytes are more than the limit of %d for one value", name, file.Size, column.MaxValueBytes)
	}
	if more := resource.HeapCost(file.Size) - r.charged; more > 0 {
		if err := r.scan.memory.Need(more); err != nil {
			return err
		}
		r.scan.memory.Charge(more)
		r.charged += more
	}
	handle, err := file.Open()
	if err != nil {
		return err
	}
	content := v.GrowHeap(int(file.Size))
	column.Values[column.Span](v)[0] = column.NewSpan(0, len(content))
	if _, err = io.ReadFull(io.NewSectionReader(handle, 0, file.Size), content); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	} else if v.Type.Kind == column.KindVarchar && !utf8.Valid(content) {
		err = fmt.Errorf("%s: the file is not valid UTF-8; read_blob gives its bytes", name)
	}
	return errors.Join(err, handle.Close())
}
