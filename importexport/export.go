package importexport

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/csv"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/convert"
)

// CreateSink starts a file, which appears, or replaces an older one, when the sink is finished.
func (o *Opener) CreateSink(ctx context.Context, spec column.FileSpec, schema column.Schema) (column.Sink, error) {
	return o.createSink(ctx, spec, schema, false)
}

// createSink also serves the files of a partitioned export.
func (o *Opener) createSink(ctx context.Context, spec column.FileSpec, schema column.Schema, partitioned bool) (column.Sink, error) {
	if len(spec.Paths) != 1 {
		return nil, errors.New("an export goes to exactly one file")
	}
	out := &format.Output{Name: spec.Paths[0], Schema: schema, Options: format.NewOptions(spec.Options, nil), Zone: o.config.Zone}
	out.Key, out.Memory, out.Partitioned = spec.Key, o.config.Memory, partitioned
	f, err := declaredFormat(spec, out.Options)
	if f == nil && err == nil {
		f, err = formatOf(out.Name)
	}
	if err != nil {
		return nil, err
	}
	if out.Options.Has(partitionBy) {
		return o.createPartitioned(ctx, spec, f, out)
	}
	out.Options.Bool(true, replaceOption) // it says nothing about one file
	if out.Options.Bool(false, appendOption) || !out.Options.Bool(true, overwriteOption) {
		return nil, fmt.Errorf("%s: one file is always replaced; only an export with %s can be appended to or kept", out.Name, partitionBy)
	}
	e, destination := new(export), o.config.Output
	if out.Name != StreamPath || destination == nil {
		if e.file, err = createPending(o.disk, out.Name); err != nil {
			return nil, err
		}
		destination = e.file
	}
	out.Writer = &meteredWriter{w: destination, opener: o}
	if err := e.start(ctx, f, out); err != nil {
		e.Abort()
		return nil, err
	}
	return e, nil
}

// An export is a format's sink, with the compressor and the file beneath it, either perhaps nil.
type export struct {
	column.Sink
	compressor io.WriteCloser
	file       *pendingFile
}

func (e *export) start(ctx context.Context, f *format.Format, out *format.Output) (err error) {
	if f.Text {
		if e.compressor, err = newCompressor(out); err != nil {
			return err
		}
	}
	if e.compressor != nil {
		out.Writer = e.compressor
	}
	sink, err := f.Create(ctx, out)
	if err != nil {
		return err
	}
	e.Sink = sink
	if f != csv.Format && convert.HoldsJSON(column.Struct(out.Schema...)) { // in CSV it is only text
		e.Sink = validJSONSink{sink, out.Schema}
	}
	return out.Options.Err()
}

// A validJSONSink keeps invalid JSON, which v0.1.0 could store, out of a file that would call it JSON.
type validJSONSink struct {
	column.Sink
	schema column.Schema
}

func (s validJSONSink) Write(ctx context.Context, number int, rows column.Chunk) error {
	for _, b := range rows {
		if err := convert.CheckJSONColumns(b, s.schema); err != nil {
			return err
		}
	}
	return s.Sink.Write(ctx, number, rows)
}

func newCompressor(out *format.Output) (io.WriteCloser, error) {
	compression := compressionOption(out.Options)
	if compression == format.Auto {
		_, compression = splitExtension(out.Name)
	}
	switch compression {
	case format.Gzip:
		return gzip.NewWriter(out.Writer), nil
	case format.Bzip2:
		return nil, fmt.Errorf("%s: bzip2 can be read but not written; use gzip or zstd", out.Name)
	case format.Zstd:
		return zstd.NewWriter(out.Writer, zstd.WithEncoderConcurrency(1))
	}
	return nil, nil
}

func (e *export) Finish(ctx context.Context) error {
	err := e.Sink.Finish(ctx)
	if err == nil && e.compressor != nil {
		err = e.compressor.Close()
	}
	if err == nil && e.file != nil {
		err = e.file.commit()
	}
	return err
}

func (e *export) Abort() {
	if e.Sink != nil {
		e.Sink.Abort()
	}
	if e.file != nil {
		e.file.discard()
	}
}

type meteredWriter struct {
	w       io.Writer
	opener  *Opener
	written int64
}

func (m *meteredWriter) Write(data []byte) (int, error) {
	n, err := m.w.Write(data)
	m.written += int64(n)
	m.opener.report(Progress{Done: m.written})
	return n, err
}
