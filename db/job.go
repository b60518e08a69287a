package db

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

type resultMode bool

const (
	discardRows resultMode = false
	returnRows  resultMode = true
)

// A job is one execution of a statement, with its retries.
type job struct {
	operation
	engine.Execution
	conn      *Conn
	tx        *Tx // the connection's transaction, if it has one
	statement *statement
	mode      resultMode
	files     *importexport.Opener // made when the statement is first bound
	within    *txn.Tx              // that of tx
	snapshot  *txn.Tx              // the job's own, if it reads outside a transaction

	ticket      *resource.Ticket
	given       *statement // by the caller; EXECUTE and dumps run others on its behalf
	began       time.Time
	transaction int64         // the id of within
	blocked     time.Duration // by the reader

	// rows is the job's until its first batch is sent or it has ended.
	rows Rows
	// streaming says that a batch, once emitted, cannot be taken back.
	streaming, emitted bool
	kept               int64 // the charge for rows.ready
	report             importexport.Report
	notes              []string // for the report, beside those on files
	locked             bool     // it has the locks of its FOR UPDATE
}

// execute runs a statement in the connection's transaction, which must be within, if that is given.
func (c *Conn) execute(ctx context.Context, within *Tx, st *statement, params []column.Value, mode resultMode) (*Rows, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case within != nil && within != c.current:
		return nil, ErrTxDone
	case c.closed:
		return nil, errConnClosed
	case c.current.isAborted() && (st.build != nil || !st.Recovers()):
		return nil, errAborted
	}
	j := &job{conn: c, tx: c.current, statement: st, given: st, mode: mode, began: time.Now()}
	j.job, j.ticket, j.Now = j, c.db.gate.NewTicket(), j.began
	if c.current != nil {
		j.within, j.transaction, j.Now = c.current.inner, c.current.id, c.current.began
	}
	if err := c.db.start(resource.WithTicket(ctx, j.ticket), &j.operation); err != nil {
		return nil, err
	}
	j.Settings, j.Params = c.settings.Settings, params
	j.Memory, j.Threads, j.Spill = &j.ticket.Memory, c.db.memory.Workers(cmp.Or(c.settings.threads, c.options.Threads)), &c.db.spill
	j.Functions, j.Switches, j.Seed, j.Rollups = &c.db.functions, c.switches, &c.seed, c.db.upkeep.rollups
	j.Start(j.ctx)
	j.rows.zone, j.rows.report, j.rows.threads = c.settings.Zone, &j.report, c.options.Threads
	j.rows.tags = tagsOf(c)
	j.rows.ticket = j.ticket
	err := j.begin()
	if j.rows.stream != nil {
		j.rows.await()
		err = j.rows.err
	}
	if err != nil {
		j.ticket.Close()
		return nil, err
	}
	return &j.rows, nil
}

// begin runs the job to its end, or hands it over to a stream.
func (j *job) begin() (err error) {
	defer func() {
		if !j.streaming {
			j.end(&err)
		}
	}()
	defer resource.Recover(&err)
	return j.dispatch()
}

func (j *job) dispatch() error {
	if j.statement.act != nil {
		return j.statement.act(j)
	}
	if j.statement.describes {
		return j.describe()
	}
	if err := j.takeVariables(); err != nil {
		return err
	}
	switch j.statement.effect() {
	case engine.Controls:
		return j.control()
	case engine.Writes:
		j.limitTime()
		return j.write()
	}
	j.limitTime()
	return j.read()
}

