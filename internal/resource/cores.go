package resource

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// occupied counts the goroutines that are working for statements. Cores belong to the process, so all
// databases share it. A statement's own goroutine always runs; its helpers run only on cores that are free.
var occupied atomic.Int64

// Occupy counts the calling goroutine as working, until it calls Vacate.
func Occupy() { occupied.Add(1) }

// Vacate follows Occupy, when the goroutine is done or is about to wait.
func Vacate() { occupied.Add(-1) }

// Busy reports whether statements are working on at least half of the cores.
func Busy() bool { return 2*occupied.Load() >= int64(runtime.GOMAXPROCS(0)) }

// AwaitCore holds back a helper, which occupies a core, while too many goroutines are working, or
// until stop is closed. A statement that asked for more threads than there are cores gets them.
func AwaitCore(threads int, stop <-chan struct{}) {
	const retry = 2 * time.Millisecond // cheaper than having every lookup signal its end
	for stopped := false; !stopped && occupied.Load() > int64(threads) && occupied.Load() > int64(runtime.GOMAXPROCS(0)); {
		Vacate()
		select {
		case <-stop:
			stopped = true
		case <-time.After(retry):
		}
		Occupy()
	}
}

// Share lets goroutines that wait for a core run now, rather than when the scheduler preempts this one.
// Long work calls it between steps.
func Share() {
	// The scheduler preempts a goroutine after about schedulerSlice.
	const slice, schedulerSlice = time.Millisecond, 10 * time.Millisecond
	now := time.Since(processStart)
	if last := lastShared.Load(); now-time.Duration(last) <= slice || !lastShared.CompareAndSwap(last, int64(now)) {
		return
	}
	runtime.Gosched()
	// If nobody gave way all that time, goroutines that never do had the cores. To go on giving way to them
	// would leave our work a tenth.
	if back := time.Since(processStart); back-now > schedulerSlice*4/5 {
		lastShared.CompareAndSwap(int64(now), int64(back+schedulerSlice))
	}
}

var (
	processStart = time.Now()
	lastShared   atomic.Int64
)

// inUpkeep counts the goroutines that are in an UpkeepStep.
var inUpkeep atomic.Int64

// An UpkeepStep is a piece of long work that statements outrank, such as the rewriting of one row group.
type UpkeepStep struct{ began time.Time }

// BeginUpkeep starts a step, which must end with GiveWay.
func BeginUpkeep() UpkeepStep {
	inUpkeep.Add(1)
	return UpkeepStep{time.Now()}
}

// GiveWay ends a step, and waits while statements leave no core for the next. It waits at most three times as long as the
// step took, so upkeep keeps a quarter of its speed under any load.
func (s UpkeepStep) GiveWay(ctx context.Context) {
	const patience, retry = 3, time.Millisecond
	inUpkeep.Add(-1)
	for until := time.Now().Add(patience * time.Since(s.began)); ctx.Err() == nil && time.Now().Before(until); time.Sleep(retry) {
		if working := occupied.Load(); working == 0 || working+inUpkeep.Load() < int64(runtime.GOMAXPROCS(0)) {
			return
		}
	}
}
