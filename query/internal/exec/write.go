package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// writer returns an operator that looks up its table when it runs, after the statement's changes.
func (x *execution) writer(name string, out []*expr.Column, write func(context.Context, column.Table, *outlet) error) *operator {
	return &operator{columns: out, run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		table, err := x.table(name)
		if err != nil {
			return err
		}
		return write(ctx, table, to)
	}}
}

func (x *execution) compileInsert(n *plan.Insert) (*operator, error) {
	row := x.bindAll(n.Row)
	for _, gap := range n.Gaps {
		row = append(slices.Clip(row), gap.Absent)
	}
	input, err := x.compileAlone(n.Input, row...)
	if err != nil {
		return nil, err
	}
	return x.writer(n.Table, n.Out, func(ctx context.Context, table column.Table, to *outlet) error {
		rows, err := x.reordered(ctx, x.numberGaps(x.completeRows(input, row, table), n.Gaps, table), n.Order, table)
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
			rows.columns = rows.columns[:len(n.Row)]
		} else if len(n.Gaps) > 0 {
			rows = x.compute(rows, expr.Columns(rows.columns[:len(n.Row)]))
		}
		return x.appendRows(ctx, table, rows, len(n.Out) > 0, to)
	}), nil
}

// completeRows computes the rows of a table, and numbers the identity columns that have no expression.
func (x *execution) completeRows(input *operator, row []expr.Expr, table column.Table) *operator {
	var numbered []int
	row = slices.Clone(row)
	for i, e := range row {
		if e == nil {
			numbered, row[i] = append(numbered, i), &expr.Literal{Value: column.NullOf(table.Def().Columns[i].Type)}
		}
	}
	rows := x.compute(input, row)
	if len(numbered) == 0 {
		return rows
	}
	return x.serially(rows, rows.columns, func(_ context.Context, next push) push {
		out, numbers := new(column.Batch), column.NewBatch(len(numbered))
		return func(b *column.Batch) error {
			out.Len, out.Columns = b.Len, append(out.Columns[:0], b.Columns...)
			for i, position := range numbered {
				first, err := table.NextIdentity(position, b.Len)
				if err != nil {
					return err
				}
				v := numbers.Columns[i]
				column.WrapNarrow(v, row[position].Type(), column.AllPositions(b.Len), first, uint64(b.Len-1))
				out.Columns[position] = v
			}
			return next(out)
		}
	})
}

// numberGaps numbers the rows that leave out an identity column which others give. The rows end with the gaps' flags.
func (x *execution) numberGaps(rows *operator, gaps []plan.Gap, table column.Table) *operator {
	for i, gap := range gaps {
		if def := table.Def(); def.Columns[gap.Column].Identity {
			rows = x.serially(rows, rows.columns, numbering(table, gap.Column, len(def.Columns)+i))
		}
	}
	return rows
}

func numbering(table column.Table, position, flag int) func(context.Context, push) push {
	return func(_ context.Context, next push) push {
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

// appendRows writes rows to a table in its order. If they are wanted, it then gives them to an outlet.
func (x *execution) appendRows(ctx context.Context, table column.Table, rows *operator, wanted bool, to *outlet) error {
	if wanted {
		kept, err := x.collect(ctx, rows, nil)
		if err != nil {
			return err
		}
		defer kept.free()
		rows = x.replay(kept)
	}
	stored := rows
	if by := table.Def().OrderBy; len(by) > 0 {
		keys := make([]plan.SortKey, len(by))
		for i, key := range by {
			keys[i] = plan.SortKey{Expr: rows.columns[key.Column], Descending: key.Descending}
		}
		stored = x.sort(rows, rows.columns, keys, noLimit)
	}
	sink, err := table.Append(ctx)
	if err != nil {
		return err
	}
	if err := x.drain(ctx, stored, sink); err != nil || !wanted {
		return err
	}
	return rows.run(ctx, nil, to)
}

// compileTargets returns the rows that an update or a delete is for: their id, then other values.
func (x *execution) compileTargets(node plan.Node, rowID expr.Expr, values []expr.Expr) (*operator, error) {
	exprs := x.bindAll(append([]expr.Expr{rowID}, values...))
	input, err := x.compileAlone(node, exprs...)
	if err != nil {
		return nil, err
	}
	targets := x.compute(input, exprs)
	if !mayRepeatRows(node) {
		return targets, nil
	}
	once := *targets
	once.run = func(ctx context.Context, _ []sideFilter, to *outlet) error {
		seen := x.newKeySet([]column.Type{column.BigInt})
		defer seen.free()
		return x.unseen(targets, seen).run(ctx, nil, to)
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
func deleting(input *operator, columns []*expr.Column, table column.Table, then func(context.Context, *column.Batch, []int64) (*column.Batch, error)) *operator {
	return &operator{columns: columns, rows: input.rows, run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return input.run(ctx, nil, to.through(func(_ int, next push) (push, error) {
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

func (x *execution) compileUpdate(n *plan.Update) (*operator, error) {
	targets, err := x.compileTargets(n.Input, n.RowID, n.Row)
	if err != nil {
		return nil, err
	}
	return x.writer(n.Table, n.Out, func(ctx context.Context, table column.Table, to *outlet) error {
		rows := deleting(targets, targets.columns[1:], table, func(_ context.Context, b *column.Batch, _ []int64) (*column.Batch, error) {
			return &column.Batch{Len: b.Len, Columns: b.Columns[1:]}, nil
		})
		return x.appendRows(ctx, table, rows, len(n.Out) > 0, to)
	}), nil
}

func (x *execution) compileDelete(n *plan.Delete) (*operator, error) {
	targets, err := x.compileDeleteTargets(n)
	if err != nil {
		return nil, err
	}
	all := ascending(0, len(n.Out))
	return x.writer(n.Table, n.Out, func(ctx context.Context, table column.Table, to *outlet) error {
		return deleting(targets, n.Out, table, func(ctx context.Context, _ *column.Batch, ids []int64) (*column.Batch, error) {
			if x.changed.Add(int64(len(ids))); len(n.Out) == 0 {
				return nil, nil
			}
			return table.Fetch(ctx, ids, all)
		}).run(ctx, nil, to)
	}), nil
}

// compileDeleteTargets returns the ids of the rows to delete. If a scan's filters alone choose them,
// it leaves out those of the row groups that the table can drop whole.
func (x *execution) compileDeleteTargets(n *plan.Delete) (*operator, error) {
	input := n.Input
	var terms, unpushed []expr.Expr
	if filter, ok := input.(*plan.Filter); ok {
		input, terms = filter.Input, expr.Conjuncts(x.bind(filter.Predicate))
	}
	read, ok := input.(*plan.Read)
	if ok {
		terms, unpushed = splitForScan(read, terms)
	}
	if !ok || len(unpushed) > 0 || len(n.Out) > 0 || x.Profile != nil {
		return x.compileTargets(n.Input, n.RowID, nil)
	}
	table, err := x.table(n.Table)
	if err != nil {
		return nil, err
	}
	ids := []expr.Expr{n.RowID}
	x.use(ids, 1)
	defer x.use(ids, -1)
	s := &scanner{x: x, out: read.Out, fields: read.Fields}
	return x.compute(s.operator(terms, func(ctx context.Context, request column.ScanRequest, to *outlet) error {
		rest, removed, err := table.DeleteCovered(request.Filters)
		if err != nil {
			return err
		}
		x.changed.Add(removed)
		return x.scan(ctx, rest, request, to)
	}), ids), nil
}
