package parse

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// startsQuery reports whether a query that is not in parentheses comes next.
func (p *parser) startsQuery() bool {
	switch p.tok.key {
	case "SELECT", "FROM", "WITH", "TABLE", "DESCRIBE", "SUMMARIZE", "SHOW", "PIVOT", "UNPIVOT":
		return true
	}
	return p.isPhrase("VALUES", "(")
}

func (p *parser) parenthesizedQuery() *ast.Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) query() *ast.Query {
	outer := p.enter()
	q := p.queryWith(p.with())
	p.leave(outer)
	return q
}

func (p *parser) queryWith(with *ast.With) *ast.Query {
	q := p.queryAfter(p.simpleBody())
	if with == nil {
		return q
	}
	if q.With != nil {
		q = &ast.Query{Body: q}
	}
	q.Pos, q.With = with.Pos, with
	return q
}

// queryAfter parses the rest of a query whose first operand has been read.
func (p *parser) queryAfter(first ast.Body) *ast.Query {
	body := p.setOperations(p.setOperations(first, true), false)
	orderBy, limit := p.orderOf(p.repeatable), p.limit()
	q, ok := body.(*ast.Query)
	// Clauses after the parentheses belong to the query inside, where they can see its tables, unless it has its own.
	if !ok || orderBy != nil && q.OrderBy != nil || (orderBy != nil || limit != nil) && q.Limit != nil {
		q = &ast.Query{Pos: first.Position(), Body: body}
	}
	if orderBy != nil {
		q.OrderBy = orderBy
	}
	if limit != nil {
		q.Limit = limit
	}
	if s, ok := body.(*ast.Select); ok && s.Sample == nil {
		s.Sample = p.usingSample()
	}
	if p.is("FOR") {
		q.Lock = p.lockingClause()
	}
	return q
}

// setOperations parses a run of INTERSECTs, which bind more tightly, or else of UNIONs and EXCEPTs.
func (p *parser) setOperations(left ast.Body, intersections bool) ast.Body {
	var last *ast.SetOp
	for pick(intersections, p.is("INTERSECT"), p.is("UNION") || p.is("EXCEPT")) {
		op := ast.SetOpKind(p.tok.key)
		pos := p.next()
		all := p.accept("ALL")
		if !all {
			p.accept("DISTINCT")
		}
		byName := p.accept("BY", "NAME")
		right := p.simpleBody()
		if !intersections {
			right = p.setOperations(right, true)
		}
		if last == nil || last.Op != op || last.All != all || last.ByName != byName {
			p.wrap()
			last = &ast.SetOp{Pos: pos, Op: op, All: all, ByName: byName, Operands: []ast.Body{left}}
			left = last
		}
		last.Operands = append(last.Operands, right)
	}
	return left
}

func (p *parser) with() *ast.With {
	if !p.is("WITH") {
		return nil
	}
	w := &ast.With{Pos: p.next()}
	w.Recursive = p.accept("RECURSIVE")
	w.CTEs = list(p, func() *ast.CTE {
		cte := &ast.CTE{Name: p.nameOrString(), Columns: p.optionalNames()}
		if p.accept("USING", "KEY") {
			cte.Key = parenthesized(p, p.recursionKey)
		}
		p.expect("AS")
		// Whether to materialise is the optimizer's choice: the hint changes no answer.
		if !p.accept("NOT", "MATERIALIZED") {
			p.accept("MATERIALIZED")
		}
		cte.Query = p.parenthesizedQuery()
		return cte
	})
	return w
}

func (p *parser) recursionKey() ast.Ident {
	if p.peek().key == "(" {
		p.unsupported("an aggregate in USING KEY")
	}
	return p.name()
}

