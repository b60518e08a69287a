package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// merge parses MERGE INTO table USING source {ON condition | USING (names)} WHEN ... [RETURNING ...].
func (p *parser) merge(with *ast.With) *ast.Merge {
	s := &ast.Merge{Pos: p.next(), With: with}
	p.expect("INTO")
	s.Table = p.target()
	p.expect("USING")
	s.Source = p.tableRef()
	var condition ast.Join
	p.joinCondition(&condition)
	s.On, s.Using = condition.On, condition.Using
	for more := true; more; more = p.is("WHEN") {
		s.Clauses = append(s.Clauses, p.mergeClause())
	}
	s.Returning = p.returning()
	return s
}

func (p *parser) mergeClause() *ast.MergeClause {
	c := &ast.MergeClause{Pos: p.pos()}
	p.expect("WHEN")
	switch {
	case p.accept("MATCHED"):
		c.Match = ast.Matched
	case p.accept("NOT", "MATCHED", "BY", "SOURCE"):
		c.Match = ast.TargetOnly
	case p.accept("NOT", "MATCHED"):
		c.Match = ast.SourceOnly
		p.accept("BY", "TARGET")
	default:
		p.expected("MATCHED or NOT MATCHED")
	}
	c.Condition = p.exprAfter("AND")
	p.expect("THEN")
	p.mergeAction(c)
	return c
}

func (p *parser) mergeAction(c *ast.MergeClause) {
	switch {
	case p.accept("DELETE"):
		c.Action = ast.MergeDelete
	case p.accept("DO", "NOTHING"):
		c.Action = ast.MergeNothing
	case p.accept("ERROR"):
		c.Action = ast.MergeError
		if !p.is("WHEN") && !p.is("RETURNING") && !p.is(";") && p.tok.kind != tokenEnd {
			c.Message = p.expr()
		}
	case p.accept("UPDATE"):
		c.Action = ast.MergeUpdate
		if p.accept("SET", "*") || !p.is("SET") {
			p.wholeSourceRow(c)
		} else {
			c.Set = p.assignments()
		}
	case p.accept("INSERT"):
		c.Action = ast.MergeInsert
		if p.is("(") || p.is("VALUES") {
			c.Columns = p.optionalNames()
			p.expect("VALUES")
			c.Values = p.row()
		} else if !p.accept("DEFAULT", "VALUES") {
			p.wholeSourceRow(c)
			p.accept("*")
		}
	default:
		p.expected("UPDATE, INSERT, DELETE, DO NOTHING or ERROR")
	}
}

func (p *parser) wholeSourceRow(c *ast.MergeClause) {
	if c.Whole, c.ByName = true, p.accept("BY", "NAME"); !c.ByName {
		p.accept("BY", "POSITION")
	}
}
