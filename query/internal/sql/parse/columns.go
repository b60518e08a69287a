package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// repeatable parses an expression that may hold COLUMNS.
func (p *parser) repeatable() ast.Expr { return p.repeatableBy(p.expr) }

func (p *parser) repeatableBy(rule func() ast.Expr) ast.Expr {
	outer := p.columns
	p.columns = nil
	e := rule()
	if p.columns != nil {
		e = &ast.Repeated{Pos: e.Position(), X: e, Columns: p.columns}
	}
	p.columns = outer
	return e
}

func (p *parser) columnsCall(pos ast.Pos) ast.Expr {
	p.expect("(")
	c, outer := &ast.Columns{Pos: pos}, p.columns
	p.columns = nil
	if p.peek().key == "->" {
		c.Names = p.arrowLambda()
	} else {
		c.Names = p.expr()
	}
	switch inner := c.Names.(type) {
	case *ast.Star:
		c.Star, c.Names = inner, nil
	case *ast.Columns:
		if inner.Star != nil && inner.Names != nil { // COLUMNS(* LIKE pattern)
			c = inner
		}
	}
	p.expect(")")
	p.columns = outer
	return p.useColumns(c)
}

// starPattern parses the LIKE, ILIKE, GLOB or SIMILAR TO after a *, which keeps the columns whose names match.
func (p *parser) starPattern(star *ast.Star) ast.Expr {
	if star.Replace != nil || star.Rename != nil {
		p.unsupported("a pattern after a * with REPLACE or RENAME")
	}
	test := p.match(&ast.ColumnRef{Pos: star.Pos, Name: "name"})
	return p.useColumns(&ast.Columns{Pos: star.Pos, Star: star, Names: &ast.Lambda{Pos: star.Pos, Params: []string{"name"}, Body: test}})
}

// unpacked parses an expression that holds COLUMNS, and is to be spread over a list of arguments.
func (p *parser) unpacked(pos ast.Pos, rule func() ast.Expr) ast.Expr {
	repeated, ok := p.repeatableBy(rule).(*ast.Repeated)
	if !ok {
		p.failAt(pos, "UNPACK needs an expression with COLUMNS")
	}
	return &ast.Unpacked{Pos: pos, X: repeated}
}

// condition parses that of a WHERE. Each term of an AND may have a COLUMNS of its own.
func (p *parser) condition() ast.Expr {
	first := p.repeatableBy(func() ast.Expr { return p.exprAbove(precAnd) })
	terms, pos := []ast.Expr{first}, p.pos()
	for p.accept("AND") {
		terms = append(terms, p.repeatableBy(func() ast.Expr { return p.exprAbove(precAnd) }))
	}
	all := func() ast.Expr {
		if len(terms) == 1 {
			return terms[0]
		}
		return &ast.Logic{Pos: pos, Op: ast.And, Args: terms}
	}
	if !p.is("OR") {
		return all()
	}
	// The AND is only an operand, so its terms are repeated together with the rest.
	return p.repeatableBy(func() ast.Expr {
		for i, term := range terms {
			if repeated, ok := term.(*ast.Repeated); ok {
				terms[i] = repeated.X
				p.useColumns(repeated.Columns)
			}
		}
		return p.chain(all(), precOr)
	})
}

func (p *parser) useColumns(c *ast.Columns) ast.Expr {
	if p.columns != nil && ast.Format(p.columns) != ast.Format(c) {
		p.failAt(c.Pos, "one expression cannot hold two different uses of COLUMNS")
	}
	p.columns = c
	return c
}
