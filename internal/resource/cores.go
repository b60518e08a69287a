package resource

import (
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
	const slice = time.Millisecond
	now := int64(time.Since(processStart))
	if last := lastShared.Load(); now-last > int64(slice) && lastShared.CompareAndSwap(last, now) {
		runtime.Gosched()
	}
}

var (
	processStart = time.Now()
	lastShared   atomic.Int64
)
