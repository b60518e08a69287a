package ast

// FormatQuery returns q as SQL. The parts of a tree that have no SQL form are only sketched.
func FormatQuery(q *Query) string {
	var p printer
	p.query(q)
	return p.String()
}

func (p *printer) subquery(q *Query) {
	p.text("(")
	p.query(q)
	p.text(")")
}

func (p *printer) query(q *Query) {
	if q.With != nil {
		p.text("WITH ")
		p.textIf(q.With.Recursive, "RECURSIVE ")
		join(p, "", q.With.CTEs, func(c *CTE) {
			p.ident(c.Name)
			join(p, "(", c.Columns, p.ident, ")")
			join(p, " USING KEY (", c.Key, p.ident, ")")
			p.text(" AS ")
			p.subquery(c.Query)
		}, " ")
	}
	p.body(q.Body)
	join(p, " ORDER BY ", q.OrderBy, p.orderItem, "")
	if l := q.Limit; l != nil {
		p.clause(" LIMIT ", l.Count)
		p.textIf(l.Percent, " PERCENT")
		p.textIf(l.Tail, " FROM END")
		p.clause(" OFFSET ", l.Offset)
	}
	if q.Lock != nil {
		p.text(" FOR UPDATE")
		p.textIf(q.Lock.NoWait, " NOWAIT")
	}
}

func (p *printer) ident(id Ident) { p.text(QuoteName(id.Name)) }

// body writes a query without its WITH, ORDER BY and LIMIT. Each operand of a set operation gets parentheses.
func (p *printer) body(b Body) {
	switch b := b.(type) {
	case *Query:
		p.subquery(b)
	case *Select:
		p.selectBody(b)
	case *SetOp:
		for i, operand := range b.Operands {
			if i > 0 {
				p.text(" ", string(b.Op), " ")
				p.textIf(b.All, "ALL ")
				p.textIf(b.ByName, "BY NAME ")
			}
			q, ok := operand.(*Query)
			if !ok {
				q = &Query{Body: operand}
			}
			p.subquery(q)
		}
	case *Values:
		join(p, "VALUES ", b.Rows, func(row []Expr) { join(p, "(", row, p.expr, ")") }, "")
	case *Describe:
		p.text("DESCRIBE ")
		p.tableRef(b.Table)
	case *Summarize:
		p.text("SUMMARIZE ")
		p.tableRef(b.Table)
	case *ShowTables:
		p.text("SHOW TABLES")
		p.textIf(b.Schema.Name != "", " FROM "+QuoteName(b.Schema.Name))
	case *ShowCreate:
		p.text("SHOW CREATE ")
		p.textIf(b.Kind != "", string(b.Kind)+" ")
		p.tableRef(&Table{ObjectName: b.Name})
	case *Pivot:
		p.text("PIVOT ")
		p.tableRef(b.Table)
		join(p, " ON ", b.On, func(k PivotKey) {
			p.expr(k.Expr)
			join(p, " IN (", k.Values, p.selectItem, ")")
			if k.Query != nil {
				p.text(" IN ")
				p.subquery(k.Query)
			}
		}, "")
		join(p, " USING ", b.Using, p.selectItem, "")
		join(p, " GROUP BY ", b.GroupBy, p.expr, "")
	case *Unpivot:
		p.unpivot(b)
	}
}

func (p *printer) unpivot(u *Unpivot) {
	name := func(s string) { p.text(QuoteName(s)) }
	group := func(g UnpivotGroup) {
		p.grouping(Grouping{Exprs: g.Exprs})
		p.textIf(g.Alias != "", " AS "+QuoteName(g.Alias))
	}
	if u.IncludeNulls {
		p.text("SELECT * FROM ")
		p.tableRef(u.Table)
		join(p, " UNPIVOT INCLUDE NULLS ((", u.Values, name, ") FOR "+QuoteName(u.Name))
		join(p, " IN (", u.On, group, "))")
		return
	}
	p.text("UNPIVOT ")
	p.tableRef(u.Table)
	join(p, " ON ", u.On, group, "")
	join(p, " INTO NAME "+QuoteName(u.Name)+" VALUE (", u.Values, name, ")")
}

