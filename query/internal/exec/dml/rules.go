package dml

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
)

// This file applies a table's generated columns, CHECK constraints and indexes on expressions to the rows that are written.

// computed returns an operator whose columns are expressions over the first columns of its input, which layout names.
func computed(x *pipeline.Execution, input *pipeline.Operator, layout []*expr.Column, exprs []expr.Expr) *pipeline.Operator {
	out := &pipeline.Operator{Rows: input.Rows}
	for _, e := range exprs {
		out.Columns = append(out.Columns, x.PrivateColumn(e.Type()))
	}
	stage := x.Evaluate(x.BindAll(exprs), layout)
	out.Run = func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return input.Run(ctx, nil, to.Through(stage))
	}
	return out
}

// conforming returns rows of a table with their generated and hidden columns, and fails at one that breaks a CHECK.
func conforming(x *pipeline.Execution, table catalog.Table, rows *pipeline.Operator) (*pipeline.Operator, error) {
	if !table.Def().HasExpressions() {
		return rows, nil
	}
	rules, err := x.RulesOf(table.Def())
	if err != nil {
		return nil, err
	}
	rows = computed(x, rows, rules.Columns, rules.Row)
	for i, check := range rules.Checks {
		unchecked, broken := rows, x.Bind(check.Broken)
		stage := func(_ int, next pipeline.Push) (pipeline.Push, error) {
			matcher, err := expr.CompileMatcher(broken, rules.Columns, x.Env)
			var failing bitmap.Mask
			return func(b *column.Batch) error {
				failing = b.LiveCopy(failing)
				if err := matcher.Match(b, failing); err != nil {
					return fmt.Errorf("in the CHECK constraint %s: %w", textform.QuoteName(table.Def().Checks[i].Name), err)
				}
				for row := range failing.Rows() {
					return table.CheckError(i, check.Reads, valuesAt(b, check.Reads, row))
				}
				return next(b)
			}, err
		}
		rows = &pipeline.Operator{Columns: rows.Columns, Rows: rows.Rows, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
			return unchecked.Run(ctx, nil, to.Through(stage))
		}}
	}
	return rows, nil
}

func valuesAt(b *column.Batch, columns []int, row int) []column.Value {
	values := make([]column.Value, len(columns))
	for i, position := range columns {
		values[i] = b.Columns[position].Value(row)
	}
	return values
}

// withoutVirtual blanks the virtual columns, which are computed only so that a row that makes them fail is refused.
func withoutVirtual(x *pipeline.Execution, def *catalog.TableDef, rows *pipeline.Operator) *pipeline.Operator {
	if !slices.ContainsFunc(def.Columns, func(c catalog.ColumnDef) bool { return c.Virtual }) {
		return rows
	}
	stored := expr.Columns(rows.Columns)
	for i, c := range def.Columns {
		if c.Virtual {
			stored[i] = &expr.Literal{Value: column.NullOf(c.Type)}
		}
	}
	return x.Compute(rows, stored)
}

// withKeys computes what the keys of an upsert may read. The generated columns take their places, and the hidden
// ones go after any further columns that the rows have.
func withKeys(x *pipeline.Execution, def *catalog.TableDef, rows *pipeline.Operator) (*pipeline.Operator, error) {
	if !def.HasExpressions() {
		return rows, nil
	}
	rules, err := x.RulesOf(def)
	if err != nil {
		return nil, err
	}
	declared, layout := len(def.Columns), slices.Clone(rules.Columns)
	for _, further := range rows.Columns[declared:] {
		layout = append(layout, x.PrivateColumn(further.Of))
	}
	return computed(x, rows, layout, slices.Concat(rules.Row[:declared], expr.Columns(layout[declared:]), rules.Row[declared:])), nil
}
