package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

// A page ends with the row in which it reaches either size.
const (
	usualPageEntries = 16 * column.BatchRows
	usualPageBytes   = 1 << 20
)

// A pageLayout has the size at which a page ends, and the encodings that the headers of a dictionary and of its indexes name.
// Version 1 of the format has other names for the same bytes.
type pageLayout struct {
	bytes               int
	dictionary, indexes pq.Encoding
}

// A groupEncoder turns rows into the bytes of a row group, reusing its memory from one to the next.
type groupEncoder struct {
	codec    pq.CompressionCodec
	compress compressor
	layout   pageLayout
	group    rowGroup
	indexes  []pageIndex // of the group's chunks
	out      []byte
	// settles says that the group's values decide how HUGEINTs are stored.
	settles  bool
	forSpark bool

	memory *resource.Account
	levels *resource.Arena // has the entries beneath the lists of one column

	whole, present, distinct, part, spelled column.Vector
	indexer                                 indexer
	plain                                   plainEncoder
	definitions, positions                  []uint32
	body, compressed                        []byte
	// widest is the footprint of the largest column so far, and charged what the writer's account knows of.
	widest  int
	charged int64
}

func (e *groupEncoder) footprint() int64 {
	x := &e.indexer
	words := cap(e.definitions) + cap(e.positions) + cap(x.indexes) + cap(x.firstRows) + cap(x.table) + 2*cap(x.keys)
	return int64(cap(e.out) + cap(e.body) + cap(e.compressed) + e.widest + 4*words)
}

// shredded is the entries of a leaf, or of a node on the way to one. Levels that are nil are the
// same for all entries: no repetition, and full definition.
type shredded struct {
	count                    int
	definitions, repetitions []uint32
	// positions has, for each entry that reaches the node, its row in the node's vector.
	positions []uint32
}

// encode leaves the group's bytes in e.out. Its offsets count from their start.
func (e *groupEncoder) encode(ctx context.Context, columns []*node, rows column.Chunk) (rowGroup, error) {
	e.out, e.indexes, e.group = e.out[:0], nil, rowGroup{Rows: int64(rows.Rows())}
	for i, n := range columns {
		if err := ctx.Err(); err != nil || e.group.Rows == 0 {
			return e.group, err
		}
		parts := rows.Column(i)
		e.whole.Concat(parts[0].Type, parts)
		e.widest = max(e.widest, e.whole.Footprint())
		if err := e.column(n, &e.whole); err != nil {
			return e.group, fmt.Errorf("column %s: %w", textform.QuoteName(n.name), err)
		}
	}
	e.group.CompressedBytes = int64(len(e.out))
	return e.group, nil
}

func (e *groupEncoder) column(n *node, v *column.Vector) error {
	if n.leaf != nil && v.Nulls == nil {
		return e.chunk(n.leaf, v, shredded{count: v.Len})
	}
	defer e.levels.Free()
	e.definitions, e.positions = sized(nil, e.definitions, v.Len), sized(nil, e.positions, v.Len)
	clear(e.definitions)
	for row := range e.positions {
		e.positions[row] = uint32(row)
	}
	return e.shred(n, v, shredded{count: v.Len, definitions: e.definitions, positions: e.positions}, 0)
}

