package dml

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// completeRows computes the rows of a table, and numbers the identity columns that have no expression.
func completeRows(x *pipeline.Execution, input *pipeline.Operator, row []expr.Expr, table catalog.Table) *pipeline.Operator {
	var numbered []int
	row = slices.Clone(row)
	for i, e := range row {
		if e == nil {
			numbered, row[i] = append(numbered, i), &expr.Literal{Value: column.NullOf(table.Def().Columns[i].Type)}
		}
	}
	rows := x.Compute(input, row)
	if len(numbered) == 0 {
		return rows
	}
	return x.Serially(rows, rows.Columns, func(_ context.Context, next pipeline.Push) pipeline.Push {
		out, numbers := new(column.Batch), column.NewBatch(len(numbered))
		return func(b *column.Batch) error {
			out.Len, out.Columns = b.Len, append(out.Columns[:0], b.Columns...)
			for i, position := range numbered {
				first, err := table.NextIdentity(position, b.Len)
				if err != nil {
					return err
				}
				v := numbers.Columns[i]
				column.WrapNarrow(v, row[position].Type(), vecops.AllPositions(b.Len), first, uint64(b.Len-1))
				out.Columns[position] = v
			}
			return next(out)
		}
	})
}

// numberGaps numbers the rows that leave out an identity column which others give. The rows end with the gaps' flags.
func numberGaps(x *pipeline.Execution, rows *pipeline.Operator, gaps []plan.Gap, table catalog.Table) *pipeline.Operator {
	for i, gap := range gaps {
		if def := table.Def(); def.Columns[gap.Column].Identity {
			rows = x.Serially(rows, rows.Columns, numbering(table, gap.Column, len(def.Columns)+i))
		}
	}
	return rows
}

// numbering returns a stage that gives the column at position the next number in each row whose flag is set.
func numbering(table catalog.Table, position, flag int) func(context.Context, pipeline.Push) pipeline.Push {
	return func(_ context.Context, next pipeline.Push) pipeline.Push {
		out, numbers := new(column.Batch), new(column.Vector)
		return func(b *column.Batch) error {
			given := b.Columns[position]
			numbers.Reset(given.Type, b.Len)
			for row := range b.Len {
				value := given.Value(row)
				if b.Columns[flag].Int(row) != 0 {
					n, err := table.NextIdentity(position, 1)
					if err != nil {
						return err
					}
					value = column.NewInt(given.Type, n)
				}
				numbers.SetValue(row, value)
			}
			out.Len, out.Live, out.Columns = b.Len, b.Live, append(out.Columns[:0], b.Columns...)
			out.Columns[position] = numbers
			return next(out)
		}
	}
}
