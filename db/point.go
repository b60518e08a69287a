package db

import (
	"context"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/exec"
	"github.com/cairn/cairn/txn"
)

// A pointResult is all that a lookup by key needs, in one allocation.
type pointResult struct {
	rows   Rows
	env    exec.Env
	ready  [1]*column.Batch
	report FileReport
}

// lookUp answers a statement whose kept plan asks for one row by its key, which needs no job: it
// holds no memory, and is over before Close could cancel it. For any other it returns nil.
func (c *Conn) lookUp(ctx context.Context, within *Tx, st *statement, params []column.Value) (_ *Rows, err error) {
	if plans := st.keptPlans(); len(plans) == 0 || plans[0].explain != nil || !exec.MayBePoint(plans[0].query) {
		return nil, nil
	}
	defer resource.Recover(&err)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || within != nil && within != c.current || ctx.Err() != nil {
		return nil, nil
	}
	r := new(pointResult)
	r.env.Settings, r.env.Params = c.settings.Settings, params
	if c.current != nil {
		r.env.Catalog, r.env.Now = c.current.inner, c.current.began
	} else {
		snapshot, err := c.db.store.Begin(txn.TxOptions{ReadOnly: true, Owner: c.owner})
		if err != nil {
			return nil, err
		}
		defer snapshot.Rollback()
		r.env.Catalog, r.env.Now = snapshot, time.Now()
	}
	bound := st.findPlan(r.env.Catalog, r.env.Settings, params)
	if bound == nil {
		return nil, nil
	}
	row, ran, err := exec.Point(ctx, bound.query, &r.env)
	if !ran || err != nil {
		return nil, err
	}
	r.rows, r.env = Rows{schema: bound.schema, zone: c.settings.Zone, report: &r.report}, exec.Env{}
	if row != nil {
		r.rows.ready = append(r.ready[:0], row)
	}
	return &r.rows, nil
}
