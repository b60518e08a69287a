package keys

import (
	"encoding/binary"
	"sync"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// A shard holds the strings whose hashes end alike, as records that start at multiples of 8:
//
//	code uint32 | length uint32 | bytes
//
// The records lie in pages, so that growing copies none. A record's number is that of its page, from one, above
// pageBits of its start over 8.
type shard struct {
	mu    sync.Mutex
	slots []slot
	pages [][]byte
	added []codedRecord
	_     [64]byte // keeps the locks on cache lines of their own
}

type slot struct {
	hash   uint32
	record uint32 // zero in an empty slot
}

type codedRecord struct{ code, record uint32 }

const (
	recordHeader = 8
	pageBits     = 20
	// Pages double in size up to pageBytes. A longer string has one to itself.
	firstPageBytes, pageBytes = 1 << 10, 8 << pageBits
	// overlappedQueries is how many lookups have their cache misses overlap.
	overlappedQueries = 64
	// cachedPages hold so few records that the processor's caches have them.
	cachedPages = 6
)

func (s *shard) free(memory *resource.Account) {
	resource.Free(memory, s.slots)
	resource.Free(memory, s.added)
	for _, page := range s.pages {
		resource.Free(memory, page)
	}
}

func (s *shard) record(number uint32) []byte {
	return s.pages[number>>pageBits-1][8*(number&(1<<pageBits-1)):]
}

func (s *shard) valueOf(number uint32) []byte {
	record := s.record(number)
	return record[recordHeader:][:binary.LittleEndian.Uint32(record[4:])]
}

// codeOf returns absent for the record of an empty slot.
func (s *shard) codeOf(number uint32) uint32 {
	if number == 0 {
		return absent
	}
	return binary.LittleEndian.Uint32(s.record(number))
}

func (s *shard) setCode(number, code uint32) { binary.LittleEndian.PutUint32(s.record(number), code) }

// prefetch asks for the home slots of up to overlappedQueries, and then for the records that those with the same hash name.
func (s *shard) prefetch(queries []query) {
	const lineBytes, mostBytes = 64, 256
	var homes [overlappedQueries]uint32
	for i, q := range queries {
		homes[i] = q.hash & uint32(len(s.slots)-1)
	}
	simd.Prefetch(s.slots, homes[:len(queries)])
	if len(s.pages) <= cachedPages {
		return
	}
	lines := [...]uint32{0, lineBytes, 2 * lineBytes, 3 * lineBytes, mostBytes}
	for i, q := range queries {
		found := s.slots[homes[i]]
		if found.hash != q.hash {
			found = s.slots[int(homes[i]+1)&(len(s.slots)-1)]
		}
		if found.hash == q.hash && found.record != 0 {
			simd.Prefetch(s.record(found.record), lines[:1+(min(recordHeader+q.span.Len(), mostBytes)+lineBytes/2)/lineBytes])
		}
	}
}

// find returns the slot that has a string, or the empty one where it belongs.
func (s *shard) find(value []byte, hash uint32) *slot {
	for at := hash; ; at++ {
		found := &s.slots[at&uint32(len(s.slots)-1)]
		if found.record == 0 || found.hash == hash && string(s.valueOf(found.record)) == string(value) {
			return found
		}
	}
}

// add returns the number of a new record, which has no code yet. reserve has made room in s.added.
func (s *shard) add(memory *resource.Account, value []byte) (number uint32) {
	size, last := (recordHeader+len(value)+7)&^7, len(s.pages)-1
	if last < 0 || len(s.pages[last])+size > min(cap(s.pages[last]), pageBytes) {
		last++
		if last+1 == 1<<(32-pageBits) {
			panic("the strings of one key are too many to number")
		}
		usual := min(firstPageBytes<<min(last, pageBits), pageBytes)
		s.pages = append(s.pages, resource.Alloc[byte](memory, max(size, usual))[:0])
	}
	start := len(s.pages[last])
	page := s.pages[last][:start+size]
	binary.LittleEndian.PutUint32(page[start+4:], uint32(len(value)))
	copy(page[start+recordHeader:], value)
	s.pages[last], number = page, uint32(last+1)<<pageBits|uint32(start/8)
	s.added = append(s.added, codedRecord{record: number})
	return number
}

// reserve makes room for that many more strings, and keeps the slots at most half full.
func (s *shard) reserve(memory *resource.Account, more int) {
	count := len(s.added)
	s.added = resource.Grow(memory, s.added, count+more)[:count]
	if 2*(count+more) <= len(s.slots) {
		return
	}
	old := s.slots
	s.slots = resource.AllocZeroed[slot](memory, powerOfTwoFrom(2*(count+more)))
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
