package txn

import (
	"container/list"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/internal/catalog"
)

// TxOptions says what kind of transaction to begin.
type TxOptions struct {
	ReadOnly bool
	// AdvancesSequences lets a ReadOnly transaction take numbers from sequences.
	AdvancesSequences bool
	// Serializable makes a commit that writes fail if a table that it read has changed since.
	Serializable bool
	// Expires marks a transaction that deletes expired rows, and that others should not lose to.
	Expires bool
	// Owner has the temporary tables and views. Without one there are none.
	Owner *Owner
	// LockTimeout is the first value of SetLockTimeout.
	LockTimeout time.Duration
}

// A Tx is a transaction, and the catalog.Catalog that it sees. It reads at any time, and writes
// within Statement. One goroutine at a time may call Statement, Lock, Commit, Rollback and the methods
// for savepoints; the rest, and its tables, are safe for concurrent use. Scans must be closed before it ends.
type Tx struct {
	db            *DB
	options       TxOptions
	done          atomic.Bool
	noRetry       atomic.Bool
	touched       atomic.Bool // it has read or written
	dictSnapshots dictSnapshots
	begun         *list.Element // in the database's snapshotTimes

	locker      *locker // nil until it holds something or waits
	lockTimeout time.Duration
	retried     bool // by Update
	claimedLate bool // it has claims for which it did not wait

	mu         sync.Mutex
	main, temp workspace
	statement  *statement // nil between statements
	made       made
	read       tree[uint64, bool] // tables of main, if serializable
	savepoints []savepoint
	deadSteps  int                   // taken over dead rows of its own tails since one was compacted
	charged    atomic.Int64          // for its own tails
	migrations map[uint64]*migration // by table, once it commits
	pinned     []*version            // those that its migrations have caught up with
}

// A workspace is a transaction's private copy of a space.
type workspace struct {
	space *space
	base  *version
	edits
}

// edits is what a failed statement puts back.
type edits struct {
	state
	changedNames  tree[string, bool]
	changedTables tree[uint64, bool]
	absentKeys    tree[uint64, []uint64] // by table, for its claim
}

func (w *workspace) open(s *space) {
	w.space, w.base = s, s.acquire()
	w.state = w.base.state
}

func (w *workspace) changed() bool { return !w.changedNames.empty() || !w.changedTables.empty() }

func (w *workspace) setTable(t *table) {
	w.tables = w.tables.with(t.id, t)
	w.touch(t.id)
}

func (w *workspace) touch(table uint64) {
	if !w.changedTables.get(table) {
		w.changedTables = w.changedTables.with(table, true)
	}
}

func (w *workspace) setName(key string, o object) {
	w.bind(key, o)
	w.changedNames = w.changedNames.with(key, true)
}

// firstOwnOrder returns the order from which the parts of a table are the transaction's own.
func (w *workspace) firstOwnOrder(table uint64) uint64 {
	if base := w.base.tables.get(table); base != nil {
		return base.nextOrder
	}
	return 0
}

// made lists what a transaction has made and must free unless a commit adopts it.
type made struct {
	loads        []*load
	dictionaries []*dictionary
	keys         []madeKey
}

// A madeKey is a key that was added to some parts, whose indexes for it are in memory.
type madeKey struct {
	table, id uint64
	parts     []*part
}

// Begin starts a transaction on what has been committed. The caller must end it.
func (db *DB) Begin(options TxOptions) (*Tx, error) {
	if db.closed.Load() {
		return nil, ErrClosed
	}
	tx := &Tx{db: db, options: options, lockTimeout: options.LockTimeout, begun: db.snapshotTimes.add()}
	tx.main.open(&db.main)
	if options.Owner != nil {
		tx.temp.open(&options.Owner.space)
	}
	return tx, nil
}

// ReadOnly reports whether the transaction refuses writes.
func (tx *Tx) ReadOnly() bool { return tx.options.ReadOnly }

func (tx *Tx) usable() error {
	switch {
	case tx.db.closed.Load():
		return ErrClosed
	case tx.done.Load():
		return ErrTxDone
	}
	return nil
}

// Rollback ends the transaction and drops its changes. It does nothing if the transaction has ended.
func (tx *Tx) Rollback() {
	if tx.done.Swap(true) {
		return
	}
	if tx.locker != nil {
		tx.db.locks.leave(tx.locker)
	}
	tx.freeFrom(made{})
	tx.charge(0)
	tx.db.main.release(tx.main.base)
	for _, v := range tx.pinned {
		tx.db.main.release(v)
	}
	tx.db.snapshotTimes.remove(tx.begun)
	if tx.temp.space != nil {
		tx.temp.space.release(tx.temp.base)
	}
	if tx.db.dictionariesTakeTooMuch() {
		tx.db.merger.nudge()
	}
}