// shred writes the leaves beneath a node, and may change the entries. Those that are defined to
// the level `reach` get to the node.
func (e *groupEncoder) shred(n *node, v *column.Vector, entries shredded, reach uint8) error {
	kept, next := entries.positions[:0], 0
	for i, level := range entries.definitions {
		if level < uint32(reach) {
			continue
		}
		if row := entries.positions[next]; !v.IsNull(int(row)) {
			entries.definitions[i], kept = uint32(n.definition), append(kept, row)
		} else if n.definition == reach {
			return errors.New("a key of a map is NULL")
		}
		next++
	}
	entries.positions = kept
	if n.leaf != nil {
		if len(kept) == v.Len { // they ascend
			e.present.Alias(v)
		} else {
			column.Gather(&e.present, v, kept)
		}
		e.present.Nulls = nil
		return e.chunk(n.leaf, &e.present, entries)
	}
	if n.typ.Class() == column.ClassList {
		elements, err := e.reserve(entries.count+v.Children[0].Len, v.Children[0].Len)
		if err != nil {
			return err
		}
		return e.shred(n.children[0], v.Children[0], entries.unnest(elements, n, column.Values[column.Span](v)), n.definition+1)
	}
	for i, child := range n.children {
		own := entries
		own.definitions, own.positions = append([]uint32(nil), entries.definitions...), append([]uint32(nil), kept...)
		if err := e.shred(child, v.Children[i], own, n.definition); err != nil {
			return err
		}
	}
	return nil
}

// reserve returns no entries, with room for some.
func (e *groupEncoder) reserve(entries, positions int) (shredded, error) {
	if err := e.memory.Need(4 * int64(2*entries+positions)); err != nil {
		return shredded{}, err
	}
	room := func(n int) []uint32 { return resource.Take[uint32](e.levels, n)[:0] }
	return shredded{definitions: room(entries), repetitions: room(entries), positions: room(positions)}, nil
}

// unnest adds the entries to out, with one for each element in place of each list that has some.
func (s shredded) unnest(out shredded, list *node, spans []column.Span) shredded {
	next := 0
	for i, level := range s.definitions {
		var span column.Span
		if level == uint32(list.definition) {
			span, next = spans[s.positions[next]], next+1
		}
		repetition := uint32(0)
		if s.repetitions != nil {
			repetition = s.repetitions[i]
		}
		if span.Len() == 0 {
			out.definitions, out.repetitions = append(out.definitions, level), append(out.repetitions, repetition)
		}
		for element := span.Start(); element < span.End(); element++ {
			out.definitions, out.repetitions = append(out.definitions, level+1), append(out.repetitions, repetition)
			out.positions, repetition = append(out.positions, uint32(element)), uint32(list.repetition)+1
		}
	}
	out.count = len(out.definitions)
	return out
}

// chunk writes a leaf's entries, and their values, of which none is NULL.
func (e *groupEncoder) chunk(l *leaf, values *column.Vector, entries shredded) (err error) {
	if values, err = e.asStored(l, values); err != nil {
		return err
	}
	start, distinct := int64(len(e.out)), values
	meta := chunkMeta{
		Type: l.physical, Path: l.path, Codec: e.codec, Values: int64(entries.count),
		Encodings: []pq.Encoding{pq.Plain, pq.RLE}, DictionaryPage: start,
	}
	indexes, firstRows := e.indexer.index(values)
	if indexes != nil {
		column.Gather(&e.distinct, values, firstRows)
		distinct, meta.Encodings = &e.distinct, slices.Compact([]pq.Encoding{e.layout.dictionary, e.layout.indexes, pq.RLE})
		slices.Sort(meta.Encodings)
		e.body = e.plain.append(e.body[:0], l, distinct)
		header := pq.DictionaryPageHeader{NumValues: int32(distinct.Len), Encoding: e.layout.dictionary}
		if err := e.page(&meta, pageHeader{Type: pq.DictionaryPage, Dictionary: thrift.New(header)}); err != nil {
			return err
		}
	}
	meta.DataPage = int64(len(e.out))
	present, err := e.dataPages(l, &meta, entries, values, indexes)
	if err != nil {
		return err
	}
	if pages := &e.indexes[len(e.indexes)-1]; l.physical == pq.ByteArray && !pages.unbounded {
		meta.Statistics = pages.extremes
	} else {
		meta.Statistics = e.plain.statistics(l, distinct)
	}
	meta.Statistics.Nulls.Set(int64(entries.count - present))
	meta.CompressedBytes = int64(len(e.out)) - start
	e.group.Chunks, e.group.Bytes = append(e.group.Chunks, chunk{Offset: thrift.New[int64](0), Meta: meta}), e.group.Bytes+meta.Bytes
	return nil
}

