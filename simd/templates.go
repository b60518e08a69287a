package simd

// SpanLenBits is where the start of a span begins, above its length.
const SpanLenBits = 28

// Templates are strings with holes. Each is a list of steps: a fixed text, and then the next string of some [Strand].
type Templates struct {
	// Lists has the steps of all templates, as positions in Steps, and Starts where each list begins and the last ends.
	Starts []uint32
	Lists  []uint16
	Steps  []TemplateStep
	// Text has MoveBytes to spare after the last step's.
	Text []byte
}

// A TemplateStep is read by the kernel too, whose generator knows its layout.
type TemplateStep struct {
	Start, Len uint32
	// Strand is negative if no hole follows the text.
	Strand int64
}

// A Strand is the strings that go into one kind of hole, in turn. The kernel's generator knows its layout too.
type Strand struct {
	Spans []uint64
	// Heap has MoveBytes to spare after the last string.
	Heap []byte
	Next int
	_    int // makes the size a power of two
}

// Fill writes one template after another to dst, with its holes filled, and sets the span of each. Unlike the other
// functions it cannot check its arguments cheaply: dst must have MoveBytes to spare, and each strand enough strings.
func (t *Templates) Fill(dst []byte, spans []uint64, templates []int64, strands []Strand) {
	spans = prefix(spans, len(templates))
	if fillVector(t, dst, spans, templates, strands) {
		return
	}
	at := 0
	for row, template := range templates {
		start := at
		for _, id := range t.Lists[t.Starts[template]:t.Starts[template+1]] {
			step := &t.Steps[id]
			at += moveString(dst[at:], t.Text[step.Start:], int(step.Len))
			if step.Strand >= 0 {
				from := &strands[step.Strand]
				span := from.Spans[from.Next]
				from.Next++
				at += moveString(dst[at:], from.Heap[span>>SpanLenBits:], int(span&(1<<SpanLenBits-1)))
			}
		}
		spans[row] = uint64(start)<<SpanLenBits | uint64(min(at-start, 1<<SpanLenBits-1))
	}
}

func moveString(dst, src []byte, length int) int {
	if length > MoveBytes {
		return copy(dst, src[:length])
	}
	Move(dst, src)
	return length
}
