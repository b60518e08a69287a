package simd

import (
	"fmt"
	"testing"

	"github.com/cairn/cairn/internal/resource"
)

func TestSpell(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			words := fenced(t, generate(n, func(int) uint64 {
				return []uint64{t.Uint64N(1e8), t.Uint64N(1e4)*1e4 + 9999, t.Uint64N(1e4) * 1e4, 1e8 - 1, 0}[t.IntN(5)]
			}))
			var want []byte
			for _, word := range words {
				want = fmt.Appendf(want, "%08d", word)
			}
			Spell(words)
			same(t, "Spell", resource.Cast[byte](words), want)
		})
	})
}

func TestFillTemplates(t *testing.T) {
	inEachMode(t, func(t *trial) {
		const strandCount, stepCount, templateCount = 3, 6, 5
		text := func() []byte {
			return generate([]int{t.IntN(8), 31 + t.IntN(3), t.IntN(130)}[t.IntN(3)], func(int) byte { return byte(t.Uint32()) })
		}
		padded := func(heap []byte) []byte { return fenced(t, append(heap, make([]byte, MoveBytes)...)) }
		t.run(40, 10, func(n int) {
			all := Templates{Starts: []uint32{0}}
			for range stepCount {
				fixed := text()
				all.Steps = append(all.Steps, TemplateStep{uint32(len(all.Text)), uint32(len(fixed)), t.Int64N(strandCount+1) - 1})
				all.Text = append(all.Text, fixed...)
			}
			for range templateCount {
				all.Lists = append(all.Lists, generate(t.IntN(5), func(int) uint16 { return uint16(t.IntN(stepCount)) })...)
				all.Starts = append(all.Starts, uint32(len(all.Lists)))
			}
			templates, strands := generate(n, func(int) int64 { return t.Int64N(templateCount) }), make([]Strand, strandCount)
			var want []byte
			var wantSpans []uint64
			for _, template := range templates {
				start := len(want)
				for _, id := range all.Lists[all.Starts[template]:all.Starts[template+1]] {
					step := all.Steps[id]
					if want = append(want, all.Text[step.Start:][:step.Len]...); step.Strand >= 0 {
						s, hole := &strands[step.Strand], text()
						s.Spans, s.Heap = append(s.Spans, uint64(len(s.Heap))<<SpanLenBits|uint64(len(hole))), append(s.Heap, hole...)
						want = append(want, hole...)
					}
				}
				wantSpans = append(wantSpans, uint64(start)<<SpanLenBits|uint64(len(want)-start))
			}
			for i := range strands {
				strands[i].Heap = padded(strands[i].Heap)
			}
			all.Text = padded(all.Text)
			dst, spans := padded(make([]byte, len(want))), fenced(t, make([]uint64, n))
			all.Fill(dst, spans, templates, strands)
			same(t, "text", dst[:len(want)], want)
			same(t, "spans", spans, wantSpans)
		})
	})
}
