package exec

// This file has what lets a source work on encoded data, and a grouping take its runs in one step.

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/query/function/aggregate"
	"github.com/cairn/cairn/query/plan"
)

// A readNeed is how little a grouping needs of the read beneath it.
type readNeed struct {
	read *plan.Read
	need column.Need
}

func (n readNeed) of(read *plan.Read) column.Need {
	if n.read != read {
		return column.NeedRows
	}
	return n.need
}

// needOf finds the read whose rows reach a grouping through nothing but the filters of its scan.
func (x *execution) needOf(n *plan.Reduce) readNeed {
	read, _ := n.Input.(*plan.Read)
	if filter, ok := n.Input.(*plan.Filter); ok {
		if read, _ = filter.Input.(*plan.Read); read != nil {
			if _, rest := splitForScan(read, expr.Conjuncts(x.bind(filter.Predicate))); len(rest) > 0 {
				return readNeed{}
			}
		}
	}
	computed := func(e expr.Expr) bool { _, plain := e.(*expr.Column); return !plain }
	switch {
	case read == nil || slices.ContainsFunc(n.Aggregates, func(a plan.Aggregate) bool { return a.Func.Ordered }):
		return readNeed{}
	case len(n.Keys) > 0 || slices.ContainsFunc(n.Aggregates, func(a plan.Aggregate) bool {
		return !a.Func.FromBounds || a.Distinct || a.Filter != nil || slices.ContainsFunc(a.Args, computed)
	}):
		return readNeed{read, column.NeedValues}
	}
	return readNeed{read, column.NeedBounds}
}

func varies(v *column.Vector) bool { return v.Form != column.Constant }

// assign finds the groups of a batch's rows; with one look-up if all have the same keys.
func (g *grouper) assign(b *column.Batch) {
	keys := b.Columns[g.firstKey:]
	if len(keys) == 0 || slices.ContainsFunc(keys, varies) || b.Rows() == 0 {
		g.table.Assign(g.encoder.Encode(keys, b.Live), b.Len, b.Live, &g.rows)
		return
	}
	g.first.Slice(&column.Batch{Len: b.Len, Columns: keys}, 0, 1)
	group := g.table.Insert(g.encoder.Encode(g.first.Columns, nil), 1, nil)[0]
	g.rows.ResetMasks(b.Len)
	g.rows.AddMask(group, g.rows.NextMask(b.Live))
}

// accumulate gives the accumulator its rows; only one, if they repeat it to no effect.
func (f *feeder) accumulate(rows *aggregate.Rows) error {
	masks, _ := rows.Masks()
	if !f.function.IgnoresRepeats || !rows.OneGroup() || slices.ContainsFunc(f.args.Columns, varies) {
		return f.accumulator.Update(f.args.Columns, rows)
	}
	group := masks[0].Group
	f.first.Slice(&f.args, 0, 1)
	f.kept.ResetMasks(1)
	f.kept.AddMask(group, f.kept.NextMask(nil))
	return f.accumulator.Update(f.first.Columns, &f.kept)
}

// textPartOf returns the part of a string column that a bound predicate looks for, or nil.
func textPartOf(e expr.Expr) *column.TextPart {
	call, ok := e.(*expr.Call)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	if call.Func.Op == function.OpNot {
		part := textPartOf(call.Args[0])
		if part != nil {
			part.Negated = !part.Negated
		}
		return part
	}
	if _, ok := call.Args[0].(*expr.Column); !ok {
		return nil
	}
	var others []column.Value
	for _, arg := range call.Args[1:] {
		literal, ok := arg.(*expr.Literal)
		if !ok {
			return nil
		}
		others = append(others, literal.Value)
	}
	return call.Func.Part(others)
}
