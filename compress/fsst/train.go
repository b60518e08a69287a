package fsst

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/cairn/cairn/simd"
)

const (
	// SampleBytes is about as much of a sample as Train reads.
	SampleBytes = 32 << 10
	// Long strings are cut into chunks, so that a few do not use up the sample.
	chunkBytes = 512

	// While counting, a unit is a code, or firstByteUnit plus a single byte.
	firstByteUnit = 256
	units         = 512

	// placeBits gives more places than there can be candidates: each byte of a sample counts for at most
	// one pair, and a pair needs three counts.
	placeBits = 15
)

// Round i reads one in strides[i] of the chunks. Each round but the last can double the
// length of symbols; the early ones only have to find the commonest.
var strides = [...]int{8, 4, 3, 2, 2, 2, 1, 1}

// Train returns a table that suits strings like the sample's. The same sample gives the same table.
func Train(sample [][]byte) *Table {
	tr := trainers.Get().(*trainer)
	defer trainers.Put(tr)
	tr.cut(sample)

	t := newTable(nil)
	for round, stride := range strides {
		tr.index.build(t)
		if tr.sampleBytes < SampleBytes/8 {
			stride = 1
		}
		for i := round % stride; i < len(tr.chunks); i += stride {
			tr.count(tr.chunks[i])
		}
		tr.propose(t, round < len(strides)-1)
		t = newTable(tr.choose())
	}
	return t
}

// A trainer is the working memory of Train. Its counts are zero between rounds.
type trainer struct {
	chunks      [][]byte // in text, each with a word of capacity after it
	text        []byte
	sampleBytes int
	index       index

	unitCounts [units]uint32
	pairCounts [units * units]uint16
	pairs      []uint32 // the pairs with a count

	candidates []candidate
	places     [1 << placeBits]uint16 // a hash table of positions in candidates, plus one
}

type candidate struct {
	symbol
	gain uint32
}

var trainers = sync.Pool{New: func() any { return new(trainer) }}

// cut takes chunks from all over the sample, of about SampleBytes together.
func (tr *trainer) cut(sample [][]byte) {
	var total, passed int64
	for _, s := range sample {
		total += int64(len(s))
	}
	tr.chunks, tr.sampleBytes = tr.chunks[:0], 0
	for _, s := range sample {
		for chunk := range slices.Chunk(s, chunkBytes) {
			if int64(tr.sampleBytes)*total <= passed*SampleBytes {
				tr.chunks, tr.sampleBytes = append(tr.chunks, chunk), tr.sampleBytes+len(chunk)
			}
			passed += int64(len(chunk))
		}
	}
	tr.text = slices.Grow(tr.text[:0], tr.sampleBytes+MaxSymbolLen)
	for i, chunk := range tr.chunks {
		tr.text = append(tr.text, chunk...)
		tr.chunks[i] = tr.text[len(tr.text)-len(chunk):]
	}
}

// count encodes a chunk, and counts its units and the pairs of neighbouring ones.
// A symbol also counts for its first byte, so that a shorter choice can win again.
func (tr *trainer) count(chunk []byte) {
	var previous uint32
	for at := 0; at < len(chunk); {
		word := binary.LittleEndian.Uint64(chunk[at : at+8])
		m := tr.index.findWithin(word, len(chunk)-at)
		unit := firstByteUnit + uint32(byte(word))
		tr.countUnit(previous, unit, at > 0)
		if m>>8 > 1 {
			unit = uint32(byte(m))
			tr.countUnit(previous, unit, at > 0)
		}
		previous, at = unit, at+int(m>>8)
	}
}

func (tr *trainer) countUnit(previous, unit uint32, paired bool) {
	tr.unitCounts[unit]++
	if pair := previous*units + unit; paired {
		tr.pairCounts[pair]++
		if tr.pairCounts[pair] == 1 {
			tr.pairs = append(tr.pairs, pair)
		}
	}
}

// propose turns the counts into candidates: the units, and if join is set their pairs.
func (tr *trainer) propose(t *Table, join bool) {
	symbolOf := func(unit uint32) symbol {
		if unit >= firstByteUnit {
			return symbol{uint64(byte(unit)), 1}
		}
		return t.symbol(int(unit))
	}
	tr.candidates = tr.candidates[:0]
	clear(tr.places[:])
	for unit, count := range tr.unitCounts {
		if count > 0 {
			tr.add(symbolOf(uint32(unit)), count)
		}
	}
	const rarestPair = 3
	for _, pair := range tr.pairs {
		if count := tr.pairCounts[pair]; join && count >= rarestPair {
			if a, b := symbolOf(pair/units), symbolOf(pair%units); a.length < MaxSymbolLen {
				tr.add(symbol{a.value | b.value<<(8*a.length), min(a.length+b.length, MaxSymbolLen)}, uint32(count))
			}
		}
		tr.pairCounts[pair] = 0
	}
	tr.pairs, tr.unitCounts = tr.pairs[:0], [units]uint32{}
}

func (tr *trainer) add(s symbol, count uint32) {
	// A single byte is worth more than its length: without it the byte costs two, and a slow step.
	const singleWeight = 2
	gain := count * uint32(s.length)
	if s.length == 1 {
		gain *= singleWeight
	}
	const mask = 1<<placeBits - 1
	slot := (s.value*0x9e3779b97f4a7c15>>(64-placeBits) + uint64(s.length)) & mask
	for ; tr.places[slot] != 0; slot = (slot + 1) & mask {
		if c := &tr.candidates[tr.places[slot]-1]; c.symbol == s {
			c.gain += gain
			return
		}
	}
	tr.candidates = append(tr.candidates, candidate{s, gain})
	tr.places[slot] = uint16(len(tr.candidates))
}

// rank returns the positions of the candidates by falling gain, and in order among equals.
func (tr *trainer) rank() []uint16 {
	ranking, spare := make([]uint16, len(tr.candidates)), make([]uint16, len(tr.candidates))
	var highest uint32
	for i, c := range tr.candidates {
		ranking[i], highest = uint16(i), max(highest, c.gain)
	}
	for shift := 0; highest>>shift != 0; shift += 8 { // a radix sort
		var starts [257]int
		for _, c := range tr.candidates {
			starts[int(^byte(c.gain>>shift))+1]++
		}
		for digit := range 256 {
			starts[digit+1] += starts[digit]
		}
		for _, i := range ranking {
			start := &starts[^byte(tr.candidates[i].gain>>shift)]
			spare[*start] = i
			*start++
		}
		ranking, spare = spare, ranking
	}
	return ranking
}

// choose returns the candidates of highest gain that the index can hold together, shortest first.
func (tr *trainer) choose() []symbol {
	chosen := make([]symbol, 0, maxSymbols)
	var taken [1 << simd.SymbolSlotBits]bool
	for _, rank := range tr.rank() {
		s := tr.candidates[rank].symbol
		if slot := simd.SymbolSlot(s.value); s.length > 2 {
			if taken[slot] {
				continue
			}
			taken[slot] = true
		}
		if chosen = append(chosen, s); len(chosen) == maxSymbols {
			break
		}
	}
	slices.SortFunc(chosen, func(a, b symbol) int {
		return cmp.Or(cmp.Compare(a.length, b.length), cmp.Compare(a.value, b.value))
	})
	return chosen
}
