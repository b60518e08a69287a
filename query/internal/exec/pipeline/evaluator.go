package pipeline

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
)

// An evaluator is one worker's stage of a projection. Functions such as repeat make wide rows of narrow ones, and ask
// for the memory first. If one asks for too much, the evaluator starts again with fewer rows at a time.
type evaluator struct {
	exprs   []expr.Expr
	layout  []*expr.Column
	next    Push
	env     expr.Env
	budget  function.Budget
	program *expr.Program
	// rows is how many it takes at a time, and mostBytes what a function may make of more than one.
	rows, mostBytes int

	compactor  column.Compactor
	slice, out column.Batch
}

func (x *Execution) newEvaluator(exprs []expr.Expr, layout []*expr.Column, next Push) (_ *evaluator, err error) {
	e := &evaluator{exprs: exprs, layout: layout, next: next, env: *x.Env, rows: column.BatchRows}
	// A volatile function must be called once for each row.
	if x.Results != nil && !slices.ContainsFunc(exprs, expr.Volatile) {
		const growth = 2 // of a batch that was cut to size, as by s || s
		e.budget.DrawOn(x.Results)
		e.env.Results, e.mostBytes = &e.budget, growth*x.Memory.BatchBytes()
	}
	e.program, err = expr.Compile(exprs, layout, &e.env)
	return e, err
}

func (e *evaluator) push(b *column.Batch) error {
	if b.Len <= e.rows {
		if done, err := e.try(b); done || err != nil {
			return err
		}
	} else {
		e.rows = min(e.rows+e.rows/4+1, column.BatchRows) // the wide rows may be over
	}
	b = e.compactor.Compact(b)
	for start := 0; start < b.Len; {
		e.slice.Slice(b, start, min(start+e.rows, b.Len))
		done, err := e.try(&e.slice)
		if err != nil {
			return err
		}
		if done {
			start += e.slice.Len
		}
	}
	return nil
}

// try passes on the results for a batch, or else halves e.rows.
func (e *evaluator) try(b *column.Batch) (done bool, err error) {
	e.budget.Most = 0
	if b.Len > 1 {
		e.budget.Most = e.mostBytes
	}
	e.out.Len, e.out.Live = b.Len, b.Live
	if e.out.Columns, err = e.program.Eval(b); err == nil {
		return true, e.next(&e.out)
	}
	if _, short := errors.AsType[*resource.MemoryError](err); !short || e.budget.Most == 0 {
		return false, err
	}
	e.rows = b.Len / 2
	e.program, err = expr.Compile(e.exprs, e.layout, &e.env) // it stopped halfway
	return false, err
}
