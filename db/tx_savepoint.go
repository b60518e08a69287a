package db

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// A savepoint names one level of the inner transaction's stack.
type savepoint struct {
	name    string
	managed bool      // by a nested Update, whose function can name no savepoint beneath it
	streams []*stream // those that were open, and so read nothing that comes later
}

// Update calls work, and undoes what it has done if it fails or panics. The transaction then goes on. The changes
// of work that succeeds are committed or rolled back with the rest of tx.
func (tx *Tx) Update(ctx context.Context, work func(*Tx) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	var level int
	var wasManaged, keep bool
	err = tx.whileOpen(func() error {
		if tx.isAborted() {
			return errAborted
		}
		level, wasManaged, tx.managed = len(tx.savepoints), tx.managed, true
		return tx.push(savepoint{managed: true})
	})
	if err != nil {
		return err
	}
	defer func() {
		ended := tx.whileOpen(func() (err error) {
			if !keep {
				err = tx.rollbackTo(level)
			}
			tx.managed = wasManaged
			tx.release(level)
			return err
		})
		if err == nil {
			err = ended
		}
	}()
	if err = work(tx); err == nil {
		err = ctx.Err()
	}
	keep = err == nil
	return err
}

// whileOpen calls do under the connection's mutex, unless the transaction has ended.
func (tx *Tx) whileOpen(do func() error) error {
	tx.conn.mu.Lock()
	defer tx.conn.mu.Unlock()
	if tx.conn.current != tx {
		return ErrTxDone
	}
	return do()
}

// controlSavepoint runs SAVEPOINT, RELEASE or ROLLBACK TO. A name stands for the latest savepoint that has it.
func (tx *Tx) controlSavepoint(s *engine.Savepoint) error {
	if tx == nil {
		return fmt.Errorf("savepoints need a transaction, and %w", errNoTx)
	}
	if !s.Release && !s.Rollback {
		return tx.push(savepoint{name: s.Name})
	}
	for level := len(tx.savepoints) - 1; level >= 0 && !tx.savepoints[level].managed; level-- {
		switch {
		case tx.savepoints[level].name != s.Name:
		case s.Rollback:
			return tx.rollbackTo(level)
		default:
			tx.release(level)
			return nil
		}
	}
	return sqlstate.InvalidSavepoint.Errorf("there is no savepoint %s", textform.QuoteName(s.Name))
}

func (tx *Tx) push(s savepoint) error {
	s.streams = slices.Clone(tx.streams)
	tx.savepoints = append(tx.savepoints, s)
	return tx.inner.Savepoint()
}

func (tx *Tx) release(level int) {
	tx.savepoints = slices.Delete(tx.savepoints, level, len(tx.savepoints))
	tx.inner.Release(level)
}

func (tx *Tx) rollbackTo(level int) error {
	for _, s := range tx.streams {
		if !slices.Contains(tx.savepoints[level].streams, s) {
			s.stop(undoneError{})
		}
	}
	tx.release(level + 1)
	tx.aborted.Store(false)
	return tx.inner.RollbackTo(level)
}

// An undoneError ends a query that may be reading rows which are rolled back. It is ErrTxDone.
type undoneError struct{}

func (undoneError) Error() string {
	return "the transaction has rolled back to a savepoint from before the query"
}

func (undoneError) Unwrap() error { return ErrTxDone }
