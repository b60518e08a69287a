package resource

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/internal/sqlstate"
)

const (
	// A statement that stays within these, as a lookup or a small write does, needs no admission.
	freeSteps = 64
	freeBytes = 256 << 10
	// SmallResultBytes is the charge up to which a whole result is not worth counting.
	SmallResultBytes = 16 << 10
)

// ErrTooManyOpenRows reports that results which nobody is reading leave no room for another.
var ErrTooManyOpenRows = sqlstate.OutOfMemory.New("too many open Rows")

// A Ticket is one statement's dealings with a [Gate], from its start until its result has been read.
// A nil Ticket never waits.
type Ticket struct {
	// Memory is the statement's account.
	Memory Account

	gate     *Gate
	nested   bool
	tx       Transaction // may be nil
	locked   atomic.Bool // out by another transaction
	entering sync.Mutex  // lets one worker wait for all
	inside   atomic.Bool
	moved    atomic.Bool // since the gate last looked
	steps    atomic.Int32

	resultMu      sync.Mutex
	result        Account
	ended, closed bool

	// The gate's mutex guards the rest.
	lane     *lane // nil unless it is inside
	index    int   // in lane.inside
	queued   *list.Element
	queuedAt time.Time
	admitted chan struct{}
	// parked says that it waits for its reader, and read that the reader has come back at least once.
	parked, read       bool
	enteredAt, movedAt time.Time
	waited             time.Duration
}

// NewTicket returns a ticket that has not been admitted. The statement must call End. If it comes from within another, as
// from a function of the program's, it is part of that one's work and never waits.
func (g *Gate) NewTicket() *Ticket {
	return &Ticket{gate: g, nested: g.inside.Load() > 0 && isWorker(), Memory: Account{parent: g.queries}, result: Account{parent: g.results}}
}

type ticketKey struct{}

// WithTicket returns the context of the statement that has a ticket.
func WithTicket(ctx context.Context, t *Ticket) context.Context {
	return context.WithValue(ctx, ticketKey{}, t)
}

// TicketOf returns a context's ticket, or nil.
func TicketOf(ctx context.Context) *Ticket {
	t, _ := ctx.Value(ticketKey{}).(*Ticket)
	return t
}

// A Transaction is what a statement runs in.
type Transaction interface {
	// Locks reports whether it has any locks, and whether another transaction waits for one.
	Locks() (held, awaited bool)
}

// RunIn names the statement's transaction, before the statement may Enter.
func (t *Ticket) RunIn(tx Transaction) { t.tx = tx }

// Bytes returns what the statement and its unread rows hold.
func (t *Ticket) Bytes() int64 { return t.Memory.Used() + t.result.Used() }

// Admitted reports whether Enter would do nothing.
func (t *Ticket) Admitted() bool { return t == nil || t.inside.Load() }

// Enter returns when the statement has been admitted, or the context has ended.
func (t *Ticket) Enter(ctx context.Context, in Lane) error {
	if t.Admitted() {
		return nil
	}
	t.entering.Lock()
	defer t.entering.Unlock()
	g, l := t.gate, &t.gate.lanes[in]
	admitted := t.enterOrQueue(l)
	if admitted == nil {
		return nil
	}
	err := t.wait(ctx, admitted)
	g.mu.Lock()
	defer g.mu.Unlock()
	if now := time.Now(); t.queued != nil {
		g.dequeue(l, t, now)
		if err == nil {
			l.add(t, now)
		}
	}
	return err
}

// wait returns nil when it is the statement's turn, or when another transaction waits for its locks. That one would
// otherwise wait for the whole queue too, and run out of time.
func (t *Ticket) wait(ctx context.Context, admitted <-chan struct{}) error {
	for {
		var again <-chan time.Time
		if t.tx != nil {
			switch held, awaited := t.tx.Locks(); {
			case awaited:
				return nil
			case held:
				again = time.After(recheck)
			}
		}
		select {
		case <-admitted:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-again:
		}
	}
}

// enterOrQueue returns nil if the statement is inside, or else a channel that is closed when it is.
func (t *Ticket) enterOrQueue(l *lane) <-chan struct{} {
	g := t.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	switch now := time.Now(); {
	case t.lane != nil:
	case t.nested || l.queue.Len() == 0 && g.hasRoom(l, now):
		l.add(t, now)
	default:
		t.queued, t.queuedAt, t.admitted = l.queue.PushBack(t), now, make(chan struct{})
		g.recheckLater()
		return t.admitted
	}
	return nil
}