// simpleBody parses one operand of a set operation. SHOW, DESCRIBE, SUMMARIZE and PIVOT count as queries, so they can
// stand in FROM too.
func (p *parser) simpleBody() ast.Body {
	pos := p.pos()
	switch {
	case p.is("SELECT"), p.is("FROM"):
		return p.selectBody()
	case p.is("("):
		return p.parenthesizedQuery()
	case p.accept("VALUES"):
		return &ast.Values{Pos: pos, Rows: list(p, p.row)}
	case p.accept("TABLE"):
		return selectAll(pos, &ast.Table{ObjectName: p.objectName()})
	case p.is("DESCRIBE"), p.is("DESC"), p.is("SHOW"):
		return p.show()
	case p.accept("SUMMARIZE"):
		return &ast.Summarize{Pos: pos, Table: p.subject()}
	case p.accept("PIVOT"):
		return p.pivot(pos)
	case p.accept("UNPIVOT"):
		return p.unpivot(pos)
	}
	if word := p.word(); slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "MERGE", "COPY"}, word) {
		p.unsupported(word + " within a query")
	}
	p.expected("a query")
	return nil
}

func selectAll(pos ast.Pos, from ast.TableRef) *ast.Select {
	return &ast.Select{Pos: pos, Items: starItems(pos), From: []ast.TableRef{from}}
}

func starItems(pos ast.Pos) []ast.SelectItem { return []ast.SelectItem{{Expr: &ast.Star{Pos: pos}}} }

// subject parses what is described or summarised.
func (p *parser) subject() ast.TableRef {
	if p.accept("TABLE") || !p.startsQuery() {
		return p.tablePrimary()
	}
	return &ast.Derived{Pos: p.pos(), Query: p.query()}
}

func (p *parser) row() []ast.Expr {
	p.expect("(")
	row := p.exprList()
	p.expect(")")
	return row
}

// selectBody parses a SELECT up to its ORDER BY. As in DuckDB, FROM may come first, and alone means SELECT *. USING
// SAMPLE may follow FROM or come last.
func (p *parser) selectBody() *ast.Select {
	s := &ast.Select{Pos: p.pos()}
	s.From = p.tablesAfter("FROM")
	if p.accept("SELECT") {
		if s.Distinct = p.accept("DISTINCT"); !s.Distinct {
			p.accept("ALL")
		} else if p.accept("ON") {
			s.DistinctOn = p.row()
		}
		s.Items = list(p, p.selectItem)
	} else {
		s.Items = starItems(s.Pos)
	}
	if p.is("INTO") {
		panic(ast.ErrorAs(sqlstate.FeatureNotSupported, p.pos(), "SELECT INTO is not supported; use CREATE TABLE AS"))
	}
	if s.From == nil {
		s.From = p.tablesAfter("FROM")
	}
	s.Sample = p.usingSample()
	if p.accept("WHERE") {
		s.Where = p.condition()
	}
	s.GroupBy = p.groupBy()
	s.Having = p.exprAfter("HAVING")
	if p.accept("WINDOW") {
		s.Windows = list(p, p.namedWindow)
	}
	s.Qualify = p.exprAfter("QUALIFY")
	if s.Sample == nil {
		s.Sample = p.usingSample()
	}
	return s
}

func (p *parser) selectItem() ast.SelectItem {
	if p.tok.isName() && strings.HasPrefix(p.src[p.tok.end:], ":") && p.peek().key == ":" {
		alias := p.take().Name
		p.next()
		return ast.SelectItem{Alias: alias, Expr: p.repeatable()}
	}
	item := ast.SelectItem{Expr: p.repeatable()}
	if p.accept("AS") {
		item.Alias = p.labelOrString().Name
	} else if p.tok.isName() {
		if _, afterCall := item.Expr.(*ast.Call); afterCall && p.is("EXPORT_STATE") { // as an alias it would change the answer in silence
			p.unsupported("EXPORT_STATE")
		}
		p.bareAlias = p.tok
		item.Alias = p.take().Name
	}
	return item
}

func (p *parser) namedWindow() ast.NamedWindow {
	name := p.name()
	p.expect("AS")
	return ast.NamedWindow{Name: name, Window: p.window()}
}

func (p *parser) groupBy() *ast.GroupBy {
	if !p.is("GROUP") {
		return nil
	}
	g := &ast.GroupBy{Pos: p.next()}
	p.expect("BY")
	if g.All = p.acceptAny("ALL", "*"); !g.All {
		g.Items = list(p, p.grouping)
	}
	return g
}

