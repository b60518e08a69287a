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
// visible and calls work again, in a new transaction. After a few losses it locks the tables for a
// turn, so it does not starve. It rolls back if work fails or panics.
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
		if _, lost := errors.AsType[*ConflictError](err); !lost || tx == nil || errors.Is(err, ErrLockTimeout) {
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

// attempt returns the transaction unless work has failed.
func (db *DB) attempt(ctx context.Context, options TxOptions, turn []uint64, work func(*Tx) error) (*Tx, error) {
	tx, err := db.Begin(options)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	tx.retried = true
	if len(turn) > 0 {
		slices.Sort(turn)
		if err := tx.lockTables(ctx, turn, tableLock{turn: true}, max(tx.lockTimeout, 1)); err != nil {
			return tx, err
		}
		tx.moveSnapshot()
	}
	if err := work(tx); err != nil {
		return nil, err
	}
	return tx, tx.Commit(ctx)
}
