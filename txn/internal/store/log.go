package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cairn/cairn/internal/resource"
)

// A Span is the keys from Start up to, but not including, End.
type Span struct{ Start, End []byte }

// Has reports whether a key lies in the span.
func (s Span) Has(key []byte) bool {
	return bytes.Compare(s.Start, key) <= 0 && bytes.Compare(key, s.End) < 0
}

// Overlaps reports whether two spans have a key in common.
func (s Span) Overlaps(other Span) bool {
	return bytes.Compare(s.Start, other.End) < 0 && bytes.Compare(other.Start, s.End) < 0
}

// Prefix returns the span of the keys that begin with prefix, whose first byte is below 0xff.
func Prefix(prefix []byte) Span {
	last := len(prefix) - 1
	for prefix[last] == 0xff {
		last--
	}
	end := bytes.Clone(prefix[:last+1])
	end[last]++
	return Span{prefix, end}
}

// A Batch is changes to records that are made together or not at all. Keys begin with a letter.
// The zero Batch is empty. Its methods copy their arguments.
type Batch struct{ changes pebble.Batch } // one without an index returns no errors

// Set writes a record.
func (b *Batch) Set(key, value []byte) { _ = b.changes.Set(key, value, nil) }

// Delete removes a record.
func (b *Batch) Delete(key []byte) { _ = b.changes.Delete(key, nil) }

// DeleteSpan removes the records of a span.
func (b *Batch) DeleteSpan(span Span) { _ = b.changes.DeleteRange(span.Start, span.End, nil) }

// Reset empties the batch.
func (b *Batch) Reset() { b.changes.Reset() }

// A Receipt stands for the batches that share one sync.
type Receipt struct {
	guard *guard
	batch *pebble.Batch
	done  chan struct{}
}

// Wait returns when the batch, and every one submitted before it, is durable. After an error it is
// unknown whether the batch will be found at the next open.
func (r *Receipt) Wait() error {
	select {
	case <-r.done:
	case <-r.guard.failed:
	}
	select {
	case <-r.done:
		return nil
	default:
		return r.guard.cause
	}
}

// commitLog gathers the batches that arrive during one sync, and writes them with the next.
type commitLog struct {
	mu      sync.Mutex
	next    *Receipt
	stopped bool

	wake    chan struct{}
	exited  chan struct{}
	failed  chan struct{}
	writing chan struct{} // holds a token during a write, or while a backup holds writes back
}

func (l *commitLog) start(s *Store) {
	l.wake, l.writing = make(chan struct{}, 1), make(chan struct{}, 1)
	l.exited, l.failed = make(chan struct{}), s.guard.failed
	go func() {
		defer close(l.exited)
		for range l.wake {
			if err := l.writeNext(s); err != nil {
				s.guard.fail(err)
				return
			}
		}
	}()
}

func (l *commitLog) writeNext(s *Store) (err error) {
	defer resource.Recover(&err)
	l.writing <- struct{}{}
	defer func() { <-l.writing }()
	l.mu.Lock()
	receipt := l.next
	l.next = nil
	l.mu.Unlock()
	var id [binary.MaxVarintLen64]byte
	_ = receipt.batch.Set([]byte{lastIDPrefix}, binary.AppendUvarint(id[:0], s.lastID.Load()), nil)
	// After a failure the guard only pretends to write.
	if err := cmp.Or(receipt.batch.Commit(pebble.Sync), s.Err()); err != nil {
		return err
	}
	close(receipt.done)
	return receipt.batch.Close()
}

// stop returns when all that was submitted is written, or the store has failed.
func (l *commitLog) stop() {
	l.mu.Lock()
	l.stopped = true
	close(l.wake)
	l.mu.Unlock()
	select {
	case <-l.exited:
	case <-l.failed:
	}
}

// Submit queues a batch behind those submitted before, without waiting for the disk. The caller may
// reuse the batch. After an error nothing was queued.
func (s *Store) Submit(b *Batch) (*Receipt, error) {
	if err := cmp.Or(s.Err(), s.allowWrites()); err != nil {
		return nil, err
	}
	l := &s.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return nil, ErrClosed
	}
	if l.next == nil {
		l.next = &Receipt{guard: s.guard, batch: s.db.NewBatch(), done: make(chan struct{})}
		l.wake <- struct{}{}
	}
	return l.next, l.next.batch.Apply(&b.changes, nil)
}

// Commit submits a batch and waits for it.
func (s *Store) Commit(b *Batch) error {
	receipt, err := s.Submit(b)
	if err != nil {
		return err
	}
	return receipt.Wait()
}
