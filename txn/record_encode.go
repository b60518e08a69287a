package txn

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
)

// This file writes the records that docs/format.md describes, and record_decode.go reads them.

// The first byte of a key.
const (
	chunkRecord   = 'd'
	lengthRecord  = 'l'
	nameRecord    = 'n'
	counterRecord = 's'
	tableRecord   = 't'
)

// What follows the id of a table, and the id of a part. Each is read before those that sort after it.
const (
	schemaRecord   = 'd'
	identityRecord = 'i'
	runRecord      = 'k'
	partRecord     = 'p'

	headerRecord   = 'h'
	synopsisRecord = 'm'
	rowsRecord     = 'r'
	deleteRecord   = 'x'
)

// deleteSlots bounds the records of a part's deletes. Commits fill the slots in a circle: the first
// with all deleted rows, the others with only their own. The union of all slots is therefore right.
const deleteSlots = 64

func recordKey(kind byte, id uint64) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 24), kind), id)
}

func nameRecordKey(key string) []byte { return append([]byte{nameRecord}, key...) }

func chunkKey(generation uint64, from, to int) []byte {
	return binary.BigEndian.AppendUint64(recordKey(chunkRecord, generation), uint64(from)<<32|uint64(to))
}

// chunkEnd returns the to of a chunkKey.
func chunkEnd(key []byte) int { return int(binary.BigEndian.Uint32(key[len(key)-4:])) }

func tableKey(table uint64, kind byte) []byte { return append(recordKey(tableRecord, table), kind) }

func identityKey(table, column uint64) []byte {
	return binary.BigEndian.AppendUint64(tableKey(table, identityRecord), column)
}

func partPrefix(table, part uint64) []byte {
	return binary.BigEndian.AppendUint64(tableKey(table, partRecord), part)
}

func partKey(table, part uint64, kind byte) []byte { return append(partPrefix(table, part), kind) }

func synopsisKey(table, part, synopsis uint64) []byte {
	return binary.BigEndian.AppendUint64(partKey(table, part, synopsisRecord), synopsis)
}

func rowsKey(table, part uint64, position int) []byte {
	return binary.BigEndian.AppendUint16(partKey(table, part, rowsRecord), uint16(position))
}

func appendNumbers[T int | int64 | uint64](dst []byte, numbers ...T) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

func appendList[T int | uint64](dst []byte, numbers []T) []byte {
	return appendNumbers(appendNumbers(dst, len(numbers)), numbers...)
}

func appendTexts(dst []byte, texts ...string) []byte {
	for _, text := range texts {
		dst = compress.AppendSized(dst, text)
	}
	return dst
}

func appendFlags(dst []byte, flags ...bool) []byte {
	for _, flag := range flags {
		if dst = append(dst, 0); flag {
			dst[len(dst)-1] = 1
		}
	}
	return dst
}

func appendObject(dst []byte, o object) []byte {
	if o.definition != nil {
		return appendDefinition(dst, o.definition)
	}
	if d := o.dictionary; d != nil {
		return appendTexts(appendNumbers(dst, d.id), d.name)
	}
	dst = appendTexts(appendNumbers(dst, 0), o.view.Name, o.view.Query)
	return appendViewExtras(appendTexts(appendNumbers(dst, len(o.view.Columns)), o.view.Columns...), o.view)
}

// appendSchema appends a table's definition.
func appendSchema(dst []byte, s *schema) []byte {
	dst = appendList(appendTexts(dst, s.def.Name), s.layout.ids)
	for i, def := range s.def.Columns {
		dst = appendType(appendTexts(dst, def.Name, def.Default, def.Dictionary, def.Encoding), def.Type)
		dst = appendValue(appendFlags(dst, def.NotNull, def.Identity, def.Always), s.columns[i].fill)
		var dictionary uint64
		if d := s.columns[i].dictionary; d != nil {
			dictionary = d.id
		}
		dst = appendNumbers(dst, dictionary)
	}
	dst = appendList(dst, s.keys)
	for _, key := range s.def.Keys {
		dst = appendFlags(appendList(appendTexts(dst, key.Name), key.Columns), key.Primary)
	}
	dst = appendNumbers(dst, len(s.def.Indexes))
	for _, index := range s.def.Indexes {
		dst = appendList(appendTexts(dst, index.Name), index.Columns)
	}
	dst = appendNumbers(dst, len(s.def.OrderBy))
	for _, order := range s.def.OrderBy {
		dst = appendFlags(appendNumbers(dst, order.Column), order.Descending)
	}
	// The kinds come last, where v0.1.0 does not read. It knows only the first.
	for _, index := range s.def.Indexes {
		dst = append(dst, byte(index.Kind))
	}
	return appendRules(dst, s.def)
}

