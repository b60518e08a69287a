package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A cte is a named query. It is bound when first used, and anew for each use if it is correlated.
type cte struct {
	*ast.CTE
	mayRecurse bool
	label      *plan.Label
	// rows is the plan that readers share. For a recursion, only its columns and names count.
	rows relation
	// readers has a Map over a Reference for each use. One that stays alone gets the plan itself.
	readers    []*plan.Map
	correlated bool
	// recursion is set on the cte that a query sees of itself, and is the UNION that it would recur by.
	recursion *ast.SetOp
}

// declare returns outer with a level for each CTE of a WITH, which may be nil.
func declare(with *ast.With, outer *env) *env {
	if with == nil {
		return outer
	}
	if len(with.CTEs) > maxDepth {
		failAs(sqlstate.StatementTooComplex, with, "WITH has more than %d queries", maxDepth)
	}
	for i, syntax := range with.CTEs {
		if slices.ContainsFunc(with.CTEs[:i], func(c *ast.CTE) bool { return sameName(c.Name.Name, syntax.Name.Name) }) {
			fail(syntax.Name, "WITH defines %q twice", syntax.Name.Name)
		}
		outer = &env{outer: outer, cte: &cte{CTE: syntax, mayRecurse: with.Recursive}}
	}
	return outer
}

// findCTE returns the level that declares name, or nil. A query cannot see itself until its anchor is bound.
func findCTE(name string, en *env) *env {
	for ; en != nil; en = en.outer {
		if c := en.cte; c != nil && sameName(c.Name.Name, name) && (c.recursion == nil || c.label != nil) {
			return en
		}
	}
	return nil
}

// readCTE binds one use of a CTE. An uncorrelated one is bound once, and each use is a Reference to its rows;
// withShared later decides whether to materialize or inline it. A correlated one is bound again for each use. Within
// its own recursion, the name means the rows of the round before.
func (b *binder) readCTE(level *env) (r relation) {
	c := level.cte
	switch {
	case c.recursion != nil && c.Key != nil:
		return b.readRound(level, func(s roundState) expr.Expr { return s.fresh })
	case c.recursion != nil:
		level.uses++
		ref := b.reference(c.label, c.rows.columns)
		return relation{node: ref, columns: ref.Out, names: c.rows.names}
	case c.correlated:
		b.rebind(func() { r = b.cteQuery(level) })
		if plan.Volatile(r.node) {
			unsupported(c.Name, "a second use of a correlated CTE that changes each time it is computed")
		}
		return r
	case c.label == nil:
		before := level.allUses()
		r = b.cteQuery(level)
		if c.correlated = level.allUses() != before; c.correlated {
			return r
		}
		c.rows, c.label = r, &plan.Label{Name: c.Name.Name}
		b.shared = append(b.shared, c)
	}
	ref := b.reference(c.label, c.rows.columns)
	r = c.rows
	r.columns = b.copyColumns(r.columns)
	reader := mapTo(ref, expr.Columns(ref.Out), r.columns)
	r.node, c.readers = reader, append(c.readers, reader)
	return r
}

func (b *binder) cteQuery(level *env) relation {
	c, outer := level.cte, level.outer
	if op, ok := c.Query.Body.(*ast.SetOp); ok && c.mayRecurse && op.Op == ast.Union {
		outer = &env{outer: outer, cte: &cte{CTE: c.CTE, recursion: op}}
	} else if c.Key != nil {
		fail(c.Key[0], "USING KEY needs WITH RECURSIVE, and a query that is a UNION")
	}
	return renamed(b.query(c.Query, outer), c.Name.Name, c.Columns)
}

// renamed gives the first columns of r other names, and makes all names distinct.
func renamed(r relation, table string, names []ast.Ident) relation {
	if len(names) > len(r.names) {
		failAs(sqlstate.InvalidColumnReference, names[len(r.names)], "%q has %s, but %d names are given", table, counted(len(r.names), "column"), len(names))
	}
	if len(names) > 0 {
		r.names = append(mapped(names, func(id ast.Ident) string { return id.Name }), r.names[len(names):]...)
	}
	r.names = uniqueNames(r.names)
	return r
}

func (b *binder) reference(label *plan.Label, columns []*expr.Column) *plan.Reference {
	return &plan.Reference{Label: label, Fields: sequence(len(columns)), Out: b.copyColumns(columns)}
}

// withShared completes the statement's plan. Each CTE that is volatile or has several readers is computed at the top,
// where it stands inside no subquery or recursion.
func (b *binder) withShared(root plan.Node) plan.Node {
	for _, c := range slices.Backward(b.shared) {
		if len(c.readers) > 1 || plan.Volatile(c.rows.node) {
			root = &plan.With{Label: c.label, Shared: c.rows.node, Input: root}
		} else {
			*c.readers[0] = *mapTo(c.rows.node, expr.Columns(c.rows.columns), c.readers[0].Columns())
		}
	}
	return root
}

// recursionAt returns the level of the CTE that would recur by op, or nil.
func recursionAt(op *ast.SetOp, en *env) *env {
	for ; en != nil && en.cte != nil; en = en.outer {
		if en.cte.recursion == op {
			return en
		}
	}
	return nil
}

// recursive binds a UNION whose last operand may read the rows of the round before.
func (b *binder) recursive(op *ast.SetOp, self, outer *env) relation {
	c, last := self.cte, len(op.Operands)-1
	operands := b.operands(op.Operands[:last], outer)
	anchor := b.combine(op, operands)
	schema := storableSchema(anchor, false)
	c.label = &plan.Label{Name: c.Name.Name}
	c.rows = renamed(relation{columns: b.columnsOf(schema), names: anchor.names}, c.Name.Name, c.Columns)
	step := b.body(op.Operands[last], outer)
	switch {
	case self.uses == 0 && c.Key == nil:
		return b.combine(op, append(operands, step))
	case op.ByName:
		unsupported(op, "BY NAME in a recursive query")
	case c.Query.OrderBy != nil || c.Query.Limit != nil:
		unsupported(c.Query, "ORDER BY or LIMIT on a recursive query itself")
	}
	sameWidth(op, op.Operands[last], anchor, step)
	first := b.conform(op, anchor, expr.Columns(anchor.columns), schema)
	next := b.conform(op.Operands[last], step, expr.Columns(step.columns), schema)
	if c.Key != nil {
		return b.keyedRecursion(self, first, next)
	}
	c.rows.node = &plan.Recursive{Label: c.label, Anchor: first, Step: next, Distinct: !op.All, Out: c.rows.columns}
	return c.rows
}

func storableSchema(r relation, fromFile bool) column.Schema {
	schema := make(column.Schema, len(r.columns))
	for i, c := range r.columns {
		schema[i] = column.Field{Name: r.names[i], Type: c.Of.Storable(fromFile)}
	}
	return schema
}