func (j *job) end(err *error) {
	defer j.conn.db.finish(&j.operation, err)
	defer resource.Recover(err)
	if !j.emitted || j.ctx.Err() == nil || errors.Is(context.Cause(j.ctx), errTimeLimit) { // rows that are closed early have not failed
		j.tx.noteFailure(*err)
	}
	if j.conn.options.SlowStatement > 0 {
		defer func() { // last, so that a handler that panics leaves nothing behind
			_, waited := j.ticket.Status()
			j.conn.logIfSlow(j.given, time.Since(j.began)-j.blocked, waited, *err)
		}()
	}
	j.ticket.Hold(j.kept)
	if j.ticket.End() {
		runtime.AddCleanup(j, (*resource.Ticket).Close, j.ticket) // for Rows that are dropped without Close
	}
	if j.snapshot != nil {
		j.snapshot.Rollback()
	}
	if j.files == nil {
		return
	}
	j.report = j.files.Report()
	j.report.Notes = append(j.report.Notes, j.notes...)
	if j.within != nil && j.files.ReadStream() {
		j.within.ForbidRetry()
	}
	if closeErr := j.files.Close(); closeErr != nil { // the statement has had its effect, so it must not seem to fail
		j.conn.options.Logger.Warn("a temporary copy of the input was not removed", "error", closeErr)
	}
}

// reader returns the connection's transaction, or else a snapshot that ends with the job.
func (j *job) reader() (_ *txn.Tx, err error) {
	if j.within != nil {
		return j.within, nil
	}
	j.snapshot, err = j.conn.db.store.Begin(txn.TxOptions{ReadOnly: true, AdvancesSequences: !j.conn.onlyReads, Owner: j.conn.owner})
	return j.snapshot, err
}

// mayWrite returns ErrReadOnly if the job's SQL must change neither stored data nor files.
func (j *job) mayWrite() error {
	switch {
	case j.conn.db.options.ReadOnly:
		return txn.ErrOpenReadOnly
	case j.conn.onlyReads, j.within != nil && j.within.ReadOnly():
		return ErrReadOnly
	}
	return nil
}

// write keeps the rows of RETURNING back until the statement is done, and committed if it is on its own.
func (j *job) write() error { return j.writing(j.writeIn) }

func (j *job) writeIn(tx *txn.Tx) error {
	if tx.ReadOnly() {
		return ErrReadOnly
	}
	if j.statement.spendsInput {
		tx.ForbidRetry()
	}
	defer j.ticket.Leave() // a commit waits for the disk, and needs no admission
	return j.widening(func() error {
		return tx.Statement(j.ctx, func() error {
			if err := j.run(tx, j.keep); err != nil || j.statement.consume == nil {
				return err
			}
			defer j.dropKept()
			return j.statement.consume(&Rows{schema: j.rows.schema, zone: j.rows.zone, tags: j.rows.tags, threads: 1, ready: j.rows.ready})
		})
	})
}

// writing runs an attempt in the connection's transaction, or else in one of its own until that commits.
func (j *job) writing(attempt func(*txn.Tx) error) error {
	if j.within != nil {
		return attempt(j.within)
	}
	return j.conn.db.store.Update(j.ctx, txn.TxOptions{
		ReadOnly: j.conn.onlyReads, Owner: j.conn.owner, LockTimeout: j.conn.lockTimeout(), Expires: j.statement.expires,
	}, attempt)
}

func (j *job) keep(b *column.Batch) error {
	if j.mode == discardRows || b.Len == 0 {
		return nil
	}
	b = b.Clone(nil)
	j.rows.ready = append(j.rows.ready, b)
	before := j.kept
	j.kept += heapBytes(b)
	j.Memory.Charge(j.kept - before)
	if before <= resource.SmallResultBytes && j.kept > resource.SmallResultBytes {
		resource.Vacate()
		defer resource.Occupy()
		if err := j.ticket.MayHold(j.ctx); err != nil {
			return err
		}
	}
	return j.Memory.Err()
}

// dropKept forgets the rows that have been kept.
func (j *job) dropKept() {
	j.Memory.Release(j.kept)
	j.rows.ready, j.kept = nil, 0
}

var errManyRows = errors.New("the result is longer than it was before")

// read spares a cached plan with short results the goroutine of a stream, which would cost as much as
// a lookup. The first time that its result is long, it starts again as a stream, and stays one.
func (j *job) read() error {
	tx, err := j.reader()
	if err != nil {
		return err
	}
	if j.mode == discardRows {
		return j.widening(func() error { return j.run(tx, j.keep) })
	}
	if st := j.statement; st.fewRows.Load() && !st.manyRows.Load() {
		err := j.widening(func() error { return j.run(tx, j.keepFew) })
		if !errors.Is(err, errManyRows) {
			return err
		}
		st.manyRows.Store(true)
	}
	j.startStream(tx)
	return nil
}

