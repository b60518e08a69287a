package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/setop"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// writer returns an operator that looks up its table when it runs, after the statement's changes.
func (x *compiler) writer(name string, out []*expr.Column, write func(context.Context, catalog.Table, *pipeline.Sink) error) *pipeline.Operator {
	return &pipeline.Operator{Columns: out, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		table, err := x.Table(name)
		if err != nil {
			return err
		}
		return write(ctx, table, to)
	}}
}

func (x *compiler) compileInsert(n *plan.Insert) (*pipeline.Operator, error) {
	row := x.BindAll(n.Row)
	for _, gap := range n.Gaps {
		row = append(slices.Clip(row), gap.Absent)
	}
	input, err := x.CompileAlone(n.Input, row...)
	if err != nil {
		return nil, err
	}
	return x.writer(n.Table, n.Out, func(ctx context.Context, table catalog.Table, to *pipeline.Sink) error {
		rows, err := sort.Reorder(ctx, x.Execution, x.numberGaps(x.completeRows(input, row, table), n.Gaps, table), n.Order, table)
		if err != nil {
			return err
		}
		if n.OnConflict != nil {
			u, err := x.newUpsert(table, n.OnConflict)
			if err != nil {
				return err
			}
			defer u.free()
			rows = x.upserting(u, rows, n.Input)
			rows.Columns = rows.Columns[:len(n.Row)]
		} else if len(n.Gaps) > 0 {
			rows = x.Compute(rows, expr.Columns(rows.Columns[:len(n.Row)]))
		}
		return x.appendRows(ctx, table, rows, len(n.Out) > 0, to)
	}), nil
}

// completeRows computes the rows of a table, and numbers the identity columns that have no expression.
func (x *compiler) completeRows(input *pipeline.Operator, row []expr.Expr, table catalog.Table) *pipeline.Operator {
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
func (x *compiler) numberGaps(rows *pipeline.Operator, gaps []plan.Gap, table catalog.Table) *pipeline.Operator {
	for i, gap := range gaps {
		if def := table.Def(); def.Columns[gap.Column].Identity {
			rows = x.Serially(rows, rows.Columns, numbering(table, gap.Column, len(def.Columns)+i))
		}
	}
	return rows
}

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

// appendRows writes rows to a table in its order. If they are wanted, it then gives them to a sink.
func (x *compiler) appendRows(ctx context.Context, table catalog.Table, rows *pipeline.Operator, wanted bool, to *pipeline.Sink) error {
	if wanted {
		kept, err := spill.Collect(ctx, x.Execution, rows, nil)
		if err != nil {
			return err
		}
		defer kept.Free()
		rows = spill.Replay(x.Execution, kept)
	}
	stored := rows
	if by := table.Def().OrderBy; len(by) > 0 {
		keys := make([]plan.SortKey, len(by))
		for i, key := range by {
			keys[i] = plan.SortKey{Expr: rows.Columns[key.Column], Descending: key.Descending}
		}
		stored = sort.New(x.Execution, rows, rows.Columns, keys, sort.NoLimit)
	}
	sink, err := table.Append(ctx)
	if err != nil {
		return err
	}
	if err := x.Drain(ctx, stored, sink); err != nil || !wanted {
		return err
	}
	return rows.Run(ctx, nil, to)
}

// compileTargets returns the rows that an update or a delete is for: their id, then other values.
func (x *compiler) compileTargets(node plan.Node, rowID expr.Expr, values []expr.Expr) (*pipeline.Operator, error) {
	exprs := x.BindAll(append([]expr.Expr{rowID}, values...))
	input, err := x.CompileAlone(node, exprs...)
	if err != nil {
		return nil, err
	}
	targets := x.Compute(input, exprs)
	if !mayRepeatRows(node) {
		return targets, nil
	}
	once := *targets
	once.Run = func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		seen := keys.NewDistinct(x.Memory, []column.Type{column.BigInt})
		defer seen.Free()
		return setop.Distinct(x.Execution, targets, seen).Run(ctx, nil, to)
	}
	return &once, nil
}

