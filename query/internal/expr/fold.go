package expr

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/function"
)

// Env is what expressions know of one execution.
type Env struct {
	function.Env
	Params []column.Value
}

func (env *Env) functions() *function.Env {
	if env == nil {
		return nil
	}
	return &env.Env
}

func (env *Env) param(p *Param) (column.Value, error) {
	if env == nil || p.Index >= len(env.Params) {
		return column.Value{}, fmt.Errorf("parameter %d has no value", p.Index+1)
	}
	given := env.Params[p.Index]
	if env.Settings.Postgres && p.Of.Kind == column.KindList && given.Type.Kind == column.KindVarchar && !given.IsNull() {
		text, err := postgres.Respell(given.Text(), p.Of)
		if err != nil {
			return column.Value{}, fmt.Errorf("parameter %d: %w", p.Index+1, err)
		}
		given = column.NewText(column.Varchar, text)
	}
	if p.Place == nil {
		return function.CastValue(given, p.Of, &env.Env)
	}
	v, err := convert.Rule{Zone: env.Settings.Zone, FromGo: true}.ValueIn(*p.Place, given)
	switch {
	case err != nil && p.Column != "":
		err = fmt.Errorf("parameter %d, column %s: %w", p.Index+1, textform.QuoteName(p.Column), err)
	case err != nil:
		err = fmt.Errorf("parameter %d: %w", p.Index+1, err)
	}
	return v, err
}

// Fold is constant folding: it evaluates the parts of e that are the same in every execution. A part that fails is left
// as it is, to fail only if a row reaches it. A nil e stays nil.
func Fold(e Expr) Expr { return Bind(e, nil) }

// Bind is Fold for one execution: it also replaces parameters, and calls that read the environment.
func Bind(e Expr, env *Env) Expr {
	if e == nil {
		return nil
	}
	return Rewrite(e, func(e Expr) Expr {
		switch e := e.(type) {
		case *Param:
			if env == nil {
				break
			}
			if v, err := env.param(e); err == nil {
				return &Literal{Value: v}
			}
		case *Call:
			return foldCall(e, env)
		case *Logic:
			return foldLogic(e)
		case *Case:
			return foldCase(e)
		case *Coalesce:
			return foldCoalesce(e)
		case *In:
			return foldIn(e)
		case *Tagged:
			return e.X
		}
		return e
	})
}

// Constant evaluates an expression that reads no column.
func Constant(e Expr, env *Env) (column.Value, error) {
	switch e := e.(type) {
	case *Literal:
		return e.Value, nil
	case *Param:
		return env.param(e)
	case *Call:
		if e.Func.Op == function.OpCast {
			v, err := Constant(e.Args[0], env)
			if err != nil {
				return v, err
			}
			return function.CastValue(v, e.Type(), env.functions())
		}
	}
	p, err := Compile([]Expr{e}, nil, env)
	if err != nil {
		return column.Value{}, err
	}
	out, err := p.Eval(&column.Batch{Len: 1})
	if err != nil {
		return column.Value{}, err
	}
	return env.functions().FirstValue(out[0])
}

// literalValues returns the values of expressions, if all are literals.
func literalValues(exprs []Expr) ([]column.Value, bool) {
	if slices.ContainsFunc(exprs, func(e Expr) bool { return !is[*Literal](e) }) {
		return nil, false
	}
	values := make([]column.Value, len(exprs))
	for i, e := range exprs {
		values[i] = e.(*Literal).Value
	}
	return values, true
}

func isNullLiteral(e Expr) bool {
	literal, ok := e.(*Literal)
	return ok && literal.Value.IsNull()
}

// foldCall evaluates a call of literals, and gives NULL for a call that a NULL literal decides. env is nil when folding
// for a plan that may be cached; calls that read the time zone or the clock then stay. So do volatile calls, and those
// that fail or have a large result.
func foldCall(e *Call, env *Env) Expr {
	if env != nil {
		if f := e.Func.In(&env.Env); f != e.Func {
			e = &Call{Func: f, Args: e.Args}
		}
	}
	f := e.Func
	if f.Always != nil && env != nil {
		return &Literal{Value: *f.Always}
	}
	if !f.SeesNulls && slices.ContainsFunc(e.Args, isNullLiteral) {
		return &Literal{Value: column.NullOf(f.Result)}
	}
	args, constant := literalValues(e.Args)
	switch {
	case !constant && f.Op.IsComparison():
		return unwrapComparison(e)
	case !constant || f.Volatile || f.ReadsEnv && env == nil:
		return e
	case env == nil && f.Op != function.OpCast && slices.ContainsFunc(args, isLongText):
		return e // it may take long, and only an execution can be cancelled
	}
	var v column.Value
	var err error
	if f.Op == function.OpCast {
		v, err = function.CastValue(args[0], f.Result, env.functions())
	} else {
		var limited function.Env
		if env != nil {
			limited = env.Env
		}
		limited.Results = function.SmallResults // a large one is left to execution, which charges for it
		v, err = f.Apply(args, &limited)
	}
	if err != nil {
		return e
	}
	return &Literal{Value: v}
}

