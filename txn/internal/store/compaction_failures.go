package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// So many failures in a row are more than bad luck.
	persistentFailures = 3
	maxRetryDelay      = time.Second
	// Close waits for this one.
	statisticsRetryDelay = 100 * time.Millisecond
)

// compactionFailures follows a run of failed compactions. Pebble repeats one of level 0 at once, for ever, and
// before any that was asked for. Over a damaged file it would take a core, and those who wait would never be served.
type compactionFailures struct {
	mu      sync.Mutex
	inARow  int
	latest  error
	waiting map[context.Context]context.CancelCauseFunc
}

// record is told of the end of every compaction.
func (f *compactionFailures) record(info pebble.CompactionInfo) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest = info.Err; info.Err == nil {
		f.inARow = 0
	} else if !errors.Is(info.Err, pebble.ErrCancelledCompaction) {
		if f.inARow++; f.inARow >= persistentFailures {
			for _, cancel := range f.waiting {
				cancel(info.Err)
			}
		}
	}
}

// retryDelay is how long the next compaction should wait.
func (f *compactionFailures) retryDelay() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.inARow < persistentFailures {
		return 0
	}
	return min(time.Millisecond<<min(f.inARow, 10), maxRetryDelay)
}

// paceStatistics is told of every background error. Damage that no compaction met was met by the goroutine that
// collects statistics of files, which also retries at once. That one holds no lock, so it can wait here.
func (f *compactionFailures) paceStatistics(err error) {
	f.mu.Lock()
	ofCompaction := errors.Is(err, f.latest)
	f.mu.Unlock()
	if !ofCompaction && pebble.IsCorruptionError(err) {
		time.Sleep(statisticsRetryDelay)
	}
}

// watch returns a context that a persistent failure cancels, as its cause. The caller must call stop.
func (f *compactionFailures) watch(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.waiting == nil {
		f.waiting = map[context.Context]context.CancelCauseFunc{}
	}
	f.waiting[ctx] = cancel
	return ctx, func() {
		cancel(nil)
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.waiting, ctx)
	}
}
