package expr

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function"
)

// A lambda is a function.Body. It reads only its inputs, whose ids are their positions, so that plans need not know of it.
type lambda struct {
	inputs []*Column
	body   Expr
}

// NewLambdaCall calls a function of a list and a lambda, which is a body that reads params, the last a position.
// A reduction may have a seed.
// What the body uses of the row becomes further arguments of the call.
func NewLambdaCall(name string, settings function.Settings, list, seed Expr, params []*Column, body Expr) (Expr, error) {
	args := []Expr{list}
	if seed != nil {
		args = append(args, seed)
	}
	c := closure{outer: Columns(params), params: params}
	l := &lambda{body: c.enclose(body)}
	for i := range c.outer {
		l.inputs = append(l.inputs, c.input(i))
	}
	args = append(args, c.outer[len(params):]...)
	numbered := Contains(body, func(e Expr) bool { return e == params[len(params)-1] })
	described := argsOf(args)
	described[0].Lambda = &function.Lambda{Body: l, Result: body.Type(), Seeded: seed != nil, Numbered: numbered, Traits: function.Traits{
		Fallible: Fallible(l.body), Volatile: Volatile(l.body), ReadsEnv: readsEnv(l.body),
	}}
	f, err := function.Resolve(name, described, settings)
	if err != nil {
		return nil, err
	}
	return foldCall(&Call{Func: f, Args: args}, nil), nil
}

// A closure collects what a body reads: its parameters, and then the parts that are the same for all elements of a row.
type closure struct {
	params []*Column
	outer  []Expr
}

func (c *closure) input(i int) *Column {
	return &Column{ID: ColumnID(i), Name: String(c.outer[i]), Of: c.outer[i].Type()}
}

func (c *closure) enclose(e Expr) Expr {
	if is[*Literal](e) {
		return e
	}
	// What can fail stays inside, where only the elements that reach it run it; but the binder looks for what it tagged.
	if !is[*Column](e) && (Fallible(e) && !is[*Tagged](e) || Volatile(e) || c.readsParam(e)) {
		children := slices.Clone(e.Children())
		for i, child := range children {
			children[i] = c.enclose(child)
		}
		return e.WithChildren(children)
	}
	at := slices.IndexFunc(c.outer, func(other Expr) bool { return Equal(e, other) })
	if at < 0 {
		at, c.outer = len(c.outer), append(c.outer, e)
	}
	return c.input(at)
}

func (c *closure) readsParam(e Expr) (reads bool) {
	EachColumn(e, func(read *Column) { reads = reads || slices.Contains(c.params, read) })
	return reads
}

func (l *lambda) Start(of *function.Env) (func(*column.Batch) (*column.Vector, error), error) {
	var env *Env
	if of != nil {
		env = &Env{Env: *of}
	}
	c := compiler{layout: l.inputs, env: env}
	root := c.compile(Bind(l.body, env))
	return func(b *column.Batch) (*column.Vector, error) {
		if err := of.Stopped(); err != nil { // long lists make many batches of one
			return nil, err
		}
		return root.eval(b, b.Live)
	}, c.err
}

func (l *lambda) Same(other function.Body) bool {
	o, ok := other.(*lambda)
	return ok && Equal(l.body, o.body)
}

func (l *lambda) String() string { return "lambda: " + String(l.body) }

func readsEnv(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Func.ReadsEnv
	})
}
