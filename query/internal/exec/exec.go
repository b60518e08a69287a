// Package exec runs physical plans. It turns each node into an operator of one of the packages beneath it,
// and is the only one that knows them all. Package pipeline explains how operators pass rows to each other.
package exec

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// Env is what one execution of a statement draws on.
type Env struct {
	expr.Env
	Catalog catalog.Catalog
	Files   catalog.FileOpener
	Memory  *resource.Account
	Threads int
	// Spill takes what does not fit in memory. It may be nil if Memory has no limit.
	Spill *resource.SpillDir
	// Profile, if set, is told what each node did.
	Profile *Profile
	// RulesOf binds the expressions of a table that is written to.
	RulesOf func(*catalog.TableDef) (*plan.Rules, error)
	// MaxRounds, unless zero, replaces the limit on the rounds of a recursive query.
	MaxRounds int
}

// Run executes a statement, which it does not change, and returns the number of rows written.
// It compiles the plan, applies the changes to definitions, and then runs the plan.
// It calls emit on the caller's goroutine with the batches of the result, in order. They have no
// Live mask and are valid during the call. An error from emit stops the statement and is returned.
func Run(ctx context.Context, q *plan.Query, env *Env, emit func(*column.Batch) error) (rowsChanged int64, err error) {
	defer resource.Recover(&err)
	resource.Occupy()
	defer resource.Vacate()
	x := &compiler{maxRounds: env.MaxRounds, Execution: &pipeline.Execution{
		Env: &env.Env, Catalog: env.Catalog, Memory: env.Memory.ChildFor(ctx), SpillDir: env.Spill, Meter: resource.MeterOf(ctx),
		Threads: env.Threads, Workers: max(env.Threads, 1), Profile: env.Profile, RulesOf: env.RulesOf, Ticket: resource.TicketOf(ctx),
	}}
	x.CompileNode = x.compile
	defer x.Memory.Close()

	var root *pipeline.Operator
	if q.Root != nil {
		// Compiling looks up the tables to be read, as they are before the changes.
		if root, err = x.CompileExactly(q.Root); err != nil {
			return 0, err
		}
	}
	for _, change := range q.Changes {
		if truncate, ok := change.(catalog.Truncate); ok && root == nil { // with a plan, it is one step of a rewrite
			if table, ok := env.Catalog.Table(truncate.Table); ok {
				x.Changed.Add(table.EstimateRows())
			}
		}
		if err := env.Catalog.Apply(ctx, change); err != nil {
			return 0, err
		}
	}
	switch {
	case root == nil:
	case q.Export != nil:
		var sink column.Sink
		if sink, err = env.Files.CreateSink(ctx, *q.Export, q.Schema()); err == nil {
			err = x.Drain(ctx, root, sink)
		}
	case len(q.Names) == 0:
		err = root.Run(ctx, nil, x.NewSink(func(int) (pipeline.Push, error) { return discard, nil }))
	default:
		err = x.InOrder(ctx, root, nil, emit)
	}
	return x.Changed.Load(), err
}

func discard(*column.Batch) error { return nil }
