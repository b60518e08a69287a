package compress

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/huff0"

	"github.com/cairn/cairn/simd"
)

// huffman spends few bits on common values. It sorts the values into bins, which are single values
// near the median and widen away from it, and codes the bin of each. The place in the bin follows
// in plain bits.
//
//	least, median and greatest value, the bins as huff0 blocks, the places
type huffman[T simd.Lane] struct{}

const (
	maxBins = 256
	// maxHuffmanWidth lets one load of eight bytes reach any place.
	maxHuffmanWidth = 56
	huffmanChunk    = 1 << 16
	// The decode costs of a value's bin, and of its place in the bin.
	binDecodeCost, placeDecodeCost = 16, 16
)

// A binning has 2^precision bins for each doubling of the distance from the median.
type binning struct {
	median    uint64
	precision int
	below     int // the number of bins under the median
	first     [maxBins]uint64
	bits      [maxBins]uint8
}

func (b *binning) step(distance uint64) int {
	shift := max(0, width(distance)-b.precision-1)
	return shift<<(b.precision&63) + int(distance>>(shift&63))
}

func (b *binning) bin(v uint64) uint8 {
	under := -uint64(bit(v < b.median)) // flips distances and steps without a branch
	return uint8(b.below + (b.step((v-b.median)^under) ^ int(under)))
}

// init chooses the finest bins that cover the values from lo to hi.
func (b *binning) init(lo, median, hi uint64) {
	b.median = median
	for b.precision = 7; ; b.precision-- {
		if lo < median {
			b.below = b.step(median-1-lo) + 1
		}
		if b.below+b.step(hi-median) < maxBins {
			break
		}
	}
	for bin := range b.below + b.step(hi-median) + 1 {
		step := max(bin-b.below, b.below-1-bin)
		shift := max(0, step>>b.precision-1)
		distance := uint64(step-shift<<b.precision) << shift
		b.bits[bin], b.first[bin] = uint8(shift), median+distance
		if bin < b.below {
			b.first[bin] = median - distance - 1<<shift
		}
	}
}

// sampleMedian returns the median of a few values.
func sampleMedian[T simd.Lane](values []T) T {
	var probes [15]T
	for i := range probes {
		probes[i] = values[(2*i+1)*len(values)/(2*len(probes))]
	}
	slices.Sort(probes[:])
	return probes[len(probes)/2]
}

// entropy returns the bits that a Huffman code takes for each of total symbols with those counts.
func entropy(counts []uint32, total int) float64 {
	var bits float64
	for _, count := range counts {
		if count > 0 {
			const unseen = 1.25 // bits for each symbol, for the table and for what a sample leaves out
			bits += float64(count)*max(1, math.Log2(float64(total)/float64(count))) + unseen
		}
	}
	return bits / float64(total)
}

func (huffman[T]) Estimate(s *sample[T]) float64 {
	lo, hi := simd.MinMax(s.values)
	if width(hi-lo) > maxHuffmanWidth || s.packed <= 1 || s.rows < maxBins {
		return never
	}
	var b binning
	b.init(uint64(lo), uint64(sampleMedian(s.values)), uint64(hi))
	var counts [maxBins]uint32
	for _, v := range s.values {
		counts[b.bin(uint64(v))]++
	}
	places := 0
	for bin, count := range counts {
		places += int(count) * int(b.bits[bin])
	}
	return entropy(counts[:], len(s.values)) + s.perValue(places, 1) + s.penalty(placeDecodeCost*float64(bit(places > 0)))
}

var huffmanScratch = sync.Pool{New: func() any { return new(huff0.Scratch) }}

func (huffman[T]) Encode(dst []byte, values []T, p plan) []byte {
	lo, hi := simd.MinMax(values)
	if width(hi-lo) > maxHuffmanWidth {
		return nil
	}
	centre := sampleMedian(values)
	if p.ranks {
		centre = lo
	}
	var b binning
	b.init(uint64(lo), uint64(centre), uint64(hi))
	bins := borrow[uint8](len(values))
	defer release(bins)
	for i, v := range values {
		bins[i] = b.bin(uint64(v))
	}
	dst = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(dst, uint64(lo)), b.median-uint64(lo)), uint64(hi-lo))
	dst = AppendHuffman(dst, bins)
	if slices.Max(b.bits[:]) == 0 {
		return dst
	}
	return appendPlaces(dst, values, bins, &b)
}

