package txn

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// BackgroundError reports that work which no statement was waiting for, such as a merge, has failed.
// No committed row is lost by it, but the cause may be damage or a full disk.
type BackgroundError struct {
	Work  string
	Time  time.Time
	Cause error
}

func (e *BackgroundError) Error() string {
	return fmt.Sprintf("%s failed in the background at %s: %v", e.Work, e.Time.Format(time.RFC3339), e.Cause)
}

func (e *BackgroundError) Unwrap() error { return e.Cause }

type backgroundFailures struct {
	mu     sync.Mutex
	count  int64
	latest error
	// unseen is latest, until the program has asked for it or a logger has taken it.
	unseen error
}

// FailedInBackground is how all work without a caller reports an error.
func (db *DB) FailedInBackground(work string, cause error) {
	db.logger.Error(work+" failed", "error", cause)
	f := &db.failures
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	f.latest = &BackgroundError{work, time.Now(), cause}
	if !db.logger.Enabled(context.Background(), slog.LevelError) {
		f.unseen = f.latest
	}
}

// BackgroundErr returns the latest failure of background work since Open, as a *BackgroundError, or nil.
func (db *DB) BackgroundErr() error {
	f := &db.failures
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unseen = nil
	return f.latest
}

func (f *backgroundFailures) report() (count int64, unseen error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count, f.unseen
}
