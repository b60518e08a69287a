package pipeline

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/plan"
)

// A Profile records what each node of a plan did, for EXPLAIN ANALYZE. The zero value is ready
// for one run, and a nil one records nothing.
type Profile struct {
	mu    sync.Mutex
	nodes map[plan.Node]*NodeProfile
}

// A NodeProfile adds up all runs of one node.
type NodeProfile struct {
	Runs int
	Rows atomic.Int64
	// Elapsed is the time taken by the node and all beneath it.
	Elapsed time.Duration
	// Ran names the algorithms that a node with a fallback has used.
	Ran []string
	// Scan is filled in by the source of a scan.
	Scan column.ScanCounters
	// Dropped counts the rows that a delete has removed as whole row groups.
	Dropped atomic.Int64
	// Revised counts the rows that an update has changed in their places.
	Revised atomic.Int64
}

// Of returns the record of a node.
func (p *Profile) Of(node plan.Node) *NodeProfile {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.nodes == nil {
		p.nodes = map[plan.Node]*NodeProfile{}
	}
	if p.nodes[node] == nil {
		p.nodes[node] = new(NodeProfile)
	}
	return p.nodes[node]
}

// ScanCounters returns where the source of a scan is to count what it does, or nil.
func (p *Profile) ScanCounters(node plan.Node) *column.ScanCounters {
	if p == nil {
		return nil
	}
	return &p.Of(node).Scan
}

// Ran notes the algorithm that a node has settled on, under its name in EXPLAIN.
func (p *Profile) Ran(node plan.Node, algorithm string) {
	if p == nil {
		return
	}
	if record := p.Of(node); !slices.Contains(record.Ran, algorithm) {
		record.Ran = append(record.Ran, algorithm)
	}
}

// Dropped notes rows that a delete did not have to read.
func (p *Profile) Dropped(node plan.Node, rows int64) {
	if p != nil {
		p.Of(node).Dropped.Add(rows)
	}
}

// Revised notes rows that an update did not have to move.
func (p *Profile) Revised(node plan.Node, rows int64) {
	if p != nil {
		p.Of(node).Revised.Add(rows)
	}
}

// Observe returns op with a stage above it that counts its rows. Operators push, so the time of op's Run includes
// that of the stages above; the new stage measures that, and the mean over the workers is taken off.
func (p *Profile) Observe(node plan.Node, op *Operator) *Operator {
	if p == nil {
		return op
	}
	record, observed := p.Of(node), *op
	observed.Run = func(ctx context.Context, filters []RuntimeFilter, to *Sink) error {
		var above atomic.Int64
		start, workers := time.Now(), 1
		err := op.Run(ctx, filters, to.Through(func(worker int, next Push) (Push, error) {
			workers = worker + 1
			return func(b *column.Batch) error {
				record.Rows.Add(int64(b.Rows()))
				defer func(start time.Time) { above.Add(int64(time.Since(start))) }(time.Now())
				return next(b)
			}, nil
		}))
		record.Runs++
		record.Elapsed += time.Since(start) - time.Duration(above.Load()/int64(workers))
		return err
	}
	return &observed
}
