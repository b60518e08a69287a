package expr

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/function"
)

// A Program evaluates expressions over batches, for one goroutine.
type Program struct {
	nodes []*node
	out   []*column.Vector
}

// Compile returns the program for expressions over batches whose columns are layout.
func Compile(exprs []Expr, layout []*Column, env *Env) (*Program, error) {
	c := compiler{layout: layout, env: env}
	p := &Program{nodes: c.all(exprs), out: make([]*column.Vector, len(exprs))}
	return p, c.err
}

// Eval returns a vector for each expression, valid until the next call while b is unchanged.
// Rows outside b.Live cause no error and hold safe elements.
func (p *Program) Eval(b *column.Batch) (_ []*column.Vector, err error) {
	if err := checkLength(b); err != nil {
		return nil, err
	}
	for i, n := range p.nodes {
		if p.out[i], err = n.eval(b, b.Live); err != nil {
			return nil, err
		}
	}
	return p.out, nil
}

func checkLength(b *column.Batch) error {
	if b.Len > function.MaxRows {
		return fmt.Errorf("a batch of %d rows is over the limit of %d", b.Len, function.MaxRows)
	}
	return nil
}

// CompileMatcher returns the test that a BOOLEAN expression is true, for one goroutine.
func CompileMatcher(e Expr, layout []*Column, env *Env) (column.Matcher, error) {
	c := compiler{layout: layout, env: env}
	return matcher{c.compile(e)}, c.err
}

type matcher struct{ root *node }

func (m matcher) Match(b *column.Batch, keep bitmap.Mask) error {
	if err := checkLength(b); err != nil {
		return err
	}
	return m.root.keep(b, keep, true)
}

// A compiler turns expressions into nodes in the order in which they will run. It does common subexpression
// elimination: an expression that is sure to have run already, on all the rows that reach the present one, is reused.
type compiler struct {
	layout []*Column
	env    *Env
	// computed has the nodes that will have run, on all the rows that reach the present one.
	computed []computed
	// positions indexes a long layout.
	positions map[ColumnID]int
	err       error
}

type computed struct {
	e    Expr
	node *node
}

// Searches of a list stop at this length, so that compiling takes linear time.
const maxSearch = 128

func (c *compiler) all(exprs []Expr) []*node {
	nodes := make([]*node, len(exprs))
	for i, e := range exprs {
		nodes[i] = c.compile(e)
	}
	return nodes
}

// conditional compiles expressions of which each but the first runs on only some of the rows of the one before.
func (c *compiler) conditional(exprs []Expr) []*node {
	first := c.compile(exprs[0])
	defer c.forget(len(c.computed))
	return slices.Insert(c.all(exprs[1:]), 0, first)
}

func (c *compiler) forget(from int) { c.computed = c.computed[:from] }

func (c *compiler) compile(e Expr) *node {
	switch e := e.(type) {
	case *Column:
		return &node{step: input(c.position(e))}
	case *Literal:
		return newConstant(e.Value)
	case *Param:
		v, err := c.env.param(e)
		c.fail(err)
		return newConstant(v)
	case *Tagged:
		return c.compile(e.X)
	}
	for _, earlier := range c.computed[max(0, len(c.computed)-maxSearch):] {
		if Equal(earlier.e, e) && !Volatile(e) {
			return earlier.node.again()
		}
	}
	n := &node{step: c.step(e)}
	c.computed = append(c.computed, computed{e, n})
	return n
}

func (c *compiler) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *compiler) position(wanted *Column) int {
	at := slices.IndexFunc(c.layout[:min(len(c.layout), maxSearch)], func(have *Column) bool { return have.ID == wanted.ID })
	if at >= 0 {
		return at
	}
	if c.positions == nil {
		c.positions = make(map[ColumnID]int, len(c.layout))
		for i, have := range c.layout {
			c.positions[have.ID] = i
		}
	}
	at, ok := c.positions[wanted.ID]
	if !ok {
		c.fail(fmt.Errorf("column %s is not available here", wanted.Name))
	}
	return at
}