func (p *printer) selectBody(s *Select) {
	p.text("SELECT ")
	p.textIf(s.Distinct, "DISTINCT ")
	join(p, "ON (", s.DistinctOn, p.expr, ") ")
	join(p, "", s.Items, p.selectItem, "")
	join(p, " FROM ", s.From, p.tableRef, "")
	p.clause(" WHERE ", s.Where)
	if g := s.GroupBy; g != nil {
		p.textIf(g.All, " GROUP BY ALL")
		join(p, " GROUP BY ", g.Items, p.grouping, "")
	}
	p.clause(" HAVING ", s.Having)
	join(p, " WINDOW ", s.Windows, func(w NamedWindow) {
		p.text(QuoteName(w.Name.Name), " AS ")
		p.window(w.Window)
	}, "")
	p.clause(" QUALIFY ", s.Qualify)
	p.sample(" USING SAMPLE ", s.Sample)
}

func (p *printer) selectItem(item SelectItem) {
	p.expr(item.Expr)
	p.textIf(item.Alias != "", " AS "+QuoteName(item.Alias))
}

var groupingWords = [...]string{Rollup: "ROLLUP (", Cube: "CUBE (", GroupingSets: "GROUPING SETS ("}

func (p *printer) grouping(g Grouping) {
	if g.Kind != GroupExprs {
		join(p, groupingWords[g.Kind], g.Items, p.grouping, ")")
		return
	}
	p.textIf(len(g.Exprs) != 1, "(")
	join(p, "", g.Exprs, p.expr, "")
	p.textIf(len(g.Exprs) != 1, ")")
}

func (p *printer) sample(prefix string, s *Sample) {
	if s == nil {
		return
	}
	p.text(prefix)
	p.textIf(s.Method.Name != "", QuoteName(s.Method.Name))
	p.form("(%", s.Size)
	p.textIf(s.Percent, " PERCENT)")
	p.textIf(!s.Percent, " ROWS)")
	if s.Seed != nil {
		p.form(" REPEATABLE (%)", s.Seed)
	}
}

// tableRef writes an item of FROM. A Source has no SQL form, and shows its schema.
func (p *printer) tableRef(t TableRef) {
	switch t := t.(type) {
	case *Table:
		p.textIf(t.Schema != "", QuoteName(t.Schema)+".")
		p.text(QuoteName(t.Name))
		p.alias(t.Alias)
	case *File:
		p.text(QuoteString(t.Path))
		p.alias(t.Alias)
	case *Source:
		p.text("source(", t.Source.Schema().String(), ")")
		p.alias(t.Alias)
	case *TableFunc:
		p.textIf(t.Schema != "", QuoteName(t.Schema)+".")
		p.text(QuoteName(t.Name), "(")
		p.arguments(t.Args, t.Named)
		p.text(")")
		p.textIf(t.Ordinality, " WITH ORDINALITY")
		p.alias(t.Alias)
	case *Derived:
		p.subquery(t.Query)
		p.alias(t.Alias)
	case *Sampled:
		p.tableRef(t.Table)
		p.sample(" TABLESAMPLE ", t.Sample)
	case *Join:
		p.joinRef(t)
	}
}

var joinWords = [...]string{
	InnerJoin: "INNER", LeftJoin: "LEFT", RightJoin: "RIGHT", FullJoin: "FULL",
	SemiJoin: "SEMI", AntiJoin: "ANTI", CrossJoin: "CROSS", PositionalJoin: "POSITIONAL",
}

func (p *printer) joinRef(j *Join) {
	p.tableRef(j.Left)
	p.textIf(j.Natural, " NATURAL")
	p.textIf(j.AsOf, " ASOF")
	p.text(" ", joinWords[j.Kind], " JOIN ")
	_, nested := j.Right.(*Join)
	p.textIf(nested, "(")
	p.tableRef(j.Right)
	p.textIf(nested, ")")
	p.clause(" ON ", j.On)
	join(p, " USING (", j.Using, p.ident, ")")
	opening := " ON "
	if j.On != nil {
		opening = " AND "
	}
	join(p, opening, j.Pairs, func(pair JoinPair) { p.form("% = %", pair.Left, pair.Right) }, "")
	p.textIf(j.OnKeys, " ON PRIMARY KEYS")
}

func (p *printer) alias(a Alias) {
	p.textIf(a.Name != "", " AS "+QuoteName(a.Name))
	join(p, "(", a.Columns, p.ident, ")")
}
