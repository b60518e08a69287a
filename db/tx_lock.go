package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// defaultLockTimeout trades the slowest transaction that others can queue behind against the pause of a goroutine that
// changes one row in two transactions.
const defaultLockTimeout = 2 * time.Second

// lockTimeout and passLockTimeout are called under mu.
func (c *Conn) lockTimeout() time.Duration {
	return cmp.Or(c.settings.lockTimeout, c.options.LockTimeout, defaultLockTimeout)
}

func (c *Conn) passLockTimeout() {
	if c.current != nil {
		c.current.inner.SetLockTimeout(c.lockTimeout())
	}
}

// setLockTimeout takes a bare number for milliseconds, as PostgreSQL does.
func setLockTimeout(s *settings, given string) error {
	spelled := strings.ReplaceAll(strings.Replace(given, "min", "m", 1), " ", "")
	if _, err := strconv.ParseFloat(spelled, 64); err == nil {
		spelled += "ms"
	}
	limit, err := time.ParseDuration(spelled)
	if err != nil || limit < 0 {
		return fmt.Errorf("%s is not a time such as 500ms or 10s, or 0 for the database's", textform.QuoteText(given))
	}
	s.lockTimeout = limit
	return nil
}

func showLockTimeout(c *Conn) column.Value { return text(c.lockTimeout().String()) }

// lock runs LOCK TABLE.
func (tx *Tx) lock(ctx context.Context, s *engine.Lock, untouched bool) error {
	if tx == nil {
		return fmt.Errorf("LOCK TABLE needs a transaction, and %w", errNoTx)
	}
	return tx.inner.Lock(ctx, txn.LockRequest{Tables: s.Tables, NoWait: s.NoWait, Untouched: untouched})
}

// needsLock stops an attempt whose plan has turned out to have FOR UPDATE.
type needsLock struct {
	tx *txn.Tx
	*engine.Lock
}

func (*needsLock) Error() string { return "internal error: the statement has not taken its locks" }

// locking makes an attempt, and if that needs locks, takes them and makes another. Only planning finds the tables,
// and the lock may move the snapshot that the plan was made from.
func (j *job) locking(attempt func() error) error {
	untouched := j.within == nil || j.within.Untouched()
	j.locked = false
	err := attempt()
	need, needed := errors.AsType[*needsLock](err)
	if !needed {
		return err
	}
	if err := need.tx.Lock(j.ctx, txn.LockRequest{Tables: need.Tables, NoWait: need.NoWait, ForUpdate: true, Untouched: untouched}); err != nil {
		return err
	}
	j.locked = true
	return attempt()
}
