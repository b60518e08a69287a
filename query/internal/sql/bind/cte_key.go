package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file binds WITH RECURSIVE ... USING KEY, whose result is a table in which a new row replaces the one with its key.
// It is a plain recursion that hands the whole table from round to round, so each round costs as much as the table is long.

// A roundState is the flags that follow the user's columns in the rows of a round.
type roundState struct {
	fresh   *expr.Column // the round has found this row, and the next one reads it by the CTE's name
	current *expr.Column // it is the table's row for its key
	final   *expr.Column // the round has found nothing, so its rows are the result, and the next has none
}

func (b *binder) roundColumns(c *cte) (all []*expr.Column, state roundState) {
	flags := b.columnsOf(fieldsOf(column.Boolean, "fresh", "current", "final"))
	return append(b.copyColumns(c.rows.columns), flags...), roundState{flags[0], flags[1], flags[2]}
}

// readRound reads those rows of the round before that pass a test.
func (b *binder) readRound(level *env, test func(roundState) expr.Expr) relation {
	c := level.cte
	level.uses++
	all, state := b.roundColumns(c)
	rows := filtered(&plan.Reference{Label: c.label, Fields: sequence(len(all)), Out: all}, test(state))
	columns := slices.Clip(all[:len(c.rows.columns)])
	return relation{node: mapTo(rows, expr.Columns(columns), columns), columns: columns, names: c.rows.names}
}

// readRecurring binds recurring.name, the table so far.
func (b *binder) readRecurring(level *env) relation {
	return b.readRound(level, func(s roundState) expr.Expr { return expr.And(s.current, b.call(level.cte.Name, "not", s.final)) })
}

// keyedRecursion takes the anchor and the step, which have the CTE's types. Under UNION, a row that the table has already is not new.
func (b *binder) keyedRecursion(self *env, anchor, step plan.Node) relation {
	c := self.cte
	if !c.recursion.All {
		step = &plan.SetOp{Left: step, Right: b.readRecurring(self).node, Except: true}
	}
	// A step may give rows without reading any, but must end with the first round that has found none.
	step = &plan.Join{Kind: plan.Semi, Left: step, Right: b.readCTE(self).node, On: boolean(true)}
	merged := []plan.Node{b.flagged(b.readRecurring(self).node, false), b.flagged(step, true)}

	all, state := b.roundColumns(c)
	rounds := &plan.Recursive{
		Label: c.label, Out: all, Anchor: b.round(c, b.flagged(anchor, true)),
		Step: b.round(c, &plan.Union{Parts: merged, Out: b.copyColumns(merged[0].Columns())}),
	}
	c.rows.node = mapTo(filtered(rounds, state.final), expr.Columns(all[:len(c.rows.columns)]), c.rows.columns)
	return c.rows
}

// flagged adds the column fresh to some rows.
func (b *binder) flagged(rows plan.Node, fresh bool) plan.Node {
	columns := rows.Columns()
	return mapTo(rows, append(expr.Columns(columns), boolean(fresh)), append(b.copyColumns(columns), b.namer.NewColumn("fresh", column.Boolean)))
}

// round adds the other flags to flagged rows. Of those with one key, the last fresh one becomes current. Under UNION ALL the
// other fresh ones go on to the next round too.
func (b *binder) round(c *cte, rows plan.Node) plan.Node {
	at, columns := c.recursion, rows.Columns()
	fresh := columns[len(columns)-1]
	numbered, position := b.numbered(rows, "position")
	ranked, rank := b.numbered(numbered, "rank")
	ranked.Partition = mapped((&nameList{names: c.rows.names}).positions(c.Name.Name, c.Key), func(i int) expr.Expr { return columns[i] })
	ranked.Order = []plan.SortKey{{Expr: fresh, Descending: true}, {Expr: position, Descending: true}}
	current := func() expr.Expr { return b.call(at, "=", rank, bigint(1)) }
	kept := current()
	if at.All {
		kept = connect(true, []expr.Expr{kept, fresh})
	}

	flags := &env{from: &scope{entries: []entry{{name: "fresh", value: fresh}}}}
	found := plan.WindowCall{Aggregate: b.aggregate(&ast.Call{Pos: at.Pos, Name: "bool_or", Args: []ast.Expr{&ast.ColumnRef{Name: "fresh"}}, BuiltIn: true}, "bool_or", flags)}
	found.Column = b.namer.NewColumn("found", column.Boolean)
	judged := &plan.Window{Input: filtered(ranked, kept), Calls: []plan.WindowCall{found}}
	out, _ := b.roundColumns(c)
	return mapTo(judged, append(expr.Columns(columns), current(), b.call(at, "not", found.Column)), out)
}
