package txn

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/catalog"
)

// This file locks whole tables against the commits of others. Readers never notice.

// What the holder of a lock did.
const (
	heldLock   = "held a lock on it for too long"
	deadlocked = "holds a lock on it, and waits for this one"
)

// A LockRequest asks for locks that last until the transaction ends.
type LockRequest struct {
	// Tables names the tables. None means the whole database.
	Tables []string
	NoWait bool
	// ForUpdate fails if the snapshot cannot move, and has rows of the tables that have changed since.
	ForUpdate bool
	// Untouched is what that method returned before the statement that asks for the locks was planned.
	Untouched bool
}

// SetLockTimeout bounds the transaction's waits for others. At zero it waits for none, and its snapshot moves only with Lock.
func (tx *Tx) SetLockTimeout(limit time.Duration) { tx.lockTimeout = limit }

// Untouched reports whether the transaction has neither read nor written, so that its snapshot may still move.
func (tx *Tx) Untouched() bool { return !tx.touched.Load() }

// Lock takes all of some locks or none. If the transaction is untouched, it then sees all that has been committed.
// If it has to wait too long, the error is a *ConflictError that is ErrLockTimeout, and the transaction can go on.
func (tx *Tx) Lock(ctx context.Context, r LockRequest) (err error) {
	switch err := tx.usable(); {
	case err != nil:
		return err
	case tx.options.ReadOnly:
		return ErrReadOnly
	case tx.db.readOnly:
		return ErrOpenReadOnly
	}
	limit, held := tx.lockTimeout, 0
	if r.NoWait {
		limit = 0
	}
	if tx.locker != nil {
		held = len(tx.locker.tables)
	}
	if r.Untouched {
		tx.touched.Store(false)
	}
	defer func() { tx.db.locks.finishLocking(tx.locker, held, err == nil) }()
	for {
		// After a move, a name may stand for another table.
		tables, err := tx.unlockedTables(r.Tables)
		if err != nil || len(tables) == 0 {
			return err
		}
		if err := tx.lockTables(ctx, tables, tableLock{}, limit); err != nil {
			return err
		}
		if tx.Untouched() {
			tx.moveSnapshot()
		} else if r.ForUpdate {
			return tx.checkUnchanged(tables)
		}
	}
}

// unlockedTables returns the ids of the named tables that others can write. They ascend, which avoids most deadlocks.
func (tx *Tx) unlockedTables(names []string) (ids []uint64, _ error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if len(names) == 0 {
		ids = append(ids, allTables)
	}
	for _, name := range names {
		w, o := tx.resolve(name)
		if o.table == 0 {
			return nil, missing(catalog.ObjectTable, name)
		}
		if w == &tx.main && w.base.tables.get(o.table) != nil {
			ids = append(ids, o.table)
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id uint64) bool {
		return tx.locker != nil && slices.ContainsFunc(tx.locker.tables, func(own tableLock) bool { return own.table == id || own.table == allTables })
	}), nil
}

func (tx *Tx) checkUnchanged(tables []uint64) error {
	visible := tx.db.main.visible.Load()
	for _, id := range tables {
		if then, now := tx.main.base.tables.get(id), visible.tables.get(id); now == nil || now.deletes != then.deletes {
			return &ConflictError{then.name(), changedRows}
		}
	}
	return nil
}

// lockTables returns when the locks are granted, and all earlier commits are visible.
func (tx *Tx) lockTables(ctx context.Context, tables []uint64, lock tableLock, limit time.Duration) error {
	for _, lock.table = range tables {
		if err := tx.db.locks.lock(ctx, tx, lock, limit); err != nil {
			return tx.lockError(lock.table, err)
		}
	}
	return tx.db.main.settle()
}

