package resource

import (
	"container/list"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// reservedBytes is what a statement counts as until it has run for a quantum, and so shown what it needs.
	// From then on it counts as what it holds, but at least leastBytes.
	reservedBytes = 16 << 20
	leastBytes    = 2 << 20
	quantum       = 100 * time.Millisecond
	// stall is how long a statement may stand still before nobody waits for it any longer.
	stall = time.Second
	// recheck is how often the gate looks at the clock and the memory while statements wait.
	recheck = 10 * time.Millisecond
)

// A Gate is admission control: it makes statements wait, so that those that run have the memory to run well.
//
// Short and long statements have a lane each, so the short never wait for the long. A lane admits its statements in
// order of arrival, while it has fewer live ones than slots, or those leave most of the budget free.
//
// A statement is live if it can be expected to end by itself. One that has stopped, because its reader has or inside
// the program's own code, may be waiting for a statement in the queue. It soon ceases to be live, so there is no
// deadlock. The memory of such statements is bounded in another way: see [Ticket.MayHold].
type Gate struct {
	queries, results *Account
	budget           int64
	slots            int
	inside           atomic.Int64 // in both lanes

	mu      sync.Mutex
	lanes   [2]lane
	recheck *time.Timer // nil unless it is pending
	waits   int64
	waited  time.Duration
}

// A Lane is the queue in which a statement waits.
type Lane int

// The lanes.
const (
	Short Lane = iota
	Long
)

type lane struct {
	inside []*Ticket
	queue  list.List // of *Ticket
}

// NewGate returns a gate for statements that share a budget within an account.
func NewGate(memory *Account, budget int64) *Gate {
	slots := max(2, min(runtime.GOMAXPROCS(0), int(budget/reservedBytes)))
	return &Gate{queries: memory.Pool(budget), results: memory.Child(), budget: budget, slots: slots}
}

// GateStats are measures of a gate.
type GateStats struct {
	// QueryBytes is what statements hold, and ResultBytes the rows that they have handed to their readers.
	QueryBytes, ResultBytes int64
	// Waiting statements are in the queues now. Waits have left them, after Waited in all.
	Waiting, Waits int64
	Waited         time.Duration
}

// Stats returns the current measures.
func (g *Gate) Stats() GateStats {
	g.mu.Lock()
	defer g.mu.Unlock()
	waiting := g.lanes[Short].queue.Len() + g.lanes[Long].queue.Len()
	return GateStats{g.queries.Used(), g.results.Used(), int64(waiting), g.waits, g.waited}
}

// unread returns how many statements have waited for their readers for at least some time, and what they hold.
// The caller holds mu, as for all the methods below.
func (g *Gate) unread(now time.Time, atLeast time.Duration) (count int, bytes int64) {
	for i := range g.lanes {
		for _, t := range g.lanes[i].inside {
			if t.parked && now.Sub(t.movedAt) >= atLeast {
				count, bytes = count+1, bytes+t.Bytes()
			}
		}
	}
	return count, bytes
}

// mayBeFull is a quick test that needs no lock.
func (g *Gate) mayBeFull() bool { return g.queries.Used()+g.results.Used() >= g.budget }

// full reports whether unread results have taken the whole budget.
func (g *Gate) full(now time.Time) bool {
	if !g.mayBeFull() {
		return false
	}
	_, bytes := g.unread(now, 0)
	return bytes >= g.budget
}

func (g *Gate) hasRoom(l *lane, now time.Time) bool {
	if len(l.inside) < g.slots {
		return true
	}
	live, bytes, full := 0, int64(reservedBytes), g.full(now)
	for _, t := range l.inside {
		if !t.live(now, full) {
			continue
		}
		least := int64(leastBytes)
		if !t.parked && now.Sub(t.enteredAt) < quantum {
			least = reservedBytes
		}
		live, bytes = live+1, bytes+max(t.Bytes(), least)
	}
	// A statement plans with a part of what is spare, so more rivals than this would make each other spill.
	return live < g.slots || !full && bytes <= g.budget/4
}

// dispatch admits the statements for which there is room.
func (g *Gate) dispatch() {
	for i := range g.lanes {
		l := &g.lanes[i]
		for l.queue.Len() > 0 {
			now := time.Now()
			if !g.hasRoom(l, now) {
				g.recheckLater()
				break
			}
			t := l.queue.Front().Value.(*Ticket)
			g.dequeue(l, t, now)
			l.add(t, now)
			close(t.admitted)
		}
	}
}

func (g *Gate) recheckLater() {
	if g.recheck != nil {
		return
	}
	g.recheck = time.AfterFunc(recheck, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.recheck = nil
		g.dispatch()
	})
}

func (g *Gate) dequeue(l *lane, t *Ticket, now time.Time) {
	l.queue.Remove(t.queued)
	waited := now.Sub(t.queuedAt)
	t.queued, t.waited = nil, t.waited+waited
	g.waits, g.waited = g.waits+1, g.waited+waited
}

func (l *lane) add(t *Ticket, now time.Time) {
	t.lane, t.index, t.enteredAt, t.movedAt = l, len(l.inside), now, now
	l.inside = append(l.inside, t)
	t.inside.Store(true)
	t.gate.inside.Add(1)
}

func (l *lane) remove(t *Ticket) {
	last := len(l.inside) - 1
	l.inside[t.index], l.inside[last].index = l.inside[last], t.index
	l.inside[last], l.inside = nil, l.inside[:last]
	t.lane = nil
	t.inside.Store(false)
	t.gate.inside.Add(-1)
}
