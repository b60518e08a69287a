package engine

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// Describe binds a statement without running it, and returns the columns of its result, if it has one. Params must have a
// value for each parameter. Each of the type NULL becomes a NULL of the type that its place asks for, or else of VARCHAR.
func (x *Execution) Describe(s *Statement) (column.Schema, error) {
	unknown := func(v column.Value) bool { return v.Type.Kind == column.KindNull }
	if s.Effect() != Controls && slices.ContainsFunc(x.Params, unknown) {
		// A statement that cannot be bound with NULLs may yet be with text.
		binding := x.binding(s)
		binding.Folded = x.inferParams
		if bound, err := x.bind(binding, s); err == nil && queryOf(bound).Root != nil {
			x.inferParamsOf(queryOf(bound).Root)
		}
	}
	for i, v := range x.Params {
		if unknown(v) {
			x.Params[i] = column.NullOf(column.Varchar)
		}
	}
	if s.Effect() == Controls {
		return nil, nil
	}
	bound, err := x.bind(x.binding(s), s)
	if _, explains := bound.(*plan.Explain); explains {
		return planSchema, nil
	}
	if err != nil || queryOf(bound).Export != nil {
		return nil, err
	}
	return queryOf(bound).Schema(), nil
}

func queryOf(bound plan.Statement) *plan.Query {
	if explain, ok := bound.(*plan.Explain); ok {
		return explain.Query
	}
	return bound.(*plan.Query)
}

// inferParams gives a parameter the first type that the binder has converted it to.
func (x *Execution) inferParams(root expr.Expr) {
	note := func(e expr.Expr, t column.Type) {
		if param, ok := e.(*expr.Param); ok && x.Params[param.Index].Type.Kind == column.KindNull {
			x.Params[param.Index] = column.NullOf(t)
		}
	}
	expr.Contains(root, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Call:
			if e.Func.Op == function.OpCast {
				note(e.Args[0], e.Type())
			}
		case *plan.Subquery:
			x.inferParamsOf(e.Plan)
		}
		note(e, e.Type())
		return false
	})
}

func (x *Execution) inferParamsOf(root plan.Node) {
	plan.Walk(root, func(node plan.Node) {
		for _, e := range node.Exprs() {
			x.inferParams(*e)
		}
	})
}
