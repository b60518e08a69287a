package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// storedExpr parses an expression whose text is kept in the catalog.
func (p *parser) storedExpr(what string) *ast.Stored {
	e, text := stored(p, what, p.expr)
	return &ast.Stored{Expr: e, Text: text}
}

func (p *parser) storedInParentheses(what string) *ast.Stored {
	p.expect("(")
	e := p.storedExpr(what)
	p.expect(")")
	return e
}

// generated parses the (expression) [VIRTUAL | STORED] of a generated column.
func (p *parser) generated(c *ast.ColumnDef) {
	if c.Generated != nil {
		p.failAt(p.pos(), "column %q is generated twice", c.Name.Name)
	}
	c.Generated = p.storedInParentheses("a generated column")
	if c.Stored = p.accept("STORED"); !c.Stored {
		p.accept("VIRTUAL")
	}
}

// references parses REFERENCES table [(columns)] [MATCH SIMPLE] [ON DELETE action] [ON UPDATE action].
func (p *parser) references() *ast.References {
	p.expect("REFERENCES")
	return p.parent()
}

// References parses what follows that word in a foreign key.
func References(text string) (*ast.References, error) { return run(text, (*parser).parent) }

func (p *parser) parent() *ast.References {
	r := &ast.References{Table: p.objectName(), Columns: p.optionalNames()}
	if !p.accept("MATCH", "SIMPLE") && p.is("MATCH") {
		p.unsupported("MATCH FULL or PARTIAL")
	}
	for {
		switch pos := p.pos(); {
		case p.accept("ON", "DELETE"):
			r.OnDelete = p.referentialAction()
		case p.accept("ON", "UPDATE"):
			if p.referentialAction() >= ast.Cascade {
				refuse(pos, "ON UPDATE with CASCADE or SET NULL")
			}
		case !p.accept("NOT", "DEFERRABLE") && !p.accept("INITIALLY", "IMMEDIATE"):
			return r
		}
	}
}

func (p *parser) referentialAction() ast.ReferentialAction {
	switch {
	case p.accept("RESTRICT"):
		return ast.Restrict
	case p.accept("CASCADE"):
		return ast.Cascade
	case p.accept("SET", "NULL"):
		return ast.SetNull
	case p.isPhrase("SET", "DEFAULT"):
		p.unsupported("SET DEFAULT in a foreign key")
	case !p.accept("NO", "ACTION"):
		p.expected("NO ACTION, RESTRICT, CASCADE or SET NULL")
	}
	return ast.NoAction
}

// createIndex parses ON table [USING method] (keys) [WHERE condition].
func (p *parser) createIndex(c ast.Creation, unique bool) *ast.CreateIndex {
	p.expect("ON")
	s := &ast.CreateIndex{Creation: c, Unique: unique, Table: p.objectName()}
	if p.accept("USING") {
		s.Method = p.label()
	}
	s.Keys = parenthesized(p, func() *ast.Stored {
		key := p.storedExpr("an index")
		p.acceptAny("ASC", "DESC") // no index here keeps an order
		if p.accept("NULLS") && !p.acceptAny("FIRST", "LAST") {
			p.expected("FIRST or LAST")
		}
		return key
	})
	if p.is("WITH") {
		p.unsupported("an option of an index")
	}
	if p.accept("WHERE") {
		s.Where = p.storedExpr("an index")
	}
	return s
}
