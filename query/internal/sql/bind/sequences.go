package bind

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

func (b *binder) createSequence(s *ast.CreateSequence) *plan.Query {
	number := func(e ast.Expr, option string, otherwise int64) int64 {
		if e == nil {
			return otherwise
		}
		v := b.constant(e, option)
		if n, fits := v.Wide().Int64(); v.Type.IsInteger() && !v.IsNull() && fits {
			return n
		}
		panic(ast.ErrorAs(sqlstate.InvalidParameterValue, e.Position(), "%s takes a BIGINT that is not NULL", option))
	}
	t := column.BigInt
	if s.Type != nil {
		if t = b.typeOf(s.Type); !t.IsInteger() || !column.BigInt.Holds(t) {
			failAs(sqlstate.InvalidParameterValue, s.Type, "a sequence counts in an integer type of up to 64 bits, not %s", t)
		}
	}
	lo, hi := t.Range()
	least, _ := lo.Int64()
	greatest, _ := hi.Int64()
	def := &catalog.SequenceDef{Increment: number(s.Increment, "INCREMENT", 1), Cycle: s.Cycle}
	if def.Increment > 0 {
		def.Min, def.Max = number(s.Min, "MINVALUE", 1), number(s.Max, "MAXVALUE", greatest)
		def.Start = number(s.Start, "START", def.Min)
	} else {
		def.Min, def.Max = number(s.Min, "MINVALUE", least), number(s.Max, "MAXVALUE", -1)
		def.Start = number(s.Start, "START", def.Max)
	}
	switch {
	case def.Increment == 0:
		failAs(sqlstate.InvalidParameterValue, s.Increment, "INCREMENT must not be zero")
	case def.Min >= def.Max || def.Min < least || def.Max > greatest:
		failAs(sqlstate.InvalidParameterValue, s, "MINVALUE, %d, must be less than MAXVALUE, %d, and both must fit in %s", def.Min, def.Max, t)
	case def.Start < def.Min || def.Start > def.Max:
		failAs(sqlstate.InvalidParameterValue, s.Start, "START must lie between MINVALUE, %d, and MAXVALUE, %d", def.Min, def.Max)
	}
	return b.define(s.Creation, &catalog.Definition{Kind: catalog.ObjectSequence, Sequence: def})
}

// sequenceCall binds nextval(name), currval(name) or setval(name, number[, taken]).
func (b *binder) sequenceCall(e *ast.Call, name string, en *env) expr.Expr {
	if name == "setval" {
		wantArguments(e, 2, 3)
	} else {
		wantArguments(e, 1, 1)
	}
	first := e.Args[0]
	if c, ok := first.(*ast.Cast); ok && c.Type != nil && sameName(c.Type.Name, "regclass") { // as PostgreSQL's dumps have it
		first = c.X
	}
	given := b.expr(first, en)
	if !isConstant(given) || expr.Volatile(given) || !adapts(given.Type()) {
		failAs(sqlstate.DatatypeMismatch, first, "%s takes the name of a sequence, as constant text", name)
	}
	spelled := b.valueAs(first, given, column.Varchar)
	if spelled.IsNull() {
		return null(column.BigInt)
	}
	object, err := parse.ObjectName(spelled.Text())
	if err != nil {
		failAs(sqlstate.SyntaxError, first, "%q is not the name of a sequence", spelled.Text())
	}
	object.Pos = first.Position()
	def := b.definition(catalog.ObjectSequence, object)
	b.noteUse(def)
	f := function.OfSequence(name)
	args := []expr.Expr{&expr.Literal{Value: text(def.Name)}, nil, boolean(true)}[:len(f.Params)]
	for i, arg := range e.Args[1:] {
		args[i+1] = cast(arg, b.expr(arg, en), f.Params[i+1])
	}
	return &expr.Call{Func: f, Args: args}
}

// serialTypes are PostgreSQL's names for an identity column.
var serialTypes = map[string]column.Type{
	"smallserial": column.SmallInt, "serial2": column.SmallInt, "serial": column.Integer, "serial4": column.Integer,
	"bigserial": column.BigInt, "serial8": column.BigInt,
}
