package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/arrowfb"
)

// Arrow's library allocates for whatever counts and lengths the metadata claims, before it reads what they
// count. Running out of memory ends the process, and no recover catches it. So a verifier goes through the
// metadata first, and holds each claim against the bytes that are there.

const (
	maxFieldDepth = 64 // as in the library
	// Writers may store a repeated string once, so the strings of a message may add up to a multiple of its size.
	maxStringRepeats = 256
	// The most that each codec can expand: LZ4 spends a byte on 255 more, and Zstandard four on a block of 128 KiB.
	maxLZ4Ratio, maxZstdRatio = 255, 32 << 10
	zstdCodec                 = 1
	// The 64-bit words in Arrow's structs Block and Buffer.
	blockWords, bufferWords = 3, 2
)

// A verifier checks the metadata of one file or stream. Like the library, it panics at a fault; see catch.
type verifier struct {
	file *io.SectionReader
	// metadata is the message or footer being checked. The counts say how much more it can truly hold.
	metadata                     []byte
	offsetsLeft, stringBytesLeft int64
	// record and dictionaries say what the schema needs of a record batch, and of a dictionary by its id.
	record       layout
	dictionaries map[int64]layout
}

// A layout counts the entries that the library reads from each list of a batch. It does not check that they are there.
type layout struct{ nodes, buffers, variadicCounts int64 }

// add counts an array of a type, without its children.
func (l *layout) add(kind byte) {
	l.nodes++
	switch kind {
	case arrowfb.Null, arrowfb.RunEndEncoded:
	case arrowfb.Struct, arrowfb.FixedSizeList, arrowfb.Union:
		l.buffers++
	case arrowfb.Binary, arrowfb.Utf8, arrowfb.LargeBinary, arrowfb.LargeUtf8, arrowfb.ListView, arrowfb.LargeListView:
		l.buffers += 3
	case arrowfb.BinaryView, arrowfb.Utf8View:
		l.buffers += 2
		l.variadicCounts++
	default:
		l.buffers += 2
	}
}

func require(ok bool, fault string) {
	if !ok {
		panic(errors.New(fault))
	}
}

// read returns some bytes of the file, in buffer if they fit.
func (v *verifier) read(buffer []byte, at, length int64) []byte {
	require(at >= 0 && length >= 0 && length <= v.file.Size()-at, "a length points past the end of the file")
	buffer = slices.Grow(buffer[:0], int(length))[:length]
	if n, err := v.file.ReadAt(buffer, at); n < len(buffer) {
		panic(refusal{fmt.Errorf("reading at byte %d: %w", at, err)})
	}
	return buffer
}

func (v *verifier) uint32At(at int64) int64 {
	v.metadata = v.read(v.metadata, at, 4)
	return int64(binary.LittleEndian.Uint32(v.metadata))
}

// load reads a message or the footer, which is valid until the next load.
func (v *verifier) load(at, length int64) arrowfb.Table {
	v.metadata = v.read(v.metadata, at, length)
	v.offsetsLeft, v.stringBytesLeft = length/4, length*maxStringRepeats
	return arrowfb.Root(v.metadata)
}

// prefix returns where the metadata of the message at an offset starts, and its length. That is zero at the end of a stream.
func (v *verifier) prefix(at int64) (start, length int64) {
	if length = v.uint32At(at); length != math.MaxUint32 {
		return at + 4, length // before Arrow 0.15
	}
	return at + 8, v.uint32At(at + 4)
}

// stream checks a schema and the messages that follow it, up to the end marker.
func (v *verifier) stream() {
	start, length := v.prefix(0)
	for length > 0 {
		message := v.load(start, length)
		end := v.message(message, ipc.MessageType(message.Byte(arrowfb.MessageHeaderType)), start+length)
		start, length = v.prefix(end)
	}
	require(v.file.Size()-start < int64(len(streamEnd)), "more follows the end marker")
}

// footer checks the footer of a file, and the messages that it lists.
func (v *verifier) footer() {
	end := v.file.Size() - int64(len(ipc.Magic))
	require(bytes.Equal(v.read(nil, end, int64(len(ipc.Magic))), ipc.Magic), "it was cut short, since it does not end in "+string(ipc.Magic))
	end -= 4
	length := v.uint32At(end)
	footer := v.load(end-length, length)
	require(footer.Has(arrowfb.FooterSchema), "the footer has no schema")
	v.schema(footer.Table(arrowfb.FooterSchema))
	messages := *v
	messages.metadata = nil // so that the footer is not overwritten
	messages.blocks(footer, arrowfb.FooterDictionaries, ipc.MessageDictionaryBatch)
	messages.blocks(footer, arrowfb.FooterBatches, ipc.MessageRecordBatch)
}

func (v *verifier) blocks(footer arrowfb.Table, list arrowfb.Slot, kind ipc.MessageType) {
	for i := range footer.Len(list) {
		start, length := v.prefix(footer.Word(list, blockWords*i))
		v.message(v.load(start, length), kind, start+length)
	}
}

