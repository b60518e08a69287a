package dict

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

const (
	sampleRows  = 1000
	sampleSlots = 1 << 14 // mostly empty, so that a row outside the sample costs one probe
)

// A sample is the strings of about sampleRows rows of a row group, and how often each occurs. A row whose string occurs m
// times stands for 1/m of a distinct value. countAll finds m over all the rows, and not just the sampled ones, so that the
// estimates hold for sorted and clustered rows too.
type sample struct {
	rows    float64 // not NULL
	sampled int
	strings []sampledString
	slots   [sampleSlots]uint16 // index in strings, plus one
}

type sampledString struct {
	hash     uint64
	length   int
	inSample int
	inRows   int  // equal to inSample until countAll
	known    bool // the dictionary has it
	earlier  bool // it was rare in an earlier row group
}

// takeSample takes a stratified sample: one row at random from each of equal stretches. The same input gives the same
// sample.
func takeSample(parts []*column.Vector, dictionary *table) *sample {
	c, total := new(sample), 0
	for _, v := range parts {
		total += v.Len
		c.rows += float64(v.Len - nullRows(v))
	}
	if c.rows == 0 {
		return c
	}
	draws := int(min(1, sampleRows/c.rows) * float64(total))
	drawn := drawRows(parts, total, draws)
	c.strings = make([]sampledString, 0, len(drawn)+sampleRows)
	hashes := make([]uint32, len(drawn))
	for i, value := range drawn {
		hashes[i] = hashOf(value)
	}
	simd.Prefetch(dictionary.slots, dictionary.homes(hashes))
	for i, value := range drawn {
		s := c.entryFor(sampleHash(value))
		s.length, s.known = len(value), dictionary.hasHash(hashes[i])
		s.inSample++
		s.inRows++
	}
	c.sampled = len(drawn)
	return c
}

// drawRows returns the strings of the sampled rows that are not NULL, and prefetches their bytes.
func drawRows(parts []*column.Vector, total, draws int) [][]byte {
	drawn := make([][]byte, 0, min(draws, 2*sampleRows))
	random, skipped := rand.New(rand.NewPCG(uint64(total), 0)), 0
	for i := int64(0); i < int64(draws) && len(drawn) < 2*sampleRows; i++ {
		start, end := i*int64(total)/int64(draws), (i+1)*int64(total)/int64(draws)
		row := int(start + random.Int64N(end-start))
		for row-skipped >= parts[0].Len {
			skipped, parts = skipped+parts[0].Len, parts[1:]
		}
		if !parts[0].IsNull(row - skipped) {
			drawn = append(drawn, parts[0].Bytes(row-skipped))
		}
	}
	first := []uint32{0}
	for _, value := range drawn {
		if len(value) > 0 {
			simd.Prefetch(value, first)
		}
	}
	return drawn
}

// sampleHash has the sketch in its top bits, so that most rows outside the sample need not be hashed whole.
func sampleHash(value []byte) uint64 { return uint64(sketch(value))<<48 | xxh3.Hash(value)>>16 }

// sketch is a cheap 16-bit hash of the first and last eight bytes.
func sketch(value []byte) uint16 {
	if len(value) < 8 {
		return uint16(xxh3.Hash(value))
	}
	first, last := binary.LittleEndian.Uint64(value), binary.LittleEndian.Uint64(value[len(value)-8:])
	return uint16((first*0x9e3779b97f4a7c15 + last*0xc2b2ae3d27d4eb4f) >> 48)
}

func nullRows(v *column.Vector) int {
	if v.Form == column.Constant && v.IsNull(0) {
		return v.Len
	}
	return v.Nulls.Count()
}

func (c *sample) slot(hash uint64) *uint16 {
	i := hash % sampleSlots
	for c.slots[i] != 0 && c.strings[c.slots[i]-1].hash != hash {
		i = (i + 1) % sampleSlots
	}
	return &c.slots[i]
}

func (c *sample) entryFor(hash uint64) *sampledString {
	slot := c.slot(hash)
	if *slot == 0 {
		c.strings = append(c.strings, sampledString{hash: hash})
		*slot = uint16(len(c.strings))
	}
	return &c.strings[*slot-1]
}

// watch adds the strings that occurred once in an earlier row group, so that countAll shows how many of them recur.
func (c *sample) watch(hashes []uint64) {
	for _, hash := range hashes {
		c.entryFor(hash).earlier = true
	}
}

// countAll counts the occurrences of each sampled string in all the rows.
func (c *sample) countAll(parts []*column.Vector) {
	sketches := new([1 << 16]bool)
	for i := range c.strings {
		c.strings[i].inRows = 0
		sketches[c.strings[i].hash>>48] = true
	}
	var scratch column.Vector
	for _, part := range parts {
		v := part.Flatten(&scratch)
		for row, span := range column.Values[column.Span](v) {
			value := span.In(v.Heap)
			if !sketches[sketch(value)] {
				continue
			}
			if slot := *c.slot(sampleHash(value)); slot != 0 && !v.IsNull(row) {
				c.strings[slot-1].inRows++
			}
		}
	}
}

// singletons returns the hashes of the sampled strings that occur once.
func (c *sample) singletons() (hashes []uint64) {
	for _, s := range c.strings {
		if s.inSample == 1 && s.inRows == 1 {
			hashes = append(hashes, s.hash)
		}
	}
	return hashes
}

// weight returns the number of distinct strings in the rows that s stands for.
func (c *sample) weight(s sampledString) float64 {
	if s.inSample == 0 {
		return 0
	}
	return c.rows / float64(c.sampled) * float64(s.inSample) / float64(s.inRows)
}

// additions estimates what the rows would add to the dictionary.
func (c *sample) additions() (entries, bytes float64) {
	for _, s := range c.strings {
		if !s.known {
			entries += c.weight(s)
			bytes += c.weight(s) * float64(s.length+spanBytes)
		}
	}
	return entries, bytes
}

// population estimates the distinct strings of the whole column, seen or not, in two ways,
// and returns the lesser.
func (c *sample) population() float64 {
	var distinct, once, twice, marked, recaptured float64
	for _, s := range c.strings {
		distinct += c.weight(s)
		switch s.inRows {
		case 1:
			once += c.weight(s)
		case 2:
			twice += c.weight(s)
		}
		if s.earlier {
			marked++
			recaptured += float64(min(s.inRows, 1))
		}
	}
	if once == 0 {
		return distinct
	}
	// Chao's estimator: the more strings occur once rather than twice, the more are still unseen.
	estimate := distinct + once*once/(2*twice)
	// Mark and recapture: the rows hold about the fraction of the column that they hold of the marked
	// strings. This sees values that come round in a cycle longer than a row group.
	const fewestRecaptured = 20
	if recaptured >= fewestRecaptured {
		return math.Min(estimate, distinct*marked/recaptured)
	}
	return estimate
}
