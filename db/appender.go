package db

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/engine"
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
	items    []T
	existing engine.OnExisting
	err      error // of its rows alone
	done     chan error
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
	return a.add(ctx, items, engine.RefuseExisting)
}

// AppendNew is Append, but skips the rows whose keys exist, as [InsertNew] does.
func (a *Appender[T]) AppendNew(ctx context.Context, items ...T) error {
	return a.add(ctx, items, engine.SkipExisting)
}

// Upsert is Append, but a row whose key exists replaces the old values, as in [Upsert].
func (a *Appender[T]) Upsert(ctx context.Context, items ...T) error {
	return a.add(ctx, items, engine.ReplaceExisting)
}

func (a *Appender[T]) add(ctx context.Context, items []T, existing engine.OnExisting) error {
	if len(items) >= column.BatchRows || ctx.Err() != nil { // sharing would save nothing
		_, err := insertStructs(ctx, a.db.base(), a.table, items, existing)
		return err
	}
	call := &appendCall[T]{items: items, existing: existing, done: make(chan error, 1)}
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

// commit answers some calls, with one statement if it can, and else with several in one transaction.
func (a *Appender[T]) commit(ctx context.Context, calls []*appendCall[T]) {
	err := a.insertTogether(ctx, a.db, calls)
	if _, unknown := errors.AsType[*UnknownOutcomeError](err); err != nil && !unknown && len(calls) > 1 && !errors.Is(err, ErrLockTimeout) {
		err = a.db.Update(ctx, func(tx *Tx) error {
			a.insertHalves(ctx, tx, calls)
			return nil
		})
	}
	for _, call := range calls {
		call.done <- cmp.Or(call.err, err)
	}
}

var errMixedCalls = errors.New("the calls treat existing keys differently")

func (a *Appender[T]) insertTogether(ctx context.Context, into Querier, calls []*appendCall[T]) error {
	var items []T
	for _, call := range calls {
		if call.existing != calls[0].existing {
			return errMixedCalls
		}
		items = append(items, call.items...)
	}
	_, err := insertStructs(ctx, into.base(), a.table, items, calls[0].existing)
	return err
}

// insertHalves bisects calls that cannot share a statement: one has a bad row, or two have the same key.
func (a *Appender[T]) insertHalves(ctx context.Context, tx *Tx, calls []*appendCall[T]) {
	for _, half := range [...][]*appendCall[T]{calls[:len(calls)/2], calls[len(calls)/2:]} {
		err := a.insertTogether(ctx, tx, half)
		if err != nil && len(half) > 1 {
			a.insertHalves(ctx, tx, half)
			continue
		}
		for _, call := range half {
			call.err = err
		}
	}
}
