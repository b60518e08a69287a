package engine

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec"
	"github.com/cairn/cairn/query/internal/optimize"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/bind"
)

// PlanColumn is the one column of EXPLAIN's result, which has a row for each line.
const PlanColumn = "QUERY PLAN"

var planSchema = column.Schema{{Name: PlanColumn, Type: column.Varchar}}

// A Plan is a statement that is bound, optimized and made physical. Running it does not change it.
type Plan struct {
	// Schema is that of the result, or nil if there is none.
	Schema column.Schema

	query   *plan.Query
	rules   *rulesCache          // if it writes
	explain *plan.Explain        // if the result is to be the plan
	point   *physical.PointQuery // if it is cached, and can run without a pipeline
	steps   []*Statement         // if it is to run these in place of the query
}

// Plan binds and optimizes a statement. If that is prepared, it caches the plan.
func (x *Execution) Plan(s *Statement) (*Plan, error) {
	if list, ok := s.parsed.Node.(*ast.AlterList); ok {
		return inSteps(s, list), nil
	}
	if expire, ok := s.parsed.Node.(*ast.Expire); ok {
		return x.expirySteps(expire.Table), nil
	}
	binding := x.binding(s)
	bound, err := x.bind(binding, s)
	if err != nil {
		return nil, err
	}
	p := new(Plan)
	if s.Effect() == Writes {
		p.rules = new(rulesCache)
	}
	switch bound := bound.(type) {
	case *plan.Explain:
		p.query, p.explain = bound.Query, bound
	case *plan.Query:
		p.query = bound
	}
	if err := x.optimize(p.query); err != nil {
		return nil, err
	}
	if p.explain != nil {
		p.Schema = planSchema
	} else if p.query.Export == nil {
		p.Schema = p.query.Schema()
	}
	if s.cachesPlans && !binding.SingleUse && p.query.Export == nil && !x.Switches.changePlans() {
		s.cache(p, x.Catalog, x.Settings, binding.Params, len(binding.Custom))
	}
	return p, nil
}

func (x *Execution) binding(s *Statement) *bind.Context {
	types := make([]column.Type, len(x.Params))
	for i, param := range x.Params {
		types[i] = param.Type
	}
	return &bind.Context{
		Catalog: x.Catalog, Files: x.Input, Settings: x.Settings, Text: s.parsed.Source, Now: x.Now,
		Params: types, Values: x.Params, TableFunctions: x.TableFunctions, Run: x.evaluate,
		Custom: x.Functions.all(), Results: x.env.Results, Session: x.Session, Rollups: x.Rollups, Restoring: s.restores,
	}
}

func (x *Execution) bind(binding *bind.Context, s *Statement) (plan.Statement, error) {
	return bind.Statement(x.env.Context, binding, s.parsed.Node)
}

// optimize turns a bound plan into a physical one, in place.
func (x *Execution) optimize(q *plan.Query) error {
	s := x.Switches
	if err := s.validate(); err != nil {
		return err
	}
	if err := optimize.Query(x.env.Context, q, x.Catalog, optimize.Options{Off: s.Off, Minimal: s.Minimal, Check: s.Check}); err != nil {
		return err
	}
	return physical.Query(q, x.Catalog, physical.Options{Settings: x.Settings, Off: s.Off, Check: s.Check})
}

// evaluate runs a query whose rows the binder needs.
func (x *Execution) evaluate(q *plan.Query) (rows [][]column.Value, err error) {
	if err := x.optimize(q); err != nil {
		return nil, err
	}
	_, err = exec.Run(x.env.Context, q, x.environment(), func(b *column.Batch) error {
		for row := range b.Len {
			values := make([]column.Value, len(b.Columns))
			for i, v := range b.Columns {
				values[i] = v.Value(row)
			}
			rows = append(rows, values)
		}
		return nil
	})
	return rows, err
}

// ExportPath returns the file that takes the result, if one does.
func (p *Plan) ExportPath() (path string, exports bool) {
	if p.query.Export == nil {
		return "", false
	}
	return p.query.Export.Paths[0], true
}

// Pipelined reports whether rows of the result may come before all the input has been read.
func (p *Plan) Pipelined() bool {
	for node := p.query.Root; ; node = *node.Inputs()[0] {
		switch node := plan.Logical(node).(type) {
		case *plan.Map, *plan.Filter, *plan.Subset:
		case *plan.Sort:
			return false
		case *plan.GroupBy:
			return len(node.Aggregates) == 0
		default:
			return true
		}
	}
}
