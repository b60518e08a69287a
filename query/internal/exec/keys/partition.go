package keys

import (
	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// Partitions is the number of partitions into which a Partitioner divides keys.
const Partitions = 256

// A Partitioner divides keys by a hash of their values, whatever their form. The zero value is ready.
type Partitioner struct {
	// Level gives a partition that is divided again an independent hash.
	Level int

	hashes, values          []uint64
	number, excess, scratch column.Vector
	spelling                column.Vector
	entries                 []entryHashes // by key
}

// entryHashes has the hashes of a dictionary's first entries.
type entryHashes struct {
	of     column.DictionaryID
	rows   int
	hashes []uint32
}

// maxHashedEntries bounds what a Partitioner remembers per key.
const maxHashedEntries = 1 << 20

// Partition sets the partition of each of len(partitions) rows.
func (p *Partitioner) Partition(parts []uint8, keys []*column.Vector) {
	p.hashes, p.values, p.entries = sized(p.hashes, len(parts)), sized(p.values, len(parts)), sized(p.entries, len(keys))
	clear(p.hashes)
	for i, key := range keys {
		switch key.Type.Class() {
		case column.ClassInt:
			p.add(key)
		case column.ClassWide:
			splitWide(&p.number, &p.excess, key, &p.scratch)
			p.add(&p.number)
			p.add(&p.excess)
		case column.ClassFloat:
			p.number.ResetToFloatKeys(key.Flatten(&p.scratch))
			p.add(&p.number)
		case column.ClassBytes:
			p.addStrings(key, &p.entries[i])
		default:
			p.spelling.ResetToOrderKeys(key)
			p.addStrings(&p.spelling, nil)
		}
	}
	seed := 0x8bb84b93962eacc9 * uint64(p.Level+1)
	for i, hash := range p.hashes {
		parts[i] = uint8(mix(hash^seed) >> 56)
	}
}

func (p *Partitioner) add(number *column.Vector) {
	const factor, nullHash = 0xa0761d6478bd642f, 0x8ebc6af09c88c6e3
	offsetsFrom(p.values, number, 0)
	addToNulls(p.values, number, nullHash)
	simd.MulAdd(p.hashes, p.hashes, factor, p.values)
}

func (p *Partitioner) addStrings(v *column.Vector, known *entryHashes) {
	p.number.ResetNarrow(column.BigInt, v.Len, column.Lane32, 0, 1<<32-1)
	hashes := column.Values[uint32](&p.number)
	if v.Form == column.Coded && known.cover(v) {
		column.ConvertOffsets(hashes, v, uint32(v.Base))
		for row, code := range hashes {
			hashes[row] = known.hashes[code]
		}
	} else {
		v = v.Flatten(&p.scratch)
		for row, span := range column.Values[column.Span](v) {
			hashes[row] = uint32(xxh3.Hash(span.In(v.Heap)) >> 32)
		}
	}
	p.number.Nulls = v.Nulls
	p.add(&p.number)
}

// cover hashes all of v's dictionary once as many rows have been seen as it has entries.
func (e *entryHashes) cover(v *column.Vector) bool {
	if e.of != v.Dict.ID() {
		*e = entryHashes{of: v.Dict.ID(), hashes: e.hashes[:0]}
	}
	entries := v.Dict.Entries()
	e.rows += v.Len
	if entries.Len > min(e.rows, maxHashedEntries) {
		return false
	}
	for code := len(e.hashes); code < entries.Len; code++ {
		e.hashes = append(e.hashes, uint32(xxh3.Hash(entries.Bytes(code))>>32))
	}
	return true
}
