package parse

import (
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// lambda parses what follows the word LAMBDA.
func (p *parser) lambda(pos ast.Pos) ast.Expr {
	params := p.parameters()
	p.expect(":")
	return &ast.Lambda{Pos: pos, Params: params, Body: p.expr()}
}

func (p *parser) parameters() []string { return list(p, func() string { return p.name().Name }) }

// arrowLambda parses an argument that must be a lambda. Only there do x -> body and (x, i) -> body spell one, since
// elsewhere the arrow reads JSON.
func (p *parser) arrowLambda() ast.Expr {
	e := &ast.Lambda{Pos: p.pos()}
	switch {
	case p.tok.isName() && p.peek().key == "->":
		e.Params = []string{p.name().Name}
	case p.is("(") && !strings.EqualFold(p.peek().text, "lambda"):
		p.next()
		e.Params = p.parameters()
		p.expect(")")
	default:
		return p.expr()
	}
	p.expect("->")
	e.Body = p.expr()
	return e
}

// comprehension parses the rest of [result FOR x, i IN list IF condition].
func (p *parser) comprehension(pos ast.Pos, result ast.Expr) ast.Expr {
	params := p.parameters()
	p.expect("IN")
	elements := p.expr()
	apply := func(function string, list, body ast.Expr, params ...string) ast.Expr {
		return call(pos, function, list, &ast.Lambda{Pos: pos, Params: params, Body: body})
	}
	condition := p.exprAfter("IF")
	switch {
	case condition == nil:
		return apply("list_apply", elements, result, params...)
	case len(params) == 1:
		return apply("list_apply", apply("list_filter", elements, condition, params...), result, params...)
	}
	// Filtering first would change the positions, so each element gives a list of one result, or NULL.
	chosen := &ast.Case{Pos: pos, Whens: []ast.When{{If: condition, Then: call(pos, "list_value", result)}}}
	return call(pos, "flatten", apply("list_apply", elements, chosen, params...))
}
