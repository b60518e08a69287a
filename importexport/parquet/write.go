package parquet

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

const (
	usualGroupRows   = 60 * column.BatchRows
	maxGroupRowsOut  = 1 << 26
	compressionLevel = "compression_level"
	pageSizeLimit    = "data_page_size_limit"
	maxPageSizeLimit = 100 << 20
)

// A writer encodes each chunk of rows as a row group, in parallel, and writes them in turn.
type writer struct {
	*schema
	name      string
	types     column.Schema
	memory    *resource.Account
	out       io.Writer
	groupRows int
	codec     codec
	level     int
	forSpark  bool
	layout    pageLayout

	mu   sync.Mutex
	idle []*groupEncoder

	turns   resource.Turns
	written int64
	footer  footer
	indexes [][]pageIndex // by row group and chunk
	// settled, unless it is nil, is closed once the first row group has settled how each leaf is stored.
	settled chan struct{}
}

func create(_ context.Context, out *format.Output) (column.Sink, error) {
	w := &writer{name: out.Name, out: out.Writer, types: out.Schema, memory: out.Memory.Child(), footer: footer{Version: 1, CreatedBy: "cairn"}}
	var err error
	w.footer.Schema = schemaElements(out.Schema)
	if w.schema, err = parseSchema(w.footer.Schema, readSettings{}); err != nil {
		return nil, fmt.Errorf("%s: %w", w.name, err)
	}
	w.readOptions(out.Options)
	w.chooseText(out)
	if out.Options.Err() != nil {
		return nil, out.Options.Err()
	}
	w.footer.ColumnOrders = slices.Repeat([]columnOrder{{TypeDefined: thrift.New(marker{})}}, len(w.leaves))
	return w, nil
}

func (w *writer) readOptions(o *format.Options) {
	names := make([]string, len(codecs))
	for i, c := range codecs {
		names[i] = c.name
	}
	w.codec = codecs[slices.Index(names, o.Choice(names, "compression", "codec"))]
	switch w.level = int(o.Int(int64(w.codec.usualLevel), compressionLevel)); {
	case w.codec.maxLevel == 0 && o.Has(compressionLevel):
		o.Fail(compressionLevel, "does not apply to the compression %s", w.codec.name)
	case w.level < w.codec.minLevel || w.level > w.codec.maxLevel:
		o.Fail(compressionLevel, "must be from %d to %d for %s", w.codec.minLevel, w.codec.maxLevel, w.codec.name)
	}
	if w.groupRows = int(o.Int(w.usualRows(), "row_group_size")); w.groupRows < 1 || w.groupRows > maxGroupRowsOut {
		o.Fail("row_group_size", "must be from 1 to %d", maxGroupRowsOut)
	}
	w.layout = pageLayout{bytes: int(o.Int(usualPageBytes, pageSizeLimit)), dictionary: pq.Plain, indexes: pq.RLEDictionary}
	if w.layout.bytes < 1 || w.layout.bytes > maxPageSizeLimit {
		o.Fail(pageSizeLimit, "must be from 1 to %d", maxPageSizeLimit)
	}
	switch version := o.Choice([]string{"v1", "v2"}, "parquet_version"); {
	case version == "v2":
		w.footer.Version = 2
	case o.Has("parquet_version"):
		w.layout.dictionary, w.layout.indexes = pq.PlainDictionary, pq.PlainDictionary //nolint:staticcheck // version 1 has no other
	}
	if o.Bool(false, "write_bloom_filter") {
		o.Fail("write_bloom_filter", "can only be false, since Bloom filters are not written")
	}
	o.Pairs("kv_metadata", "{source: 'sensors'}", func(key string, value column.Value) {
		text := value.String()
		if value.Type.Class() == column.ClassBytes {
			text = value.Text()
		}
		if key == "" || value.IsNull() || strings.HasPrefix(key, "cairn.") || key == "ARROW:schema" {
			o.Fail("kv_metadata", "needs a key and a value for each entry, and cannot have %s, or a key that begins with cairn.", "ARROW:schema")
		}
		w.footer.KeyValues = append(w.footer.KeyValues, keyValue{key, text})
	})
}

