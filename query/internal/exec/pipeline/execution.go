package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// An Execution is one run of a statement, or of one partition of an operator's rows.
type Execution struct {
	*expr.Env
	Catalog catalog.Catalog
	Memory  *resource.Account
	// Ticket, which may be nil, makes the statement wait for admission.
	Ticket *resource.Ticket
	// SpillDir takes what does not fit in memory. It may be nil if Memory has no limit.
	SpillDir *resource.SpillDir
	// Meter, which may be nil, is told the progress of scans.
	Meter *resource.Meter
	// Profile, which may be nil, is told what each node does.
	Profile *Profile
	// Threads is how many workers the statement has, and Workers how many of them this execution has.
	Threads, Workers int
	// Level is how often the rows have been partitioned.
	Level int
	// Changed counts the rows that the statement has written.
	Changed atomic.Int64
	// RulesOf binds the expressions of a table that is written to.
	RulesOf func(*catalog.TableDef) (*plan.Rules, error)
	// CompileNode is the switch that knows all operators. They call it through Compile, so none has to know the others.
	CompileNode func(plan.Node) (*Operator, error)

	uses        []int32 // by column id
	lastPrivate expr.ColumnID
	scanRows    int64
}

// ForPartition returns an execution with one worker, for a partition of this one's rows.
func (x *Execution) ForPartition() *Execution {
	return &Execution{Env: x.Env, Memory: x.Memory, Ticket: x.Ticket, SpillDir: x.SpillDir, Threads: x.Threads, Workers: 1, Level: x.Level + 1, lastPrivate: x.lastPrivate}
}

// Check reports whether the statement has to stop. If that began without admission and has grown, it waits for it.
func (x *Execution) Check(ctx context.Context) error {
	// The statement's own context ends a moment before ctx, and long loops cut their work short for it.
	if err := cmp.Or(ctx.Err(), x.Memory.Context().Err()); err != nil {
		return err
	}
	if x.Ticket.Step() {
		if err := x.admit(ctx, resource.Short); err != nil {
			return err
		}
	}
	return x.Memory.Err()
}

// UnderPressure reports whether a worker that holds so many bytes should spill or stop growing. Each operator thus
// takes about a third of the memory that it found spare, which leaves room for those that come after it.
func (x *Execution) UnderPressure(bytes int) bool {
	const negligibleBytes = 64 << 10
	return bytes > negligibleBytes && 2*int64(bytes)*int64(x.Threads) > x.Memory.Spare()
}

// Table looks a table up in the catalog.
func (x *Execution) Table(name string) (catalog.Table, error) {
	if x.Catalog != nil {
		if table, ok := x.Catalog.Table(name); ok {
			return table, nil
		}
	}
	return nil, fmt.Errorf("table %s does not exist", textform.QuoteName(name))
}

// Peers returns how many executions like this one may be running at once.
func (x *Execution) Peers() int { return max(x.Threads, 1) / x.Workers }

// WorkersFor returns how many workers are worth starting for that many rows.
func (x *Execution) WorkersFor(rows int) int { return min(x.Workers, 1+rows/MorselRows) }
