package db

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

const (
	// firstUpkeep follows Open, so that a short command runs undisturbed.
	firstUpkeep = time.Second
	// expiryPeriod leaves time for a retry within the promised minute.
	expiryPeriod = 20 * time.Second
	// rollupSlice bounds how long the work on rollups holds one snapshot, and keeps expiry waiting.
	rollupSlice = 200 * time.Millisecond
	// rollupPause is the least time between two looks at new commits. Readers aggregate what came in meanwhile.
	rollupPause = 50 * time.Millisecond
	// rollupShare of the memory limit is for cached partial aggregates.
	rollupShare = 8
	// leastToCompact is how many rows of kept totals are not yet worth merging.
	leastToCompact = 4096
)

// upkeep is the goroutines that expire rows, refresh materialized views and keep the cache of rollups up to date. Their work is
// statements, which are admitted and shown like any others.
type upkeep struct {
	db      *DB
	rollups *engine.Rollups
	cancel  context.CancelFunc
	stopped chan struct{}

	// Each holds a token while that work runs, in the background or for CHECKPOINT.
	expiring, updating chan struct{}
	// compacted has the rows that each rollup's kept totals had when they were last merged. The token of expiring guards it.
	compacted map[string]int64
	// refreshes has each view's latest refresh. Only the goroutine uses it.
	refreshes map[*catalog.ViewDef]*refresh
}

type refresh struct {
	began time.Time
	done  chan struct{}
}

func (u *upkeep) start(d *DB) {
	ctx, cancel := context.WithCancel(context.Background())
	*u = upkeep{
		db: d, rollups: engine.NewRollups(d.memory.Child(), d.options.MemoryLimit/rollupShare), cancel: cancel, stopped: make(chan struct{}),
		expiring: make(chan struct{}, 1), updating: make(chan struct{}, 1), compacted: map[string]int64{}, refreshes: map[*catalog.ViewDef]*refresh{},
	}
	go u.run(ctx)
}

func (u *upkeep) stop() {
	u.cancel()
	<-u.stopped
	u.rollups.Keep(nil)
}

// run sleeps until something is committed or due. A database with no TTL and no materialized view runs no statement.
func (u *upkeep) run(ctx context.Context) {
	defer close(u.stopped)
	defer func() {
		for _, r := range u.refreshes {
			<-r.done
		}
	}()
	var expired time.Time
	for pause := firstUpkeep; sleep(ctx, pause); {
		var due time.Time
		if !u.db.options.ReadOnly {
			expiring := len(u.db.store.Upkeep().Expiring) > 0
			if expiring && time.Since(expired) >= expiryPeriod {
				expired = time.Now()
				u.report(ctx, "expiring rows", u.expireAll(ctx))
			}
			if due = u.startRefreshes(ctx); expiring {
				due = earlier(due, expired.Add(expiryPeriod))
			}
		}
		worked, more := u.updateRollups(ctx, rollupSlice)
		if more {
			pause = 0
			continue
		}
		// Scattered updates make work at every commit. This keeps it to a tenth of a core.
		pause = max(rollupPause, 9*min(worked, rollupSlice))
		var alarm <-chan time.Time
		if !due.IsZero() {
			alarm = time.After(time.Until(due))
		}
		select {
		case <-ctx.Done():
		case <-alarm:
			pause = 0
		case <-u.db.store.Committed():
		}
	}
}

// sleep reports whether the context has lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

func (u *upkeep) report(ctx context.Context, work string, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrClosed) {
		u.db.store.FailedInBackground(work, err)
	}
}

