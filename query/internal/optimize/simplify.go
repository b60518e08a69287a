package optimize

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// simplifyNode does constant folding, and brings conditions into the forms that other rules and scans know.
func (o *optimizer) simplifyNode(node plan.Node) plan.Node {
	for _, e := range rowExprs(node) {
		*e = o.simplify(*e)
	}
	return node
}

func (o *optimizer) simplify(e expr.Expr) expr.Expr {
	if isColumn(e) {
		return e
	}
	o.stopIfCancelled()
	return expr.Rewrite(expr.Fold(e), o.simplifyTop)
}

// simplifyTop simplifies the root of an expression whose operands have been simplified.
func (o *optimizer) simplifyTop(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *expr.Logic:
		return simplifyLogic(e.Or, e.Terms)
	case *expr.In:
		if len(e.Args) == 2 {
			return o.call("=", e.Args...)
		}
	case *expr.Call:
		if e.Func.Op == function.OpNot {
			return cmp.Or(o.negate(e.Args[0]), expr.Expr(e))
		}
	}
	return e
}

// opposites has the negation of each comparison. NOT (a < b) is a >= b because every type is totally ordered, NaN
// included.
var opposites = map[function.Op]string{
	function.OpEqual: "<>", function.OpNotEqual: "=",
	function.OpLess: ">=", function.OpGreaterOrEqual: "<", function.OpGreater: "<=", function.OpLessOrEqual: ">",
	function.OpDistinct: "is not distinct from", function.OpNotDistinct: "is distinct from",
	function.OpIsNull: "isnotnull", function.OpIsNotNull: "isnull",
}

// negate returns NOT e without a NOT at its top, or nil if there is no such form.
func (o *optimizer) negate(e expr.Expr) expr.Expr {
	if logic, ok := e.(*expr.Logic); ok {
		terms := make([]expr.Expr, len(logic.Terms))
		for i, term := range logic.Terms {
			if terms[i] = o.negate(term); terms[i] == nil {
				terms[i] = o.call("not", term)
			}
		}
		return simplifyLogic(!logic.Or, terms)
	}
	switch op, args := operation(e); {
	case op == function.OpNot:
		return args[0]
	case opposites[op] != "":
		return o.call(opposites[op], args...)
	}
	return nil
}

func simplifyLogic(or bool, given []expr.Expr) expr.Expr {
	terms := make([]expr.Expr, 0, len(given))
	for _, term := range given {
		if logic, ok := term.(*expr.Logic); ok && logic.Or == or {
			terms = append(terms, logic.Terms...)
		} else {
			terms = append(terms, term)
		}
	}
	if terms = withoutRepeats(terms); or && len(terms) > 1 {
		return factor(terms)
	}
	return expr.And(terms...)
}

// factor turns (a AND b) OR (a AND c) into a AND (b OR c), which may expose the key of a join.
func factor(terms []expr.Expr) expr.Expr {
	common := slices.DeleteFunc(expr.Conjuncts(terms[0]), fallibleOrVolatile)
	for _, term := range terms[1:] {
		if len(common) == 0 {
			break
		}
		present := exprSetOf(expr.Conjuncts(term))
		common = slices.DeleteFunc(common, func(e expr.Expr) bool { return !present.has(e) })
	}
	if len(common) == 0 {
		return anyOf(gatherLists(terms))
	}
	shared, rests := exprSetOf(common), make([]expr.Expr, len(terms))
	for i, term := range terms {
		if rests[i] = expr.And(slices.DeleteFunc(expr.Conjuncts(term), shared.has)...); rests[i] == nil {
			return expr.And(common...)
		}
	}
	return expr.And(append(common, anyOf(gatherLists(rests)))...)
}

// gatherLists turns the terms a = 1 OR a IN (2, 3) into a IN (1, 2, 3).
func gatherLists(terms []expr.Expr) []expr.Expr {
	type list struct {
		position int
		args     []expr.Expr
	}
	lists := map[expr.ColumnID]*list{}
	gathered := make([]expr.Expr, 0, len(terms))
	for _, term := range terms {
		c, values := membership(term)
		switch {
		case c == nil:
			gathered = append(gathered, term)
		case lists[c.ID] == nil:
			lists[c.ID] = &list{len(gathered), append([]expr.Expr{c}, values...)}
			gathered = append(gathered, term)
		default:
			l := lists[c.ID]
			l.args = append(l.args, values...)
			gathered[l.position] = &expr.In{Args: l.args}
		}
	}
	return gathered
}

// membership returns the parts of column = constant, or of column IN (constants).
func membership(e expr.Expr) (*expr.Column, []expr.Expr) {
	_, isIn := e.(*expr.In)
	if op, _ := operation(e); !isIn && op != function.OpEqual {
		return nil, nil
	}
	args := e.Children()
	if !isIn && !isColumn(args[0]) {
		args = []expr.Expr{args[1], args[0]}
	}
	if c, ok := args[0].(*expr.Column); ok && !c.Of.IsNested() && every(args[1:], isConstant) && !fallibleOrVolatile(e) {
		return c, args[1:]
	}
	return nil, nil
}
