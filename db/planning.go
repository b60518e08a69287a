package db

import (
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/query/exec"
	"github.com/cairn/cairn/query/optimize"
	"github.com/cairn/cairn/query/plan"
	"github.com/cairn/cairn/query/sql/bind"
	"github.com/cairn/cairn/txn"
)

// PlanColumn is the one column of EXPLAIN's result, which has a row for each line.
const PlanColumn = "QUERY PLAN"

var planSchema = column.Schema{{Name: PlanColumn, Type: column.Varchar}}

// plan returns a kept plan that still holds, or makes one.
func (j *job) plan(tx *txn.Tx) (*boundPlan, error) {
	st := j.statement
	if kept := st.findPlan(tx, j.env.Settings, j.env.Params); kept != nil {
		return kept, nil
	}
	binding := j.binding(tx)
	bound, err := j.planWith(binding)
	if j.files.Used() && (err != nil && j.streaming || err == nil && j.cannotRetry(bound.query)) {
		j.files.SetInferWhole(true)
		bound, err = j.planWith(binding)
	}
	if err == nil && st.keepsPlans && !binding.SingleUse && bound.query.Export == nil {
		st.keep(bound, tx, j.env.Settings, binding.Params)
	}
	return bound, err
}

// cannotRetry reports whether rows may leave for good before all files have been read, so that the
// files' types must be certain from the start.
func (j *job) cannotRetry(q *plan.Query) bool {
	if q.Export != nil && q.Export.Paths[0] != importexport.StreamPath || q.Export == nil && !j.streaming {
		return false
	}
	for node := q.Root; ; node = *node.Inputs()[0] {
		switch node := node.(type) {
		case *plan.Map, *plan.Filter, *plan.Subset:
		case *plan.Sort:
			return false
		case *plan.Reduce:
			return len(node.Aggregates) == 0
		default:
			return true
		}
	}
}

func (j *job) planWith(binding *bind.Context) (*boundPlan, error) {
	statement, err := j.bind(binding)
	if err != nil {
		return nil, err
	}
	bound := new(boundPlan)
	switch s := statement.(type) {
	case *plan.Explain:
		bound.query, bound.explain = s.Query, s
	case *plan.Query:
		bound.query = s
	}
	if err := optimize.Query(j.ctx, bound.query, binding.Catalog, j.conn.optimizer); err != nil {
		return nil, err
	}
	if bound.explain != nil {
		bound.schema = planSchema
	} else if bound.query.Export == nil {
		bound.schema = bound.query.Schema()
	}
	return bound, nil
}

func (j *job) bind(binding *bind.Context) (_ plan.Statement, err error) {
	node := j.statement.Node
	if build := j.statement.build; build != nil {
		if node, err = build(j, binding.Catalog); err != nil {
			return nil, err
		}
	}
	return bind.Statement(j.ctx, binding, node)
}

func (j *job) binding(tx *txn.Tx) *bind.Context {
	if j.files == nil {
		j.openFiles()
	}
	types := make([]column.Type, len(j.env.Params))
	for i, param := range j.env.Params {
		types[i] = param.Type
	}
	return &bind.Context{
		Catalog: tx, Files: j.files, Settings: j.env.Settings, Text: j.statement.Source, Now: j.env.Now,
		Params: types, Values: j.env.Params, TableFunctions: tableFunctions(tx), Run: j.evaluate,
		Custom: j.conn.db.functions.all(), Results: j.env.Results,
	}
}

// evaluate runs a query whose rows the binder needs.
func (j *job) evaluate(q *plan.Query) (rows [][]column.Value, err error) {
	if err := optimize.Query(j.ctx, q, j.env.Catalog, j.conn.optimizer); err != nil {
		return nil, err
	}
	_, err = exec.Run(j.ctx, q, &j.env, func(b *column.Batch) error {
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

func (j *job) explain(e *plan.Explain, emit func(*column.Batch) error) error {
	env := j.env
	if e.Analyze {
		env.Profile = new(exec.Profile)
		if _, err := exec.Run(j.ctx, e.Query, &env, func(*column.Batch) error { return nil }); err != nil {
			return err
		}
	}
	var lines [][]column.Value
	for line := range strings.Lines(exec.Explain(e.Query, &env)) {
		lines = append(lines, []column.Value{text(strings.TrimSuffix(line, "\n"))})
	}
	return emit(batchOf(planSchema, lines))
}
