package importexport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

const (
	partitionBy           = "partition_by"
	writePartitionColumns = "write_partition_columns"
	// partitionBufferBytes are held back at most, so that a partition's files are few and large.
	partitionBufferBytes = 128 << 20
	maxPartitions        = 100_000
)

// A partitionedExport writes a directory for each combination of the keys' values, beneath a hidden
// one that takes its name when all is written. It keeps no file open: when its buffers are full,
// the largest of them become whole files.
type partitionedExport struct {
	opener *Opener
	*destination
	// file is the spec of each file.
	file column.FileSpec
	keys []partitionKey
	// stored has the positions of the columns that go into the files, whose schema that is.
	stored []int
	schema column.Schema

	turns       resource.Turns
	partitions  map[string]*partition
	directories map[string]bool
	memory      *resource.Account
	buffered    int
	written     atomic.Int64
}

type partitionKey struct {
	index  int
	prefix []byte
	field  column.Field
}

type partition struct {
	directory    string
	rows         *column.Batch
	bytes, files int
}

func (o *Opener) createPartitioned(ctx context.Context, spec column.FileSpec, f *format.Format, out *format.Output) (column.Sink, error) {
	e := &partitionedExport{
		opener: o, file: spec, memory: out.Memory.Child(),
		partitions: make(map[string]*partition), directories: map[string]bool{".": true},
	}
	e.file.Key, e.file.Format, e.file.Options = nil, f.Name, maps.Clone(spec.Options)
	maps.DeleteFunc(e.file.Options, func(name string, _ column.Value) bool {
		return slices.Contains([]string{partitionBy, writePartitionColumns, appendOption, overwriteOption, replaceOption, patternOption, "format"}, strings.ToLower(name))
	})
	if err := e.chooseColumns(out); err != nil {
		return nil, err
	}
	if err := e.checkOptions(ctx); err != nil {
		return nil, err
	}
	var err error
	if e.destination, err = newDestination(o.disk, out, f, partitionNames(out)); err != nil {
		return nil, err
	}
	return e, nil
}

func partitionSuffix(f *format.Format, out *format.Output) string {
	suffix := "." + f.Extensions[0]
	if f.Text {
		suffix += map[format.Compression]string{format.Gzip: ".gz", format.Zstd: ".zst"}[compressionOption(out.Options)]
	}
	return suffix
}

// partitionNames returns the names of the keys. * stands for all columns.
func partitionNames(out *format.Output) []string {
	names := out.Options.Texts(partitionBy)
	if !slices.Equal(names, []string{"*"}) || out.Schema.Index("*") >= 0 {
		return names
	}
	names = nil
	for _, field := range out.Schema {
		names = append(names, field.Name)
	}
	return names
}

func (e *partitionedExport) chooseColumns(out *format.Output) error {
	isKey := make([]bool, len(out.Schema))
	for _, name := range partitionNames(out) {
		i := out.Schema.Index(name)
		if i < 0 || isKey[i] || out.Schema[i].Type.IsNested() {
			return fmt.Errorf("option %s names %s, which is not a column, is nested, or comes twice", partitionBy, textform.QuoteName(name))
		}
		isKey[i] = true
		e.keys = append(e.keys, partitionKey{index: i, field: out.Schema[i], prefix: keyPrefix(out.Schema[i].Name)})
	}
	keepKeys := out.Options.Bool(false, writePartitionColumns)
	for i, field := range out.Schema {
		if keepKeys || !isKey[i] {
			e.stored, e.schema = append(e.stored, i), append(e.schema, field)
		}
	}
	if len(e.keys) == 0 || len(e.stored) == 0 {
		return fmt.Errorf("option %s must name a column, and leave one for the files unless %s is set", partitionBy, writePartitionColumns)
	}
	return out.Options.Failure()
}

// checkOptions lets the format refuse its options before any row comes.
func (e *partitionedExport) checkOptions(ctx context.Context) error {
	trial := e.file
	trial.Paths = []string{StreamPath}
	sink, err := NoFiles(Config{Output: io.Discard}).CreateSink(ctx, trial, e.schema)
	if err == nil {
		sink.Abort()
	}
	return err
}

