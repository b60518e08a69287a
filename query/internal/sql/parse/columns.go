package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// repeatable parses an expression that may hold COLUMNS.
func (p *parser) repeatable() ast.Expr {
	outer := p.columns
	p.columns = nil
	e := p.expr()
	if p.columns != nil {
		e = &ast.Repeated{Pos: e.Position(), X: e, Columns: p.columns}
	}
	p.columns = outer
	return e
}

func (p *parser) columnsCall(pos ast.Pos) ast.Expr {
	p.expect("(")
	c := &ast.Columns{Pos: pos, Names: p.expr()}
	if star, ok := c.Names.(*ast.Star); ok {
		c.Star, c.Names = star, nil
	}
	p.expect(")")
	if p.columns != nil && ast.Format(p.columns) != ast.Format(c) {
		p.failAt(pos, "one expression cannot hold two different uses of COLUMNS")
	}
	p.columns = c
	return c
}
