package keys

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// concurrentShards is a power of two.
const concurrentShards = 16

// An interner gives each distinct string of a key column a dense code. If the first vector that it
// meets is coded, that dictionary is its base: those codes stand, and other strings follow them.
type interner struct {
	memory *resource.Account

	adopted sync.Once
	base    column.Dictionary
	baseLen uint32

	next   atomic.Uint32
	shards []shard

	located sync.Once
	places  []place // by code, from baseLen

	mu           sync.Mutex
	translations []*[]uint32
}

// A shard holds the strings whose hashes end alike, as records that start at multiples of 8:
//
//	code uint32 | length uint32 | bytes
type shard struct {
	mu      sync.Mutex
	slots   []slot
	records []byte
	count   int
	_       [64]byte // keeps the locks on cache lines of their own
}

type slot struct {
	hash   uint32
	record uint32 // its start over 8, plus one; zero in an empty slot
}

type place struct{ shard, record uint32 }

const recordHeader = 8

func newInterner(memory *resource.Account, workers int) *interner {
	in := &interner{memory: memory, shards: make([]shard, 1)}
	if workers > 1 {
		in.shards = make([]shard, concurrentShards)
	}
	return in
}

func (in *interner) adopt(v *column.Vector) {
	in.adopted.Do(func() {
		if v.Form == column.Coded && v.Dict.Unique() {
			in.base, in.baseLen = v.Dict, uint32(v.Dict.Entries().Len)
			in.next.Store(in.baseLen)
		}
	})
}

func (in *interner) free() {
	for i := range in.shards {
		resource.Free(in.memory, in.shards[i].slots)
		resource.Free(in.memory, in.shards[i].records)
	}
	for _, translation := range in.translations {
		resource.Free(in.memory, *translation)
	}
	resource.Free(in.memory, in.places)
	in.shards, in.translations, in.places = nil, nil, nil
}

// A query is one string to be found in a shard.
type query struct {
	span column.Span
	hash uint32
	row  uint32
}

// absent is the code of a string that was never encoded.
const absent = ^uint32(0)

// resolve sets codes[q.row] for each query. It adds the new strings, or else takes no lock.
func (in *interner) resolve(s *shard, heap []byte, queries []query, codes []uint32, add bool) {
	if add {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reserve(in.memory, len(queries))
	} else if s.count == 0 {
		for _, q := range queries {
			codes[q.row] = absent
		}
		return
	}
	mask := uint32(len(s.slots) - 1)
	var starts [64]uint32
	for len(queries) > 0 {
		now := queries[:min(len(queries), len(starts))]
		queries = queries[len(now):]
		for i, q := range now {
			starts[i] = q.hash & mask
		}
		simd.Prefetch(s.slots, starts[:len(now)])
		for _, q := range now {
			value := q.span.In(heap)
			at, code := s.find(value, q.hash, mask)
			if code == absent && add {
				code = in.next.Add(1) - 1
				s.slots[at] = slot{q.hash, s.add(in.memory, value, code)}
			}
			codes[q.row] = code
		}
	}
}

func (s *shard) find(value []byte, hash, mask uint32) (at, code uint32) {
	for at = hash & mask; s.slots[at].record != 0; at = (at + 1) & mask {
		if s.slots[at].hash == hash {
			if code, stored := s.record(s.slots[at].record); string(stored) == string(value) {
				return at, code
			}
		}
	}
	return at, absent
}

func (s *shard) record(number uint32) (code uint32, value []byte) {
	record := s.records[int(number-1)*8:]
	return binary.LittleEndian.Uint32(record), record[recordHeader:][:binary.LittleEndian.Uint32(record[4:])]
}

func (s *shard) add(memory *resource.Account, value []byte, code uint32) (record uint32) {
	start := len(s.records)
	s.records = resource.Grow(memory, s.records, start+recordSize(value))
	binary.LittleEndian.PutUint64(s.records[start:], uint64(code)|uint64(len(value))<<32)
	copy(s.records[start+recordHeader:], value)
	s.count++
	return uint32(start/8 + 1)
}

func recordSize(value []byte) int { return (recordHeader + len(value) + 7) &^ 7 }

// reserve keeps the slots at most half full, with that many more strings.
func (s *shard) reserve(memory *resource.Account, more int) {
	if 2*(s.count+more) <= len(s.slots) {
		return
	}
	old := s.slots
	s.slots = resource.AllocZeroed[slot](memory, powerOfTwoFrom(2*(s.count+more)))
	mask := uint32(len(s.slots) - 1)
	for _, entry := range old {
		if entry.record != 0 {
			at := entry.hash & mask
			for s.slots[at].record != 0 {
				at = (at + 1) & mask
			}
			s.slots[at] = entry
		}
	}
	resource.Free(memory, old)
}

func (in *interner) locate() {
	in.places = resource.Alloc[place](in.memory, int(in.next.Load()-in.baseLen))
	for i := range in.shards {
		s := &in.shards[i]
		for start := 0; start < len(s.records); {
			record := uint32(start/8 + 1)
			code, value := s.record(record)
			in.places[code-in.baseLen] = place{uint32(i), record}
			start += recordSize(value)
		}
	}
}

// decode makes out the strings with some codes, which stay codes if the base has them all.
func (in *interner) decode(out *column.Vector, t column.Type, codes *column.Vector) {
	if in.baseLen > 0 && in.next.Load() == in.baseLen && codes.Base >= 0 && codes.Max() < int64(in.baseLen) {
		out.Alias(codes)
		out.SetDictionary(t, in.base)
		return
	}
	in.located.Do(in.locate)
	out.Reset(t, codes.Len)
	// The strings lie all over the shards. Finding many before copying any lets their cache misses overlap.
	var values [64][]byte
	for start := 0; start < codes.Len; start += len(values) {
		found := values[:min(len(values), codes.Len-start)]
		for i := range found {
			switch code := uint32(codes.Int(start + i)); {
			case codes.IsNull(start + i):
				found[i] = nil
			case code < in.baseLen:
				found[i] = in.base.Entries().Bytes(int(code))
			default:
				at := in.places[code-in.baseLen]
				_, found[i] = in.shards[at.shard].record(at.record)
			}
		}
		for i, value := range found {
			out.SetBytes(start+i, value)
		}
	}
	if codes.Nulls != nil {
		copy(out.OwnNulls(), codes.Nulls)
	}
}
