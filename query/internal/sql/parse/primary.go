package parse

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// primary parses an expression that no operator holds together.
func (p *parser) primary() ast.Expr {
	switch p.tok.kind {
	case tokenInteger:
		return p.literal(ast.Integer)
	case tokenDecimal:
		return p.literal(ast.Decimal)
	case tokenFloat:
		return p.literal(ast.Float)
	case tokenString:
		e := p.literal(ast.String)
		for p.tok.kind == tokenString && strings.Contains(p.src[p.lastEnd:p.tok.start], "\n") { // a string goes on in the next line
			e.Text += p.take().Name
		}
		return e
	case tokenParam:
		return p.typedParam(p.pos())
	}
	if p.tok.isName() {
		return p.named()
	}
	switch p.tok.key {
	case "NULL":
		return p.literal(ast.Null)
	case "TRUE":
		return p.literal(ast.True)
	case "FALSE":
		return p.literal(ast.False)
	case "DEFAULT":
		return &ast.Default{Pos: p.next()}
	case "(":
		return p.parenthesizedExpr()
	case "#":
		return &ast.Positional{Pos: p.next(), N: p.integer()}
	case "*":
		if p.isPhrase("*", "COLUMNS", "(") {
			return p.unpacked(p.next(), p.named)
		}
		return p.star(p.pos(), "")
	case "CASE":
		return p.caseExpr()
	case "CAST", "TRY_CAST":
		return p.cast()
	case "[", "ARRAY":
		return p.listLiteral()
	case "{":
		return p.structLiteral()
	case "LEFT", "RIGHT":
		if p.peek().key == "(" {
			return p.call(p.take())
		}
	case ":":
		if t := p.peek(); t.kind == tokenWord && t.start == p.tok.end {
			return p.typedParam(p.next())
		}
	}
	p.expected("an expression")
	return nil
}

func (p *parser) literal(kind ast.LiteralKind) *ast.Literal {
	postgres := p.tok.postgres
	id := p.take()
	return &ast.Literal{Pos: id.Pos, Kind: kind, Text: id.Name, Postgres: postgres}
}

func (p *parser) parenthesizedExpr() ast.Expr {
	if p.isPhrase("(", ")") {
		p.unsupported("a row of no values")
	}
	pos := p.pos()
	items, hasComma, q := p.listOrQuery()
	switch {
	case q != nil:
		return &ast.Subquery{Pos: pos, Query: q}
	case len(items) == 1 && !hasComma:
		return items[0]
	}
	return call(pos, "row", items...)
}

// named parses what starts with a name: a column, a call, or a literal after the name of its type.
func (p *parser) named() ast.Expr {
	first := p.tok
	id := p.take()
	switch {
	case first.is("INTERVAL") && p.startsIntervalCount():
		return p.interval(id.Pos)
	case p.is("(") && !p.sizesLiteral():
		if first.kind == tokenWord {
			if e := p.specialCall(id); e != nil {
				return e
			}
		}
		return p.call(id)
	case p.is("{") && first.is("MAP"):
		return p.mapLiteral(id.Pos)
	case first.is("LAMBDA") && p.tok.isName():
		return p.lambda(id.Pos)
	case p.tok.kind == tokenString, p.is("("), p.is("VARYING") && p.peek().kind == tokenString, p.isPhrase("WITH", "TIME"), p.isPhrase("WITHOUT", "TIME"):
		t := p.typeAfter(id)
		if p.tok.kind != tokenString {
			p.expected("a string")
		}
		return &ast.Cast{Pos: id.Pos, X: p.literal(ast.String), Type: t}
	}
	ref := &ast.ColumnRef{Pos: id.Pos, Name: id.Name}
	for p.accept(".") {
		if p.is("*") {
			return p.star(ref.Pos, ref.Name)
		}
		name := p.label()
		if p.is("(") {
			e := p.call(name, ref)
			e.Dotted = true
			return e
		}
		p.wrap()
		ref.Qualifier, ref.Name = append(ref.Qualifier, ref.Name), name.Name
	}
	return ref
}

// sizesLiteral reports whether the parentheses hold the sizes of a type before a string, as in DECIMAL(4, 2) '1.25'.
func (p *parser) sizesLiteral() bool {
	t := p.tok
	for range 2 {
		if t = scan(p.src, t.end); t.kind != tokenInteger {
			return false
		}
		if t = scan(p.src, t.end); t.key != "," {
			break
		}
	}
	return t.key == ")" && scan(p.src, t.end).kind == tokenString
}