// dataPages writes the values or, unless they are nil, their indexes in e.distinct. It returns how many.
func (e *groupEncoder) dataPages(l *leaf, meta *chunkMeta, entries shredded, values *column.Vector, indexes []uint32) (from int, err error) {
	var strings []column.Span
	var index pageIndex
	if indexes == nil && l.physical == pq.ByteArray {
		values = values.Flatten(&e.distinct)
		strings = column.Values[column.Span](values)
	}
	for first := 0; first < entries.count; {
		end, to := entries.pageEnd(l, first, from, strings, e.layout.bytes)
		if end-first > maxPageValues { // one row, which no reader of ours would take
			return 0, pageTooLong(end - first)
		}
		e.body = appendLevels(e.body[:0], entries.repetitions, first, end, l.repetition)
		e.body = appendLevels(e.body, entries.definitions, first, end, l.definition)
		header := dataHeader{Values: int32(end - first), Encoding: pq.Plain, Definitions: pq.RLE, Repetitions: pq.RLE}
		e.part.Slice(values, from, to)
		if indexes != nil {
			width := max(1, bits.Len(uint(e.distinct.Len-1)))
			e.body, header.Encoding = appendHybrid(append(e.body, byte(width)), indexes[from:to], width), e.layout.indexes
		} else {
			e.body = e.plain.append(e.body, l, &e.part)
		}
		start, s := len(e.out), e.plain.statistics(l, &e.part)
		if err := e.page(meta, pageHeader{Type: pq.DataPage, Data: thrift.New(header)}); err != nil {
			return 0, err
		}
		s.Nulls.Set(int64(end - first - e.part.Len))
		index.add(start, len(e.out), entries.rowsIn(first, end), e.part.Len, s)
		first, from = end, to
	}
	e.indexes = append(e.indexes, index)
	return from, nil
}

// pageEnd returns the entry and the value after the page that begins with those given.
func (s shredded) pageEnd(l *leaf, entry, value int, strings []column.Span, pageBytes int) (int, int) {
	const widestValue = 16
	limit := min(entry+min(usualPageEntries, max(pageBytes/widestValue, 1)), s.count)
	if s.definitions == nil && strings == nil {
		return limit, limit
	}
	for bytes := 0; entry < s.count; entry++ {
		if (entry >= limit || bytes >= pageBytes) && (s.repetitions == nil || s.repetitions[entry] == 0) {
			break
		}
		if s.definitions == nil || s.definitions[entry] == uint32(l.definition) {
			if strings != nil {
				bytes += strings[value].Len()
			}
			value++
		}
	}
	return entry, value
}

func appendLevels(dst []byte, levels []uint32, first, end int, greatest uint8) []byte {
	if greatest == 0 {
		return dst
	}
	start, width := len(dst), bits.Len8(greatest)
	dst = append(dst, 0, 0, 0, 0)
	if levels == nil {
		dst = appendRun(dst, uint32(greatest), end-first, width)
	} else {
		dst = appendHybrid(dst, levels[first:end], width)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// page writes e.body, compressed.
func (e *groupEncoder) page(meta *chunkMeta, h pageHeader) (err error) {
	if len(e.body) > maxPageBytes {
		return pageTooLarge(len(e.body))
	}
	if e.compressed, err = e.compress(e.compressed, e.body); err != nil {
		return err
	}
	h.Bytes, h.CompressedBytes = int32(len(e.body)), int32(len(e.compressed))
	h.Checksum.Set(int32(crc32.ChecksumIEEE(e.compressed)))
	header, err := thrift.Marshal(&compact, &h)
	e.out = append(append(e.out, header...), e.compressed...)
	meta.Bytes += int64(len(header) + len(e.body))
	return err
}
