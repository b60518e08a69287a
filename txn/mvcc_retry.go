package txn

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// lossesBeforeTurn is how often Update loses before it makes other writers of its tables wait.
const lossesBeforeTurn = 3

// Update runs work in a transaction and commits it. After a conflict it waits until the winner is
// visible and calls work again, in a new transaction. After a few losses it takes the write turn
// of the tables, so it does not starve. It rolls back if work fails or panics.
//
// Work must not commit another transaction on the same tables: that would wait for the turn.
func (db *DB) Update(ctx context.Context, options TxOptions, work func(*Tx) error) error {
	var contested []uint64
	for losses := 0; ; losses++ {
		var turn []uint64
		if losses >= lossesBeforeTurn {
			turn = contested
		}
		tx, err := db.attempt(ctx, options, turn, work)
		if _, lost := errors.AsType[*ConflictError](err); !lost || tx == nil {
			return err
		}
		if tx.noRetry.Load() {
			return fmt.Errorf("%w; the transaction is not run again, because it has used up a reader, a sequence or a pipe", err)
		}
		for _, ids := range [...]tree[uint64, bool]{tx.main.changedTables, tx.read} {
			for id := range ids.all() {
				if tx.main.base.tables.get(id) != nil && !slices.Contains(contested, id) {
					contested = append(contested, id)
				}
			}
		}
		if err := db.main.settle(); err != nil {
			return err
		}
	}
}

// ForbidRetry makes Update return a conflict. It is for work that has read input which a second attempt would find spent.
func (tx *Tx) ForbidRetry() { tx.noRetry.Store(true) }

// attempt returns the transaction if it got as far as Commit.
func (db *DB) attempt(ctx context.Context, options TxOptions, turn []uint64, work func(*Tx) error) (*Tx, error) {
	if len(turn) > 0 {
		if err := db.turns.take(ctx, db, turn); err != nil {
			return nil, err
		}
		defer db.turns.give(db, turn)
		if err := db.main.settle(); err != nil {
			return nil, err
		}
	}
	tx, err := db.Begin(options)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	tx.turn = turn
	if err := work(tx); err != nil {
		return nil, err
	}
	return tx, tx.Commit(ctx)
}

// turns is the fall-back from optimistic to pessimistic locking. It has the tables to which only one transaction may commit. The main space's mutex guards it.
// Whoever has a turn waits for no other, so there is no deadlock.
type turns struct {
	taken   map[uint64]bool
	changed signal
}

// lockWhen takes the main space's mutex at a moment when ready, which it calls under that mutex.
func (t *turns) lockWhen(ctx context.Context, db *DB, ready func() bool) error {
	for {
		db.main.mu.Lock()
		if ready() {
			return nil
		}
		changed := t.changed.next()
		db.main.mu.Unlock()
		if db.closed.Load() {
			return ErrClosed
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *turns) take(ctx context.Context, db *DB, tables []uint64) error {
	err := t.lockWhen(ctx, db, func() bool { return !slices.ContainsFunc(tables, func(id uint64) bool { return t.taken[id] }) })
	if err != nil {
		return err
	}
	defer db.main.mu.Unlock()
	if t.taken == nil {
		t.taken = map[uint64]bool{}
	}
	for _, id := range tables {
		t.taken[id] = true
	}
	return nil
}

func (t *turns) give(db *DB, tables []uint64) {
	db.main.mu.Lock()
	defer db.main.mu.Unlock()
	for _, id := range tables {
		delete(t.taken, id)
	}
	t.changed.broadcast()
}

// lockForCommit takes the main space's mutex when no one else has the turn of a table that tx wrote.
func (t *turns) lockForCommit(ctx context.Context, tx *Tx) error {
	var blocked *table
	err := t.lockWhen(ctx, tx.db, func() bool {
		blocked = nil
		for id := range tx.main.changedTables.all() {
			if t.taken[id] && !slices.Contains(tx.turn, id) {
				blocked = tx.main.base.tables.get(id)
			}
		}
		return blocked == nil || len(tx.turn) > 0
	})
	if err == nil && blocked != nil {
		tx.db.main.mu.Unlock()
		return &ConflictError{blocked.name(), "has the turn to write it"}
	}
	return err
}
