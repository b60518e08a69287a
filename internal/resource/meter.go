package resource

import (
	"context"
	"sync/atomic"
)

// A Meter counts the rows that some work expects to go through, and those that it has. Both are
// estimates. A nil Meter counts nothing.
type Meter struct{ done, total atomic.Int64 }

type meterKey struct{}

// WithMeter returns a context whose work reports to a new meter.
func WithMeter(ctx context.Context) (context.Context, *Meter) {
	m := new(Meter)
	return context.WithValue(ctx, meterKey{}, m), m
}

// MeterOf returns the context's meter, or nil.
func MeterOf(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

// Expect adds rows to the total.
func (m *Meter) Expect(rows int64) {
	if m != nil {
		m.total.Add(rows)
	}
}

// Advance counts rows as done.
func (m *Meter) Advance(rows int64) {
	if m != nil {
		m.done.Add(rows)
	}
}

// Read returns the counts so far.
func (m *Meter) Read() (done, total int64) { return m.done.Load(), m.total.Load() }