func (c *compiler) step(e Expr) step {
	switch e := e.(type) {
	case *Call:
		return c.call(e.Func, c.all(e.Args)...)
	case *Logic:
		return &logic{or: e.Or, terms: c.conditional(e.Terms)}
	case *Case:
		return c.compileCase(e)
	case *Coalesce:
		return &coalesce{args: c.conditional(e.Args), merger: merger{t: e.Type()}}
	case *In:
		return c.in(e)
	}
	c.fail(fmt.Errorf("%s cannot be evaluated here", String(e)))
	return nil
}

func (c *compiler) call(f *function.Scalar, args ...*node) step {
	var fixed function.Fixed
	invariant := !f.Volatile
	for i, arg := range args {
		switch arg.step.(type) {
		case *constant:
			fixed |= 1 << i
		case *constantCall:
		default:
			invariant = false
		}
	}
	if c.env != nil {
		f = f.In(&c.env.Env)
	}
	s := &call{invoker: f.NewInvoker(fixed, c.env.functions()), not: f.Op == function.OpNot, args: args, vectors: make([]*column.Vector, len(args))}
	if invariant {
		return &constantCall{call: s}
	}
	return s
}

// in becomes the OR of one test against all the constants, and a comparison with each other item.
func (c *compiler) in(e *In) step {
	t, subject := e.Args[0].Type(), c.compile(e.Args[0])
	defer c.forget(len(c.computed))
	var members []column.Value
	var others []Expr
	for _, item := range e.Args[1:] {
		if literal, ok := item.(*Literal); ok && !literal.Value.IsNull() {
			members = append(members, literal.Value)
		} else {
			others = append(others, item)
		}
	}
	either := &logic{or: true}
	if len(members) > 0 {
		either.terms = append(either.terms, &node{step: c.call(function.InSet(t, members), subject)})
	}
	for _, item := range others {
		operand := subject
		if len(either.terms) > 0 {
			operand = subject.again()
		}
		either.terms = append(either.terms, &node{step: c.call(function.Comparison(function.OpEqual, t), operand, c.compile(item))})
	}
	if len(either.terms) == 1 {
		return either.terms[0].step
	}
	return either
}

func (c *compiler) compileCase(e *Case) step {
	parts, dict := codedResults(e)
	s := &caseStep{merger: merger{t: parts[1].Type()}, dict: dict}
	s.conditions = []*node{c.compile(parts[0])}
	defer c.forget(len(c.computed))
	for i := 1; i < len(parts); i++ {
		if i%2 == 0 && i < len(parts)-1 {
			s.conditions = append(s.conditions, c.compile(parts[i]))
			continue
		}
		before := len(c.computed)
		s.results = append(s.results, c.compile(parts[i]))
		c.forget(before)
	}
	return s
}

// codedResults returns the parts of a CASE. If all its results are literal strings, they are
// replaced by their codes in a new dictionary.
func codedResults(e *Case) ([]Expr, column.Dictionary) {
	if e.Type().Class() != column.ClassBytes {
		return e.Parts, nil
	}
	parts := slices.Clone(e.Parts)
	var entries []column.Value
	for i := 1; i <= len(parts); i += 2 {
		at := min(i, len(parts)-1)
		literal, ok := parts[at].(*Literal)
		if !ok {
			return e.Parts, nil
		}
		code := column.NullOf(column.BigInt)
		if !literal.Value.IsNull() {
			code, entries = column.NewInt(column.BigInt, int64(len(entries))), append(entries, literal.Value)
		}
		parts[at] = &Literal{Value: code}
	}
	if len(entries) == 0 {
		return e.Parts, nil
	}
	return parts, vecops.NewDictionary(vecops.NewDictionaryID(), column.VectorOf(e.Type(), entries...))
}