func (j *job) keepFew(b *column.Batch) error {
	if column.Chunk(j.rows.ready).Rows()+b.Len > column.BatchRows {
		return errManyRows
	}
	return j.keep(b)
}

func (j *job) startStream(tx *txn.Tx) {
	s := newStream(j.cancel, j.ticket)
	j.dropKept()
	j.streaming, j.rows.stream = true, s
	if j.conn.current != nil {
		j.conn.current.watch(s)
	}
	go s.produce(func() (err error) {
		defer j.end(&err)
		defer resource.Recover(&err)
		err = j.widening(func() error {
			s.pending, s.bytes = nil, 0
			return j.run(tx, func(b *column.Batch) error {
				err := s.send(j.ctx, b)
				j.emitted = s.sent > 0
				return err
			})
		})
		if err == nil {
			err = s.flush(j.ctx)
		}
		j.blocked = s.blocked
		if err == nil && s.sent <= column.BatchRows && j.statement.HasCachedPlan() {
			j.statement.fewRows.Store(true)
		}
		return err
	})
}

// maxWidenings is far more than a statement needs, since each of its files widens once.
const maxWidenings = 100

// widening repeats an attempt that met a value outside the type that was inferred for a file.
func (j *job) widening(attempt func() error) (err error) {
	for range maxWidenings {
		if err = j.locking(attempt); !errors.Is(err, column.ErrSchemaWidened) || j.emitted {
			break
		}
	}
	return err
}

// run plans the statement and runs it once.
func (j *job) run(tx *txn.Tx, emit func(*column.Batch) error) error {
	j.ticket.RunIn(tx)
	p, err := j.plan(tx)
	if err != nil {
		return err
	}
	if lock := p.Lock(); lock != nil && !j.locked && tx != j.snapshot {
		return &needsLock{tx, lock}
	}
	j.rows.schema = p.Schema
	if !j.streaming {
		j.dropKept()
		j.Memory.Close()
	}
	changed, err := j.Run(p, emit)
	if !j.emitted {
		j.rows.changed = changed
	}
	return err
}

// control binds a statement that has no plan, and then acts on it with no snapshot held.
func (j *job) control() error {
	tx, err := j.reader()
	if err != nil {
		return err
	}
	untouched := tx.Untouched()
	j.prepareToBind(tx)
	bound, err := j.Control(j.statement.Statement)
	if err != nil {
		return err
	}
	if j.snapshot != nil {
		j.snapshot.Rollback()
	}
	c := j.conn
	switch s := bound.(type) {
	case *engine.Set:
		defer c.passLockTimeout()
		defer func() { c.postgres.Store(c.settings.Postgres) }()
		return c.settings.set(s, c.initial)
	case *engine.SetVariable:
		c.setVariable(s)
		return nil
	case *engine.ExportDatabase:
		return j.exportDatabase(s)
	case *engine.ImportDatabase:
		return j.importDatabase(s)
	case *engine.Prepare:
		c.prepare(s.Name, j.statement.Prepared())
		return nil
	case *engine.Execute:
		return j.executePrepared(s)
	case *engine.Deallocate:
		c.deallocate(s.Name)
		return nil
	case *engine.Savepoint:
		return c.current.controlSavepoint(s)
	case *engine.Lock:
		return c.current.lock(j.ctx, s, untouched)
	case *engine.Begin:
		tx, err := c.begin(j.ctx, TxOptions{ReadOnly: s.ReadOnly, Serializable: s.Serializable, Immediate: s.Immediate})
		if err == nil {
			tx.ctx = context.Background() // it outlasts the statement
		}
		return err
	case *engine.Commit, *engine.Rollback:
		if c.current == nil {
			return errNoTx
		}
		_, commit := s.(*engine.Commit)
		return c.current.end(j.ctx, commit)
	case *engine.Checkpoint:
		if err := j.mayWrite(); err != nil {
			return err
		}
		return j.checkpoint(s)
	}
	return errors.New("internal error: the statement is of no known kind")
}
