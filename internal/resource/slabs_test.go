package resource

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestSlabsKeepToTheirBudget(t *testing.T) {
	const size = 1<<20 - 3
	s := NewSlabs(2 * slabBytes)
	var buffers [][]byte
	for i := range 4 * slabBytes / size {
		buffer := s.Take(size)
		if len(buffer) != size || cap(buffer) != size || slices.Max(buffer) != 0 {
			t.Fatalf("buffer %d is not %d fresh bytes", i, size)
		}
		Fill(buffer, 1)
		buffers = append(buffers, buffer)
	}
	if left := s.budget.Load(); left != 0 {
		t.Fatalf("%d bytes of the budget are left", left)
	}
	runtime.KeepAlive(buffers)
	for deadline := time.Now().Add(time.Minute); s.budget.Load() < slabBytes; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("no dead slab returned to the budget")
		}
	}
}
