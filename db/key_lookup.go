package db

import (
	"context"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// A lookup is all that a key lookup needs, in one allocation.
type lookup struct {
	engine.Execution
	rows   Rows
	ready  [1]*column.Batch
	report FileReport
}

// lookUp answers a statement whose cached plan asks for one row by its key, which needs no job: it
// holds no memory, and is over before Close could cancel it. For any other it returns nil.
func (c *Conn) lookUp(ctx context.Context, within *Tx, st *statement, params []column.Value) (rows *Rows, err error) {
	if !st.MayLookUp() {
		return nil, nil
	}
	defer resource.Recover(&err)
	if c.options.SlowStatement > 0 {
		defer func(began time.Time) {
			if rows != nil || err != nil {
				c.logIfSlow(st, time.Since(began), 0, err)
			}
		}(time.Now())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || within != nil && within != c.current || ctx.Err() != nil || c.current.isAborted() {
		return nil, nil
	}
	l := &lookup{Execution: engine.Execution{Settings: c.settings.Settings, Params: params, Functions: &c.db.functions, Switches: c.switches}}
	if c.current != nil {
		l.Catalog, l.Now = c.current.inner, c.current.began
	} else {
		snapshot, err := c.db.store.Begin(txn.TxOptions{ReadOnly: true, Owner: c.owner})
		if err != nil {
			return nil, err
		}
		defer snapshot.Rollback()
		l.Catalog, l.Now = snapshot, time.Now()
	}
	p := l.CachedPlan(st.Statement)
	if p == nil {
		return nil, nil
	}
	row, ran, err := l.LookUp(ctx, p)
	if !ran || err != nil {
		c.current.noteFailure(err)
		return nil, err
	}
	l.rows, l.Execution = Rows{schema: p.Schema, zone: c.settings.Zone, tags: tagsOf(c), report: &l.report}, engine.Execution{}
	if row != nil {
		l.rows.ready = append(l.ready[:0], row)
	}
	return &l.rows, nil
}
