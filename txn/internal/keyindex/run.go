package keyindex

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/simd"
)

// A run is one hash index over the rows of many row groups, its members. It is merged from their indexes and from
// other runs, and is immutable. The top bits of a hash pick a page, and the next ones a bucket there, so a lookup
// reads one page and needs nothing in memory to find it. A page is, in little-endian order:
//
//	starts   buckets+1 uint32   where each bucket's entries begin
//	entries  width bytes each   from the top: the kept bits of the hash that follow the bucket's, the member, the position
//	padding  8 zero bytes       so that any entry can be loaded as a word
//
// A larger run needs more bits for the member and as many fewer for the hash, so over full row groups the width is 5.

const (
	// MaxMembers is the most row groups in one run.
	MaxMembers = 1 << 16
	// MaxEntries is the most keys in one run.
	MaxEntries = MaxMembers << positionBits

	positionBits     = 16
	entriesPerBucket = 16 // at most, on average
	// A page has 256 buckets, and so 10 to 20 KiB.
	pageBucketBits = 8
	// A slice has 16 pages, whose entries can be sorted within a core's cache.
	slicePageBits = 4
	pagePadding   = 8
	// UsualPageBytes is more than a page takes unless its hashes are badly skewed.
	UsualPageBytes = 32 << 10
)

var errDamagedPage = errors.New("a page is malformed")

// A Shape is the layout of a run, which follows from its size. A run is written in slices of consecutive pages.
type Shape struct {
	Entries, Members int

	// So many top bits of a hash pick the bucket, the page and the slice.
	bucketBits, pageBits, sliceBits int
	memberBits, width               int
}

// ShapeOf returns the layout for up to MaxEntries entries of 1 to MaxMembers members.
func ShapeOf(entries, members int) Shape {
	s := Shape{Entries: entries, Members: members, memberBits: bits.Len(uint(members - 1))}
	s.bucketBits = max(leastBucketBits, bits.Len(uint(max(entries, 1)-1)/entriesPerBucket))
	s.pageBits = max(leastBucketBits, s.bucketBits-pageBucketBits)
	s.sliceBits = max(leastBucketBits, s.pageBits-slicePageBits)
	s.width = (s.restBits() + s.memberBits + positionBits + 7) / 8
	return s
}

// restBits counts the bits of a hash that an entry stores.
func (s *Shape) restBits() int { return keptHashBits - s.bucketBits }

func (s *Shape) bucketsPerPage() int { return 1 << (s.bucketBits - s.pageBits) }

// Pages returns the number of pages.
func (s *Shape) Pages() int { return 1 << s.pageBits }

// Slices returns the number of slices.
func (s *Shape) Slices() int { return 1 << s.sliceBits }

// PagesPerSlice returns the number of pages in each slice.
func (s *Shape) PagesPerSlice() int { return 1 << (s.pageBits - s.sliceBits) }

func (s *Shape) pageBytes(entries int) int {
	return 4*(s.bucketsPerPage()+1) + entries*s.width + pagePadding
}

// Bytes returns the size of all pages.
func (s *Shape) Bytes() int { return s.Pages()*s.pageBytes(0) + s.Entries*s.width }

// A Page views the bytes of one page.
type Page struct {
	shape           *Shape
	number          int
	starts, entries []byte
}

// CheckPage returns an error unless some bytes can be given to Page.
func (s *Shape) CheckPage(data []byte) error {
	if len(data) < s.pageBytes(0) {
		return errDamagedPage
	}
	p, last := s.Page(0, data), 0
	for bucket := range s.bucketsPerPage() + 1 {
		if p.start(bucket) < last {
			return errDamagedPage
		}
		last = p.start(bucket)
	}
	if p.start(0) != 0 || len(data) != s.pageBytes(last) {
		return errDamagedPage
	}
	return nil
}

// Page views the page of some number. The members and positions in it are the caller's to check.
func (s *Shape) Page(number int, data []byte) Page {
	split := 4 * (s.bucketsPerPage() + 1)
	return Page{s, number, data[:split], data[split:]}
}

func (p *Page) start(bucket int) int { return int(binary.LittleEndian.Uint32(p.starts[4*bucket:])) }

// word returns an entry in its low bits, beneath those of the next.
func (p *Page) word(offset int) uint64 { return binary.LittleEndian.Uint64(p.entries[offset:]) }

// A Probe is the kept bits of a hash, above a number by which the caller knows it.
type Probe uint64

const probeNumberBits = 64 - keptHashBits

// ProbeFor returns the probe for a hash.
func ProbeFor(hash uint64, number int) Probe {
	return Probe(hash>>probeNumberBits<<probeNumberBits | uint64(number))
}