func (p *parser) columnRef() *ast.ColumnRef {
	if p.tok.kind == tokenString {
		return &ast.ColumnRef{Pos: p.pos(), Name: p.take().Name}
	}
	ref := &ast.ColumnRef{Pos: p.pos(), Name: p.name().Name}
	for len(ref.Qualifier) < 2 && p.accept(".") {
		ref.Qualifier, ref.Name = append(ref.Qualifier, ref.Name), p.label().Name
	}
	return ref
}

func (p *parser) star(pos ast.Pos, table string) *ast.Star {
	p.expect("*")
	e := &ast.Star{Pos: pos, Table: table}
	if p.accept("EXCLUDE") || p.exceptsColumns() && p.accept("EXCEPT") {
		e.Exclude = oneOrParenthesized(p, p.columnRef)
	}
	if p.accept("REPLACE") {
		e.Replace = oneOrParenthesized(p, func() ast.SelectItem {
			value := p.expr()
			p.expect("AS")
			return ast.SelectItem{Expr: value, Alias: p.label().Name}
		})
	}
	if p.accept("RENAME") {
		e.Rename = oneOrParenthesized(p, func() ast.Rename {
			from := p.columnRef()
			p.expect("AS")
			return ast.Rename{From: from, To: p.label().Name}
		})
	}
	p.checkExclusions(e)
	return e
}

// exceptsColumns tells the EXCEPT that means EXCLUDE from the set operation.
func (p *parser) exceptsColumns() bool {
	if !p.is("EXCEPT") {
		return false
	}
	ahead := parser{src: p.src, tok: p.peek()}
	if ahead.is("(") {
		ahead.tok = ahead.peek()
	}
	return (ahead.tok.isName() || ahead.tok.kind == tokenString) && !ahead.startsQuery() && !ahead.isPhrase("BY", "NAME")
}

// checkExclusions refuses a * that edits a column which it excludes.
func (p *parser) checkExclusions(e *ast.Star) {
	excluded := make(map[string][]*ast.ColumnRef, len(e.Exclude))
	check := func(ref *ast.ColumnRef, clause string) {
		for _, other := range excluded[strings.ToLower(ref.Name)] {
			if ref.Qualifier == nil || other.Qualifier == nil || slices.EqualFunc(ref.Qualifier, other.Qualifier, strings.EqualFold) {
				p.failAt(ref.Pos, "column %q is in %s, but is already excluded", ref.Name, clause)
			}
		}
	}
	for _, ref := range e.Exclude {
		check(ref, "EXCLUDE")
		name := strings.ToLower(ref.Name)
		excluded[name] = append(excluded[name], ref)
	}
	for _, r := range e.Replace {
		check(&ast.ColumnRef{Pos: r.Expr.Position(), Name: r.Alias}, "REPLACE")
	}
	for _, r := range e.Rename {
		check(r.From, "RENAME")
	}
}

func (p *parser) caseExpr() ast.Expr {
	e := &ast.Case{Pos: p.next()}
	if !p.is("WHEN") {
		e.Operand = p.expr()
	}
	for len(e.Whens) == 0 || p.is("WHEN") {
		p.expect("WHEN")
		cond := p.expr()
		p.expect("THEN")
		e.Whens = append(e.Whens, ast.When{If: cond, Then: p.expr()})
	}
	e.Else = p.exprAfter("ELSE")
	p.expect("END")
	return e
}

// exprAfter parses key and an expression, if key comes next.
func (p *parser) exprAfter(key string) ast.Expr {
	if p.accept(key) {
		return p.expr()
	}
	return nil
}

func (p *parser) cast() ast.Expr {
	e := &ast.Cast{Try: p.is("TRY_CAST")}
	e.Pos = p.next()
	p.expect("(")
	e.X = p.expr()
	p.expect("AS")
	e.Type = p.typeName()
	p.expect(")")
	return e
}

// arrayOfQuery parses the rest of ARRAY(query), which lists the rows of the query's one column.
func (p *parser) arrayOfQuery(pos ast.Pos) ast.Expr {
	rows := &ast.Derived{Pos: pos, Query: p.parenthesizedQuery(), Alias: ast.Alias{Name: "rows", Columns: []ast.Ident{{Pos: pos, Name: "element"}}}}
	rows.OneColumn = true
	elements := call(pos, "coalesce", call(pos, "list", &ast.ColumnRef{Pos: pos, Name: "element"}), call(pos, "list_value"))
	body := &ast.Select{Pos: pos, Items: []ast.SelectItem{{Expr: elements}}, From: []ast.TableRef{rows}}
	return &ast.Subquery{Pos: pos, Query: &ast.Query{Pos: pos, Body: body}}
}

