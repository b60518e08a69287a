package parquet

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
)

const (
	// A dictionary pays if its entries are used this often on average.
	minDictionaryUses  = 4
	maxDictionaryBytes = 8 << 20
	// maxDirectSpread is the widest range of numbers or codes that index a table without hashing.
	maxDirectSpread = 1 << 18
	// Values that hardly repeat among the first sampleRows are not searched further.
	sampleRows, minSampleRepeats = 4096, 64
)

// An indexer finds the different values of a vector. Its results are valid until the next call.
type indexer struct {
	indexes, firstRows []uint32
	// table holds an index plus one, or zero.
	table []uint32
	keys  []uint64
}

// index returns, for each row, the number of its value, and for each value its first row.
// Both are nil if a dictionary would not pay.
func (x *indexer) index(v *column.Vector) (indexes, firstRows []uint32) {
	limit, class := v.Len/minDictionaryUses, v.Type.Class()
	x.indexes, x.firstRows = sized(nil, x.indexes, v.Len), x.firstRows[:0]
	var pays bool
	switch {
	case limit == 0 || v.Type.Kind == column.KindBoolean:
	case v.HasOffsets() && v.Spread < min(maxDirectSpread, 16*uint64(v.Len)):
		pays = x.direct(v, limit)
	case v.HasOffsets():
		x.keys = sized(nil, x.keys, v.Len)
		column.ConvertOffsets(x.keys, v, 0)
		pays = x.hashed(x.keys, nil, limit)
	case class == column.ClassBytes:
		pays = x.hashed(column.Values[uint64](v), v, limit)
	case class == column.ClassInt || class == column.ClassFloat:
		pays = x.hashed(column.Values[uint64](v), nil, limit)
	}
	if !pays || class == column.ClassBytes && x.entryBytes(v) > maxDictionaryBytes {
		return nil, nil
	}
	return x.indexes, x.firstRows
}

func (x *indexer) entryBytes(v *column.Vector) (total int) {
	for _, row := range x.firstRows {
		total += len(v.Bytes(int(row)))
	}
	return total
}

func (x *indexer) clearTable(size int) []uint32 {
	x.table = sized(nil, x.table, size)
	clear(x.table)
	return x.table
}

// add notes a new value, and reports whether a dictionary may still pay.
func (x *indexer) add(row, limit int) bool {
	x.firstRows = append(x.firstRows, uint32(row))
	return len(x.firstRows) <= limit && (len(x.firstRows) != sampleRows || row >= sampleRows+minSampleRepeats)
}

func (x *indexer) direct(v *column.Vector, limit int) bool {
	table, indexes := x.clearTable(int(v.Spread)+1), x.indexes
	column.ConvertOffsets(indexes, v, 0)
	for row, offset := range indexes {
		if table[offset] == 0 {
			if !x.add(row, limit) {
				return false
			}
			table[offset] = uint32(len(x.firstRows))
		}
		indexes[row] = table[offset] - 1
	}
	return true
}

// hashed indexes the bits of numbers or, if strings is not nil, the spans of its heap.
func (x *indexer) hashed(keys []uint64, strings *column.Vector, limit int) bool {
	const spreader = 0x9e3779b97f4a7c15
	width := bits.Len(uint(limit)) + 1
	table, mask := x.clearTable(1<<width), uint64(1)<<width-1
	for row, key := range keys {
		hash, text := key^key>>32, []byte(nil)
		if strings != nil {
			text = column.Span(key).In(strings.Heap)
			hash = xxh3.Hash(text)
		}
		slot := hash * spreader >> (64 - width)
		for ; table[slot] != 0; slot = (slot + 1) & mask {
			other := keys[x.firstRows[table[slot]-1]]
			if other == key || strings != nil && bytes.Equal(text, column.Span(other).In(strings.Heap)) {
				break
			}
		}
		if table[slot] == 0 {
			if !x.add(row, limit) {
				return false
			}
			table[slot] = uint32(len(x.firstRows))
		}
		x.indexes[row] = table[slot] - 1
	}
	return true
}
