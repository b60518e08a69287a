package db

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// A Conn has its own settings, variables, prepared statements and TEMP tables, and at most one open transaction, in which its
// statements run. It starts them one at a time, though the rows of earlier ones may still be read.
type Conn struct {
	scope
	options *Options   // for threads and files
	owner   *txn.Owner // nil if it is for one statement
	// initial has the settings that a data source name gave, to which RESET returns.
	initial map[string]string
	// onlyReads makes all its transactions read-only.
	onlyReads bool
	// switches are changed only by tests.
	switches engine.Switches

	seed engine.Seed
	// postgres mirrors the dialect for the parser, which holds no lock.
	postgres     atomic.Bool
	tookAdvisory atomic.Bool

	mu       sync.Mutex
	settings settings
	// variables and prepared are those of SET VARIABLE and PREPARE, by name in lower case.
	variables map[string]column.Value
	prepared  map[string]*statement
	current   *Tx
	closed    bool
}

// Conn returns a new connection, which the caller must close.
func (d *DB) Conn() *Conn { return d.connWith(&d.options) }

func (d *DB) connWith(options *Options) *Conn {
	c := &Conn{options: options, owner: d.store.NewOwner()}
	c.scope = scope{db: d, conn: c}
	return c
}

// Close rolls back the open transaction, if there is one, and drops the TEMP tables.
func (c *Conn) Close() (err error) {
	defer resource.Recover(&err)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.rollback()
	}
	c.release()
	return nil
}

// abandon rolls back the open transaction, if there is one, and reports whether the connection can be used.
func (c *Conn) abandon() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.options.Logger.Warn("a connection came back to its pool inside a transaction, which was rolled back")
		c.current.rollback()
	}
	return !c.closed && !c.db.isClosed()
}

func (c *Conn) release() {
	if !c.closed {
		c.closed = true
		c.owner.Release()
		c.db.advisory.endConnection(c)
	}
}

// Zone returns the connection's time zone.
func (c *Conn) Zone() *time.Location {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.settings.Zone, time.UTC)
}

// InTransaction reports whether a transaction is open.
func (c *Conn) InTransaction() bool { return c.transaction() != nil }

func (c *Conn) transaction() *Tx {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

var (
	errConnClosed = sqlstate.ConnectionDoesNotExist.Errorf("this connection to %w", ErrClosed)
	errNested     = sqlstate.ActiveTransaction.New("a transaction is already open on this connection")
	errNoTx       = sqlstate.NoActiveTransaction.New("no transaction is open")
	errManaged    = sqlstate.InvalidTransactionState.New("the transaction of View or Update ends when its function returns")
)
