package testhook

import (
	"sync"
	"sync/atomic"
	"time"
)

// TaskTimes divides the time of one statement's tasks, as Amdahl's law does.
type TaskTimes struct {
	// Serial is the time for which only one task ran, and Total the sum of all tasks' times.
	Serial, Total time.Duration
}

type taskClock struct {
	mu      sync.Mutex
	times   TaskTimes
	running int
	since   time.Time
}

var clock atomic.Pointer[taskClock]

// TimeTasks runs work as the first task, and counts the others that start anywhere in the process meanwhile.
func TimeTasks(work func()) TaskTimes {
	c := &taskClock{running: 1, since: time.Now()}
	clock.Store(c)
	defer clock.Store(nil)
	work()
	return c.count(0)
}

// CountTasks notes that tasks have started or, if the change is negative, that they have ended or wait for others.
func CountTasks(change int) {
	if c := clock.Load(); c != nil {
		c.count(change)
	}
}

func (c *taskClock) count(change int) TaskTimes {
	c.mu.Lock()
	defer c.mu.Unlock()
	elapsed := time.Since(c.since)
	if c.running <= 1 {
		c.times.Serial += elapsed
	}
	c.times.Total += elapsed * time.Duration(max(c.running, 1))
	c.running, c.since = c.running+change, c.since.Add(elapsed)
	return c.times
}
