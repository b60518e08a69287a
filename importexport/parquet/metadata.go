package parquet

import (
	"bytes"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/cairn/cairn/column"
)

// Metadata is what a file's footer says.
type Metadata struct {
	CreatedBy string
	Rows      int64
	// Schema has the columns as they are read, and Leaves as they are stored.
	Schema    column.Schema
	Leaves    []Leaf
	RowGroups []RowGroup
	KeyValues map[string]string
}

// A Leaf is a stored column. A nested column has one for each scalar in it.
type Leaf struct {
	Path []string
	Type column.Type
	// Physical and Logical are Parquet's names for the type. Logical may be empty.
	Physical, Logical            string
	MaxDefinition, MaxRepetition int
}

// Name returns the path with dots.
func (l Leaf) Name() string { return strings.Join(l.Path, ".") }

// A RowGroup has a chunk for each of the file's leaves, in their order.
type RowGroup struct {
	Rows   int64
	Chunks []Chunk
}

// A Chunk is the values of one leaf in one row group.
type Chunk struct {
	// Values includes NULLs.
	Values                         int64
	Offset, CompressedBytes, Bytes int64
	Compression                    string
	Encodings                      []string
	HasPageIndex, HasBloomFilter   bool
	Statistics                     Statistics
}

// Statistics are those that the writer kept for a chunk.
type Statistics struct {
	// RawMin and RawMax are the bytes in the file, or nil if it has none.
	RawMin, RawMax []byte
	// Min and Max are their values, or NULL if they are absent or in an order that cannot be
	// trusted. They leave out NaN, and a string may have been cut short.
	Min, Max column.Value
	// MinExact and MaxExact report that the writer says the chunk has that very value.
	MinExact, MaxExact bool
	// The counts are -1 if unknown.
	Nulls, NaNs, Distinct int64
}

// Metadata returns a copy of the file's metadata.
func (f *File) Metadata() *Metadata {
	m := &Metadata{CreatedBy: f.footer.CreatedBy, Schema: slices.Clone(f.fields), KeyValues: make(map[string]string)}
	for _, pair := range f.footer.KeyValues {
		m.KeyValues[pair.Key] = pair.Value
	}
	for _, l := range f.leaves {
		described := Leaf{
			Path: slices.Clone(l.path), Type: l.typ, Physical: l.physical.String(),
			MaxDefinition: int(l.definition), MaxRepetition: int(l.repetition),
		}
		if logical := annotation(l.element); logical != nil {
			described.Logical = logical.String()
		} else if l.typ.Kind == column.KindInterval {
			described.Logical = "INTERVAL"
		}
		m.Leaves = append(m.Leaves, described)
	}
	for _, group := range f.footer.RowGroups {
		chunks := make([]Chunk, len(f.leaves))
		for i, l := range f.leaves {
			chunks[i] = f.describe(l, &group.Chunks[i])
		}
		m.Rows, m.RowGroups = m.Rows+group.Rows, append(m.RowGroups, RowGroup{Rows: group.Rows, Chunks: chunks})
	}
	return m
}

func (f *File) describe(l *leaf, c *chunk) Chunk {
	s := &c.Meta.Statistics
	rawMin, rawMax := s.rawBounds()
	described := Chunk{
		Values: c.Meta.Values, Offset: c.Meta.start(), CompressedBytes: c.Meta.CompressedBytes, Bytes: c.Meta.Bytes,
		Compression: c.Meta.Codec.String(), HasPageIndex: c.ColumnIndexLength > 0, HasBloomFilter: c.Meta.BloomFilter > 0,
		Statistics: Statistics{
			RawMin: bytes.Clone(rawMin.V), RawMax: bytes.Clone(rawMax.V), MinExact: s.MinExact.V, MaxExact: s.MaxExact.V,
			Nulls: countOf(s.Nulls), NaNs: countOf(s.NaNs), Distinct: countOf(s.Distinct),
		},
	}
	described.Statistics.Min, described.Statistics.Max = f.bounds(l, s)
	for _, encoding := range c.Meta.Encodings {
		described.Encodings = append(described.Encodings, encoding.String())
	}
	return described
}

func countOf(n thrift.Null[int64]) int64 {
	if !n.Valid {
		return -1
	}
	return n.V
}
