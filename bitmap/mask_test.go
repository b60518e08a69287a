package bitmap

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMaskAgainstBools(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		rows := 1 + r.IntN(300)
		m, want := New(rows), make([]bool, rows)
		for range 8 {
			start := r.IntN(rows)
			end := start + r.IntN(rows-start+1)
			switch r.IntN(4) {
			case 0:
				m.SetRange(start, end)
				copy(want[start:], slices.Repeat([]bool{true}, end-start))
			case 1:
				m.ClearRange(start, end)
				clear(want[start:end])
			case 2:
				m.Invert(rows)
				for i := range want {
					want[i] = !want[i]
				}
			default:
				part, at := New(end-start), r.IntN(rows-(end-start)+1)
				part.Extract(m, start, end-start)
				m.OrAt(at, part)
				for i, set := range slices.Clone(want[start:end]) {
					want[at+i] = want[at+i] || set
				}
			}
		}
		got := make([]bool, rows)
		for row := range m.Rows() {
			got[row] = true
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