func (p *parser) grouping() ast.Grouping {
	var g ast.Grouping
	switch {
	case p.accept("(", ")"):
		return g
	case p.isPhrase("ROLLUP", "("):
		g.Kind = ast.Rollup
	case p.isPhrase("CUBE", "("):
		g.Kind = ast.Cube
	case p.isPhrase("GROUPING", "SETS"):
		g.Kind = ast.GroupingSets
		p.next()
	default:
		return p.groupingExprs()
	}
	p.next()
	outer := p.enter()
	g.Items = parenthesized(p, pick(g.Kind == ast.GroupingSets, p.grouping, p.groupingExprs))
	p.leave(outer)
	return g
}

func (p *parser) groupingExprs() ast.Grouping {
	inParentheses := p.is("(")
	e := p.expr()
	if row, ok := e.(*ast.Call); ok && inParentheses && row.Name == "row" {
		return ast.Grouping{Exprs: row.Args}
	}
	return ast.Grouping{Exprs: []ast.Expr{e}}
}

func (p *parser) orderBy() []ast.OrderItem { return p.orderOf(p.expr) }

func (p *parser) orderOf(key func() ast.Expr) []ast.OrderItem {
	if !p.accept("ORDER") {
		return nil
	}
	p.expect("BY")
	if p.is("ALL") {
		return []ast.OrderItem{p.ordering(&ast.Star{Pos: p.next()})}
	}
	return list(p, func() ast.OrderItem { return p.ordering(key()) })
}

func (p *parser) orderItem() ast.OrderItem { return p.ordering(p.expr()) }

// storageOrderItem is orderItem for the order of a table's rows, which no dialect changes.
func (p *parser) storageOrderItem() ast.OrderItem {
	postgres := p.postgres
	p.postgres = false
	defer func() { p.postgres = postgres }()
	return p.orderItem()
}

func (p *parser) ordering(e ast.Expr) ast.OrderItem {
	item := ast.OrderItem{Expr: e}
	if p.accept("ASC") {
		item.Direction = ast.Ascending
	} else if p.accept("DESC") {
		item.Direction = ast.Descending
	}
	switch {
	case p.accept("NULLS", "FIRST"):
		item.Nulls = ast.NullsFirst
	case p.accept("NULLS", "LAST"):
		item.Nulls = ast.NullsLast
	case p.postgres && item.Direction == ast.Descending:
		item.Nulls = ast.NullsFirst
		p.translate(p.lastEnd, " NULLS FIRST")
	}
	return item
}

// limit parses LIMIT or FETCH, with an OFFSET before or after it. It returns nil if none of them comes next. In LIMIT
// 10 % x the sign is a remainder; with no operand after it, it is a percentage.
func (p *parser) limit() *ast.Limit {
	if !p.is("LIMIT") && !p.is("OFFSET") && !p.is("FETCH") {
		return nil
	}
	l := &ast.Limit{Pos: p.pos(), Offset: p.offset()}
	switch {
	case p.accept("LIMIT", "ALL"):
	case p.accept("LIMIT"):
		l.Count = p.expr()
		l.Percent = p.acceptAny("%", "PERCENT")
	case p.accept("FETCH", "FIRST"), p.accept("FETCH", "NEXT"):
		l.Count = &ast.Literal{Pos: l.Pos, Kind: ast.Integer, Text: "1"}
		if !p.acceptAny("ROW", "ROWS") {
			l.Count = p.primary()
			p.acceptAny("ROW", "ROWS")
		}
		p.expect("ONLY")
	}
	if l.Offset == nil {
		l.Offset = p.offset()
	}
	return l
}

func endsLimit(t token) bool {
	return t.kind == tokenEnd || t.key == ")" || t.key == ";" || t.key == "OFFSET"
}

func (p *parser) offset() ast.Expr {
	e := p.exprAfter("OFFSET")
	if e != nil {
		p.acceptAny("ROW", "ROWS")
	}
	return e
}
