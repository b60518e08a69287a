package db

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// A stream carries a result from the goroutine that computes it to its reader, and keeps the query
// at most two batches ahead. The batches are copies, so a query that is cancelled frees all that it
// holds without waiting for the reader.
//
// It does not use iter.Pull, which ends the process if its two sides differ in being locked to a
// thread, as a caller in an init function and the goroutines of database/sql do.
type stream struct {
	batches chan *column.Batch
	cancel  context.CancelCauseFunc
	done    chan struct{}
	err     error // set before the channels are closed

	memory *resource.Account
	// recent has the bytes of the batches that may be alive: being read, waiting and being sent.
	recent [3]int64
}

func newStream(cancel context.CancelCauseFunc, memory *resource.Account) *stream {
	return &stream{batches: make(chan *column.Batch, 1), cancel: cancel, done: make(chan struct{}), memory: memory}
}

func (s *stream) produce(query func() error) {
	s.err = query()
	close(s.done)
	close(s.batches)
}

func (s *stream) send(ctx context.Context, b *column.Batch) error {
	if b.Len == 0 {
		return nil
	}
	b = b.Clone(nil)
	s.memory.Release(s.recent[0])
	s.recent = [...]int64{s.recent[1], s.recent[2], heapBytes(b)}
	s.memory.Charge(s.recent[2])
	resource.Vacate()
	defer resource.Occupy()
	select {
	case s.batches <- b:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// stop ends the query, and returns when it has freed everything.
func (s *stream) stop(cause error) {
	s.cancel(cause)
	<-s.done
}

func (s *stream) ended() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// heapBytes is the charge for a batch on the Go heap.
func heapBytes(b *column.Batch) (bytes int64) {
	for _, v := range b.Columns {
		bytes += resource.HeapCost(v.Footprint())
	}
	return bytes
}
