package resource

import (
	"context"
	"testing"
)

func TestCancellingEndsTheWaitForALargeBuffer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	account := NewAccount(0).ChildFor(ctx)
	const size = 7 * slowAllocBytes / 4 // which no other test leaves idle
	buffer := AllocUnlessCancelled[byte](account, size)
	if len(buffer) != size || account.Used() != size {
		t.Fatalf("got %d bytes, charged as %d", len(buffer), account.Used())
	}
	cancel()
	if late := AllocUnlessCancelled[byte](account, size); late != nil || account.Used() != size {
		t.Errorf("after cancelling, got %d bytes, and %d are charged", len(late), account.Used())
	}
}