func mayRepeatRows(root plan.Node) (repeats bool) {
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Join:
			repeats = repeats || n.Kind <= plan.Full
		case *plan.Unnest:
			repeats = true
		}
	})
	return repeats
}

// deleting returns an operator that deletes the rows whose ids are the input's first column. It gives
// what `then` makes of each compact batch and its ids, unless that is nil.
func deleting(input *pipeline.Operator, columns []*expr.Column, table catalog.Table, then func(context.Context, *column.Batch, []int64) (*column.Batch, error)) *pipeline.Operator {
	return &pipeline.Operator{Columns: columns, Rows: input.Rows, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return input.Run(ctx, nil, to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
			compactor, flat := new(column.Compactor), new(column.Vector)
			return func(b *column.Batch) error {
				b = compactor.Compact(b)
				ids := column.Values[int64](b.Columns[0].Flatten(flat))
				if _, err := table.Delete(ctx, ids); err != nil {
					return err
				}
				out, err := then(ctx, b, ids)
				if out == nil || err != nil {
					return err
				}
				return next(out)
			}, nil
		}))
	}}
}

func (x *compiler) compileUpdate(n *plan.Update) (*pipeline.Operator, error) {
	targets, err := x.compileTargets(n.Input, n.RowID, n.Row)
	if err != nil {
		return nil, err
	}
	return x.writer(n.Table, n.Out, func(ctx context.Context, table catalog.Table, to *pipeline.Sink) error {
		rows := deleting(targets, targets.Columns[1:], table, func(_ context.Context, b *column.Batch, _ []int64) (*column.Batch, error) {
			return &column.Batch{Len: b.Len, Columns: b.Columns[1:]}, nil
		})
		return x.appendRows(ctx, table, rows, len(n.Out) > 0, to)
	}), nil
}

func (x *compiler) compileDelete(n *plan.Delete) (*pipeline.Operator, error) {
	targets, err := x.compileDeleteTargets(n)
	if err != nil {
		return nil, err
	}
	all := pipeline.Ascending(0, len(n.Out))
	return x.writer(n.Table, n.Out, func(ctx context.Context, table catalog.Table, to *pipeline.Sink) error {
		return deleting(targets, n.Out, table, func(ctx context.Context, _ *column.Batch, ids []int64) (*column.Batch, error) {
			if x.Changed.Add(int64(len(ids))); len(n.Out) == 0 {
				return nil, nil
			}
			return table.Fetch(ctx, ids, all)
		}).Run(ctx, nil, to)
	}), nil
}

// compileDeleteTargets returns the ids of the rows to delete. If a scan's filters alone choose them,
// it leaves out those of the row groups that the table can drop whole.
func (x *compiler) compileDeleteTargets(n *plan.Delete) (*pipeline.Operator, error) {
	input := n.Input
	var terms, unpushed []expr.Expr
	if filter, ok := input.(*plan.Filter); ok {
		input, terms = filter.Input, expr.Conjuncts(x.Bind(filter.Predicate))
	}
	read, ok := input.(*plan.Read)
	if ok {
		terms, unpushed = splitForScan(read, terms)
	}
	if !ok || len(unpushed) > 0 || len(n.Out) > 0 || x.Profile != nil {
		return x.compileTargets(n.Input, n.RowID, nil)
	}
	table, err := x.Table(n.Table)
	if err != nil {
		return nil, err
	}
	ids := []expr.Expr{n.RowID}
	x.Use(ids, 1)
	defer x.Use(ids, -1)
	s := &scanner{x: x, out: read.Out, fields: read.Fields}
	return x.Compute(s.operator(terms, func(ctx context.Context, request column.ScanRequest, to *pipeline.Sink) error {
		rest, removed, err := table.DeleteCovered(request.Filters)
		if err != nil {
			return err
		}
		x.Changed.Add(removed)
		return x.scan(ctx, rest, request, to)
	}), ids), nil
}
