package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// unpivot parses what follows UNPIVOT: t ON columns [INTO NAME name VALUE names].
func (p *parser) unpivot(pos ast.Pos) *ast.Unpivot {
	u := &ast.Unpivot{Pos: pos, Table: p.tablePrimary()}
	p.expect("ON")
	u.On = list(p, p.unpivotGroup)
	if p.accept("INTO") {
		p.expect("NAME")
		u.Name = p.labelText()
		if !p.accept("VALUES") {
			p.expect("VALUE")
		}
		if p.is("(") {
			u.Values = parenthesized(p, p.labelText)
		} else {
			u.Values = list(p, p.labelText)
		}
	}
	return u
}

// unpivoted parses the standard's form, t UNPIVOT [INCLUDE NULLS] (value FOR name IN (columns)).
func (p *parser) unpivoted(t ast.TableRef) ast.TableRef {
	u := &ast.Unpivot{Pos: p.next(), Table: t}
	if u.IncludeNulls = p.accept("INCLUDE", "NULLS"); !u.IncludeNulls {
		p.accept("EXCLUDE", "NULLS")
	}
	p.expect("(")
	u.Values = oneOrParenthesized(p, p.labelText)
	p.expect("FOR")
	u.Name = p.labelText()
	p.expect("IN")
	u.On = parenthesized(p, p.unpivotGroup)
	p.expect(")")
	return &ast.Derived{Pos: u.Pos, Query: &ast.Query{Pos: u.Pos, Body: u}, Alias: p.alias()}
}

func (p *parser) labelText() string { return p.labelOrString().Name }

func (p *parser) unpivotGroup() ast.UnpivotGroup {
	item := p.selectItem()
	if row, ok := item.Expr.(*ast.Call); ok && row.Name == "row" && row.Args != nil {
		return ast.UnpivotGroup{Exprs: row.Args, Alias: item.Alias}
	}
	return ast.UnpivotGroup{Exprs: []ast.Expr{item.Expr}, Alias: item.Alias}
}

func (p *parser) pivot(pos ast.Pos) *ast.Pivot {
	v := &ast.Pivot{Pos: pos, Table: p.tablePrimary()}
	if !p.is("USING") && !p.is("GROUP") {
		p.expect("ON")
		v.On = list(p, p.pivotKey)
	}
	if p.accept("USING") {
		v.Using = list(p, p.selectItem)
	}
	if p.accept("GROUP", "BY") {
		v.GroupBy = p.exprList()
	}
	return v
}

func (p *parser) pivotKey() ast.PivotKey {
	key := ast.PivotKey{Expr: p.exprAbove(precMatch)}
	if !p.accept("IN") {
		return key
	}
	if inside := (parser{src: p.src, tok: p.peek()}); inside.startsQuery() {
		key.Query = p.parenthesizedQuery()
	} else {
		key.Values = parenthesized(p, p.selectItem)
	}
	return key
}

// pivoted parses the standard's form, t PIVOT (aggregates FOR key IN (values) ...).
func (p *parser) pivoted(t ast.TableRef) ast.TableRef {
	v := &ast.Pivot{Pos: p.next(), Table: t}
	p.expect("(")
	v.Using = list(p, p.selectItem)
	p.expect("FOR")
	for len(v.On) == 0 || !p.is(")") && !p.is("GROUP") {
		v.On = append(v.On, p.pivotKey())
	}
	if p.accept("GROUP", "BY") {
		v.GroupBy = p.exprList()
	}
	p.expect(")")
	return &ast.Derived{Pos: v.Pos, Query: &ast.Query{Pos: v.Pos, Body: v}, Alias: p.alias()}
}
