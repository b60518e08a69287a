package importexport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

// A dataset is the source for one FileSpec. It adds to the format's own source what all formats
// share: progress, notes, rejected rows, and the memory of a type that proved too narrow.
type dataset struct {
	column.Source
	opener *Opener
	key    string
	// typed says that the files bring their own types.
	typed bool

	whole   bool
	widened atomic.Bool
	notes   notes
	rejects rejects

	size, read atomic.Int64
	scanned    atomic.Bool
}

// open finds the files and their format, reads the options that all formats share, and lets the format open each file. It
// then adds the partition columns, and unites the files as one source: with the table's types for a load, and else with
// their common types.
func (d *dataset) open(ctx context.Context, spec column.FileSpec) (err error) {
	defer resource.Recover(&err)
	config := d.opener.config
	in := &format.Input{
		Options: format.NewOptions(spec.Options, plainOnly(config.ParseType)),
		Target:  spec.Target, Zone: config.Zone, Whole: d.whole, Note: d.notes.add,
		Threads: cmp.Or(config.Threads, runtime.GOMAXPROCS(0)), Memory: config.Memory,
	}
	if inspects, err := d.inspect(ctx, spec, in); inspects {
		return err
	}
	f, names, err := d.find(ctx, spec, in.Options)
	if err != nil {
		return err
	}
	d.typed = !f.Text
	if spec.Load != nil {
		in.Load = &column.Load{ByName: spec.Load.ByName || f.Keyed, Sparse: spec.Load.Sparse}
	}
	compression, withName := format.None, in.Options.Bool(false, "filename")
	if !in.Options.Bool(true, "union_by_name") {
		in.Options.Fail("union_by_name", "cannot be false: the columns of files are always matched by name")
	}
	if f.Text {
		compression = compressionOption(in.Options)
		d.rejects.disk, d.rejects.path = d.opener.disk, in.Options.Text("", "rejects")
		if in.Options.Bool(false, "ignore_errors") || d.rejects.path != "" {
			in.Reject = d.rejects.add
		}
	}
	for _, name := range names {
		if d.rejects.wouldReplace(name) {
			in.Options.Fail("rejects", "names %s, which is being read", name)
		}
		file, err := d.file(ctx, name)
		if err != nil {
			return err
		}
		if extension, _ := splitExtension(name); f.Text || formatNamed(extension) != f {
			if err := signatureOf(name, file.Open).refuse(file.Name, f); err != nil {
				return err
			}
		}
		file.Compression = compression
		in.Files = append(in.Files, file)
		d.size.Add(file.Size)
	}
	hive := hiveOptions(in.Options)
	if keys, _ := partitionOf(names[0]); hive.enabled {
		in.PartitionKeys = slices.Collect(maps.Values(keys))
	}
	// The formats know no arrays and no coarse timestamps. The conversion to the table's types checks and rounds.
	in.Target = slices.Clone(spec.Target)
	for i := range in.Target {
		in.Target[i].Type = in.Target[i].Type.AllPlain()
	}
	sources, err := f.Open(ctx, in)
	in = new(*in)
	in.Target = spec.Target
	if err == nil {
		err = in.Options.Err()
	}
	if err == nil {
		err = hive.apply(in, sources)
	}
	if err == nil && in.Load != nil {
		d.Source, err = newLoad(ctx, in, sources, withName)
	} else if err == nil {
		d.Source, err = newUnion(ctx, in, sources, withName)
	}
	return err
}

// plainOnly makes a parser of the names of types refuse those that no format reads.
func plainOnly(parse func(string) (column.Type, error)) func(string) (column.Type, error) {
	if parse == nil {
		return nil
	}
	return func(name string) (column.Type, error) {
		t, err := parse(name)
		if err == nil && !t.Equal(t.AllPlain()) {
			err = fmt.Errorf("a file cannot be read as %s; read it as %s, and cast that", t, t.AllPlain())
		}
		return t, err
	}
}

// find returns the names of a spec's files, and their format.
func (d *dataset) find(ctx context.Context, spec column.FileSpec, options *format.Options) (*format.Format, []string, error) {
	if len(spec.Paths) == 0 {
		return nil, nil, errors.New("no file is named")
	}
	f, err := declaredFormat(spec, options)
	if err != nil {
		return nil, nil, err
	}
	return d.opener.findFiles(ctx, spec.Paths, f, d.notes.add)
}

func (d *dataset) file(ctx context.Context, path string) (*format.File, error) {
	name := "input"
	if !d.opener.isInput(path) {
		info, err := d.opener.disk.stat(path)
		if err != nil {
			return nil, err
		}
		name = path
		if info.Mode().IsRegular() && !d.opener.isSequential(path) {
			return &format.File{Name: name, Size: info.Size(), Open: func() (format.Handle, error) {
				file, err := d.opener.disk.handle(path)
				if err != nil {
					return nil, err
				}
				return meteredHandle{file, d}, nil
			}}, nil
		}
	}
	s, err := d.opener.spooled(ctx, path)
	if err != nil {
		return nil, err
	}
	return &format.File{Name: name, Size: s.size, Open: func() (format.Handle, error) { return meteredHandle{s, d}, nil }}, nil
}

// A meteredHandle reports the bytes that scans read as progress.
type meteredHandle struct {
	format.Handle
	dataset *dataset
}

func (h meteredHandle) ReadAt(p []byte, offset int64) (int, error) {
	n, err := h.Handle.ReadAt(p, offset)
	if d := h.dataset; d.scanned.Load() {
		d.opener.report(Progress{Done: min(d.read.Add(int64(n)), d.size.Load()), Total: d.size.Load()})
	}
	return n, err
}

func (d *dataset) Schema() column.Schema {
	if d.typed {
		return format.WithImportedScales(d.Source.Schema())
	}
	return d.Source.Schema()
}

func (d *dataset) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	d.read.Store(0)
	d.scanned.Store(true)
	scan, err := d.Source.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := d.rejects.begin(); err != nil {
		return nil, errors.Join(err, scan.Close())
	}
	return datasetScan{scan, d}, nil
}

type datasetScan struct {
	column.Scan
	dataset *dataset
}

func (s datasetScan) NewReader() (column.Reader, error) {
	reader, err := s.Scan.NewReader()
	return datasetReader{reader, s.dataset}, err
}

func (s datasetScan) Close() error { return errors.Join(s.Scan.Close(), s.dataset.rejects.end()) }

type datasetReader struct {
	column.Reader
	dataset *dataset
}

func (r datasetReader) Next() (batch *column.Batch, err error) {
	defer resource.Recover(&err)
	batch, err = r.Reader.Next()
	if errors.Is(err, column.ErrSchemaWidened) {
		r.dataset.widened.Store(true)
	}
	return batch, err
}

// maxNotes keeps the report of thousands of files short.
const maxNotes = 100

type notes struct {
	mu    sync.Mutex
	texts []string
}

func (n *notes) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.texts) < maxNotes && !slices.Contains(n.texts, text) {
		n.texts = append(n.texts, text)
	}
}

func (n *notes) list() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.texts)
}