// storedTimestamps has the types of KindTimestamp, by the number that is stored for each.
var storedTimestamps = []column.Type{column.Timestamp, column.TimestampMS, column.TimestampS}

func appendType(dst []byte, t column.Type) []byte {
	if t.ScaleOrigin != column.ScaleDeclared {
		// The origin is the name of a child, since v0.1.0 reads past the children of a DECIMAL.
		dst = appendNumbers(append(dst, byte(t.Kind), t.Precision, t.Scale), 1)
		return appendType(appendTexts(dst, string([]byte{byte(t.ScaleOrigin)})), column.Null)
	}
	if t.Kind == column.KindEnum {
		return appendTexts(appendNumbers(append(dst, byte(t.Kind), 0, 0), len(t.Labels())), t.Labels()...)
	}
	if t.IsCollated() { // the collation is the name of a child too
		return appendType(appendTexts(appendNumbers(append(dst, byte(t.Kind), 0, 0), 1), t.Collation()), column.Null)
	}
	switch length := t.ArrayLength(); { // other types keep their modifier where a DECIMAL has its digits
	case length > 0:
		t.Precision, t.Scale = byte(length>>8), byte(length)
	case t.Resolution() > 1:
		t.Precision = byte(slices.IndexFunc(storedTimestamps, t.Equal))
	}
	dst = appendNumbers(append(dst, byte(t.Kind), t.Precision, t.Scale), len(t.Children()))
	for _, child := range t.Children() {
		dst = appendType(appendTexts(dst, child.Name), child.Type)
	}
	return dst
}

func appendValue(dst []byte, v column.Value) []byte {
	if dst = appendFlags(dst, !v.IsNull()); v.IsNull() {
		return dst
	}
	switch v.Type.Class() {
	case column.ClassInt:
		return binary.AppendVarint(dst, v.Int())
	case column.ClassBytes:
		return appendTexts(dst, v.Text())
	case column.ClassList, column.ClassStruct:
		dst = appendNumbers(dst, len(v.Items()))
		for _, item := range v.Items() {
			dst = appendValue(dst, item)
		}
		return dst
	}
	return binary.AppendVarint(binary.AppendUvarint(dst, v.Wide().Lo), v.Wide().Hi)
}

// encodeHeader returns a part's header. A tail's rows have records of their own.
func encodeHeader(p *part) []byte {
	dst := appendFlags(appendList(appendNumbers(nil, p.order), p.layout.ids), p.sealed())
	if !p.sealed() {
		return dst
	}
	dst = appendNumbers(dst, p.rows, p.bytes)
	var scratch []byte
	for slot := range p.layout.ids {
		scratch = p.metas[slot].AppendBinary(scratch[:0])
		if g := p.generationOf(slot); g != nil {
			scratch = appendNumbers(scratch, g.id)
		}
		members := p.members[slot]
		for i := range members.count {
			scratch = p.metas[members.first+i].AppendBinary(scratch)
		}
		dst = appendNumbers(compress.AppendSized(dst, scratch), members.count) // so that a dropped column, whose type is gone, can be skipped
	}
	dst = appendNumbers(dst, len(p.keys))
	for _, key := range p.keys {
		dst = binary.AppendVarint(binary.AppendVarint(appendNumbers(dst, key.id, uint64(key.size)), key.Lo), key.Hi)
	}
	if p.revised != 0 {
		dst = appendNumbers(dst, p.revised)
		for _, id := range p.segments {
			dst = appendNumbers(dst, id.Group(), uint64(id.Slot()))
		}
	}
	return dst
}

func encodeRows(p *part) []byte {
	dst := appendNumbers(make([]byte, 0, p.bytes+8*len(p.layout.ids)), p.rows)
	scratch := make([]byte, 0, 64)
	for slot := range p.layout.ids {
		scratch = scratch[:0]
		for _, b := range p.batches {
			for row := range b.Len {
				scratch = appendValue(scratch, b.Columns[slot].Value(row))
			}
		}
		dst = compress.AppendSized(dst, scratch)
	}
	return dst
}
