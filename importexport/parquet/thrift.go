package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"
)

// These are the parts of parquet.thrift that Cairn uses. The library's own structs cannot tell
// an absent count from zero, which decides whether rows may be skipped, and lack the newer fields.

type footer struct {
	Version      int32                          `thrift:"1,required"`
	Schema       thrift.Slice[pq.SchemaElement] `thrift:"2,required"`
	Rows         int64                          `thrift:"3,required"`
	RowGroups    thrift.Slice[rowGroup]         `thrift:"4,required"`
	KeyValues    thrift.Slice[keyValue]         `thrift:"5,optional"`
	CreatedBy    string                         `thrift:"6,optional"`
	ColumnOrders thrift.Slice[columnOrder]      `thrift:"7,optional"`
	Encryption   thrift.Null[marker]            `thrift:"8,optional"`
}

// A marker is a struct of which only the presence matters.
type marker struct {
	Unused int8 `thrift:"100,optional"` // the codec needs a field
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type columnOrder struct {
	TypeDefined thrift.Null[marker] `thrift:"1,optional"`
	TotalFloat  thrift.Null[marker] `thrift:"2,optional"`
}

type rowGroup struct {
	Chunks          thrift.Slice[chunk] `thrift:"1,required"`
	Bytes           int64               `thrift:"2,required"`
	Rows            int64               `thrift:"3,required"`
	Offset          int64               `thrift:"5,optional"`
	CompressedBytes int64               `thrift:"6,optional"`
}

type chunk struct {
	OtherFile         string             `thrift:"1,optional"`
	Offset            thrift.Null[int64] `thrift:"2,optional"`
	Meta              chunkMeta          `thrift:"3,optional"`
	OffsetIndex       int64              `thrift:"4,optional"`
	OffsetIndexLength int32              `thrift:"5,optional"`
	ColumnIndex       int64              `thrift:"6,optional"`
	ColumnIndexLength int32              `thrift:"7,optional"`
}

type chunkMeta struct {
	Type            pq.Type                   `thrift:"1,required"`
	Encodings       thrift.Slice[pq.Encoding] `thrift:"2,required"`
	Path            thrift.Slice[string]      `thrift:"3,required"`
	Codec           pq.CompressionCodec       `thrift:"4,required"`
	Values          int64                     `thrift:"5,required"`
	Bytes           int64                     `thrift:"6,required"`
	CompressedBytes int64                     `thrift:"7,required"`
	DataPage        int64                     `thrift:"9,required"`
	DictionaryPage  int64                     `thrift:"11,optional"`
	Statistics      statistics                `thrift:"12,optional"`
	BloomFilter     int64                     `thrift:"14,optional"`
}

// start returns where the chunk's first page is. Some writers give zero for a page that is absent.
func (m *chunkMeta) start() int64 {
	if m.DictionaryPage > 0 && (m.DictionaryPage < m.DataPage || m.DataPage == 0) {
		return m.DictionaryPage
	}
	return m.DataPage
}

type statistics struct {
	// The signed bounds are those of old writers, which compared all types as signed.
	SignedMax thrift.Null[[]byte] `thrift:"1,optional"`
	SignedMin thrift.Null[[]byte] `thrift:"2,optional"`
	Nulls     thrift.Null[int64]  `thrift:"3,optional"`
	Distinct  thrift.Null[int64]  `thrift:"4,optional"`
	Max       thrift.Null[[]byte] `thrift:"5,optional"`
	Min       thrift.Null[[]byte] `thrift:"6,optional"`
	MaxExact  thrift.Null[bool]   `thrift:"7,optional"`
	MinExact  thrift.Null[bool]   `thrift:"8,optional"`
	NaNs      thrift.Null[int64]  `thrift:"9,optional"`
}

type columnIndex struct {
	OnlyNulls thrift.Slice[bool]            `thrift:"1,required"`
	Min       thrift.Slice[[]byte]          `thrift:"2,required"`
	Max       thrift.Slice[[]byte]          `thrift:"3,required"`
	Order     thrift.Null[pq.BoundaryOrder] `thrift:"4,optional"`
	Nulls     thrift.Slice[int64]           `thrift:"5,optional"`
	NaNs      thrift.Slice[int64]           `thrift:"8,optional"`
}

type pageHeader struct {
	Type            pq.PageType                          `thrift:"1,required"`
	Bytes           int32                                `thrift:"2,required"`
	CompressedBytes int32                                `thrift:"3,required"`
	Checksum        thrift.Null[int32]                   `thrift:"4,optional"`
	Data            thrift.Null[dataHeader]              `thrift:"5,optional"`
	Dictionary      thrift.Null[pq.DictionaryPageHeader] `thrift:"7,optional"`
	DataV2          thrift.Null[pq.DataPageHeaderV2]     `thrift:"8,optional"`
}

type dataHeader struct {
	Values      int32       `thrift:"1,required"`
	Encoding    pq.Encoding `thrift:"2,required"`
	Definitions pq.Encoding `thrift:"3,required"`
	Repetitions pq.Encoding `thrift:"4,required"`
}

var compact thrift.CompactProtocol

// unmarshal decodes the struct at the start of data, to which it may refer, and returns its length.
func unmarshal[T any](data []byte, into *T) (int, error) {
	r := &boundedReader{BytesReader: compact.NewReaderFromBytes(data), size: len(data)}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

const maxThriftDepth = 32

var errThriftShape = errors.New("its nesting is not that of Parquet")

// A boundedReader keeps damaged lengths and nesting from exhausting memory or the stack.
type boundedReader struct {
	thrift.BytesReader
	size int
	// open has, for each level of nesting, the structs that have yet to end.
	open []int32
}

func (r *boundedReader) enter(t thrift.Type, count int32) error {
	if t == thrift.STRUCT && count > 0 {
		r.open = append(r.open, count)
	}
	if len(r.open) > maxThriftDepth || t == thrift.MAP || t == thrift.SET {
		return errThriftShape
	}
	return nil
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.BytesReader.ReadField()
	if err != nil {
		return field, err
	}
	if last := len(r.open) - 1; field.Type == thrift.STOP && last >= 0 {
		r.open[last]--
		if r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return field, r.enter(field.Type, 1)
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	switch {
	case err != nil:
		return list, err
	case int(list.Size) > r.size-r.BytesRead():
		return list, io.ErrUnexpectedEOF
	case list.Type == thrift.LIST:
		return list, errThriftShape
	}
	return list, r.enter(list.Type, list.Size)
}

// Discard passes on the method by which the decoder skips an unknown string. Without it the
// decoder would skip in a copy of the reader, and lose its place.
func (r *boundedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