// message checks a message whose body starts at an offset, and returns where that ends.
func (v *verifier) message(message arrowfb.Table, kind ipc.MessageType, bodyStart int64) int64 {
	length := message.Int64(arrowfb.MessageBodyLength)
	require(length >= 0 && length <= v.file.Size()-bodyStart, "a message is longer than the file")
	require(message.Has(arrowfb.MessageHeader), "a message has no header")
	v.pairs(message, arrowfb.MessageMetadata)
	switch header := message.Table(arrowfb.MessageHeader); kind {
	case ipc.MessageSchema:
		v.schema(header)
	case ipc.MessageRecordBatch:
		v.batch(header, v.record, bodyStart, length)
	case ipc.MessageDictionaryBatch:
		require(header.Has(arrowfb.DictionaryData), "a dictionary has no data")
		// A dictionary is converted whole. All its entries but a NULL take a bit at least.
		entries := header.Table(arrowfb.DictionaryData)
		size := v.batch(entries, v.dictionaries[header.Int64(arrowfb.DictionaryID)], bodyStart, length)
		require(entries.Int64(arrowfb.BatchLength)/8 <= size+column.BatchRows, "a dictionary has more entries than its bytes hold")
	}
	return bodyStart + length
}

func (v *verifier) schema(schema arrowfb.Table) {
	v.pairs(schema, arrowfb.SchemaMetadata)
	v.record, v.dictionaries = layout{}, make(map[int64]layout)
	v.fields(schema, arrowfb.SchemaFields, &v.record, 0)
}

// fields checks a list of fields, and adds their arrays to a layout.
func (v *verifier) fields(parent arrowfb.Table, list arrowfb.Slot, arrays *layout, depth int) {
	for i := range v.count(parent, list) {
		require(depth <= maxFieldDepth, "fields nest too deeply")
		field := parent.At(list, i)
		v.text(field, arrowfb.FieldName)
		v.pairs(field, arrowfb.FieldMetadata)
		values := arrays
		if field.Has(arrowfb.FieldDictionary) { // the batch has only a mask and indexes
			arrays.nodes, arrays.buffers, values = arrays.nodes+1, arrays.buffers+2, new(layout)
		}
		values.add(field.Byte(arrowfb.FieldTypeKind))
		v.fields(field, arrowfb.FieldChildren, values, depth+1)
		if values != arrays {
			v.dictionaries[field.Table(arrowfb.FieldDictionary).Int64(arrowfb.EncodingID)] = *values
		}
	}
}

// pairs checks a list of keys and values.
func (v *verifier) pairs(parent arrowfb.Table, list arrowfb.Slot) {
	for i := range v.count(parent, list) {
		pair := parent.At(list, i)
		v.text(pair, arrowfb.PairKey)
		v.text(pair, arrowfb.PairValue)
	}
}

// count returns the length of a vector. Each element takes four bytes or more, which bounds all vectors together.
func (v *verifier) count(t arrowfb.Table, list arrowfb.Slot) int64 {
	v.offsetsLeft -= t.Len(list)
	require(v.offsetsLeft >= 0, "a list is longer than the metadata that holds it")
	return t.Len(list)
}

func (v *verifier) text(t arrowfb.Table, slot arrowfb.Slot) {
	v.stringBytesLeft -= t.Len(slot)
	require(v.stringBytesLeft >= 0 && t.Len(slot) < int64(len(v.metadata)), "a name is longer than the metadata that holds it")
}

// batch checks a record batch against its body, and returns the bytes of its buffers once they are decompressed.
func (v *verifier) batch(batch arrowfb.Table, needs layout, bodyStart, bodyLength int64) (size int64) {
	rows := batch.Int64(arrowfb.BatchLength)
	require(rows >= 0 && (batch.Len(arrowfb.BatchNodes) == 0 || batch.Word(arrowfb.BatchNodes, 0) == rows), "a record batch and its first column differ in length")
	buffers := v.count(batch, arrowfb.BatchBuffers)
	for i := range v.count(batch, arrowfb.BatchVariadicCounts) {
		count := batch.Word(arrowfb.BatchVariadicCounts, i)
		require(count >= 0 && count <= buffers, "a column has more buffers than its record batch")
		if i < needs.variadicCounts {
			needs.buffers += count
		}
	}
	enoughCounts := !batch.Has(arrowfb.BatchVariadicCounts) || batch.Len(arrowfb.BatchVariadicCounts) >= needs.variadicCounts
	require(enoughCounts && batch.Len(arrowfb.BatchNodes) >= needs.nodes && buffers >= needs.buffers, "a record batch has fewer arrays or buffers than the schema needs")
	for i := range buffers {
		at, length := batch.Word(arrowfb.BatchBuffers, bufferWords*i), batch.Word(arrowfb.BatchBuffers, bufferWords*i+1)
		require(length == 0 || at >= 0 && length > 0 && length <= bodyLength-at, "a buffer lies outside its record batch")
		if length > 0 && batch.Has(arrowfb.BatchCompression) {
			length = v.decompressedLength(batch.Table(arrowfb.BatchCompression).Byte(arrowfb.CompressionCodec), bodyStart+at, length)
		}
		size += length
	}
	return size
}

// decompressedLength checks the length that comes before a compressed buffer. A Zstandard frame may state it
// again, and the decoder allocates by that.
func (v *verifier) decompressedLength(codec byte, at, length int64) int64 {
	const lengthBytes, uncompressed = 8, -1
	require(length >= lengthBytes, "a compressed buffer lacks its length")
	head := v.read(nil, at, min(length, lengthBytes+zstd.HeaderMaxSize))
	claimed, ratio := int64(binary.LittleEndian.Uint64(head)), int64(maxLZ4Ratio)
	if claimed == uncompressed {
		return length
	}
	if codec == zstdCodec {
		ratio = maxZstdRatio
		var frame zstd.Header
		stated := frame.Decode(head[lengthBytes:]) == nil && frame.HasFCS
		require(!stated || frame.FrameContentSize == uint64(claimed), "a compressed buffer states two different lengths")
	}
	require(claimed >= 0 && claimed/ratio <= length, "a compressed buffer claims more bytes than it can hold")
	return claimed
}
