package db

import (
	"context"
	"time"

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

	// The rest are the producer's.

	ticket *resource.Ticket
	// pending has the batches that have not been sent, and bytes the charge for all so far.
	pending []*column.Batch
	bytes   int64
	sent    int           // rows
	blocked time.Duration // by the reader
}

func newStream(cancel context.CancelCauseFunc, ticket *resource.Ticket) *stream {
	return &stream{batches: make(chan *column.Batch, 1), cancel: cancel, done: make(chan struct{}), ticket: ticket}
}

func (s *stream) produce(query func() error) {
	s.err = query()
	close(s.done)
	close(s.batches)
}

// send passes a copy of a batch on. While open Rows leave no room for a long result, it keeps the first rows back until
// they prove to be one, so that the refusal comes from Query.
func (s *stream) send(ctx context.Context, b *column.Batch) error {
	if b.Len == 0 {
		return nil
	}
	resource.Vacate()
	defer resource.Occupy()
	b = b.Clone(nil)
	s.pending, s.bytes = append(s.pending, b), s.bytes+heapBytes(b)
	if s.sent == 0 && s.ticket.Full() {
		if s.bytes <= resource.SmallResultBytes {
			return nil
		}
		if err := s.ticket.MayHold(ctx); err != nil {
			return err
		}
	}
	return s.flush(ctx)
}

func (s *stream) flush(ctx context.Context) error {
	for _, b := range s.pending {
		s.sent += b.Len
		s.ticket.Hold(heapBytes(b))
		if err := s.handOver(ctx, b); err != nil {
			return err
		}
	}
	clear(s.pending)
	s.pending = s.pending[:0]
	return nil
}

func (s *stream) handOver(ctx context.Context, b *column.Batch) error {
	select {
	case s.batches <- b:
		return nil
	default:
	}
	start := time.Now()
	s.ticket.Park()
	defer func() {
		s.ticket.Resume()
		s.blocked += time.Since(start)
	}()
	select {
	case s.batches <- b:
		return nil
	case <-ctx.Done():
		s.ticket.Hold(-heapBytes(b))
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
