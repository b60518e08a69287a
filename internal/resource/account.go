// Package resource holds what all work draws on: memory accounts, pooled buffers, workers and spill files.
package resource

import (
	"fmt"
	"math"
	"sync/atomic"
)

// An Account counts the bytes that one owner holds, and adds them to its ancestors.
//
// Charging never fails, which keeps errors out of inner loops. Instead an owner calls Err between
// batches, and Need before a large allocation. A nil Account counts nothing and has no limit.
type Account struct {
	parent *Account
	limit  int64
	used   atomic.Int64
}

// MemoryError reports work that does not fit in the memory limit.
type MemoryError struct {
	// Needed bytes were more than Limit, which is the share of Total, the memory limit, that the work may use.
	Needed, Limit, Total int64
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("out of memory: %d MiB are needed, and the memory_limit of %d MiB leaves %d MiB for this",
		(e.Needed+1<<20-1)>>20, e.Total>>20, e.Limit>>20)
}

// NewAccount returns a root account. A limit of zero means none.
func NewAccount(limit int64) *Account { return &Account{limit: limit} }

// Child returns an account that is bound by a's limit. Close it when its owner is done.
func (a *Account) Child() *Account { return &Account{parent: a} }

// LimitedChild is Child with a limit of its own too.
func (a *Account) LimitedChild(limit int64) *Account { return &Account{parent: a, limit: limit} }

// Charge adds bytes to the account.
func (a *Account) Charge(bytes int64) {
	for ; a != nil; a = a.parent {
		a.used.Add(bytes)
	}
}

// Release takes bytes off the account.
func (a *Account) Release(bytes int64) { a.Charge(-bytes) }

// Close releases whatever is still charged.
func (a *Account) Close() { a.Release(a.Used()) }

// Used returns the bytes now charged.
func (a *Account) Used() int64 {
	if a == nil {
		return 0
	}
	return a.used.Load()
}

// Limit returns the nearest limit that binds the account, or zero.
func (a *Account) Limit() int64 {
	for ; a != nil; a = a.parent {
		if a.limit > 0 {
			return a.limit
		}
	}
	return 0
}

func (a *Account) rootLimit() int64 {
	for a != nil && a.parent != nil {
		a = a.parent
	}
	return a.Limit()
}

// Spare returns how many more bytes can be charged within all limits.
func (a *Account) Spare() int64 {
	spare := int64(math.MaxInt64 / 1024) // leaves callers room to multiply
	for ; a != nil; a = a.parent {
		if a.limit > 0 {
			spare = min(spare, a.limit-a.used.Load())
		}
	}
	return max(spare, 0)
}

// Need returns a *MemoryError if that many more bytes would pass a limit.
func (a *Account) Need(bytes int64) error {
	for ; a != nil; a = a.parent {
		if needed := a.used.Load() + bytes; a.limit > 0 && needed > a.limit {
			return &MemoryError{Needed: needed, Limit: a.limit, Total: a.rootLimit()}
		}
	}
	return nil
}

// Err returns a *MemoryError if a limit has been passed.
func (a *Account) Err() error { return a.Need(0) }
