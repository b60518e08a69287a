package keyindex

import (
	"encoding/binary"

	"github.com/cairn/cairn/internal/resource"
)

// An Entry is a row while it is being sorted: the check of its hash, its member and its position. The slice that it
// is in gives the top bits of the hash.
type Entry uint64

// EntryBytes is the memory that a Sorter takes for an entry, with the slack of its buffers.
const EntryBytes = 9

func (e Entry) check() uint32 { return uint32(e >> 32) }
func (e Entry) Member() int   { return int(uint16(e >> positionBits)) }
func (e Entry) Position() int { return int(uint16(e)) }

// A Sorter merges indexes and runs into some consecutive slices of a new run, with a radix sort in two steps: by slice
// as the entries are added, and then each slice by bucket. One goroutine at a time may add.
type Sorter struct {
	shape  *Shape
	memory *resource.Account
	first  int
	slices [][]Entry
}

// NewSorter returns a sorter for the slices from first up to end. It ignores the entries of others.
func NewSorter(shape *Shape, first, end int, memory *resource.Account) *Sorter {
	s := &Sorter{shape: shape, memory: memory, first: first, slices: make([][]Entry, end-first)}
	expected := shape.Entries / shape.Slices()
	for i := range s.slices {
		s.slices[i] = resource.Alloc[Entry](memory, expected+expected/32+16)[:0]
	}
	return s
}

// Free gives back the memory of the slices that have not been taken.
func (s *Sorter) Free() {
	for _, entries := range s.slices {
		resource.Free(s.memory, entries)
	}
	s.slices = nil
}

// span returns the values of so many top bits that the sorter's hashes can have.
func (s *Sorter) span(topBits int) (first, end int) {
	own := s.shape.sliceBits
	return s.first << topBits >> own, ((s.first+len(s.slices))<<topBits-1)>>own + 1
}

// add takes the kept bits of a hash as a number.
func (s *Sorter) add(hash uint64, member, position int) {
	i := int(hash>>(uint(keptHashBits-s.shape.sliceBits)&63)) - s.first
	if uint(i) >= uint(len(s.slices)) {
		return
	}
	entries := &s.slices[i]
	n := len(*entries)
	if n == cap(*entries) {
		*entries = resource.Grow(s.memory, *entries, n+1)
	}
	*entries = (*entries)[:n+1]
	(*entries)[n] = Entry(hash<<32 | uint64(member<<positionBits|position))
}

// AddIndex adds the rows of one member.
func (s *Sorter) AddIndex(x *Index, member int) {
	first, end := s.span(64 - int(x.shift))
	from, to := int(x.starts[first]), int(x.starts[end])
	for top := range 1 << leastBucketBits {
		start, checks := x.withTopBits(top)
		for i, end := max(start, from), min(start+len(checks), to); i < end; i++ {
			s.add(uint64(top)<<32|uint64(x.checks[i]), member, int(x.positions[i]))
		}
	}
}

// PagesOf returns the pages of another run that have entries for the sorter.
func (s *Sorter) PagesOf(other *Shape) (first, end int) { return s.span(other.pageBits) }

// AddPage adds the entries of a page of another run. members has the new number of each of its members, or -1 to drop it.
func (s *Sorter) AddPage(p Page, members []int) (err error) {
	p.each(func(hash uint64, member, position int) {
		if member >= len(members) {
			err = errDamagedPage
		} else if members[member] >= 0 {
			s.add(hash, members[member], position)
		}
	})
	return err
}

// A Slice is the entries of some consecutive pages, in the order of their buckets.
type Slice struct {
	Number  int
	Entries []Entry

	shape  *Shape
	memory *resource.Account
	starts []uint32
}

// Take sorts one slice, after the last entry was added. Different slices may be taken concurrently.
func (s *Sorter) Take(number int) *Slice {
	entries := s.slices[number-s.first]
	buckets := 1 << (s.shape.bucketBits - s.shape.sliceBits)
	starts, sorted := resource.AllocZeroed[uint32](s.memory, buckets+1), resource.Alloc[Entry](s.memory, len(entries))
	shift, mask := uint(s.shape.restBits()), uint64(buckets-1)
	for _, e := range entries {
		starts[uint64(e.check())>>(shift&63)&mask]++
	}
	accumulate(starts)
	for _, e := range entries {
		start := &starts[uint64(e.check())>>(shift&63)&mask]
		*start--
		sorted[*start] = e
	}
	resource.Free(s.memory, entries)
	s.slices[number-s.first] = nil
	return &Slice{Number: number, Entries: sorted, shape: s.shape, memory: s.memory, starts: starts}
}

// Free gives back the memory of the slice.
func (s *Slice) Free() {
	resource.Free(s.memory, s.Entries)
	resource.Free(s.memory, s.starts)
}

// Pages returns the stored form, in memory from the arena.
func (s *Slice) Pages(arena *resource.Arena) [][]byte {
	shape := s.shape
	pages, buckets := make([][]byte, shape.PagesPerSlice()), shape.bucketsPerPage()
	rowBits, restMask := uint(shape.memberBits+positionBits), uint64(1)<<shape.restBits()-1
	for i := range pages {
		starts := s.starts[i*buckets:][:buckets+1]
		entries := s.Entries[starts[0]:starts[buckets]]
		page := resource.Take[byte](arena, shape.pageBytes(len(entries)))
		for bucket, start := range starts {
			binary.LittleEndian.PutUint32(page[4*bucket:], start-starts[0])
		}
		offset := 4 * len(starts)
		for _, e := range entries {
			binary.LittleEndian.PutUint64(page[offset:], uint64(e.check())&restMask<<(rowBits&63)|uint64(uint32(e)))
			offset += shape.width
		}
		clear(page[offset:])
		pages[i] = page
	}
	return pages
}

// Collisions visits each pair of entries whose hashes agree in all kept bits, until visit fails.
func (s *Slice) Collisions(visit func(a, b Entry) error) error {
	// after has, for the low bits of a check, the place after the last entry with those. Most entries find
	// none in their own bucket, and so need no search.
	var after [1 << 12]uint32
	shift, mask := uint(s.shape.restBits()), uint64(len(s.starts)-2)
	for i, e := range s.Entries {
		last := &after[e.check()%uint32(len(after))]
		for j, start := *last, s.starts[uint64(e.check())>>(shift&63)&mask]; j > start; j-- {
			if other := s.Entries[j-1]; other.check() == e.check() {
				if err := visit(other, e); err != nil {
					return err
				}
			}
		}
		*last = uint32(i + 1)
	}
	return nil
}

// Probes fills dst with a probe for each of the entries from first on, numbered by its place in dst.
func (s *Slice) Probes(dst []Probe, first int) {
	top := s.Number >> (s.shape.sliceBits - leastBucketBits)
	for i, e := range s.Entries[first:][:len(dst)] {
		dst[i] = ProbeFor(keptHash(top, e.check()), i)
	}
}
