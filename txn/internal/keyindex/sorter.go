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
	bucketBits := 64 - int(x.shift)
	if bucketBits < s.shape.sliceBits {
		s.addSmallIndex(x, member)
		return
	}
	// Each slice has whole buckets, whose entries lie together.
	for i := range s.slices {
		first := (s.first + i) << (bucketBits - s.shape.sliceBits)
		from, to := x.starts[first], x.starts[first+1<<(bucketBits-s.shape.sliceBits)]
		checks, positions, n := x.checks[from:to], x.positions[from:to], len(s.slices[i])
		s.slices[i] = resource.Grow(s.memory, s.slices[i], n+len(checks))
		added := s.slices[i][n:]
		for j, check := range checks {
			added[j] = Entry(uint64(check)<<32 | uint64(member)<<positionBits | uint64(positions[j]))
		}
	}
}

func (s *Sorter) addSmallIndex(x *Index, member int) {
	for top := range 1 << leastBucketBits {
		first, checks := x.withTopBits(top)
		for i, check := range checks {
			s.add(uint64(top)<<32|uint64(check), member, int(x.positions[first+i]))
		}
	}
}

// PagesOf returns the pages of another run that have entries for the sorter.
func (s *Sorter) PagesOf(other *Shape) (first, end int) {
	own := s.shape.sliceBits
	return s.first << other.pageBits >> own, ((s.first+len(s.slices))<<other.pageBits-1)>>own + 1
}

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
	shift, mask := uint(s.shape.restBits()), uint64(len(s.starts)-2)
	var repeats repeatFinder
	for i, e := range s.Entries {
		for j, start := repeats.next(e.check(), i), s.starts[uint64(e.check())>>(shift&63)&mask]; j > start; j-- {
			if other := s.Entries[j-1]; other.check() == e.check() {
				if err := visit(other, e); err != nil {
					return err
				}
			}
		}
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