func isLongText(v column.Value) bool { return len(v.Text()) > 2048 }

// widened returns the operand of a widening cast, and what the cast multiplies it by.
func widened(e Expr) (operand Expr, factor column.Int128, ok bool) {
	if call, isCall := e.(*Call); isCall {
		if factor, ok = call.Func.Factor(); ok {
			operand = call.Args[0]
		}
	}
	return operand, factor, ok
}

// unwiden undoes a widening cast from t, rounding down, and reports whether that is exact.
func unwiden(v column.Value, factor column.Int128, t column.Type) (column.Int128, bool) {
	if sign := v.Type.InfinitySign(v.Int()); sign != 0 {
		return column.Int128From(sign * t.Infinity()), true
	}
	return function.DivideDown(v.Wide(), factor)
}

// unwrapComparison moves a widening cast from one side of a comparison to the literal on the other, so that a scan sees
// the bare column. A literal that the narrow type cannot hold changes the operator: for an integer, x < 2.5 becomes x
// <= 2.
func unwrapComparison(e *Call) Expr {
	side, other, op := e.Args[0], e.Args[1], e.Func.Op
	if is[*Literal](side) {
		side, other, op = other, side, op.Mirror()
	}
	operand, factor, ok := widened(side)
	literal, isLiteral := other.(*Literal)
	if !ok || !isLiteral {
		return e
	}
	t := operand.Type()
	lo, hi := t.Range()
	bound, exact := unwiden(literal.Value, factor, t)
	less, greater := op == function.OpLess || op == function.OpLessOrEqual, op == function.OpGreater || op == function.OpGreaterOrEqual
	switch above, below := bound.Compare(hi) > 0, bound.Compare(lo) < 0; {
	case above || below || !exact && !less && !greater: // the same for every value but NULL
		holds := op == function.OpNotEqual || above && less || below && greater
		bound, op = hi, function.OpGreater
		if holds {
			op = function.OpLessOrEqual
		}
	case !exact && less:
		op = function.OpLessOrEqual
	case !exact:
		op = function.OpGreater
	}
	return unwrapComparison(&Call{Func: function.Comparison(op, t), Args: []Expr{operand, &Literal{Value: column.NewWide(t, bound)}}})
}

// foldIn evaluates an IN of literals. Otherwise it removes a widening cast from the tested value and narrows the list
// instead, so that a scan sees the bare column. Items that the narrow type cannot hold equal nothing, and are dropped.
func foldIn(e *In) Expr {
	if slices.ContainsFunc(e.Args[1:], func(e Expr) bool { return !is[*Literal](e) }) {
		return e
	}
	if is[*Literal](e.Args[0]) {
		if v, err := Constant(e, nil); err == nil {
			return &Literal{Value: v}
		}
	}
	operand, factor, ok := widened(e.Args[0])
	if !ok {
		return e
	}
	t := operand.Type()
	lo, hi := t.Range()
	args := []Expr{operand}
	for _, arg := range e.Args[1:] {
		v := arg.(*Literal).Value
		if n, exact := unwiden(v, factor, t); v.IsNull() {
			args = append(args, &Literal{Value: column.NullOf(t)})
		} else if exact && n.Compare(lo) >= 0 && n.Compare(hi) <= 0 {
			args = append(args, &Literal{Value: column.NewWide(t, n)})
		}
	}
	if len(args) == 1 {
		return e
	}
	return foldIn(&In{Args: args})
}

func foldLogic(e *Logic) Expr {
	if !slices.ContainsFunc(e.Terms, is[*Literal]) {
		return e
	}
	var terms []Expr
	for _, term := range e.Terms {
		if literal, ok := term.(*Literal); !ok || literal.Value.IsNull() {
			terms = append(terms, term)
		} else if literal.Value.Bool() == e.Or {
			return literal
		}
	}
	switch _, onlyNulls := literalValues(terms); {
	case len(terms) == 0:
		return &Literal{Value: column.NewBool(!e.Or)}
	case len(terms) == 1 || onlyNulls:
		return terms[0]
	case len(terms) == len(e.Terms):
		return e
	}
	return &Logic{Or: e.Or, Terms: terms}
}

func foldCase(e *Case) Expr {
	var parts []Expr
	rest := e.Parts
	for ; len(rest) > 1; rest = rest[2:] {
		if literal, ok := rest[0].(*Literal); !ok {
			parts = append(parts, rest[:2]...)
		} else if literal.Value.Bool() {
			rest = rest[1:2]
			break
		}
	}
	switch len(parts) {
	case 0:
		return rest[0]
	case len(e.Parts) - 1:
		return e
	}
	return &Case{Parts: append(parts, rest[0])}
}

func foldCoalesce(e *Coalesce) Expr {
	args := slices.DeleteFunc(slices.Clone(e.Args), isNullLiteral)
	if last := slices.IndexFunc(args, is[*Literal]); last >= 0 {
		args = args[:last+1]
	}
	switch len(args) {
	case 0:
		return e.Args[0]
	case 1:
		return args[0]
	case len(e.Args):
		return e
	}
	return &Coalesce{Args: args}
}
