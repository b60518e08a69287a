package fsst

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// Each step of encoding waits for the one before, which tells it where to read, and the end of each
// short string is a mispredicted branch. So an encoder lays many strings end to end, each followed
// by a byte at which every symbol stops, and walks several stretches of them in one loop.
const (
	stageBytes = 12 << 10
	// longestStaged keeps the stretches about equal.
	longestStaged = stageBytes / 16
)

// stepOf adds to a match the number of its codes, which makes it a step of simd.SymbolWalk.
func stepOf(m match) uint32 { return m | (1+bit(byte(m) == escape))<<24 }

// An encoder is the working memory of AppendEach.
type encoder struct {
	table *Table
	// stop is a byte in no symbol of several bytes, if hasStop.
	stop    byte
	hasStop bool

	encoded []byte
	lengths []int64
	staged  int      // bytes
	ends    []uint16 // of each staged string, after its stop

	simd.SymbolWalk
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// AppendEach appends what AppendEncoded would for each string, and sets lengths to the bytes that each takes.
func (t *Table) AppendEach(dst []byte, lengths []int64, spans []column.Span, heap []byte) []byte {
	e := encoders.Get().(*encoder)
	e.prepare(t)
	e.encoded, e.lengths = dst, lengths[:0:len(spans)]
	for _, span := range spans {
		e.add(span, heap)
	}
	e.flush()
	dst, e.table, e.encoded, e.lengths = e.encoded, nil, nil, nil
	encoders.Put(e)
	return dst
}

// prepare copies the index of a table into the form that simd.SymbolWalk reads. It also picks a byte that no longer symbol
// contains, to put between the strings so that no match runs from one into the next.
func (e *encoder) prepare(t *Table) {
	x := t.indexed()
	e.table, e.Long = t, x.long
	for i := range e.Long {
		e.Long[i].Step = stepOf(e.Long[i].Step)
	}
	for first, m := range x.single {
		e.Short[first] = stepOf(m)
	}
	for filled := 256; filled < len(e.Short); filled *= 2 {
		copy(e.Short[filled:], e.Short[:filled])
	}
	var inSymbol [256]bool
	for code := range t.learned {
		s := t.symbol(code)
		if s.length == 2 {
			e.Short[s.value] = stepOf(newMatch(code, 2))
		}
		for i := 0; s.length > 1 && i < int(s.length); i++ {
			inSymbol[byte(s.value>>(8*i))] = true
		}
	}
	stop := slices.Index(inSymbol[:], false)
	e.stop, e.hasStop = byte(stop), stop >= 0
}

func (e *encoder) add(span column.Span, heap []byte) {
	length := span.Len()
	if e.staged+length >= stageBytes || length > longestStaged {
		e.flush()
	}
	if length > longestStaged || !e.hasStop {
		before := len(e.encoded)
		e.encoded = e.table.AppendEncoded(e.encoded, span.In(heap))
		e.lengths = append(e.lengths, int64(len(e.encoded)-before))
		return
	}
	span.CopyTo(e.Text[e.staged:], heap)
	e.Text[uint16(e.staged+length)] = e.stop
	e.staged += length + 1
	e.ends = append(e.ends, uint16(e.staged))
}

// flush encodes the staged strings. It cuts them at string ends into stretches of about equal length, walks those side by
// side, and then copies each string's codes to the output.
func (e *encoder) flush() {
	if e.staged == 0 {
		return
	}
	var walks [simd.Walks]uint32
	var ends [simd.Walks]uint16
	for i, start := 0, uint32(0); i < len(walks); i++ {
		nearest, _ := slices.BinarySearch(e.ends, uint16((i+1)*e.staged/len(walks)))
		walks[i], ends[i] = start|2*start<<16, e.ends[nearest] // a byte takes at most two codes
		start = uint32(ends[i])
	}
	e.Run(walks, ends)

	out := len(e.encoded)
	encoded := slices.Grow(e.encoded, 2*e.staged+simd.MoveBytes)[:out+2*e.staged+simd.MoveBytes]
	lengths, start := e.lengths, uint16(0)
	for _, end := range e.ends {
		from := e.CodeAt[start]
		length := int(e.CodeAt[end-1] - from)
		simd.Move(encoded[out:], e.Codes[from:])
		if length > simd.MoveBytes {
			copy(encoded[out:], e.Codes[from:][:length])
		}
		lengths, out, start = append(lengths, int64(length)), out+length, end
	}
	e.encoded, e.lengths, e.ends, e.staged = encoded[:out], lengths, e.ends[:0], 0
}