func (tx *Tx) charge(bytes int64) {
	if bytes != tx.charged.Load() {
		tx.db.memory.Charge(bytes - tx.charged.Swap(bytes))
	}
}

// freeFrom frees what was made after an earlier value of tx.made.
func (tx *Tx) freeFrom(earlier made) {
	for _, l := range tx.made.loads[len(earlier.loads):] {
		l.abandon()
	}
	for _, d := range tx.made.dictionaries[len(earlier.dictionaries):] {
		d.drop()
	}
	for _, key := range tx.made.keys[len(earlier.keys):] {
		for _, p := range key.parts {
			tx.db.forgetKey(p, key.id)
		}
	}
	tx.made = earlier
}

// Statement calls run, which may write through the transaction's tables and Apply. Those writes
// take effect, and keys are checked, when run returns. After an error or a panic the transaction
// is as it was before, and can go on.
//
// If an untouched transaction changes rows that another is changing, it waits for that one, takes a new snapshot,
// and calls run again.
func (tx *Tx) Statement(ctx context.Context, run func() error) error {
	if !tx.touched.Swap(true) && tx.lockTimeout > 0 {
		return tx.firstStatement(ctx, run)
	}
	err := tx.runStatement(ctx, run)
	if err == nil {
		tx.claim()
	}
	return err
}

func (tx *Tx) runStatement(ctx context.Context, run func() error) error {
	if err := tx.usable(); err != nil {
		return err
	}
	tx.mu.Lock()
	if tx.statement != nil {
		tx.mu.Unlock()
		return errors.New("the transaction is already running a statement")
	}
	before := tx.mark()
	tx.statement = &statement{mainAtStart: before.main.state, tempAtStart: before.temp.state}
	tx.mu.Unlock()

	succeeded := false
	defer func() {
		tx.mu.Lock()
		defer tx.mu.Unlock()
		tx.statement = nil
		tx.dictSnapshots.forget()
		if !succeeded && !tx.done.Load() {
			tx.restore(before)
		}
	}()
	if err := run(); err != nil {
		return err
	}
	err := tx.finishStatement(ctx)
	succeeded = err == nil
	return err
}

// resolve returns what a name stands for. A temporary object hides another. The caller holds mu.
func (tx *Tx) resolve(name string) (*workspace, object) {
	key := nameKey(name)
	if o := tx.temp.names.get(key); o != (object{}) {
		return &tx.temp, o
	}
	return &tx.main, tx.main.names.get(key)
}

// Table returns a table as the transaction's finished statements have left it.
func (tx *Tx) Table(name string) (catalog.Table, bool) {
	tx.touched.Store(true)
	tx.mu.Lock()
	defer tx.mu.Unlock()
	w, o := tx.resolve(name)
	if o.table == 0 {
		return nil, false
	}
	return &handle{tx: tx, workspace: w, table: w.tables.get(o.table)}, true
}

// View returns the definition of a view.
func (tx *Tx) View(name string) (*catalog.ViewDef, bool) {
	tx.touched.Store(true)
	tx.mu.Lock()
	defer tx.mu.Unlock()
	_, o := tx.resolve(name)
	return o.view, o.view != nil
}

// Names lists the tables and views, sorted.
func (tx *Tx) Names() []string {
	tx.touched.Store(true)
	tx.mu.Lock()
	defer tx.mu.Unlock()
	var names []string
	for _, w := range [...]*workspace{&tx.temp, &tx.main} {
		for key, o := range w.names.all() {
			switch seen, _ := tx.resolve(key); {
			case seen != w || w.isStorage(key):
			case o.view != nil:
				names = append(names, o.view.Name)
			case o.table != 0:
				names = append(names, w.tables.get(o.table).name())
			}
		}
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(nameKey(a), nameKey(b)) })
	return names
}

// SchemaVersion is equal for two transactions only if they see the same definitions.
func (tx *Tx) SchemaVersion() uint64 {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.temp.names.empty() {
		return tx.main.schemaVersion
	}
	return tx.options.Owner.combine(tx.main.schemaVersion, tx.temp.schemaVersion)
}
