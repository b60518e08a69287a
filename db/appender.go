package db

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
)

// An Appender adds structs to a table from many goroutines, whose calls share commits. It holds
// no rows between calls, so it needs neither flushing nor closing. For a load, see [InsertSeq].
type Appender[T any] struct {
	db    *DB
	table string
	turn  chan struct{} // held by the caller that commits for all

	mu      sync.Mutex
	waiting []*appendCall[T]
}

type appendCall[T any] struct {
	items []T
	done  chan error
}

// NewAppender returns an appender, after checking that T suits the table as [Insert] needs.
func NewAppender[T any](ctx context.Context, store *DB, table string) (*Appender[T], error) {
	if err := Insert[T](ctx, store, table, nil); err != nil {
		return nil, err
	}
	return &Appender[T]{db: store, table: table, turn: make(chan struct{}, 1)}, nil
}

// Append adds rows, all or none. When it returns nil they are durable, and visible to every
// statement and transaction that starts afterwards. After any error but an *UnknownOutcomeError
// they have not been added. A bad row fails only the call that gave it.
//
// If ctx ends once the rows' commit has begun, Append waits for that commit and reports on it.
func (a *Appender[T]) Append(ctx context.Context, items ...T) error {
	if len(items) >= column.BatchRows || ctx.Err() != nil { // sharing would save nothing
		return Insert(ctx, a.db, a.table, items)
	}
	call := &appendCall[T]{items: items, done: make(chan error, 1)}
	a.mu.Lock()
	a.waiting = append(a.waiting, call)
	a.mu.Unlock()
	select {
	case err := <-call.done:
		return err
	case a.turn <- struct{}{}:
		if len(call.done) == 0 {
			a.commit(context.WithoutCancel(ctx), a.takeWaiting())
		}
		<-a.turn
	case <-ctx.Done():
		if a.withdraw(call) {
			return ctx.Err()
		}
	}
	return <-call.done
}

func (a *Appender[T]) takeWaiting() (calls []*appendCall[T]) {
	a.mu.Lock()
	defer a.mu.Unlock()
	calls, a.waiting = a.waiting, nil
	return calls
}

// withdraw reports whether the call was still waiting.
func (a *Appender[T]) withdraw(call *appendCall[T]) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := slices.Index(a.waiting, call)
	if at >= 0 {
		a.waiting = slices.Delete(a.waiting, at, at+1)
	}
	return at >= 0
}

// commit answers some calls. If they fail together it halves them, to find whose fault that is.
func (a *Appender[T]) commit(ctx context.Context, calls []*appendCall[T]) {
	var items []T
	for _, call := range calls {
		items = append(items, call.items...)
	}
	err := Insert(ctx, a.db, a.table, items)
	if _, unknown := errors.AsType[*UnknownOutcomeError](err); err != nil && !unknown && len(calls) > 1 {
		a.commit(ctx, calls[:len(calls)/2])
		a.commit(ctx, calls[len(calls)/2:])
		return
	}
	for _, call := range calls {
		call.done <- err
	}
}
