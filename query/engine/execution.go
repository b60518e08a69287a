package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/optimize"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// Settings are those of a connection that change what a statement means.
type Settings = function.Settings

// A Seed holds what setseed has done on a connection.
type Seed = function.Seed

// An Execution is one run of a statement, and all that it draws on. The caller sets the fields and calls Start.
// For a retry it may set another Catalog, and plan and run again.
type Execution struct {
	Settings Settings
	Params   []column.Value
	// Now is when the transaction began.
	Now     time.Time
	Catalog catalog.Catalog
	Seed    *Seed

	Memory  *resource.Account
	Threads int
	Spill   *resource.SpillDir

	// The rest are needed only where the statement has no cached plan.

	// Input opens the files that the statement reads, and Output those that it writes.
	Input, Output catalog.FileOpener
	Functions     *Functions
	Session       Session
	Rollups       *Rollups
	// TableFunctions adds table functions, by name in lower case.
	TableFunctions map[string]func(args []column.Value) (column.Source, error)
	Switches       Switches

	env exec.Env
}

// Start readies the execution, which ends early if ctx does.
func (x *Execution) Start(ctx context.Context) {
	env := &x.env
	env.Context, env.Settings, env.Params, env.Now = ctx, x.Settings, x.Params, x.Now
	env.Seed = x.Seed
	env.Memory, env.Threads, env.Spill, env.MaxRounds = x.Memory, x.Threads, x.Spill, x.Switches.MaxRounds
	env.Memos, env.Results = x.Memory.Child(), &function.Budget{Account: x.Memory, Workers: x.Threads}
}

// environment returns what the executor needs, for the current attempt.
func (x *Execution) environment() *exec.Env {
	x.env.Catalog, x.env.Sequences, x.env.Files = x.Catalog, x.Catalog, x.Output
	return &x.env
}

// Run executes a plan, and returns the number of rows that it has written. It calls emit on the caller's goroutine
// with the batches of the result, in order. They are valid during the call. An error from emit stops it.
func (x *Execution) Run(p *Plan, emit func(*column.Batch) error) (rowsChanged int64, err error) {
	if p.rules != nil {
		x.env.RulesOf = func(def *catalog.TableDef) (*plan.Rules, error) { return x.rulesOf(p.rules, def) }
	}
	if p.steps != nil {
		return 0, x.runSteps(p.steps, emit)
	}
	if p.explain != nil {
		return 0, x.explain(p.explain, emit)
	}
	if len(p.query.Changes) == 0 {
		return exec.Run(x.env.Context, p.query, x.environment(), emit)
	}
	keeping := keepingRollups(x.Catalog)
	if rowsChanged, err = exec.Run(x.env.Context, p.query, x.environment(), emit); err != nil || keeping == nil {
		return rowsChanged, err
	}
	return rowsChanged, x.checkKeptTotals(keeping)
}

// explain gives the plan as rows of text. With ANALYZE it first runs it, after the estimates have been made.
func (x *Execution) explain(e *plan.Explain, emit func(*column.Batch) error) error {
	env := *x.environment()
	estimates := physical.EstimateRows(e.Query.Root, optimize.NewEstimator(x.Catalog))
	if e.Analyze {
		env.Profile = new(exec.Profile)
		if _, err := exec.Run(env.Context, e.Query, &env, func(*column.Batch) error { return nil }); err != nil {
			return err
		}
	}
	lines := strings.Split(strings.TrimSuffix(exec.Explain(e.Query, &env, estimates), "\n"), "\n")
	v := column.NewVector(column.Varchar, len(lines))
	for row, line := range lines {
		v.SetValue(row, column.NewText(column.Varchar, line))
	}
	return emit(&column.Batch{Len: v.Len, Columns: []*column.Vector{v}})
}

// MayLookUp reports whether a cached plan of the statement asks for one row by its key.
func (s *Statement) MayLookUp() bool {
	plans := s.cachedPlans()
	return len(plans) > 0 && plans[0].point != nil
}

// LookUp runs a plan that asks for one row by its key, and returns that row, which the caller may keep, or nil.
// It needs only Settings, Params, Now and Catalog, and no Start. Any other plan it leaves to Run.
func (x *Execution) LookUp(ctx context.Context, p *Plan) (row *column.Batch, ran bool, err error) {
	if p.point == nil {
		return nil, false, nil
	}
	x.env.Settings, x.env.Params, x.env.Now = x.Settings, x.Params, x.Now
	return exec.LookUp(ctx, p.point, x.environment())
}

// A Control is a statement that the engine leaves to its caller: one of the types below.
type Control = plan.Statement

type (
	// Begin starts a transaction, which may be ReadOnly or Serializable.
	Begin = plan.Begin
	// Commit commits the transaction.
	Commit = plan.Commit
	// Rollback undoes the transaction.
	Rollback = plan.Rollback
	// Set gives the setting Name, in lower case, a Value. NULL resets it.
	Set = plan.Set
	// Checkpoint encodes recent writes and, with Vacuum, returns dead space to the file system.
	Checkpoint = plan.Checkpoint
)

// Control binds a statement whose Effect is Controls.
func (x *Execution) Control(s *Statement) (Control, error) {
	if s.Effect() != Controls {
		return nil, errors.New("internal error: the statement has a plan")
	}
	return x.bind(x.binding(s), s)
}
