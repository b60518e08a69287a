package fsst

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
)

// Each step of encoding waits for the one before, which tells it where to read, and the end of each
// short string is a mispredicted branch. So an encoder lays many strings end to end, each followed
// by a byte at which every symbol stops, and walks four stretches of them in one loop.
const (
	stageBytes = 8 << 10
	// longestStaged keeps the stretches about equal.
	longestStaged = stageBytes / 8
)

// A step has a code in its lowest byte, and above it what the code adds to a walk.
type step = uint32

// A walk is a position in the staged strings, with that in their codes 16 bits above.
type walk = uint32

func stepOf(m match) step { return m | (1+bit(byte(m) == escape))<<24 }

// An encoder is the working memory of AppendEach.
type encoder struct {
	table *Table
	// stop is a byte in no symbol of several bytes, if hasStop.
	stop    byte
	hasStop bool

	long  [1 << longBits]longSymbol
	short [1 << 16]step // by the next two bytes

	encoded []byte
	lengths []int64
	staged  int      // bytes
	ends    []uint16 // of each staged string, after its stop
	// These are indexed by uint16, which needs no bounds check. Only their starts are touched.
	text, codes [1<<16 + column.MoveBytes]byte
	codeAt      [1 << 16]uint16 // for each position in text at which a symbol begins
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

func (e *encoder) prepare(t *Table) {
	x := t.indexed()
	e.table, e.long = t, x.long
	for i := range e.long {
		e.long[i].match = stepOf(e.long[i].match)
	}
	for first, m := range x.single {
		e.short[first] = stepOf(m)
	}
	for filled := 256; filled < len(e.short); filled *= 2 {
		copy(e.short[filled:], e.short[:filled])
	}
	var inSymbol [256]bool
	for code := range t.learned {
		s := t.symbol(code)
		if s.length == 2 {
			e.short[s.value] = stepOf(newMatch(code, 2))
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
	span.CopyTo(e.text[e.staged:], heap)
	e.text[uint16(e.staged+length)] = e.stop
	e.staged += length + 1
	e.ends = append(e.ends, uint16(e.staged))
}

func (e *encoder) flush() {
	if e.staged == 0 {
		return
	}
	var cuts [5]uint16
	for i := 1; i < len(cuts); i++ {
		nearest, _ := slices.BinarySearch(e.ends, uint16(i*e.staged/4))
		cuts[i] = e.ends[nearest]
	}
	e.walkFour(&cuts)

	out := len(e.encoded)
	encoded := slices.Grow(e.encoded, 2*e.staged+column.MoveBytes)[:out+2*e.staged+column.MoveBytes]
	lengths, start := e.lengths, uint16(0)
	for _, end := range e.ends {
		from := e.codeAt[start]
		length := int(e.codeAt[end-1] - from)
		if column.Move(encoded[out:], e.codes[from:]); length > column.MoveBytes {
			copy(encoded[out:], e.codes[from:][:length])
		}
		lengths, out, start = append(lengths, int64(length)), out+length, end
	}
	e.encoded, e.lengths, e.ends, e.staged = encoded[:out], lengths, e.ends[:0], 0
}

// walkFour encodes the stretches between the cuts. The codes of each begin at twice its position.
func (e *encoder) walkFour(cuts *[5]uint16) {
	const begin = 1 + 2<<16
	a, b, c, d := walk(0), walk(cuts[1])*begin, walk(cuts[2])*begin, walk(cuts[3])*begin
	for uint16(a) < cuts[1] && uint16(b) < cuts[2] && uint16(c) < cuts[3] && uint16(d) < cuts[4] {
		a = e.emit(a, e.stepAt(a))
		b = e.emit(b, e.stepAt(b))
		c = e.emit(c, e.stepAt(c))
		d = e.emit(d, e.stepAt(d))
	}
	for i, w := range [...]walk{a, b, c, d} {
		for uint16(w) < cuts[i+1] {
			w = e.emit(w, e.stepAt(w))
		}
	}
}

func (e *encoder) stepAt(w walk) step {
	word := binary.LittleEndian.Uint64(e.text[uint16(w):])
	short, long := e.short[uint16(word)], &e.long[longSlot(word)]
	return short ^ (short^long.match)&-bit(word&long.mask == long.value)
}

// emit always writes the literal, which is kept only after an escape.
func (e *encoder) emit(w walk, s step) walk {
	e.codeAt[uint16(w)] = uint16(w >> 16)
	e.codes[w>>16], e.codes[w>>16+1] = byte(s), e.text[uint16(w)]
	return w + s>>8
}
