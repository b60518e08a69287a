package resource

import (
	"errors"
	"sync/atomic"
	"testing"
)

func TestSpreadRunsEachTaskOnceAndFreesItsCores(t *testing.T) {
	before := occupied.Load()
	var runs [500]atomic.Int64
	if err := Spread(4, len(runs), func(task int) error { runs[task].Add(1); return nil }); err != nil {
		t.Fatal(err)
	}
	for task := range runs {
		if n := runs[task].Load(); n != 1 {
			t.Fatalf("task %d ran %d times", task, n)
		}
	}
	err := Spread(4, 100, func(int) error { panic("broken") })
	if _, ok := errors.AsType[*PanicError](err); !ok || occupied.Load() != before {
		t.Fatalf("got %v, with %d cores occupied after %d", err, occupied.Load(), before)
	}
}
