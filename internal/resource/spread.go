package resource

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

type threadsKey struct{}

// WithThreads tells the sinks of a statement how many workers it may have.
func WithThreads(ctx context.Context, threads int) context.Context {
	return context.WithValue(ctx, threadsKey{}, threads)
}

// Threads returns what WithThreads was given, or 1.
func Threads(ctx context.Context) int {
	threads, _ := ctx.Value(threadsKey{}).(int)
	return max(threads, 1)
}

// Spread runs the tasks 0 to tasks-1 on the calling goroutine, which occupies a core, and on helpers
// for as long as fewer than that many cores are occupied. So a worker's long step can use the cores
// of those that wait for it. It returns the first error or panic.
func Spread(threads, tasks int, work func(task int) error) error {
	s := &spread{cores: int64(min(threads, runtime.GOMAXPROCS(0))), tasks: int64(tasks), work: work}
	var helpers sync.WaitGroup
	for more := true; more; more = s.step() {
		if s.next.Load()+1 < s.tasks && s.claimCore() {
			helpers.Go(s.help)
		}
	}
	if s.helping.Load() > 0 {
		Vacate()
		defer Occupy()
	}
	helpers.Wait()
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

type spread struct {
	cores, tasks  int64
	work          func(task int) error
	next, helping atomic.Int64
	failure       atomic.Pointer[error]
}

func (s *spread) claimCore() bool {
	busy := occupied.Load()
	if busy >= s.cores || s.helping.Load()+1 >= s.cores || !occupied.CompareAndSwap(busy, busy+1) {
		return false
	}
	s.helping.Add(1)
	return true
}

func (s *spread) help() {
	defer Vacate()
	defer s.helping.Add(-1)
	for more := true; more; {
		more = s.step() && occupied.Load() <= s.cores
	}
}

// step runs a task, and reports whether there was one.
func (s *spread) step() bool {
	task := s.next.Add(1) - 1
	if task >= s.tasks || s.failure.Load() != nil {
		return false
	}
	if err := s.run(int(task)); err != nil {
		s.failure.CompareAndSwap(nil, &err)
	}
	return true
}

func (s *spread) run(task int) (err error) {
	defer Recover(&err)
	return s.work(task)
}
