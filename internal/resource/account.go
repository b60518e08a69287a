// Package resource holds what all work draws on: memory accounts, pooled buffers, workers and spill files.
package resource

import (
	"context"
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
	ctx    context.Context // of the work that it is for, or nil

	pool     *pool                 // if the account is one
	yielding atomic.Pointer[cache] // of a root
}

// A pool divides a budget among its children. They plan by it, but only the root's limit fails them.
type pool struct {
	budget int64
	heavy  atomic.Int64 // how many children hold heavyBytes or more
}

// heavyBytes is far more than a lookup or a small write takes.
const heavyBytes = 1 << 20

// A cache is memory that gives way to all other.
type cache struct {
	*Account
	empty func()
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

// ChildFor is Child for work that a context can end.
func (a *Account) ChildFor(ctx context.Context) *Account { return &Account{parent: a, ctx: ctx} }

// Context returns that of the work which the account, or an ancestor, is for. Whatever is large enough
// to take long has an account, so a long loop can stop early without a context of its own.
func (a *Account) Context() context.Context {
	for ; a != nil; a = a.parent {
		if a.ctx != nil {
			return a.ctx
		}
	}
	return context.Background()
}

// Cancelled reports whether the account's Context has ended.
func (a *Account) Cancelled() bool { return a.Context().Err() != nil }

// Pool returns an account whose children share a budget. Their Spare is a part of what is left of it,
// and one that keeps within its fair share never fails for what others hold.
func (a *Account) Pool(budget int64) *Account {
	return &Account{parent: a, pool: &pool{budget: budget}}
}

// Yield marks the account as its root's one cache. Its bytes count as spare, and empty is called, on
// any goroutine, when others need them.
func (a *Account) Yield(empty func()) { a.root().yielding.Store(&cache{a, empty}) }

// HasRoom reports whether a cache can take that many more bytes without soon having to yield them.
func (a *Account) HasRoom(bytes int64) bool {
	root := a.root()
	return root == nil || root.limit == 0 || root.Used()+bytes < root.limit-root.limit/16
}

// Charge adds bytes to the account.
func (a *Account) Charge(bytes int64) {
	for ; a != nil; a = a.parent {
		used := a.used.Add(bytes)
		if heavy := used >= heavyBytes; heavy != (used-bytes >= heavyBytes) && a.parent != nil && a.parent.pool != nil {
			if heavy {
				a.parent.pool.heavy.Add(1)
			} else {
				a.parent.pool.heavy.Add(-1)
			}
		}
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

// Limit returns the nearest limit or budget that binds the account, or zero.
func (a *Account) Limit() int64 {
	for ; a != nil; a = a.parent {
		if a.pool != nil {
			return a.pool.budget
		}
		if a.limit > 0 {
			return a.limit
		}
	}
	return 0
}

func (a *Account) root() *Account {
	for a != nil && a.parent != nil {
		a = a.parent
	}
	return a
}

func (a *Account) rootLimit() int64 { return a.root().Limit() }

// firm returns the bytes of a root that cannot give way.
func (a *Account) firm() int64 {
	if c := a.yielding.Load(); c != nil {
		return a.Used() - c.Used()
	}
	return a.Used()
}

// member returns the account, or its ancestor, that is a child of a pool, and how many compete there.
func (a *Account) member() (_ *Account, rivals int64) {
	for ; a != nil && a.parent != nil; a = a.parent {
		if p := a.parent.pool; p != nil {
			if rivals = p.heavy.Load(); a.Used() < heavyBytes {
				rivals++
			}
			return a, max(rivals, 1)
		}
	}
	return nil, 1
}

// Rivals returns how many compete in the account's pool, itself included.
func (a *Account) Rivals() int {
	_, rivals := a.member()
	return int(rivals)
}

// Spare returns how many more bytes the owner should plan to use.
func (a *Account) Spare() int64 {
	spare := int64(math.MaxInt64 / 1024) // leaves callers room to multiply
	if root := a.root(); root.Limit() > 0 {
		spare = root.limit - root.firm()
	}
	if member, rivals := a.member(); member != nil {
		budget := member.parent.pool.budget
		// Half of a fair share is granted whatever others hold, or a late comer would crawl.
		spare = max(min(spare, budget-member.parent.Used())/rivals, budget/rivals/2-member.Used())
	}
	return max(spare, 0)
}

// Need returns a *MemoryError if that many more bytes would pass the limit, even without the cache.
func (a *Account) Need(bytes int64) error {
	root := a.root()
	if root == nil || root.limit == 0 || root.Used()+bytes <= root.limit {
		return nil
	}
	if firm := root.firm(); firm+bytes > root.limit {
		member, rivals := a.member()
		if member == nil {
			return &MemoryError{Needed: firm + bytes, Limit: root.limit, Total: root.limit}
		}
		if own := member.Used(); own+bytes > member.parent.pool.budget/rivals {
			return &MemoryError{Needed: own + bytes, Limit: max(root.limit-firm+own, 0), Total: root.limit}
		}
	}
	if c := root.yielding.Load(); c != nil && c.Used() > 0 {
		c.empty()
	}
	return nil
}

// Err returns a *MemoryError if the limit has been passed.
func (a *Account) Err() error { return a.Need(0) }