// acquire takes a token unless the context ends.
func acquire(ctx context.Context, token chan struct{}) (release func(), _ error) {
	select {
	case token <- struct{}{}:
		return func() { <-token }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// execute runs a statement on a connection of its own, with the default settings.
func (u *upkeep) execute(ctx context.Context, st *statement) error {
	_, err := u.db.runOne(ctx, st, discardRows)
	return err
}

// expireAll deletes the expired rows of every table. It leaves for the next time those that an open transaction stands in the way of.
func (u *upkeep) expireAll(ctx context.Context) (failure error) {
	work := u.db.store.Upkeep()
	if len(work.Expiring) == 0 || u.db.options.ReadOnly {
		return nil
	}
	release, err := acquire(ctx, u.expiring)
	if err != nil {
		return err
	}
	defer release()
	note := func(err error) {
		if _, lost := errors.AsType[*ConflictError](err); failure == nil && !lost && !errors.Is(err, txn.ErrExpiryYields) {
			failure = err
		}
	}
	for _, table := range work.Expiring {
		note(u.execute(ctx, &statement{Statement: engine.Expire(table), label: "(expiry of " + textform.QuoteName(table) + ")", expires: true}))
	}
	for _, view := range work.Materialized {
		if view.Materialized.KeepsExpired {
			note(u.compactKept(ctx, view))
		}
	}
	return failure
}

// compactKept merges the rows that expiries have added to a rollup's totals, each time that they have doubled.
func (u *upkeep) compactKept(ctx context.Context, view *catalog.ViewDef) error {
	if u.db.store.LiveRows(view.Storage()) <= max(2*u.compacted[view.Name], leastToCompact) {
		return nil
	}
	err := u.refresh(ctx, view, true)
	if err == nil {
		u.compacted[view.Name] = u.db.store.LiveRows(view.Storage())
	}
	return err
}

func (u *upkeep) refresh(ctx context.Context, view *catalog.ViewDef, yields bool) error {
	return u.execute(ctx, &statement{Statement: engine.Refresh(view.Name, yields), label: "(refresh of " + textform.QuoteName(view.Name) + ")"})
}

// startRefreshes starts those that are due, each on a goroutine, since a query may take long. It returns when the next is due.
func (u *upkeep) startRefreshes(ctx context.Context) (next time.Time) {
	views := u.db.store.Upkeep().Materialized
	for view, r := range u.refreshes {
		if r.ended() && !slices.Contains(views, view) {
			delete(u.refreshes, view)
		}
	}
	for _, view := range views {
		every := view.Materialized.Every
		if every == 0 {
			continue
		}
		if last := u.refreshes[view]; last == nil || last.ended() && time.Since(last.began) >= every {
			r := &refresh{began: time.Now(), done: make(chan struct{})}
			u.refreshes[view] = r
			go func() {
				defer close(r.done)
				err := u.refresh(ctx, view, false)
				if !errors.Is(err, ErrLockTimeout) && slices.Contains(u.db.store.Upkeep().Materialized, view) {
					u.report(ctx, "refreshing "+textform.QuoteName(view.Name), err)
				}
			}()
		}
		next = earlier(next, time.Now().Add(max(every-time.Since(u.refreshes[view].began), time.Second/10)))
	}
	return next
}

func (r *refresh) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// updateRollups works on the cache for about a slice of time or, if that is zero, until it is done. It reports whether there
// is more to do, and how long it has worked, which leaves out the wait for a CHECKPOINT that was doing the same.
// A failure only makes reading slower, and readers meet its cause themselves.
func (u *upkeep) updateRollups(ctx context.Context, slice time.Duration) (worked time.Duration, more bool) {
	release, err := acquire(ctx, u.updating)
	if err != nil {
		return 0, false
	}
	defer release()
	began, deadline := time.Now(), time.Time{}
	if slice > 0 {
		deadline = began.Add(slice)
	}
	views := u.db.store.Upkeep().Materialized
	u.rollups.Keep(views)
	for _, view := range views {
		if !view.IsRollup() {
			continue
		}
		err := u.execute(ctx, &statement{label: "(rollup of " + textform.QuoteName(view.Name) + ")", act: func(j *job) error {
			tx, err := j.reader()
			if err != nil {
				return err
			}
			j.prepareToBind(tx)
			unfinished, err := j.UpdateRollup(view.Name, deadline)
			more = more || unfinished
			return err
		}})
		if _, unbound := errors.AsType[*SQLError](err); err != nil && !unbound && ctx.Err() == nil && !errors.Is(err, ErrClosed) {
			u.db.options.Logger.Warn("a rollup is computed from rows that could have been cached", "view", view.Name, "error", err)
		}
	}
	return time.Since(began), more
}
