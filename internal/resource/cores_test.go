package resource

import (
	"context"
	"runtime"
	"testing"
	"time"
)

func TestUpkeepGivesWayOnlyWhileStatementsFillTheCores(t *testing.T) {
	// After a step of an hour, only a free core or the context ends the wait.
	giveWay := func(ctx context.Context) {
		step := BeginUpkeep()
		step.began = step.began.Add(-time.Hour)
		step.GiveWay(ctx)
	}
	giveWay(t.Context())
	cores := runtime.GOMAXPROCS(0)
	for range cores {
		Occupy()
	}
	BeginUpkeep().GiveWay(t.Context())
	short, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	if giveWay(short); short.Err() == nil {
		t.Error("upkeep went on though no core was free")
	}
	for range cores - 1 {
		defer Vacate()
	}
	time.AfterFunc(time.Millisecond, Vacate)
	giveWay(t.Context())
}