// AppendProbes appends a probe for each hash, numbered by its place. They ascend in as many top bits as pick a page of
// any run that has fewer than about sixteen pages for each.
func AppendProbes(dst []Probe, hashes []uint64) []Probe {
	if len(hashes) == 1 {
		return append(dst, ProbeFor(hashes[0], 0))
	}
	sortedBits := min(bits.Len(uint(len(hashes)))+4, 16)
	starts := make([]uint32, 1<<sortedBits)
	for _, hash := range hashes {
		starts[hash>>(64-sortedBits)]++
	}
	accumulate(starts)
	first := len(dst)
	dst = append(dst, make([]Probe, len(hashes))...)
	for i, hash := range hashes {
		start := &starts[hash>>(64-sortedBits)]
		*start--
		dst[first+int(*start)] = ProbeFor(hash, i)
	}
	return dst
}

// NextPage returns the page of the first probe, and how many in a row have that page.
func (s *Shape) NextPage(probes []Probe) (page, n int) {
	shift := 64 - s.pageBits
	for n = 1; n < len(probes) && (probes[n]^probes[0])>>shift == 0; {
		n++
	}
	return int(probes[0] >> shift), n
}

// A Match is a row whose key may be that of a probe. Matches order by member and then by position.
type Match uint64

func (m Match) Member() int   { return int(m >> 48) }
func (m Match) Position() int { return int(uint16(m >> 32)) }
func (m Match) Probe() int    { return int(uint32(m)) }

// SortMatches orders matches by member and position. Many get a radix sort, a byte at a time.
func SortMatches(matches []Match) {
	const fewestForRadix = 256
	if len(matches) < fewestForRadix {
		slices.Sort(matches)
		return
	}
	from, to := matches, make([]Match, len(matches))
	for shift := 32; shift < 64; shift += 8 { // an even number of passes, which ends in matches
		var ends [256]uint32
		for _, m := range from {
			ends[uint8(m>>shift)]++
		}
		accumulate(ends[:])
		for _, m := range slices.Backward(from) {
			end := &ends[uint8(m>>shift)]
			*end--
			to[*end] = m
		}
		from, to = to, from
	}
}

// AppendMatches looks for some probes that have this page. It takes them 16 at a time, so that their cache misses overlap.
func (p *Page) AppendMatches(dst []Match, probes []Probe) []Match {
	s := p.shape
	rowBits := uint(s.memberBits + positionBits)
	restMask, rowMask := (uint64(1)<<s.restBits()-1)<<rowBits, uint64(1)<<rowBits-1
	width, bucketShift, bucketMask := s.width, 64-s.bucketBits, s.bucketsPerPage()-1
	var starts, ends [16]uint32
	for len(probes) > 0 {
		step := probes[:min(len(starts), len(probes))]
		for i, probe := range step {
			bucket := int(probe>>bucketShift) & bucketMask
			starts[i], ends[i] = uint32(p.start(bucket)*width), uint32(p.start(bucket+1)*width)
		}
		if len(step) > 1 {
			simd.Prefetch(p.entries, starts[:len(step)])
			simd.Prefetch(p.entries, ends[:len(step)])
		}
		for i, probe := range step {
			want := uint64(probe) >> probeNumberBits << rowBits & restMask
			for offset := int(starts[i]); offset < int(ends[i]); offset += width {
				if word := p.word(offset); word&restMask == want {
					dst = append(dst, Match(word&rowMask<<32|uint64(probe)&(1<<probeNumberBits-1)))
				}
			}
		}
		probes = probes[len(step):]
	}
	return dst
}

// each visits the entries, with the kept bits of their hashes as a number.
func (p *Page) each(visit func(hash uint64, member, position int)) {
	s := p.shape
	rowBits, restBits, width := uint(s.memberBits+positionBits), s.restBits(), s.width
	restMask, memberMask := uint64(1)<<restBits-1, 1<<s.memberBits-1
	for bucket := range s.bucketsPerPage() {
		top := uint64(p.number*s.bucketsPerPage()+bucket) << restBits
		for offset, end := p.start(bucket)*width, p.start(bucket+1)*width; offset < end; offset += width {
			word := p.word(offset)
			visit(top|word>>rowBits&restMask, int(word>>positionBits)&memberMask, int(uint16(word)))
		}
	}
}

func digestOf(hash uint64, position int) uint64 { return mix(hash<<positionBits | uint64(position)) }

// AddDigests adds each entry to the digest of its member. Over all pages that gives the Digest of the member's index.
func (p *Page) AddDigests(digests []uint64) (err error) {
	p.each(func(hash uint64, member, position int) {
		if member < len(digests) {
			digests[member] += digestOf(hash, position)
		} else {
			err = errDamagedPage
		}
	})
	return err
}

// Digest returns a checksum of the entries that does not depend on their order.
func (x *Index) Digest() (digest uint64) {
	for top := range 1 << leastBucketBits {
		first, checks := x.withTopBits(top)
		for i, check := range checks {
			digest += digestOf(uint64(top)<<32|uint64(check), int(x.positions[first+i]))
		}
	}
	return digest
}
