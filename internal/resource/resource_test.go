package resource

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestBuffersAreChargedAndReleased(t *testing.T) {
	root := NewAccount(1 << 30)
	account := root.Child()
	for n := 0; n < 1<<20; n += 1 + n/7 {
		buffer := Alloc[[3]uint64](account, n)
		if used, asked := root.Used(), int64(24*n); len(buffer) != n || used < asked || used > max(256, asked*5/4) {
			t.Fatalf("%d elements: got %d, charged %d bytes", n, len(buffer), used)
		}
		if Free(account, buffer); root.Used() != 0 {
			t.Fatalf("%d elements: %d bytes stay charged", n, root.Used())
		}
	}
}

func TestLimitBindsChildren(t *testing.T) {
	root := NewAccount(1000)
	a, b := root.Child(), root.Child()
	a.Charge(600)
	b.Charge(600)
	var tooMuch *MemoryError
	if !errors.As(b.Err(), &tooMuch) || tooMuch.Needed != 1200 {
		t.Fatalf("got %v", b.Err())
	}
	if a.Close(); b.Err() != nil || b.Need(401) == nil {
		t.Fatal("closing an account must free its share, and no more")
	}
}

func TestParallelStopsOthersOnAPanic(t *testing.T) {
	err := Parallel(t.Context(), 3, func(ctx context.Context, worker int) error {
		if worker == 1 {
			panic("broken")
		}
		<-ctx.Done()
		return ctx.Err()
	})
	var panicked *PanicError
	if !errors.As(err, &panicked) || panicked.Message != "broken" {
		t.Fatalf("got %v", err)
	}
}

func TestTurnsKeepOrder(t *testing.T) {
	var turns Turns
	var done []int
	err := ForEach(t.Context(), 4, 200, func(_, task int) error {
		defer turns.Done()
		err := turns.Wait(t.Context(), task)
		done = append(done, task)
		return err
	})
	if err != nil || len(done) != 200 || !slices.IsSorted(done) {
		t.Fatalf("%v: %v", err, done)
	}
}