// AwaitLock gives up the admission of a statement that is about to wait for another transaction, whose statements may
// need it. Call done when the wait is over.
func (t *Ticket) AwaitLock() (done func()) {
	if t == nil {
		return func() {}
	}
	t.Leave()
	t.locked.Store(true)
	return func() { t.locked.Store(false) }
}

// Step tells the gate that the statement is getting on. It reports whether one that began without admission has
// grown too large for that, and must Enter.
func (t *Ticket) Step() (outgrown bool) {
	switch {
	case t == nil:
	case !t.inside.Load():
		return t.steps.Add(1) > freeSteps || t.Memory.Used() > freeBytes
	case !t.moved.Load():
		t.moved.Store(true)
	}
	return false
}

// live reports whether it is worth waiting for the statement. The caller holds the gate's mutex.
func (t *Ticket) live(now time.Time, full bool) bool {
	if !t.parked && t.moved.Swap(false) {
		t.movedAt = now
	}
	still := now.Sub(t.movedAt)
	if !t.parked || full { // with a full gate, the alternative to waiting is to fail
		return still < stall
	}
	return t.read && still < quantum
}

// Leave gives up the admission, as before a commit. The statement may Enter again.
func (t *Ticket) Leave() {
	t.steps.Store(0)
	if !t.inside.Load() {
		return
	}
	g := t.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if t.lane != nil {
		t.lane.remove(t)
		g.dispatch()
	}
}

// Park says that the statement waits for its reader.
func (t *Ticket) Park() {
	g := t.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if t.lane == nil && t.queued == nil { // its memory counts, whether or not it needed admission
		g.lanes[Short].add(t, now)
	}
	t.parked, t.movedAt = true, now
	g.dispatch()
}

// Resume follows Park.
func (t *Ticket) Resume() { t.noteRead(false) }

func (t *Ticket) noteRead(parked bool) {
	t.gate.mu.Lock()
	defer t.gate.mu.Unlock()
	t.parked, t.read, t.movedAt = parked, true, time.Now()
}

// Status says what the statement is doing, and how long it has waited for admission.
func (t *Ticket) Status() (state string, waited time.Duration) {
	t.gate.mu.Lock()
	defer t.gate.mu.Unlock()
	switch {
	case t.queued != nil:
		return "waiting for admission", t.waited + time.Since(t.queuedAt)
	case t.parked:
		return "waiting for reader", t.waited
	case t.locked.Load():
		return "waiting for lock", t.waited
	}
	return "running", t.waited
}

// Full reports whether unread results have taken the gate's whole budget, so that MayHold may wait or fail.
func (t *Ticket) Full() bool {
	g := t.gate
	if !g.mayBeFull() {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.full(time.Now())
}

// MayHold asks for leave to give a result of more than SmallResultBytes. It returns ErrTooManyOpenRows if the
// budget has gone to results whose readers have stalled.
func (t *Ticket) MayHold(ctx context.Context) error {
	if !t.Full() {
		return nil
	}
	if err := t.Enter(ctx, Short); err != nil {
		return err
	}
	g := t.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	count, bytes := g.unread(time.Now(), stall)
	if bytes < g.budget {
		return nil
	}
	return fmt.Errorf("%w: %d that are not being read hold %d MiB, and the memory_limit of %d MiB leaves no room for more; close them or read them to the end",
		ErrTooManyOpenRows, count, bytes>>20, g.results.Limit()>>20)
}

// Hold charges for rows that the statement has handed to its reader.
func (t *Ticket) Hold(bytes int64) { t.result.Charge(bytes) }

// Drop releases the charge for rows that the reader is done with.
func (t *Ticket) Drop(bytes int64) {
	t.resultMu.Lock()
	defer t.resultMu.Unlock()
	if t.closed {
		return
	}
	t.result.Release(bytes)
	if t.ended {
		t.noteRead(true)
	}
}

// End releases the statement's memory. It reports whether its unread rows are large enough to go on counting,
// until Close.
func (t *Ticket) End() (counts bool) {
	t.Memory.Close()
	t.resultMu.Lock()
	defer t.resultMu.Unlock()
	t.ended = true
	if counts = t.result.Used() > SmallResultBytes; counts {
		t.Park()
	} else {
		t.close()
	}
	return counts
}

// Close follows End, when the result has been read or dropped. It may be called again.
func (t *Ticket) Close() {
	t.resultMu.Lock()
	defer t.resultMu.Unlock()
	t.close()
}

func (t *Ticket) close() {
	if !t.closed {
		t.closed = true
		t.result.Close()
		t.Leave()
	}
}
