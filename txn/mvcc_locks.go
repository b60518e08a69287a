package txn

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/internal/resource"
)

// This file has the lock table, in which writers wait for each other. Validation at commit is what keeps the data
// right. Waiting only spares transactions the conflicts that it would find.
//
// A transaction holds two kinds of thing until it ends:
//
//   - A claim on the rows that it has changed (mvcc_claims.go). Others may wait for that, but need not.
//   - A lock on a table (mvcc_lock_table.go). While it is pending, its holder waits for the claims on the table to end.
//     Once it is granted, no other transaction commits to the table.
//
// Those who wait for one holder form a line. When the holder ends, the first of them is woken as its heir, and the
// rest wait for the heir. Newcomers let an heir finish its statement first, so the line is served in order.

// allTables stands for the id of every table.
const allTables = 0

func sameTable(a, b uint64) bool { return a == b || a == allTables || b == allTables }

type lockTable struct {
	mu      sync.Mutex
	lockers []*locker
	// granted counts the granted locks, so that most commits need not take mu.
	granted atomic.Int64
	closed  chan struct{}
}

// A locker is a transaction's entry in the lock table, whose mutex guards it.
type locker struct {
	place   int // in lockers
	claims  []claim
	tables  []tableLock
	retried bool // Update runs the transaction again after a conflict

	isHeir bool
	heirOf uint64 // the table that it waited for
	// committing says that it has waited to commit, and goes before the next lock.
	committing bool

	waitsFor *locker
	line     []*waiter
}

type tableLock struct {
	table   uint64
	granted bool
	// turn marks a lock that Update has taken by itself. It always ends, so the wait for it has no limit.
	turn bool
	// abrupt does not wait for claims. It is for a holder that only needs the table to stand still.
	abrupt bool
}

// A waitKind says what wakes a waiter.
type waitKind uint8

const (
	inLine        waitKind = iota // its turn as heir
	untilReleased                 // the end of the holder's claims
	untilCommit                   // the end of the holder's lock, for a commit
	untilSettled                  // the end of an heir's statement
)

type waiter struct {
	*locker
	kind  waitKind
	table uint64
	woken chan struct{}
	since time.Time // when its line last moved
}

// The ways in which a wait ends without success, apart from its context.
var (
	errWaitedTooLong = errors.New("waited too long")
	errDeadlock      = errors.New("deadlock")
)

// entry returns the transaction's locker, which it makes if need be. The caller holds mu.
func (l *lockTable) entry(tx *Tx) *locker {
	if tx.locker == nil {
		tx.locker = &locker{place: len(l.lockers), retried: tx.retried}
		l.lockers = append(l.lockers, tx.locker)
	}
	return tx.locker
}

// leave gives up all that a transaction holds.
func (l *lockTable) leave(me *locker) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := len(l.lockers) - 1
	l.lockers[me.place], l.lockers[last].place = l.lockers[last], me.place
	l.lockers[last], l.lockers = nil, l.lockers[:last]
	l.unlockFrom(me, 0)
	me.claims, me.isHeir, me.committing = nil, false, false
	me.moveLine()
}

// unlockFrom drops a locker's latest table locks.
func (l *lockTable) unlockFrom(me *locker, first int) {
	for _, lock := range me.tables[first:] {
		if lock.granted {
			l.granted.Add(-1)
		}
	}
	me.tables = me.tables[:first]
}

// other returns a locker, apart from me, that passes a test, or nil.
func (l *lockTable) other(me *locker, test func(*locker) bool) *locker {
	for _, o := range l.lockers {
		if o != me && test(o) {
			return o
		}
	}
	return nil
}

func (o *locker) lockOn(table uint64) *tableLock {
	for i := range o.tables {
		if sameTable(o.tables[i].table, table) {
			return &o.tables[i]
		}
	}
	return nil
}

func (o *locker) writes(table uint64) bool {
	return o.committing || slices.ContainsFunc(o.claims, func(c claim) bool { return sameTable(c.base.id, table) })
}

func (o *locker) inherits(table uint64) bool { return o.isHeir && sameTable(o.heirOf, table) }

// running reports whether a locker is an heir on its way to a table.
func (o *locker) running(table uint64) bool { return o.inherits(table) && o.waitsFor == nil }

func (o *locker) holdsUp(w *waiter) bool {
	switch w.kind {
	case untilSettled:
		return o.running(w.table)
	case untilReleased:
		return o.writes(w.table)
	case untilCommit:
		return o.lockOn(w.table) != nil
	case inLine:
	}
	return o.inherits(w.table) || o.writes(w.table) || o.lockOn(w.table) != nil
}

// settle ends a locker's time as an heir.
func (o *locker) settle() {
	o.isHeir = false
	o.moveLine()
}

// moveLine wakes those whom a locker no longer holds up: of the ones in line for a table only the first.
func (o *locker) moveLine() {
	var heirs []*locker
	now := time.Time{}
	o.line = slices.DeleteFunc(o.line, func(w *waiter) bool {
		if o.holdsUp(w) {
			return false
		}
		if now.IsZero() {
			now = time.Now()
		}
		switch first := slices.IndexFunc(heirs, func(h *locker) bool { return h.inherits(w.table) }); {
		case w.kind == inLine && first >= 0:
			w.waitsFor, w.since = heirs[first], now
			heirs[first].line = append(heirs[first].line, w)
			return true
		case w.kind == inLine:
			w.isHeir, w.heirOf, heirs = true, w.table, append(heirs, w.locker)
			for _, behind := range w.line {
				behind.since = now
			}
		case w.kind == untilCommit:
			w.committing = true
		}
		w.waitsFor = nil
		close(w.woken)
		return true
	})
}

// forever is the limit of a wait that has none.
const forever = 100 * 365 * 24 * time.Hour

// wait blocks me behind a holder. It gives up once the line has not moved for the limit. The caller holds mu,
// which is released meanwhile.
func (l *lockTable) wait(ctx context.Context, me, holder *locker, kind waitKind, table uint64, limit time.Duration) error {
	if limit <= 0 {
		return errWaitedTooLong
	}
	for o := holder; o != nil; o = o.waitsFor {
		if o == me {
			return errDeadlock
		}
	}
	w := &waiter{locker: me, kind: kind, table: table, woken: make(chan struct{}), since: time.Now()}
	place := len(holder.line)
	if me.isHeir {
		place = 0 // it was overtaken
	}
	me.waitsFor, holder.line = holder, slices.Insert(holder.line, place, w)
	me.moveLine()
	defer resource.TicketOf(ctx).AwaitLock()()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		l.mu.Unlock()
		err := errWaitedTooLong
		select {
		case <-w.woken:
		case <-timer.C:
		case <-ctx.Done():
			err = ctx.Err()
		case <-l.closed:
			err = ErrClosed
		}
		l.mu.Lock()
		if me.waitsFor == nil {
			return nil
		}
		if left := limit - time.Since(w.since); left > 0 && errors.Is(err, errWaitedTooLong) {
			timer.Reset(left)
			continue
		}
		me.waitsFor.line = slices.DeleteFunc(me.waitsFor.line, func(o *waiter) bool { return o == w })
		me.waitsFor = nil
		return err
	}
}

// gaveUp reports whether a wait ended because of its holder, and not of its context or of Close.
func gaveUp(err error) bool { return errors.Is(err, errWaitedTooLong) || errors.Is(err, errDeadlock) }
