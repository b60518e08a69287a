package resource

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/internal/testhook"
)

// PanicError is a panic that was stopped before it reached the host program.
type PanicError struct {
	Message string
	Stack   []byte
}

func (e *PanicError) Error() string { return "internal error: " + e.Message + "\n" + string(e.Stack) }

// Recover, when deferred, turns a panic into a *PanicError in *err.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = &PanicError{Message: fmt.Sprint(cause), Stack: debug.Stack()}
	}
}

// Parallel runs work on that many workers and waits for all. The first error or panic cancels the
// others' context and is returned. Worker zero is the calling goroutine.
func Parallel(ctx context.Context, workers int, work func(ctx context.Context, worker int) error) error {
	if workers <= 1 {
		return guarded(ctx, 0, work)
	}
	ctx, cancel := context.WithCancel(ctx)
	var (
		others  sync.WaitGroup
		failed  sync.Once
		failure error
	)
	defer others.Wait() // in case the calling goroutine exits
	defer cancel()
	run := func(worker int) {
		if err := guarded(ctx, worker, work); err != nil {
			failed.Do(func() { failure = err })
			cancel()
		}
	}
	for worker := 1; worker < workers; worker++ {
		others.Go(func() {
			testhook.CountTasks(1)
			defer testhook.CountTasks(-1)
			run(worker)
		})
	}
	// The scheduler keeps the newest goroutine for this core, and others take it only after a sleep.
	others.Go(func() {})
	run(0)
	testhook.CountTasks(-1)
	others.Wait()
	testhook.CountTasks(1)
	return failure
}

func guarded(ctx context.Context, worker int, work func(context.Context, int) error) (err error) {
	defer Recover(&err)
	return work(ctx, worker)
}

// workerPC is the address that guarded leaves on the stack of a worker.
var workerPC = func() uintptr {
	var pcs [1]uintptr
	_ = guarded(context.Background(), 0, func(context.Context, int) error {
		runtime.Callers(2, pcs[:])
		return nil
	})
	return pcs[0]
}()

// isWorker reports whether the caller runs beneath Parallel. The program's functions get no context that could say so,
// which leaves only the stack. It may miss a worker whose stack is very deep.
func isWorker() bool {
	var pcs [128]uintptr
	return slices.Contains(pcs[:runtime.Callers(2, pcs[:])], workerPC)
}

// ForEach hands the tasks 0 to tasks-1, in order, to at most that many workers.
func ForEach(ctx context.Context, workers, tasks int, work func(worker, task int) error) error {
	var next atomic.Int64
	return Parallel(ctx, min(workers, tasks), func(ctx context.Context, worker int) error {
		for ctx.Err() == nil {
			task := int(next.Add(1) - 1)
			if task >= tasks {
				return nil
			}
			if err := work(worker, task); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// Turns lets concurrent workers take a step in the order 0, 1, 2 and so on. The zero value is ready.
type Turns struct {
	mu      sync.Mutex
	current int
	changed chan struct{}
}

// Wait returns when all earlier turns are done, or the context ends.
func (t *Turns) Wait(ctx context.Context, turn int) error {
	for {
		t.mu.Lock()
		if t.current >= turn {
			t.mu.Unlock()
			return nil
		}
		if t.changed == nil {
			t.changed = make(chan struct{})
		}
		changed := t.changed
		t.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Done ends the current turn.
func (t *Turns) Done() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current++
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}
