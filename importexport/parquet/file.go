package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// trailerBytes are the footer's length and the magic that end a file.
	trailerBytes = 8

	maxFooterBytes = 256 << 20
	maxPageBytes   = 512 << 20
	maxPageValues  = 1 << 27
	maxGroupRows   = 1 << 40
)

var errEncrypted = errors.New("encrypted Parquet files are not supported")

// A File is a Parquet file whose footer has been read. It is safe for concurrent use.
type File struct {
	stored *format.File
	footer footer
	*schema
}

type readSettings struct {
	binaryAsString bool
	note           func(string)
	metadata       map[string]string
	// in has the table being loaded, if any, the zone and the memory.
	in *format.Input
	// nanoseconds has the leaves that are read as TIMESTAMP_NS in place of their usual type.
	nanoseconds map[int]bool
}

// Open reads the footer of the size bytes in r. The name serves messages.
// The file's sources read from r, so it must stay open while they are in use.
func Open(name string, r io.ReaderAt, size int64) (*File, error) {
	stored := &format.File{Name: name, Size: size, Open: func() (format.Handle, error) { return borrowed{r}, nil }}
	return open(context.Background(), stored, readSettings{note: func(string) {}, in: new(format.Input)})
}

type borrowed struct{ io.ReaderAt }

func (borrowed) Close() error { return nil }

func open(ctx context.Context, stored *format.File, set readSettings) (*File, error) {
	handle, err := stored.Open()
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	f := &File{stored: stored}
	if err := f.load(ctx, handle, set); err != nil {
		return nil, fmt.Errorf("%s: %w", stored.Name, err)
	}
	return f, nil
}

// load reads and checks the footer. It parses the schema a second time if some timestamps turn out to need nanoseconds.
func (f *File) load(ctx context.Context, r io.ReaderAt, set readSettings) (err error) {
	defer resource.Recover(&err)
	if err := f.readFooter(r); err != nil {
		return err
	}
	if f.footer.Encryption.Valid {
		return errEncrypted
	}
	set.metadata = make(map[string]string, len(f.footer.KeyValues))
	for _, pair := range f.footer.KeyValues {
		set.metadata[pair.Key] = pair.Value
	}
	if f.schema, err = parseSchema(f.footer.Schema, set); err != nil {
		return err
	}
	for i := range f.footer.RowGroups {
		if err := f.checkGroup(&f.footer.RowGroups[i]); err != nil {
			return fmt.Errorf("row group %d: %w", i, err)
		}
	}
	if set.nanoseconds = f.nanosecondLeaves(ctx, set); len(set.nanoseconds) > 0 {
		f.schema, err = parseSchema(f.footer.Schema, set)
	}
	return err
}

func (f *File) readFooter(r io.ReaderAt) error {
	end := f.stored.Size - trailerBytes
	if end < int64(len(magic)) {
		return fmt.Errorf("%d bytes are too few for a Parquet file", f.stored.Size)
	}
	trailer, err := f.read(r, end, trailerBytes)
	if err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return errEncrypted
	case string(trailer[4:]) != magic:
		return errors.New("not a Parquet file, or one that was cut short: it does not end in " + magic)
	case length > min(end, maxFooterBytes):
		return fmt.Errorf("a footer of %d bytes is longer than the file, or than the limit of %d MiB", length, maxFooterBytes>>20)
	}
	data, err := f.read(r, end-length, length)
	if err != nil {
		return err
	}
	if _, err := unmarshal(data, &f.footer); err != nil {
		return damaged("the footer cannot be read: %w", err)
	}
	return nil
}

func (f *File) checkGroup(group *rowGroup) error {
	if len(group.Chunks) != len(f.leaves) || group.Rows < 0 || group.Rows > maxGroupRows {
		return damaged("it has %d rows and %d of the %d columns", group.Rows, len(group.Chunks), len(f.leaves))
	}
	for i, l := range f.leaves {
		switch c := &group.Chunks[i]; {
		case c.OtherFile != "":
			return fmt.Errorf("column %s is kept in the file %s; read that one", l.label(), textform.QuoteText(c.OtherFile))
		case c.Meta.Type != l.physical:
			return damaged("column %s is not of the schema's type", l.label())
		case c.Meta.Values < group.Rows || l.repetition == 0 && c.Meta.Values != group.Rows:
			return damaged("column %s has %d values for %d rows", l.label(), c.Meta.Values, group.Rows)
		}
	}
	return nil
}

// read returns a copy of a part of the file's metadata.
func (f *File) read(r io.ReaderAt, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > min(f.stored.Size-offset, maxFooterBytes) {
		return nil, errOutside
	}
	data := make([]byte, length)
	return data, readFull(r, data, offset)
}

func readFull(r io.ReaderAt, data []byte, offset int64) error {
	n, err := r.ReadAt(data, offset)
	switch {
	case n == len(data):
		return nil
	case errors.Is(err, io.EOF):
		return errOutside
	}
	return err
}

var (
	errOutside   = damaged("it points past its own end")
	errShortPage = damaged("a page ends before its last value")
)

func damaged(problem string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+problem, args...)
}
