package exec

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/plan"
)

// A Profile records what each node of a plan did. The zero value is ready for one run.
type Profile struct {
	nodes   map[plan.Node]*nodeProfile
	tallies map[plan.Node]*column.PruneCounts
}

// tallyOf returns where a scan counts its row groups, or nil if there is no profile.
func (p *Profile) tallyOf(n *plan.Read) *column.PruneCounts {
	if p == nil {
		return nil
	}
	if p.tallies == nil {
		p.tallies = make(map[plan.Node]*column.PruneCounts)
	}
	p.tallies[n] = new(column.PruneCounts)
	return p.tallies[n]
}

type nodeProfile struct {
	rows atomic.Int64
	// elapsed is the time taken by the node and all beneath it.
	elapsed time.Duration
}

// observe returns op, changed to record what it does if there is a profile.
func (p *Profile) observe(node plan.Node, op *pipeline.Operator) *pipeline.Operator {
	if p == nil || op == nil {
		return op
	}
	if p.nodes == nil {
		p.nodes = make(map[plan.Node]*nodeProfile)
	}
	record, observed := new(nodeProfile), *op
	p.nodes[node] = record
	observed.Run = func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		var above atomic.Int64 // spent in the stages above, by all workers
		start, workers := time.Now(), 1
		err := op.Run(ctx, filters, to.Through(func(worker int, next pipeline.Push) (pipeline.Push, error) {
			workers = worker + 1
			return func(b *column.Batch) error {
				record.rows.Add(int64(b.Rows()))
				defer func(start time.Time) { above.Add(int64(time.Since(start))) }(time.Now())
				return next(b)
			}, nil
		}))
		record.elapsed += time.Since(start) - time.Duration(above.Load()/int64(workers))
		return err
	}
	return &observed
}

// Explain returns a statement's plan as text, with the figures of env.Profile if a run has filled it.
func Explain(q *plan.Query, env *Env) string {
	if q.Root == nil {
		return ""
	}
	return plan.Format(q.Root, func(node plan.Node) string {
		note := codesNote(node, env.Catalog)
		if env.Profile == nil {
			return note
		}
		var figures []string
		if note != "" {
			figures = append(figures, note)
		}
		if record := env.Profile.nodes[node]; record != nil {
			figures = append(figures, fmt.Sprintf("rows=%d time=%.2fms", record.rows.Load(), record.elapsed.Seconds()*1000))
		}
		if tally := env.Profile.tallies[node]; tally != nil && tally.Seen.Load() > 0 {
			figures = append(figures, fmt.Sprintf("skipped=%d/%d row groups", tally.Skipped.Load(), tally.Seen.Load()))
		}
		return strings.Join(figures, " ")
	})
}