// usualRows makes row groups smaller where those of all workers would come near the memory limit.
func (w *writer) usualRows() int64 {
	const groupsPerLimit, stringBytes = 16, 48
	rowBytes := 0
	for _, kind := range leafKinds(nil, w.types) {
		rowBytes += 8
		if (column.Type{Kind: kind}).Class() == column.ClassBytes {
			rowBytes += stringBytes
		}
	}
	rowBytes = max(rowBytes, 1)
	return int64(max(format.BufferSize(w.memory, usualGroupRows*rowBytes, groupsPerLimit)/rowBytes/column.BatchRows, 1) * column.BatchRows)
}

func (w *writer) ChunkRows() int { return w.groupRows }

// Write encodes a chunk as a row group, in parallel with others, and appends it to the file in chunk order. Its offsets
// are relative until then.
func (w *writer) Write(ctx context.Context, number int, rows column.Chunk) error {
	e := w.takeEncoder()
	defer w.returnEncoder(e)
	group, err := w.encode(ctx, e, number, rows)
	if held := e.footprint(); err == nil {
		w.memory.Charge(held - e.charged)
		e.charged, err = held, w.memory.Err()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", w.name, err)
	}
	if err := w.turns.Wait(ctx, number); err != nil {
		return err
	}
	defer w.turns.Done()
	if group.Rows == 0 {
		return nil
	}
	if err := w.put(e.out); err != nil {
		return err
	}
	start := w.written - int64(len(e.out))
	group.moveTo(start)
	for i := range e.indexes {
		e.indexes[i].moveTo(start)
	}
	w.indexes = append(w.indexes, e.indexes)
	w.footer.RowGroups, w.footer.Rows = append(w.footer.RowGroups, group), w.footer.Rows+group.Rows
	return nil
}

func (w *writer) encode(ctx context.Context, e *groupEncoder, number int, rows column.Chunk) (rowGroup, error) {
	switch e.settles = w.settled != nil && number == 0; {
	case w.settled == nil:
	case e.settles:
		defer close(w.settled)
	default:
		select {
		case <-w.settled:
		case <-ctx.Done():
			return rowGroup{}, ctx.Err()
		}
	}
	return e.encode(ctx, w.columns, rows)
}

// moveTo turns offsets within the group into offsets within the file.
func (g *rowGroup) moveTo(offset int64) {
	g.Offset = offset
	for i := range g.Chunks {
		meta := &g.Chunks[i].Meta
		if meta.DictionaryPage == meta.DataPage {
			meta.DictionaryPage = 0
		} else {
			meta.DictionaryPage += offset
		}
		meta.DataPage += offset
	}
}

func (w *writer) takeEncoder() *groupEncoder {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := len(w.idle) - 1
	if last < 0 {
		return &groupEncoder{codec: w.codec.id, compress: w.codec.start(w.level), layout: w.layout, forSpark: w.forSpark, memory: w.memory, levels: resource.NewArena(w.memory)}
	}
	e := w.idle[last]
	w.idle = w.idle[:last]
	return e
}

func (w *writer) returnEncoder(e *groupEncoder) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle = append(w.idle, e)
}

// put writes data, after the magic if the file is still empty.
func (w *writer) put(data []byte) error {
	if w.written == 0 {
		if _, err := io.WriteString(w.out, magic); err != nil {
			return err
		}
		w.written = int64(len(magic))
	}
	w.written += int64(len(data))
	_, err := w.out.Write(data)
	return err
}

func (w *writer) Finish(context.Context) error {
	w.memory.Close()
	w.nameTypes(w.types)
	if err := w.putIndexes(); err != nil {
		return err
	}
	data, err := thrift.Marshal(&compact, &w.footer)
	if err != nil {
		return err
	}
	if len(data) > maxFooterBytes {
		return fmt.Errorf("%s: the footer would pass the limit of %d MiB; raise row_group_size", w.name, maxFooterBytes>>20)
	}
	return w.put(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...))
}

func (w *writer) Abort() { w.memory.Close() }
