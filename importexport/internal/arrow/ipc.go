package arrow

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

// Format writes IPC files, and Stream IPC streams. Both read either.
var (
	Format = &format.Format{Name: "arrow", Extensions: []string{"arrow", "feather", "ipc"}, Open: open, Create: creator(false)}
	Stream = &format.Format{Name: "arrows", Extensions: []string{"arrows"}, Open: open, Create: creator(true)}
)

const (
	// maxBufferBytes keeps a damaged length from taking all memory.
	maxBufferBytes = 1<<31 - 1
	// streamEnd ends a stream; those of Arrow before 0.15 have only its second half.
	streamEnd = "\xff\xff\xff\xff\x00\x00\x00\x00"
)

// An accounted allocator charges the Go heap's buffers. It panics past the limit, as Arrow's own do.
type accounted struct{ account *resource.Account }

// A refusal is what it panics with.
type refusal struct{ error }

func (a accounted) Allocate(size int) []byte {
	if size > maxBufferBytes {
		panic(refusal{fmt.Errorf("a record batch of %d bytes passes the limit of 2 GiB", size)})
	}
	if err := a.account.Need(int64(size)); err != nil {
		panic(refusal{err})
	}
	a.account.Charge(int64(size))
	return memory.DefaultAllocator.Allocate(size)
}

func (a accounted) Reallocate(size int, old []byte) []byte {
	grown := a.Allocate(size)
	copy(grown, old)
	a.Free(old)
	return grown
}

func (a accounted) Free(buffer []byte) { a.account.Release(int64(len(buffer))) }

func open(ctx context.Context, in *format.Input) ([]column.Source, error) {
	sources := make([]column.Source, len(in.Files))
	for i, file := range in.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s := &source{name: file.Name, note: in.Note, open: func(account *resource.Account) (records, error) {
			_, batches, err := openIPC(file, account, false)
			return batches, err
		}}
		if err := s.readSchema(file, in.Memory); err != nil {
			return nil, err
		}
		s.aimAt(in)
		sources[i] = s
	}
	return sources, nil
}

func (s *source) readSchema(file *format.File, account *resource.Account) (err error) {
	defer s.describe(&err)
	defer catch(&err, damaged)
	schema, batches, err := openIPC(file, account, true)
	if err != nil {
		return err
	}
	if s.schema, err = schemaOf(schema.Fields()); err == nil && len(s.schema) == 0 {
		err = errors.New("the file has no columns")
	}
	s.rows = file.Size / int64(8*len(s.schema)+1)
	return errors.Join(err, batches.close())
}

// openIPC starts to read a file or a stream, which it tells apart by the first bytes. The first call for a file must verify it.
func openIPC(file *format.File, parent *resource.Account, verify bool) (_ *arrow.Schema, opened records, err error) {
	handle, err := file.Open()
	if err != nil {
		return nil, opened, err
	}
	account := parent.Child()
	done := func() error {
		account.Close()
		return handle.Close()
	}
	defer func() {
		if opened.next == nil {
			err = errors.Join(err, done())
		}
	}()
	section, allocator := io.NewSectionReader(handle, 0, file.Size), ipc.WithAllocator(accounted{account})
	var head, tail [len(streamEnd)]byte
	_, _ = section.ReadAt(head[:], 0) // an error comes again with the next read
	_, _ = section.ReadAt(tail[:], file.Size-int64(len(tail)))
	if bytes.HasPrefix(head[:], ipc.Magic) {
		if verify {
			(&verifier{file: section}).footer()
		}
		reader, err := ipc.NewFileReader(section, allocator)
		if err != nil {
			return nil, opened, err
		}
		return reader.Schema(), records{next: reader.Read, close: func() error { return errors.Join(reader.Close(), done()) }}, nil
	}
	// Without the marker, a stream that was cut between batches would pass for whole.
	if string(tail[:]) != streamEnd && (head[0] == streamEnd[0] || string(tail[4:]) != streamEnd[4:]) {
		return nil, opened, errors.New("not an Arrow file or stream, or one that was cut short: it lacks the end marker")
	}
	if verify {
		(&verifier{file: section}).stream()
	}
	reader, err := ipc.NewReader(bufio.NewReader(section), allocator)
	if err != nil {
		return nil, opened, err
	}
	return reader.Schema(), records{next: nextOf(reader), close: func() error {
		reader.Release()
		return done()
	}}, nil
}

// A writer makes a record batch of each chunk, in parallel, and writes them in turn.
type writer struct {
	*recorder
	account *resource.Account
	buffer  *bufio.Writer
	out     interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
	turns resource.Turns
}

func creator(stream bool) func(context.Context, *format.Output) (column.Sink, error) {
	return func(_ context.Context, out *format.Output) (_ column.Sink, err error) {
		w := &writer{account: out.Memory.Child(), buffer: bufio.NewWriterSize(out.Writer, 64<<10)}
		coded := out.Options.Texts("dictionary_columns")
		if len(coded) > 0 && !stream {
			out.Options.Fail("dictionary_columns", "needs a stream (.arrows), since the dictionaries of a file cannot grow")
		}
		if w.recorder, err = newRecorder(out.Schema, coded, out.Options.Bool(false, format.NativeIntervals), accounted{w.account}, w.account); err != nil {
			return nil, err
		}
		options := []ipc.Option{ipc.WithSchema(w.schema), ipc.WithDictionaryDeltas(true)}
		switch out.Options.Choice([]string{"none", "lz4", "zstd"}, "compression") {
		case "lz4":
			options = append(options, ipc.WithLZ4())
		case "zstd":
			options = append(options, ipc.WithZstd())
		}
		if stream {
			w.out = ipc.NewWriter(w.buffer, options...)
		} else {
			w.out, err = ipc.NewFileWriter(w.buffer, options...)
		}
		return w, err
	}
}

func (w *writer) ChunkRows() int { return 8 * column.BatchRows }

func (w *writer) Write(ctx context.Context, number int, rows column.Chunk) error {
	whole := column.NewBatch(w.schema.NumFields())
	if whole.Len = rows.Rows(); whole.Len == 0 {
		defer w.turns.Done()
		return w.turns.Wait(ctx, number)
	}
	for i, v := range whole.Columns {
		v.Concat(rows[0].Columns[i].Type, rows.Column(i))
	}
	if len(w.dictionaries) > 0 { // they grow in the order of the batches
		if err := w.turns.Wait(ctx, number); err != nil {
			return err
		}
	}
	record, err := w.record(whole)
	if err != nil {
		return err
	}
	defer record.Release()
	if err := w.turns.Wait(ctx, number); err != nil {
		return err
	}
	defer w.turns.Done()
	return w.out.Write(record)
}

func (w *writer) Finish(context.Context) error {
	w.account.Close()
	return errors.Join(w.out.Close(), w.buffer.Flush())
}

func (w *writer) Abort() { w.account.Close() }