func (l *lockTable) lock(ctx context.Context, tx *Tx, lock tableLock, limit time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	me, table := l.entry(tx), lock.table
	for patient := true; ; {
		holder := l.other(me, func(o *locker) bool { return o.lockOn(table) != nil || patient && o.inherits(table) && !me.isHeir })
		if holder == nil {
			break
		}
		if !patient && holder.limitOn(table, limit) != forever {
			return errWaitedTooLong
		}
		// The line may be held up by one that has no lock, so the end of the wait is followed by one more look.
		err := l.wait(ctx, me, holder, inLine, table, holder.limitOn(table, limit))
		if errors.Is(err, errWaitedTooLong) {
			patient = false
		} else if err != nil {
			return err
		}
	}
	me.tables = append(me.tables, lock)
	me.settle()
	// Those who are writing the table finish first, since they would lose to the holder. Later ones are not waited for.
	for _, o := range slices.Clone(l.lockers) {
		if o == me || lock.abrupt || !o.writes(table) {
			continue
		}
		if err := l.wait(ctx, me, o, untilReleased, table, limit); err != nil && (!lock.turn || !gaveUp(err)) {
			return err
		}
	}
	me.tables[len(me.tables)-1].granted = true
	l.granted.Add(1)
	return nil
}

// limitOn returns how long to wait for a locker's hold on a table.
func (o *locker) limitOn(table uint64, limit time.Duration) time.Duration {
	if lock := o.lockOn(table); lock != nil && lock.turn && limit > 0 {
		return forever
	}
	return limit
}

// finishLocking keeps the locks that a request has added to those held before it, or else drops them.
func (l *lockTable) finishLocking(me *locker, held int, keep bool) {
	if me == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !keep {
		l.unlockFrom(me, held)
	}
	me.settle()
}

func (tx *Tx) lockError(table uint64, err error) error {
	name := "the database"
	if t := tx.main.base.tables.get(table); t != nil {
		name = t.name()
	}
	switch {
	case errors.Is(err, errWaitedTooLong):
		return &ConflictError{name, heldLock}
	case errors.Is(err, errDeadlock):
		return &ConflictError{name, deadlocked}
	}
	return err
}

// lockForCommit takes the main space's mutex when no one else has locked a table that the transaction wrote. Whoever
// is granted a lock afterwards settles the space under that mutex, and so sees the commit.
func (tx *Tx) lockForCommit(ctx context.Context) error {
	s, l := &tx.db.main, &tx.db.locks
	if tx.retried && tx.claimedLate {
		if err := tx.giveWay(ctx); err != nil {
			return err
		}
	}
	for {
		s.mu.Lock()
		if l.granted.Load() == 0 {
			return nil
		}
		l.mu.Lock()
		holder, table := l.holderAgainst(tx)
		if holder == nil {
			l.mu.Unlock()
			return nil
		}
		s.mu.Unlock()
		limit := holder.limitOn(table, max(tx.lockTimeout, 1))
		err := l.wait(ctx, l.entry(tx), holder, untilCommit, table, limit)
		l.mu.Unlock()
		if err != nil {
			return tx.lockError(table, err)
		}
	}
}

// holderAgainst returns another transaction that has been granted a lock on a table that tx wrote, or nil.
func (l *lockTable) holderAgainst(tx *Tx) (holder *locker, table uint64) {
	holder = l.other(tx.locker, func(o *locker) bool {
		return slices.ContainsFunc(o.tables, func(lock tableLock) bool {
			table = lock.table
			return lock.granted && (table == allTables || tx.main.changedTables.get(table))
		})
	})
	return holder, table
}

// giveWay lets a transaction that cannot be run again commit before one that can, if they have claimed the same rows.
func (tx *Tx) giveWay(ctx context.Context) error {
	l, me := &tx.db.locks, tx.locker
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range me.claims {
		c := &me.claims[i]
		holder := l.other(me, func(o *locker) bool { return !o.retried && o.overlapsAny(c, &tx.db.main.moves) })
		if holder == nil || me.lockOn(c.base.id) != nil {
			continue
		}
		if err := l.wait(ctx, me, holder, untilReleased, c.base.id, tx.lockTimeout); !gaveUp(err) {
			return err
		}
	}
	return nil
}
