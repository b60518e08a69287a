package db

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn"
)

// TxOptions says what kind of transaction to begin.
type TxOptions struct {
	// ReadOnly refuses SQL that changes tables or files, and VACUUM and CHECKPOINT.
	ReadOnly bool
	// Serializable makes a commit that writes fail with a *ConflictError if a table that it read has
	// changed since it began.
	Serializable bool
	// Immediate waits for other writers to finish, and keeps later ones from committing until the transaction ends.
	// It then meets no conflict, whatever it reads first. If the wait runs out, Begin returns ErrLockTimeout.
	Immediate bool
}

// A Tx is a transaction. It sees the database as it was at the start, and its own writes. A statement
// that fails is undone, and the transaction goes on. Its Rows end when it does.
type Tx struct {
	scope
	inner      *txn.Tx
	ctx        context.Context
	began      time.Time
	streams    []*stream
	savepoints []savepoint
	id         int64 // in cairn_activity

	abortPolicy abortPolicy
	aborted     atomic.Bool

	managed  bool // by View or Update
	ownsConn bool
}

// Begin starts a transaction, which the caller must commit or roll back. Once ctx has ended it
// cannot commit. Nil options give one that may write, with snapshot isolation.
func (d *DB) Begin(ctx context.Context, options *TxOptions) (*Tx, error) {
	conn := d.Conn()
	tx, err := conn.Begin(ctx, options)
	if err != nil {
		conn.release()
		return nil, err
	}
	tx.ownsConn = true
	return tx, nil
}

// Begin is like [DB.Begin].
func (c *Conn) Begin(ctx context.Context, options *TxOptions) (*Tx, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if options == nil {
		options = new(TxOptions)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.begin(ctx, *options)
}

func (c *Conn) begin(ctx context.Context, options TxOptions) (*Tx, error) {
	inner, err := c.db.store.Begin(txn.TxOptions{ReadOnly: options.ReadOnly || c.onlyReads, Serializable: options.Serializable, Owner: c.owner})
	if err != nil {
		return nil, err
	}
	tx, err := c.attach(ctx, inner)
	if err != nil {
		inner.Rollback()
		return nil, err
	}
	if options.Immediate {
		if err := c.db.do(ctx, func(ctx context.Context) error { return inner.Lock(ctx, txn.LockRequest{}) }); err != nil {
			tx.rollback()
			return nil, err
		}
	}
	return tx, nil
}

func (c *Conn) attach(ctx context.Context, inner *txn.Tx) (*Tx, error) {
	switch {
	case c.closed:
		return nil, errConnClosed
	case c.current != nil:
		return nil, errNested
	}
	tx := &Tx{inner: inner, ctx: ctx, began: time.Now(), abortPolicy: c.settings.abortPolicy}
	tx.scope, c.current = scope{db: c.db, conn: c, tx: tx}, tx
	c.passLockTimeout()
	c.db.list(tx)
	return tx, nil
}

// detach stops the transaction's queries, and leaves its connection without one.
func (tx *Tx) detach() {
	for _, s := range tx.streams {
		s.stop(ErrTxDone)
	}
	tx.streams, tx.conn.current = nil, nil
	tx.db.unlist(tx)
}

func (tx *Tx) watch(s *stream) {
	tx.streams = append(slices.DeleteFunc(tx.streams, (*stream).ended), s)
}

// Commit ends the transaction, whatever it returns. On success the changes are durable and visible.
// After any error but an *UnknownOutcomeError nothing has changed.
func (tx *Tx) Commit() error { return tx.endLocking(tx.ctx, true) }

// Rollback undoes the transaction. After Commit it returns ErrTxDone, so it can be deferred.
func (tx *Tx) Rollback() error { return tx.endLocking(tx.ctx, false) }

func (tx *Tx) endLocking(ctx context.Context, commit bool) (err error) {
	defer resource.Recover(&err)
	tx.conn.mu.Lock()
	defer tx.conn.mu.Unlock()
	if tx.conn.current != tx {
		return ErrTxDone
	}
	return tx.end(ctx, commit)
}

func (tx *Tx) end(ctx context.Context, commit bool) error {
	if tx.managed {
		return errManaged
	}
	defer tx.rollback()
	if !commit {
		return nil
	}
	if tx.isAborted() {
		return errAborted
	}
	tx.detach()
	return tx.db.do(ctx, tx.inner.Commit)
}

func (tx *Tx) rollback() {
	tx.detach()
	tx.inner.Rollback()
	tx.db.advisory.endTransaction(tx.conn)
	if tx.ownsConn {
		tx.conn.release()
	}
}

// View calls work in a read-only transaction.
func (d *DB) View(ctx context.Context, work func(*Tx) error) error {
	conn := d.Conn()
	defer conn.Close()
	return conn.View(ctx, work)
}

// Update calls work in a transaction, and commits unless it fails or panics. If the commit loses
// a conflict, work is called again, so it should have no other effects. The exception is
// work that has used up its input, through InsertSeq, ImportArrow or a pipe: Update then returns the conflict. It must write through the
// transaction that it is given, and not through d.
func (d *DB) Update(ctx context.Context, work func(*Tx) error) error {
	conn := d.Conn()
	defer conn.Close()
	return conn.Update(ctx, work)
}

// View is like [DB.View].
func (c *Conn) View(ctx context.Context, work func(*Tx) error) error {
	return c.manage(ctx, true, work)
}

// Update is like [DB.Update].
func (c *Conn) Update(ctx context.Context, work func(*Tx) error) error {
	return c.manage(ctx, false, work)
}

// manage runs work in a transaction that it ends itself. It turns our own panics into errors, but not those of work.
func (c *Conn) manage(ctx context.Context, readOnly bool, work func(*Tx) error) (err error) {
	working := false // a panic of work's is the caller's own, and goes on
	defer func() {
		if working {
			return
		}
		if cause := recover(); cause != nil {
			err = &PanicError{Message: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	c.mu.Lock()
	options := txn.TxOptions{ReadOnly: readOnly || c.onlyReads, Owner: c.owner, LockTimeout: c.lockTimeout()}
	c.mu.Unlock()
	defer c.db.advisory.endTransaction(c)
	return c.db.store.Update(ctx, options, func(inner *txn.Tx) error {
		tx, err := c.attachManaged(ctx, inner)
		if err != nil {
			return err
		}
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			tx.detach()
		}()
		working = true
		err = work(tx)
		working = false
		if err != nil {
			return err
		}
		if tx.isAborted() {
			return errAborted
		}
		return ctx.Err()
	})
}

func (c *Conn) attachManaged(ctx context.Context, inner *txn.Tx) (*Tx, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tx, err := c.attach(ctx, inner)
	if err == nil {
		tx.managed = true
	}
	return tx, err
}