// keyPrefix begins the name of a key's directories. It escapes a first _ or dot, which would hide them.
func keyPrefix(name string) (prefix []byte) {
	if strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") {
		prefix, name = fmt.Appendf(nil, "%%%02X", name[0]), name[1:]
	}
	return append(appendEscaped(prefix, []byte(name)), '=')
}

// escapedBytes are those that Hive and Spark escape, on any system.
var escapedBytes = chunk.NewByteSet("\"#%'*/:=?\\\x7f{[]^<>|")

// appendEscaped percent-encodes what could mean something in a path, and leaves other UTF-8 as it is, since Spark
// decodes each escape as a character. It also encodes a last dot or space, which Windows drops, and the N of
// the text NULL, which other writers put for NULL.
func appendEscaped(dst, text []byte) []byte {
	const digits = "0123456789ABCDEF"
	if string(text) == "NULL" {
		return append(dst, "%4EULL"...)
	}
	for i, c := range text {
		if c < ' ' || escapedBytes.Has(c) || i == len(text)-1 && (c == '.' || c == ' ') {
			dst = append(dst, '%', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// checkValue refuses the texts that no directory's name gives to all readers: Spark fails on k=, and the others take the marker for NULL.
func (k *partitionKey) checkValue(text []byte) error {
	if len(text) > 0 && string(text) != hiveNull {
		return nil
	}
	name, value := textform.QuoteName(k.field.Name), textform.QuoteText(string(text))
	return fmt.Errorf("column %s: %s cannot name a partition that other programs read; export nullif(%s, %s), or another value in its place", name, value, name, value)
}

func (e *partitionedExport) ChunkRows() int { return 8 * column.BatchRows }

// Write groups a chunk's rows by partition, in parallel with other chunks, and then adds them to the partitions' buffers
// in chunk order. Once the buffers pass their part of the memory limit, they are flushed down to half of it.
func (e *partitionedExport) Write(ctx context.Context, number int, rows column.Chunk) error {
	groups, err := e.group(rows)
	if err != nil {
		return pathError(e.path, err)
	}
	columns := make([]column.Vector, len(e.stored))
	for i, index := range e.stored {
		columns[i].Concat(e.schema[i].Type, rows.Column(index))
	}
	if err := e.turns.Wait(ctx, number); err != nil {
		return err
	}
	defer e.turns.Done()
	for directory, positions := range groups {
		p := e.partitions[directory]
		if p == nil {
			p = &partition{directory: directory}
			e.partitions[directory] = p
		}
		e.hold(p.add(columns, *positions))
	}
	if len(e.partitions) > maxPartitions {
		return fmt.Errorf("%s: there are more than %d partitions; choose keys with fewer values", e.path, maxPartitions)
	}
	const buffersPerLimit = 8
	if most := format.BufferSize(e.memory, partitionBufferBytes, buffersPerLimit); e.buffered >= most {
		return e.flush(ctx, most/2)
	}
	return e.memory.Err()
}

// hold counts bytes of the buffers, which are on the Go heap and so are charged double.
func (e *partitionedExport) hold(bytes int) {
	e.buffered += bytes
	e.memory.Charge(2 * int64(bytes))
}

// group returns the positions of the chunk's rows by the directory that they belong in.
func (e *partitionedExport) group(rows column.Chunk) (map[string]*[]uint32, error) {
	formatters := make([]column.Formatter, len(e.keys))
	for i, key := range e.keys {
		formatters[i] = column.FormatterFor(key.field.Type, e.opener.config.Zone)
	}
	var (
		groups               = make(map[string]*[]uint32)
		current              *[]uint32
		path, previous, text []byte
		position             uint32
	)
	for _, batch := range rows {
		for row := range batch.Len {
			path, previous = previous[:0], path
			for i, key := range e.keys {
				path = append(path, key.prefix...)
				if batch.Columns[key.index].IsNull(row) {
					path = append(path, hiveNull...)
				} else {
					text = formatters[i](text[:0], batch.Columns[key.index], row)
					if err := key.checkValue(text); err != nil {
						return nil, err
					}
					path = appendEscaped(path, text)
				}
				path = append(path, filepath.Separator)
			}
			if !bytes.Equal(path, previous) {
				if current = groups[string(path)]; current == nil {
					current = new([]uint32)
					groups[string(path)] = current
				}
			}
			*current, position = append(*current, position), position+1
		}
	}
	return groups, nil
}

// add returns the bytes by which the partition's buffer has grown.
func (p *partition) add(columns []column.Vector, positions []uint32) int {
	if p.rows == nil {
		p.rows = column.NewBatch(len(columns))
		for i, v := range p.rows.Columns {
			v.Reset(columns[i].Type, 0)
		}
	}
	var picked column.Vector
	before := p.bytes
	p.rows.Len, p.bytes = p.rows.Len+len(positions), 0
	for i, v := range p.rows.Columns {
		column.Gather(&picked, &columns[i], positions)
		v.Append(&picked)
		p.bytes += v.Footprint()
	}
	return p.bytes - before
}

// flush writes the largest buffers until at most that many bytes are left.
func (e *partitionedExport) flush(ctx context.Context, leave int) error {
	var chosen []*partition
	for _, p := range slices.SortedFunc(maps.Values(e.partitions), func(a, b *partition) int { return cmp.Compare(b.bytes, a.bytes) }) {
		if p.rows == nil || leave > 0 && e.buffered <= leave {
			continue
		}
		if err := e.makeDirectory(filepath.Clean(p.directory)); err != nil {
			return err
		}
		chosen = append(chosen, p)
		e.hold(-p.bytes)
	}
	threads := cmp.Or(e.opener.config.Threads, runtime.GOMAXPROCS(0))
	return resource.ForEach(ctx, threads, len(chosen), func(_, i int) error { return e.writeFile(ctx, chosen[i]) })
}

func (e *partitionedExport) makeDirectory(path string) error {
	if e.directories[path] {
		return nil
	}
	if err := e.makeDirectory(filepath.Dir(path)); err != nil {
		return err
	}
	e.directories[path] = true
	err := e.opener.disk(func(d directory) error { return d.Mkdir(filepath.Join(e.temporary, path), 0o777) })
	if errors.Is(err, fs.ErrExist) {
		err = errLetterCase
	}
	return pathError(filepath.Join(e.path, path), err)
}

func (e *partitionedExport) writeFile(ctx context.Context, p *partition) error {
	spec, files := e.file, &Opener{config: Config{Zone: e.opener.config.Zone, Memory: e.memory}, disk: e.opener.disk}
	spec.Paths = []string{filepath.Join(e.temporary, p.directory, e.fileName(p.files))}
	sink, err := files.createSink(ctx, spec, e.schema, true)
	if err != nil {
		return err
	}
	if err := writeAll(ctx, sink, column.NewMemorySource(e.schema, column.Chunk{p.rows})); err != nil {
		return renamedError{err, strings.NewReplacer(e.temporary, e.path)}
	}
	p.rows, p.bytes, p.files = nil, 0, p.files+1
	info, err := e.opener.disk.stat(spec.Paths[0])
	if err == nil {
		e.opener.report(Progress{Done: e.written.Add(info.Size())})
	}
	return err
}

func (e *partitionedExport) Finish(ctx context.Context) error {
	if err := e.flush(ctx, 0); err != nil {
		return err
	}
	return e.commit(e.directories)
}

func (e *partitionedExport) Abort() {
	e.memory.Close()
	e.discard()
}

// A renamedError speaks of the destination in place of the hidden directory.
type renamedError struct {
	error
	names *strings.Replacer
}

func (e renamedError) Error() string { return e.names.Replace(e.error.Error()) }
func (e renamedError) Unwrap() error { return e.error }