func (p *parser) listLiteral() ast.Expr {
	e := call(p.pos(), "list_value")
	if p.isPhrase("ARRAY", "(") {
		return p.arrayOfQuery(p.next())
	}
	p.accept("ARRAY")
	p.expect("[")
	if !p.is("]") {
		e.Args = p.exprList()
	}
	var result ast.Expr = e
	if len(e.Args) == 1 && p.accept("FOR") {
		result = p.comprehension(e.Pos, e.Args[0])
	}
	p.expect("]")
	return result
}

func (p *parser) structLiteral() ast.Expr {
	if p.isPhrase("{", "}") {
		p.unsupported("a struct of no fields")
	}
	e := call(p.next(), "struct_pack")
	e.Named = list(p, func() ast.Option {
		name := p.labelOrString()
		p.expect(":")
		return ast.Option{Name: name, Value: p.expr()}
	})
	p.expect("}")
	return e
}

func (p *parser) mapLiteral(pos ast.Pos) ast.Expr {
	keys, values := call(pos, "list_value"), call(pos, "list_value")
	p.expect("{")
	if !p.is("}") {
		values.Args = list(p, func() ast.Expr {
			keys.Args = append(keys.Args, p.expr())
			p.expect(":")
			return p.expr()
		})
	}
	p.expect("}")
	return call(pos, "map", keys, values)
}

func (p *parser) startsIntervalCount() bool {
	switch p.tok.kind {
	case tokenString, tokenInteger, tokenDecimal, tokenParam:
		return true
	}
	return p.is("(")
}

func (p *parser) interval(pos ast.Pos) ast.Expr {
	count := p.primary()
	if unit := intervalUnit(p.word()); unit != "" {
		p.next()
		if p.is("TO") {
			p.unsupported("an interval with a range of units")
		}
		return &ast.Interval{Pos: pos, Count: count, Unit: unit}
	}
	if lit, ok := count.(*ast.Literal); ok && lit.Kind != ast.String {
		p.expected("a unit of time")
	}
	return &ast.Cast{Pos: pos, X: count, Type: &ast.TypeName{Pos: pos, Name: "INTERVAL"}}
}

// intervalUnit returns the lower-case plural of an upper-case unit, or "" for any other word.
func intervalUnit(word string) string {
	switch singular := strings.TrimSuffix(word, "S"); singular {
	case "MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR", "DECADE":
		return strings.ToLower(singular) + "s"
	case "CENTURY", "CENTURIE":
		return "centuries"
	case "MILLENNIUM", "MILLENNIA":
		return "millennia"
	}
	return ""
}

func (p *parser) typeName() *ast.TypeName {
	if !p.tok.isName() && !p.is("UNION") {
		p.expected("a type")
	}
	outer := p.enter()
	first, schema := p.take(), ""
	if p.accept(".") {
		schema, first.Name = first.Name, p.label().Name
	}
	t := p.typeAfter(first)
	t.Schema = schema
	for p.accept("ARRAY") || p.is("[") {
		p.wrap()
		t = &ast.TypeName{Pos: t.Pos, Name: "LIST", Children: []ast.TypeField{{Type: t}}}
		if p.accept("[") && !p.accept("]") {
			t.Modifiers = []int{p.integer()}
			p.expect("]")
		}
	}
	p.leave(outer)
	return t
}

// typeAfter parses the rest of a type whose first word has been read.
func (p *parser) typeAfter(first ast.Ident) *ast.TypeName {
	t := &ast.TypeName{Pos: first.Pos, Name: first.Name}
	named := func(name string) bool { return strings.EqualFold(first.Name, name) }
	if named("DOUBLE") && p.is("PRECISION") || (named("CHARACTER") || named("CHAR")) && p.is("VARYING") {
		t.Name += " " + p.take().Name
	}
	switch {
	case named("ENUM"):
		t.Labels = p.enumLabels()
	case named("UNION"), named("TUPLE"):
		refuse(first.Pos, "the type "+strings.ToUpper(first.Name))
	case p.postgres && !p.is("(") && (named("NUMERIC") || named("DECIMAL")):
		start, _ := first.Offset()
		t.Name = ast.AnyNumeric
		p.translate(start, t.Name)
	case !p.is("("):
	case named("STRUCT"), named("ROW"):
		t.Children = parenthesized(p, func() ast.TypeField { return ast.TypeField{Name: p.label().Name, Type: p.typeName()} })
	case named("MAP"):
		t.Children = parenthesized(p, func() ast.TypeField { return ast.TypeField{Type: p.typeName()} })
	default:
		t.Modifiers = parenthesized(p, p.integer)
	}
	if p.accept("WITH", "TIME", "ZONE") {
		t.Name += " WITH TIME ZONE"
	}
	p.accept("WITHOUT", "TIME", "ZONE")
	return t
}
