package db

import (
	"context"
	"sync"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
)

// advisoryLocks are PostgreSQL's locks on numbers, by which migration tools keep out of each other's way. They are in memory only.
type advisoryLocks struct {
	mu   sync.Mutex
	held map[advisoryKey]*advisoryLock
	// awaited has the lock that each waiting connection wants, so that a deadlock is seen when it forms.
	awaited map[*Conn]advisoryKey
}

type advisoryKey struct {
	numbers [2]int64
	pair    bool
}

// An advisoryLock is free once its holder has released it as often as it took it, and the transaction that took it has ended.
type advisoryLock struct {
	holder         *Conn
	count          int
	forTransaction bool
	freed          chan struct{}
}

// maxAdvisoryLocks bounds the memory that one careless query over a large table can take.
const maxAdvisoryLocks = 1 << 16

var (
	errAdvisoryDeadlock = sqlstate.Code("40P01").New("this advisory lock's holder is waiting for one that this connection holds")
	errAdvisoryLimit    = sqlstate.ProgramLimitExceeded.Errorf("more than %d advisory locks cannot be held at once", maxAdvisoryLocks)
)

// AdvisoryLocks returns what serves the requests of the statement that is being bound.
func (s session) AdvisoryLocks() func(context.Context, engine.AdvisoryRequest) (bool, error) {
	c, inTransaction := s.conn, s.conn.current != nil
	return func(ctx context.Context, r engine.AdvisoryRequest) (bool, error) {
		locks, key := &c.db.advisory, advisoryKey{r.Key, r.Pair}
		switch {
		case c.onlyReads:
			return false, ErrReadOnly
		case c.owner == nil && !inTransaction:
			return false, errNeedsConn
		case r.All:
			locks.release(c, func(l *advisoryLock) { l.count = 0 })
			return true, nil
		case r.Release:
			return locks.unlock(c, key), nil
		}
		c.tookAdvisory.Store(true)
		for {
			freed, err := locks.try(c, key, r, inTransaction)
			if freed == nil || !r.Wait {
				return freed == nil && err == nil, err
			}
			select {
			case <-freed:
			case <-ctx.Done():
				err = ctx.Err()
			}
			locks.mu.Lock()
			delete(locks.awaited, c)
			if locks.mu.Unlock(); err != nil {
				return false, err
			}
		}
	}
}

// try takes a lock, or else returns what is closed when it is free.
func (a *advisoryLocks) try(c *Conn, key advisoryKey, r engine.AdvisoryRequest, inTransaction bool) (freed <-chan struct{}, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held == nil {
		a.held, a.awaited = map[advisoryKey]*advisoryLock{}, map[*Conn]advisoryKey{}
	}
	l := a.held[key]
	switch {
	case l != nil && l.holder != c:
		if r.Wait {
			if a.waitsFor(l.holder, c) {
				return nil, errAdvisoryDeadlock
			}
			a.awaited[c] = key
		}
		return l.freed, nil
	case r.ForTransaction && !inTransaction: // which ends with the statement
		return nil, nil
	case l == nil && len(a.held) >= maxAdvisoryLocks:
		return nil, errAdvisoryLimit
	case l == nil:
		l = &advisoryLock{holder: c, freed: make(chan struct{})}
		a.held[key] = l
	}
	if r.ForTransaction {
		l.forTransaction = true
	} else {
		l.count++
	}
	return nil, nil
}

func (a *advisoryLocks) waitsFor(waiter, holder *Conn) bool {
	for range len(a.awaited) {
		key, waits := a.awaited[waiter]
		if !waits || a.held[key] == nil {
			return false
		}
		if waiter = a.held[key].holder; waiter == holder {
			return true
		}
	}
	return false
}

func (a *advisoryLocks) unlock(c *Conn, key advisoryKey) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	l := a.held[key]
	if l == nil || l.holder != c || l.count == 0 {
		return false
	}
	l.count--
	a.freeIfUnused(key, l)
	return true
}

// release weakens each lock of a connection.
func (a *advisoryLocks) release(c *Conn, weaken func(*advisoryLock)) {
	if !c.tookAdvisory.Load() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for key, l := range a.held {
		if l.holder == c {
			weaken(l)
			a.freeIfUnused(key, l)
		}
	}
}

func (a *advisoryLocks) endTransaction(c *Conn) {
	a.release(c, func(l *advisoryLock) { l.forTransaction = false })
}

func (a *advisoryLocks) endConnection(c *Conn) {
	a.release(c, func(l *advisoryLock) { l.count, l.forTransaction = 0, false })
}

func (a *advisoryLocks) freeIfUnused(key advisoryKey, l *advisoryLock) {
	if l.count == 0 && !l.forTransaction {
		delete(a.held, key)
		close(l.freed)
	}
}
