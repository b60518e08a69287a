package resource

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/invariants"
)

func TestBuffersArePoisoned(t *testing.T) {
	if !invariants.Enabled {
		t.Skip("needs -race or -tags invariants")
	}
	buffer := Alloc[uint16](nil, 1000)
	if slices.Contains(buffer, 0) {
		t.Error("a new buffer has zeros")
	}
	clear(buffer)
	if Free(nil, buffer); slices.Contains(buffer, 0) {
		t.Error("a freed buffer keeps its contents")
	}
}