// AppendHuffman appends bytes as huff0 blocks.
func AppendHuffman(dst, data []byte) []byte {
	scratch := huffmanScratch.Get().(*huff0.Scratch)
	defer huffmanScratch.Put(scratch)
	for chunk := range slices.Chunk(data, huffmanChunk) {
		scratch.Reuse = huff0.ReusePolicyNone
		if coded, _, err := huff0.Compress4X(chunk, scratch); err == nil && len(coded) < len(chunk) {
			chunk = coded
		}
		dst = AppendSized(dst, chunk) // its length tells whether it is coded
	}
	return dst
}

func appendPlaces[T simd.Lane](dst []byte, values []T, bins []uint8, b *binning) []byte {
	at := len(dst)
	dst = slices.Grow(dst, len(values)*laneBits[T]()/8+8)
	dst = dst[:cap(dst)]
	var pending uint64
	var count uint
	for i, v := range values {
		pending |= (uint64(v) - b.first[bins[i]]) << (count & 63)
		count += uint(b.bits[bins[i]])
		binary.LittleEndian.PutUint64(dst[at:], pending)
		at, pending, count = at+int(count/8), pending>>(count&56), count%8
	}
	return dst[:at+bit(count > 0)]
}

func (huffman[T]) Parse(c *Cursor, rows int) decoder[T] {
	lo, toMedian, spread := c.Uint(), c.Uint(), c.Uint()
	if !c.Require(toMedian <= spread && width(spread) <= maxHuffmanWidth && lo+spread >= lo, "bins are out of range") {
		return nil
	}
	d := &binned[T]{bins: ParseHuffman(c, rows)}
	d.init(lo, lo+toMedian, lo+spread)
	if c.err != nil || slices.Max(d.bits[:]) == 0 {
		return d
	}
	for bin, bits := range d.bits {
		d.masks[bin] = 1<<bits - 1
	}
	total := 0
	for block := range slices.Chunk(d.bins, BlockLen) {
		d.starts = append(d.starts, total)
		for _, bin := range block {
			total += int(d.bits[bin])
		}
	}
	d.places = c.padded((total + 7) / 8)
	c.decodeCost += placeDecodeCost * float64(rows)
	return d
}

// ParseHuffman reads that many bytes that AppendHuffman wrote.
func ParseHuffman(c *Cursor, rows int) []uint8 {
	if !c.Require(rows/8 <= len(c.data), "it ends too soon") {
		return nil
	}
	bins := c.Slabs.Take(rows)
	c.Hold(rows)
	scratch := huffmanScratch.Get().(*huff0.Scratch)
	defer huffmanScratch.Put(scratch)
	for chunk := range slices.Chunk(bins, huffmanChunk) {
		stored := c.Sized()
		if len(stored) != len(chunk) {
			table, coded, err := huff0.ReadTable(stored, scratch)
			if err == nil {
				stored, err = table.Decoder().Decompress4X(chunk[:0], coded)
			}
			c.Require(err == nil && len(stored) == len(chunk), "a Huffman block is malformed")
		}
		copy(chunk, stored)
	}
	return bins
}

type binned[T simd.Lane] struct {
	binning
	masks  [maxBins]uint64
	bins   []uint8
	places []byte // nil if every bin is one value
	starts []int  // the bit at which each block's places begin
}

func (d *binned[T]) Decode(dst []T, block int) {
	bins := d.bins[block*BlockLen:][:len(dst)]
	if d.places == nil {
		simd.Convert(dst, bins, T(d.first[0]))
		return
	}
	at, places := uint(d.starts[block]), d.places
	for i, bin := range bins {
		dst[i] = T(d.first[bin] + binary.LittleEndian.Uint64(places[at/8:at/8+8])>>(at%8)&d.masks[bin])
		at += uint(d.bits[bin])
	}
}
