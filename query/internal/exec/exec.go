// Package exec runs optimized plans.
//
// Each node becomes an operator that pushes batches to an outlet. A scan hands its morsels to
// workers, and each worker pushes them through its own copy of the stages above, as far as the next
// operator that needs all its input: a join's build side, a grouping, a sort. That operator then
// feeds the stages above it in the same way.
package exec

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// Env is what one execution of a statement draws on.
type Env struct {
	expr.Env
	Catalog column.Catalog
	Files   column.FileOpener
	Memory  *resource.Account
	Threads int
	// Spill takes what does not fit in memory. It may be nil if Memory has no limit.
	Spill *resource.SpillDir
	// Profile, if set, is told what each node did.
	Profile *Profile
	// MaxRounds, unless zero, replaces the limit on the rounds of a recursive query.
	MaxRounds int
}

// Run executes a statement, which it does not change, and returns the number of rows written.
// It calls emit on the caller's goroutine with the batches of the result, in order. They have no
// Live mask and are valid during the call. An error from emit stops the statement and is returned.
func Run(ctx context.Context, q *plan.Query, env *Env, emit func(*column.Batch) error) (rowsChanged int64, err error) {
	defer resource.Recover(&err)
	x := &execution{Env: env, memory: env.Memory.ChildFor(ctx), workers: max(env.Threads, 1), meter: resource.MeterOf(ctx)}
	defer x.memory.Close()

	var root *operator
	if q.Root != nil {
		// Compiling looks up the tables to be read, as they are before the changes.
		if root, err = x.compileExactly(q.Root); err != nil {
			return 0, err
		}
	}
	for _, change := range q.Changes {
		if truncate, ok := change.(column.Truncate); ok && root == nil { // with a plan, it is one step of a rewrite
			if table, ok := env.Catalog.Table(truncate.Table); ok {
				x.changed.Add(table.EstimateRows())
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
			err = x.drain(ctx, root, sink)
		}
	case len(q.Names) == 0:
		err = root.run(ctx, nil, x.newOutlet(func(int) (push, error) { return discard, nil }))
	default:
		err = x.inOrder(ctx, root, nil, emit)
	}
	return x.changed.Load(), err
}

func discard(*column.Batch) error { return nil }

// compile returns the operator for a node. Its columns include those of the node's that are in use.
func (x *execution) compile(node plan.Node) (op *operator, err error) {
	switch n := node.(type) {
	case *plan.Read:
		op, err = x.compileRead(n, nil)
	case *plan.Values:
		op = x.compileValues(n)
	case *plan.Map:
		op, err = x.compileMap(n)
	case *plan.Filter:
		op, err = x.compileFilter(n)
	case *plan.Unnest:
		op, err = x.compileUnnest(n)
	case *plan.Reduce:
		op, err = x.compileReduce(n)
	case *plan.Window:
		op, err = x.compileWindow(n)
	case *bestPerGroup:
		op, err = x.compileBestPerGroup(n)
	case *plan.Sort:
		op, err = x.compileSort(n, noLimit)
	case *plan.Subset:
		op, err = x.compileSubset(n)
	case *plan.Join:
		op, err = x.compileJoin(n)
	case *plan.Union:
		op, err = x.compileUnion(n)
	case *plan.With:
		op, err = x.compileWith(n)
	case *plan.Recursive:
		op, err = x.compileRecursive(n)
	case *plan.Reference:
		op = x.compileReference(n)
	case *plan.Insert:
		op, err = x.compileInsert(n)
	case *plan.Update:
		op, err = x.compileUpdate(n)
	case *plan.Delete:
		op, err = x.compileDelete(n)
	default:
		err = fmt.Errorf("internal error: a %T reached execution", node)
	}
	if err != nil {
		return nil, err
	}
	return x.Profile.observe(node, op), nil
}

// compileFor compiles the input of a node that evaluates exprs over it.
func (x *execution) compileFor(input plan.Node, exprs ...expr.Expr) (*operator, error) {
	x.use(exprs, 1)
	defer x.use(exprs, -1)
	return x.compile(input)
}

// compileExactly returns an operator with all the node's columns, in order.
func (x *execution) compileExactly(node plan.Node) (*operator, error) {
	columns := node.Columns()
	op, err := x.compileFor(node, expr.Columns(columns)...)
	if err != nil {
		return nil, err
	}
	return x.keepColumns(op, columns), nil
}

// use counts the references to each column from the nodes above the one being compiled.
func (x *execution) use(exprs []expr.Expr, delta int32) {
	count := func(c *expr.Column) {
		if c.ID < 0 {
			return
		}
		if missing := int(c.ID) + 1 - len(x.uses); missing > 0 {
			x.uses = append(x.uses, make([]int32, missing)...)
		}
		x.uses[c.ID] += delta
	}
	for _, e := range exprs {
		expr.EachColumn(e, count)
	}
}

func (x *execution) inUse(c *expr.Column) bool {
	return c.ID < 0 || int(c.ID) < len(x.uses) && x.uses[c.ID] > 0
}

// used returns the columns that are in use.
func (x *execution) used(columns []*expr.Column) []*expr.Column {
	used := make([]*expr.Column, 0, len(columns))
	for _, c := range columns {
		if x.inUse(c) {
			used = append(used, c)
		}
	}
	return used
}

// privateColumn returns a column that no plan has. It counts as in use.
func (x *execution) privateColumn(t column.Type) *expr.Column {
	x.lastPrivate--
	return &expr.Column{ID: x.lastPrivate, Of: t}
}

// bind replaces parameters by their values. An absent expression stays so.
func (x *execution) bind(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	return expr.Bind(e, &x.Env.Env)
}

func (x *execution) bindAll(exprs []expr.Expr) []expr.Expr {
	bound := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		bound[i] = x.bind(e)
	}
	return bound
}

func (x *execution) table(name string) (column.Table, error) {
	if x.Catalog != nil {
		if table, ok := x.Catalog.Table(name); ok {
			return table, nil
		}
	}
	return nil, fmt.Errorf("table %s does not exist", column.QuoteName(name))
}
