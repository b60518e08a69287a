package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/rollup"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/bind"
)

// Rollups caches the partial aggregates of a database's live rollups.
type Rollups = rollup.Cache

// NewRollups returns a cache that charges at most budget bytes to an account of its own.
func NewRollups(memory *resource.Account, budget int64) *Rollups {
	return rollup.NewCache(memory, budget)
}

// Expire returns the statement that deletes the expired rows of the table with a full name. It must run in UTC.
func Expire(table string) *Statement { return OfTree(&ast.Expire{Table: table}) }

// Refresh returns REFRESH of the materialized view with a full name. If it yields, it waits for no writer of the view.
func Refresh(view string, yields bool) *Statement {
	return OfTree(&ast.Refresh{View: ast.ObjectName{Schema: catalog.MainSchema, Name: view}, Yields: yields})
}

// expirySteps first adds the rows to the totals that keep them. Then it drops the row groups that have surely expired, and last the other rows.
func (x *Execution) expirySteps(table string) *Plan {
	p := &Plan{query: new(plan.Query)}
	for _, view := range keepingRollups(x.Catalog) {
		p.steps = append(p.steps, OfTree(&ast.KeepExpired{Table: table, View: view}))
	}
	p.steps = append(p.steps, OfTree(&ast.DeleteExpired{Table: table, Surely: true}), OfTree(&ast.DeleteExpired{Table: table}))
	return p
}

func keepingRollups(cat catalog.Catalog) (names []string) {
	for _, view := range cat.Materialized() {
		if view.Materialized.KeepsExpired {
			names = append(names, view.Name)
		}
	}
	return names
}

// checkKeptTotals follows a change of definitions. A view may outlast its table, but one that has kept totals could then not be read.
func (x *Execution) checkKeptTotals(before []string) error {
	for _, name := range keepingRollups(x.Catalog) {
		if !slices.Contains(before, name) {
			continue
		}
		if _, _, err := bind.RollupOf(x.env.Context, x.binding(new(Statement)), name); err != nil {
			if fault, ok := errors.AsType[*Error](err); ok {
				err = fault.Err
			}
			return sqlstate.DependentObjectsStillExist.Errorf("the materialized view %s keeps totals of expired rows, and this change would break it: %v", textform.QuoteName(name), err)
		}
	}
	return nil
}

// UpdateRollup brings the cached states of the rollup with a full name up to the catalog's snapshot. If it passes a deadline
// that is not zero, it reports that there is more to do.
func (x *Execution) UpdateRollup(view string, deadline time.Time) (more bool, _ error) {
	key, table, err := bind.RollupOf(x.env.Context, x.binding(new(Statement)), view)
	if err != nil {
		return false, err
	}
	return x.Rollups.Update(key, table.Parts(), aggregator{x, view, table}, deadline)
}

type aggregator struct {
	*Execution
	view  string
	table catalog.Table
}

func (a aggregator) OfRows(parts []catalog.Part, emit func(*column.Batch) error) error {
	return a.planAndRun(OfTree(&ast.RollupStates{View: a.view, Rows: a.table.Only(parts)}), emit)
}

func (a aggregator) OfStates(states column.Chunk, emit func(*column.Batch) error) error {
	return a.planAndRun(OfTree(&ast.RollupStates{View: a.view, States: states}), emit)
}
