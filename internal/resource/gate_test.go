package resource

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// testBudget gives two slots, and no room beyond them for a statement that has just come.
const testBudget = 32 << 20

// enter returns a ticket, and a channel for the outcome of its Enter.
func enter(ctx context.Context, g *Gate, lane Lane) (*Ticket, <-chan error) {
	ticket, outcome := g.NewTicket(), make(chan error, 1)
	go func() { outcome <- ticket.Enter(ctx, lane) }()
	synctest.Wait()
	return ticket, outcome
}

// work keeps statements getting on for some time.
func work(length time.Duration, tickets ...*Ticket) {
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(recheck) {
		for _, ticket := range tickets {
			ticket.Step()
		}
	}
	synctest.Wait()
}

func withBusyGate(t *testing.T, test func(t *testing.T, g *Gate, a, b *Ticket)) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(NewAccount(2*testBudget), testBudget)
		a, _ := enter(t.Context(), g, Long)
		b, _ := enter(t.Context(), g, Long)
		test(t, g, a, b)
	})
}

func TestGateAdmitsInOrderAndByLane(t *testing.T) {
	withBusyGate(t, func(t *testing.T, g *Gate, a, b *Ticket) {
		ctx, cancel := context.WithCancel(t.Context())
		_, cancelled := enter(ctx, g, Long)
		first, _ := enter(t.Context(), g, Long)
		second, _ := enter(t.Context(), g, Long)
		if short, _ := enter(t.Context(), g, Short); !short.Admitted() {
			t.Error("a short statement waits for the long ones")
		}
		work(3*stall, a, b)
		if cancel(); !errors.Is(<-cancelled, context.Canceled) || g.Stats().Waiting != 2 {
			t.Errorf("after a cancellation: %+v", g.Stats())
		}
		if a.End(); !first.Admitted() || second.Admitted() {
			t.Error("one free slot should go to the one that came first")
		}
		b.End()
		if got := g.Stats(); got.Waiting != 0 || got.Waits != 3 || got.Waited != 9*stall {
			t.Errorf("at the end: %+v", got)
		}
	})
}

func TestGateDoesNotWaitForStatementsThatHaveStopped(t *testing.T) {
	withBusyGate(t, func(t *testing.T, g *Gate, a, b *Ticket) {
		c, _ := enter(t.Context(), g, Long)
		if a.Park(); !c.Admitted() {
			t.Fatal("it waits for a result that nobody has begun to read")
		}
		d, _ := enter(t.Context(), g, Long)
		c.Resume()
		if c.Park(); d.Admitted() {
			t.Fatal("it does not wait for a result that is being read")
		}
		if work(2*quantum, b); !d.Admitted() {
			t.Fatal("it waits for a reader that has paused")
		}
		e, _ := enter(t.Context(), g, Long)
		if work(2*stall, d); !e.Admitted() {
			t.Fatal("it waits for a statement that is stuck")
		}
	})
}

func TestGateAdmitsMoreOnceStatementsProveLight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(NewAccount(0), 8*reservedBytes)
		g.slots = 2
		a, _ := enter(t.Context(), g, Long)
		b, _ := enter(t.Context(), g, Long)
		c, _ := enter(t.Context(), g, Long)
		a.Memory.Charge(reservedBytes)
		if work(3*quantum, a, b); c.Admitted() {
			t.Fatal("it was admitted beside a heavy statement")
		}
		a.Memory.Close()
		if work(quantum, a, b); !c.Admitted() {
			t.Fatal("it waits for light statements")
		}
	})
}

func TestGateRefusesOnlyOnceReadersHaveStalled(t *testing.T) {
	withBusyGate(t, func(t *testing.T, g *Gate, a, b *Ticket) {
		for _, ticket := range []*Ticket{a, b} {
			ticket.Hold(testBudget / 2)
			ticket.End()
		}
		outcome := make(chan error, 1)
		late := g.NewTicket()
		go func() { outcome <- errors.Join(late.Enter(t.Context(), Long), late.MayHold(t.Context())) }()
		for range 10 {
			time.Sleep(stall / 2)
			a.Drop(0)
			b.Drop(0)
		}
		if len(outcome) > 0 {
			t.Fatalf("it did not wait for slow readers: %v", <-outcome)
		}
		if err := <-outcome; !errors.Is(err, ErrTooManyOpenRows) {
			t.Fatalf("got %v", err)
		}
		if a.Close(); late.MayHold(t.Context()) != nil {
			t.Error("it is refused after a result was closed")
		}
	})
}
