// Package arrowfb reads the FlatBuffers in which Arrow describes schemas and record batches. Unlike Arrow's
// library, it allocates nothing, so it is safe on damaged bytes.
package arrowfb

import (
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// A Slot is the number of a field in a table.
type Slot int

// The slots that Cairn reads, by table, as Arrow's Message.fbs, Schema.fbs and File.fbs number them.
const (
	MessageHeaderType, MessageHeader, MessageBodyLength, MessageMetadata               Slot = 1, 2, 3, 4
	FooterSchema, FooterDictionaries, FooterBatches                                    Slot = 1, 2, 3
	SchemaFields, SchemaMetadata                                                       Slot = 1, 2
	FieldName, FieldTypeKind, FieldType, FieldDictionary, FieldChildren, FieldMetadata Slot = 0, 2, 3, 4, 5, 6
	PairKey, PairValue                                                                 Slot = 0, 1
	DurationUnit                                                                       Slot = 0
	EncodingID                                                                         Slot = 0
	DictionaryID, DictionaryData                                                       Slot = 0, 1
	BatchLength, BatchNodes, BatchBuffers, BatchCompression, BatchVariadicCounts       Slot = 0, 1, 2, 3, 4
	CompressionCodec                                                                   Slot = 0
)

// The values of FieldTypeKind that Cairn tells apart.
const (
	Null, Struct, Union, FixedSizeList, Duration, RunEndEncoded = 1, 13, 14, 16, 18, 22
	Binary, Utf8, LargeBinary, LargeUtf8                        = 4, 5, 19, 20
	BinaryView, Utf8View, ListView, LargeListView               = 23, 24, 25, 26
)

// A Table is a table of a FlatBuffer. Its methods panic if an offset points outside the buffer.
type Table struct{ fb flatbuffers.Table }

// Root returns the outermost table of a buffer.
func Root(data []byte) Table {
	return Table{flatbuffers.Table{Bytes: slices.Clip(data), Pos: flatbuffers.GetUOffsetT(data)}}
}

func (s Slot) offset() flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*s) }

func (t Table) offset(s Slot) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.fb.Offset(s.offset()))
}

// Has reports whether a slot is set.
func (t Table) Has(s Slot) bool { return t.offset(s) != 0 }

// Byte returns a slot of that type, or zero.
func (t Table) Byte(s Slot) byte { return t.fb.GetByteSlot(s.offset(), 0) }

// Int16 returns a slot of that type, or the default.
func (t Table) Int16(s Slot, absent int16) int16 { return t.fb.GetInt16Slot(s.offset(), absent) }

// Int64 returns a slot of that type, or zero.
func (t Table) Int64(s Slot) int64 { return t.fb.GetInt64Slot(s.offset(), 0) }

// Table returns the table that a slot points at.
func (t Table) Table(s Slot) (inner Table) {
	t.fb.Union(&inner.fb, t.offset(s))
	return inner
}

// Len returns the length that a vector or a string claims to have. It is zero if the slot is not set.
func (t Table) Len(s Slot) int64 {
	if !t.Has(s) {
		return 0
	}
	return int64(uint32(t.fb.VectorLen(t.offset(s))))
}

// At returns an element of a vector of tables.
func (t Table) At(s Slot, i int64) Table {
	at := t.fb.Vector(t.offset(s)) + flatbuffers.UOffsetT(flatbuffers.SizeUOffsetT*i)
	return Table{flatbuffers.Table{Bytes: t.fb.Bytes, Pos: t.fb.Indirect(at)}}
}

// Word returns a 64-bit word of a vector of numbers or structs.
func (t Table) Word(s Slot, i int64) int64 {
	return flatbuffers.GetInt64(t.fb.Bytes[int64(t.fb.Vector(t.offset(s)))+8*i:])
}
