package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// tablesAfter parses key and a list of tables, if key comes next.
func (p *parser) tablesAfter(key string) []ast.TableRef {
	if !p.accept(key) {
		return nil
	}
	outer := p.enter()
	tables := list(p, func() ast.TableRef {
		p.wrap() // the list becomes a chain of joins
		return p.tableRef()
	})
	p.leave(outer)
	return tables
}

func (p *parser) tableRef() ast.TableRef {
	outer := p.enter()
	t := p.joinsAfter(p.tablePrimary())
	p.leave(outer)
	return t
}

func (p *parser) startsJoin() bool {
	switch p.tok.key {
	case "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "SEMI", "ANTI", "ASOF", "POSITIONAL":
		return true
	}
	return false
}

func (p *parser) joinsAfter(left ast.TableRef) ast.TableRef {
	for p.startsJoin() {
		p.wrap()
		j := &ast.Join{Pos: p.pos(), Left: left}
		if j.AsOf = p.accept("ASOF"); !j.AsOf {
			j.Natural = p.accept("NATURAL")
		}
		if j.Kind = p.joinKind(); j.Kind == ast.PositionalJoin && (j.Natural || j.AsOf) {
			p.failAt(j.Pos, "a POSITIONAL join cannot be NATURAL or ASOF")
		}
		if j.Natural || j.Kind == ast.CrossJoin || j.Kind == ast.PositionalJoin {
			j.Right = p.tablePrimary()
		} else {
			// The condition is still to come, so any join before it is part of the right side.
			j.Right = p.tableRef()
			p.joinCondition(j)
		}
		left = j
	}
	return left
}

var joinKinds = map[string]ast.JoinKind{
	"INNER": ast.InnerJoin, "LEFT": ast.LeftJoin, "RIGHT": ast.RightJoin, "FULL": ast.FullJoin,
	"SEMI": ast.SemiJoin, "ANTI": ast.AntiJoin, "CROSS": ast.CrossJoin, "POSITIONAL": ast.PositionalJoin,
}

func (p *parser) joinKind() ast.JoinKind {
	kind, written := joinKinds[p.tok.key]
	if written {
		p.next()
	}
	if kind == ast.LeftJoin || kind == ast.RightJoin || kind == ast.FullJoin {
		p.accept("OUTER")
	}
	p.expect("JOIN")
	return kind
}

func (p *parser) joinCondition(j *ast.Join) {
	switch {
	case p.accept("ON"):
		j.On = p.expr()
	case p.accept("USING"):
		j.Using = parenthesized(p, p.name)
	default:
		p.expected("ON or USING")
	}
}

// tablePrimary parses one operand of a join, with its TABLESAMPLE, UNPIVOT and PIVOT. The word LATERAL is skipped,
// since every item may read those to its left.
func (p *parser) tablePrimary() ast.TableRef {
	p.accept("LATERAL")
	var t ast.TableRef
	switch pos := p.pos(); {
	case p.tok.isName() && p.peek().key == ":":
		return p.prefixAliased()
	case p.is("("):
		t = p.parenthesizedTable()
	case p.tok.kind == tokenString:
		t = &ast.File{Pos: pos, Path: p.take().Name, Alias: p.alias()}
	case p.isPhrase("VALUES", "("):
		t = &ast.Derived{Pos: pos, Query: &ast.Query{Pos: pos, Body: p.simpleBody()}, Alias: p.alias()}
	case p.isPhrase("GLOB", "("): // reserved, for the operator
		t = p.tableFunc(ast.ObjectName{Pos: pos, Name: p.take().Name})
	case !p.tok.isLabel():
		p.expected("a table")
	default:
		if name := p.objectName(); p.is("(") {
			t = p.tableFunc(name)
		} else {
			t = &ast.Table{ObjectName: name, Alias: p.alias()}
		}
	}
	if p.is("TABLESAMPLE") {
		t = &ast.Sampled{Pos: p.next(), Table: t, Sample: p.sample()}
	}
	if p.is("UNPIVOT") {
		t = p.unpivoted(t)
	}
	if p.is("PIVOT") {
		t = p.pivoted(t)
	}
	return t
}

// parenthesizedTable parses a query or a join in parentheses. Which it is may show only after the first item.
func (p *parser) parenthesizedTable() ast.TableRef {
	pos := p.next()
	var q *ast.Query
	if p.startsQuery() {
		q = p.query()
	} else {
		t := p.tableRef()
		if d, ok := t.(*ast.Derived); ok && d.Alias.Name == "" {
			q = p.queryAfter(d.Query)
		} else if p.is(")") && !startsAlias(p.peek()) {
			p.next()
			return t
		} else {
			q = &ast.Query{Pos: pos, Body: selectAll(pos, t)}
		}
	}
	p.expect(")")
	return &ast.Derived{Pos: pos, Query: q, Alias: p.alias()}
}

// prefixAliased parses alias: table.
func (p *parser) prefixAliased() ast.TableRef {
	outer, alias := p.enter(), p.take()
	p.next()
	rows := &ast.Query{Pos: alias.Pos, Body: selectAll(alias.Pos, p.tablePrimary())}
	p.leave(outer)
	return &ast.Derived{Pos: alias.Pos, Query: rows, Alias: ast.Alias{Name: alias.Name}}
}

func startsAlias(t token) bool { return t.key == "AS" || t.isName() }

func (p *parser) alias() ast.Alias {
	if !startsAlias(p.tok) {
		return ast.Alias{}
	}
	if p.isPhrase("AT", "(") && scan(p.src, scan(p.src, p.peek().end).end).key == "=>" {
		p.unsupported("time travel with AT")
	}
	if !p.accept("AS") {
		p.bareAlias = p.tok
	}
	alias := ast.Alias{Name: p.nameOrString().Name}
	if p.is("(") {
		alias.Columns = parenthesized(p, p.nameOrString)
	}
	return alias
}

func (p *parser) tableFunc(name ast.ObjectName) *ast.TableFunc {
	f := &ast.TableFunc{Pos: name.Pos, Schema: name.Schema, Name: name.Name}
	p.expect("(")
	for more := !p.is(")"); more; more = p.accept(",") && !p.is(")") {
		switch {
		case p.startsNamedArgument() || p.tok.isLabel() && p.peek().key == "=":
			option := p.take()
			p.next()
			f.Named = append(f.Named, ast.Option{Name: option, Value: p.expr()})
		case f.Named != nil:
			p.failAt(p.pos(), "an argument without a name cannot follow a named one")
		default:
			f.Args = append(f.Args, p.expr())
		}
	}
	p.expect(")")
	f.Ordinality = p.accept("WITH", "ORDINALITY")
	f.Alias = p.alias()
	return f
}

func (p *parser) usingSample() *ast.Sample {
	if !p.accept("USING", "SAMPLE") {
		return nil
	}
	return p.sample()
}

// sample parses size [(method [, seed])] or [method](size), and then [REPEATABLE (seed)].
func (p *parser) sample() *ast.Sample {
	s := &ast.Sample{Pos: p.pos()}
	if p.tok.isName() {
		s.Method = p.take()
	}
	inParentheses := p.accept("(")
	s.Size = p.primary()
	if s.Percent = p.acceptAny("%", "PERCENT"); !s.Percent {
		p.accept("ROWS")
	}
	if inParentheses {
		p.expect(")")
	} else if p.accept("(") {
		s.Method, s.Seed = p.name(), p.exprAfter(",")
		p.expect(")")
	}
	if p.accept("REPEATABLE", "(") {
		s.Seed = p.expr()
		p.expect(")")
	}
	return s
}
