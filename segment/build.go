package segment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/testhook"
)

// The encodings that this package names itself.
const (
	constantName = "constant"
	bitpackName  = "bitpack"
	dictName     = "dict"
	datetimeName = "datetime"
	huffmanName  = "huffman"
	fsstName     = "fsst"
	dictFSSTName = "dict_fsst"
	frontName    = "front"
	phrasesName  = "phrases"
	relatedName  = "related"
	shreddedName = "shredded"
	zstdName     = "zstd"
)

var stringEncodings = []string{fsstName, dictFSSTName, frontName, phrasesName}

// Options says how a column is to be stored.
type Options struct {
	// Dict is the column's dictionary, or nil. If it is Shared, every segment uses it until it is full.
	Dict   *dict.Dict
	Shared bool
	// MemoryPressure says that memory is short. Dict is then used only for rows that would hardly add to it.
	MemoryPressure bool
	// Encoding forces an encoding that CheckEncoding accepts, wherever that can hold the values.
	// Empty leaves the choice to the builder.
	Encoding string
	// Quick gives up some space for less time to write and to load. Otherwise the segment is Settled.
	Quick bool
}

// Encodings returns the names of all encodings, sorted.
func Encodings() []string {
	return slices.Sorted(slices.Values(slices.Concat(compress.IntEncodings(), stringEncodings, []string{compress.FloatEncoding, relatedName, shreddedName, zstdName})))
}

// CheckEncoding returns an error unless an encoding of that name, in any letter case, exists and suits a type.
func CheckEncoding(name string, t column.Type) error {
	lower := strings.ToLower(name)
	switch {
	case !slices.Contains(Encodings(), lower):
		return fmt.Errorf("there is no encoding %q; the encodings are %s", name, strings.Join(Encodings(), ", "))
	case lower == compress.FloatEncoding && t.Class() != column.ClassFloat,
		slices.Contains(stringEncodings, lower) && t.Class() != column.ClassBytes,
		lower == shreddedName && t.Kind != column.KindJSON,
		lower == datetimeName && !t.IsTimestamp():
		return fmt.Errorf("encoding %s cannot store %s", lower, t)
	}
	return nil
}

// forcedOn returns the encoding that the column's definition or a test asks for, if any.
func (o *Options) forcedOn(t column.Type) string {
	if name := testhook.ForcedEncoding(); name != "" && o.Encoding == "" && CheckEncoding(name, t) == nil {
		return name
	}
	return strings.ToLower(o.Encoding)
}

// A Builder encodes segments, for one goroutine. The zero value is ready.
type Builder struct {
	out, wrapped []byte
	arena        resource.Arena
	force        string
	quick        bool
	err          error
}

// Build encodes from 1 to MaxRows rows. The bytes are valid until the next call, and are empty if the Meta IsConstant.
func (b *Builder) Build(t column.Type, parts []*column.Vector, options Options) ([]byte, Meta, error) {
	if t.Kind == column.KindJSON {
		return b.build(t, parts, options, b.writeDocuments)
	}
	return b.build(t, parts, options, b.writeNode)
}

func countRows(parts []*column.Vector) (rows int) {
	for _, part := range parts {
		rows += part.Len
	}
	return rows
}

// build encodes the rows as codes of the column's dictionary if that pays, and else with write. Rows that all have one
// value need no bytes, since the zone map says everything. Other segments get zstd on top if it saves enough.
func (b *Builder) build(t column.Type, parts []*column.Vector, options Options, write func(column.Type, []*column.Vector) metaBuilder) ([]byte, Meta, error) {
	rows := countRows(parts)
	if rows == 0 || rows > MaxRows {
		return nil, Meta{}, fmt.Errorf("a segment has from 1 to %d rows, not %d", MaxRows, rows)
	}
	defer b.arena.Free()
	forced := options.forcedOn(t)
	b.force, b.err = forced, nil
	if forced == zstdName {
		b.force = ""
	}
	b.quick = options.Quick
	b.out = compress.AppendCount(append(b.out[:0], wrapNone), rows)
	s, coded := b.writeCodes(t, parts, rows, options)
	if !coded && b.err == nil {
		s = write(t, parts)
	}
	mustStore := coded && options.Shared || forced != "" && forced != constantName
	switch {
	case b.err != nil:
		return nil, Meta{}, b.err
	case s.Nulls == rows:
		return nil, ConstantMeta(column.NullOf(t), rows), nil
	case s.uniform && s.Nulls == 0 && !s.Truncated && !mustStore:
		return nil, ConstantMeta(s.Min, rows), nil
	case len(b.out) > maxBytes:
		return nil, Meta{}, fmt.Errorf("%d rows of %s take %d bytes, and a segment holds at most %d", rows, t, len(b.out), maxBytes)
	}
	return b.wrap(s.Meta, forced)
}

func (b *Builder) wrap(m Meta, forced string) (data []byte, _ Meta, err error) {
	if forced == zstdName {
		m.Encoding = zstdName
	}
	data = b.out
	if b.force == "" {
		if b.wrapped, m.Zstd, err = appendWrapped(b.wrapped[:0], b.out[1:], forced == zstdName, b.quick); m.Zstd {
			data = b.wrapped
		}
	}
	m.Size, m.Settled = len(data), !b.quick
	return data, m, err
}

// writeNode appends the rows of parts and describes them.
func (b *Builder) writeNode(t column.Type, parts []*column.Vector) metaBuilder {
	joined := column.NewVectorIn(&b.arena)
	joined.Concat(t, parts)
	return b.writeOwn(t, joined.Flatten(column.NewVectorIn(&b.arena)))
}

// writeOwn is writeNode for a flat result of Concat, or a child of one, whose elements it may change.
func (b *Builder) writeOwn(t column.Type, v *column.Vector) metaBuilder {
	s := newMetaBuilder(t, v.Len, v.Nulls)
	//exhaustive:enforce
	switch t.Class() {
	case column.ClassInt:
		b.writeIntegers(&s, column.Values[int64](v))
	case column.ClassWide:
		b.writeWide(&s, column.Values[column.Int128](v))
	case column.ClassFloat:
		b.writeFloats(&s, column.Values[float64](v))
	case column.ClassInterval:
		b.writeIntervals(&s, column.Values[column.IntervalValue](v))
	case column.ClassBytes:
		b.writeTexts(&s, v)
	case column.ClassList:
		b.writeLists(&s, v)
	case column.ClassStruct:
		b.writeStructs(&s, v)
	}
	return s
}

func (b *Builder) writeHeader(layout byte, s *metaBuilder) {
	if s.Nulls == 0 {
		b.out = append(b.out, layout, 0)
		return
	}
	b.out = compress.AppendMask(append(b.out, layout, 1), s.nulls, s.Rows)
}

// writeInts appends a stream, and returns the name of its encoding.
func (b *Builder) writeInts(values []int64) (encoding string) {
	b.out, encoding = compress.AppendInts(b.out, values, b.options(b.force))
	return encoding
}

func (b *Builder) options(force string) compress.Options {
	return compress.Options{Force: force, Quick: b.quick}
}

func (b *Builder) int64s(n int) []int64 { return resource.Take[int64](&b.arena, n) }

// fillNulls gives each NULL row the value before it, or the first value. That widens no range,
// ends no run and leaves the statistics as they are.
func fillNulls[T any](values []T, nulls bitmap.Mask) {
	var value T
	if nulls == nil {
		return
	}
	for row := range values {
		if !nulls.Has(row) {
			value = values[row]
			break
		}
	}
	for row := range nulls.Rows() {
		if row > 0 {
			value = values[row-1]
		}
		values[row] = value
	}
}
