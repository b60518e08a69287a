package parse

import (
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// precedence is how tightly an operator binds. The order is PostgreSQL's.
type precedence uint8

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs
	precCompare
	precMatch // BETWEEN, IN, LIKE
	precOther // ||, the bit operators and the arrows
	precAdd
	precMultiply
	precPower
	precZone
	precSign
	precPostfix
)

func (p *parser) expr() ast.Expr { return p.exprAbove(precNone) }

// exprAbove parses an expression whose operators all bind more tightly than floor.
func (p *parser) exprAbove(floor precedence) ast.Expr {
	outer := p.enter()
	e := p.prefixed()
	for prec := p.infixPrecedence(); prec > floor; prec = p.infixPrecedence() {
		p.wrap()
		e = p.infix(e, prec)
	}
	p.leave(outer)
	return e
}

func (p *parser) prefixed() ast.Expr {
	switch p.tok.key {
	case "NOT":
		return &ast.Unary{Pos: p.next(), Op: ast.Not, X: p.exprAbove(precNot)}
	case "+":
		return &ast.Unary{Pos: p.next(), Op: ast.Plus, X: p.exprAbove(precSign)}
	case "@":
		return call(p.next(), "abs", p.exprAbove(precOther))
	case "~":
		return &ast.Unary{Pos: p.next(), Op: ast.BitNot, X: p.exprAbove(precOther)}
	case "-":
		return negate(p.next(), p.exprAbove(precSign))
	}
	return p.primary()
}

// negate makes the sign part of a number, so that -2147483648 is an INTEGER although 2147483648 is not.
func negate(pos ast.Pos, x ast.Expr) ast.Expr {
	lit, ok := x.(*ast.Literal)
	if !ok || lit.Kind != ast.Integer && lit.Kind != ast.Decimal && lit.Kind != ast.Float {
		return &ast.Unary{Pos: pos, Op: ast.Negate, X: x}
	}
	text, negative := strings.CutPrefix(lit.Text, "-")
	if !negative {
		text = "-" + text
	}
	lit.Pos, lit.Text = pos, text
	return lit
}

// infixPrecedence returns the binding power of the current token as an infix or postfix operator, or precNone if it
// ends the expression. NOT and AT need one more token to tell.
func (p *parser) infixPrecedence() precedence {
	switch p.tok.key {
	case "OR":
		return precOr
	case "AND":
		return precAnd
	case "IS", "ISNULL", "NOTNULL":
		return precIs
	case "=", "==", "<>", "!=", "<", "<=", ">", ">=":
		return precCompare
	case "BETWEEN", "IN", "LIKE", "ILIKE", "SIMILAR", "GLOB", "~~~", "~~", "~~*", "!~~", "!~~*", "~", "!~", "~*", "!~*":
		return precMatch
	case "NOT":
		switch p.peek().key {
		case "BETWEEN", "IN", "LIKE", "ILIKE", "SIMILAR", "GLOB":
			return precMatch
		case "NULL":
			return precIs
		}
	case "||", "&", "|", "<<", ">>", "->", "->>", "^@", "&&", "@>", "<@", "<->", "<=>":
		return precOther
	case "+", "-":
		return precAdd
	case "*", "/", "//":
		return precMultiply
	case "%":
		if !endsLimit(p.peek()) {
			return precMultiply
		}
	case "^", "**":
		return precPower
	case "::", "[", ".", "COLLATE":
		return precPostfix
	case "":
		if p.isPhrase("AT", "TIME") {
			return precZone
		}
	}
	return precNone
}

func (p *parser) infix(left ast.Expr, prec precedence) ast.Expr {
	switch prec {
	case precOr, precAnd:
		return p.chain(left, prec)
	case precIs:
		return p.isTest(left)
	case precCompare:
		return p.comparison(left)
	case precMatch:
		if star, ok := left.(*ast.Star); ok {
			return p.starPattern(star)
		}
		return p.match(left)
	case precZone:
		pos := p.pos()
		p.expect("AT", "TIME", "ZONE")
		return call(pos, "timezone", p.exprAbove(precZone), left)
	case precPostfix:
		return p.postfix(left)
	default:
		op := p.binaryOp()
		return &ast.Binary{Pos: p.next(), Op: op, Left: left, Right: p.exprAbove(prec)}
	}
}

func (p *parser) binaryOp() ast.BinaryOp {
	switch p.tok.key {
	case "==":
		return ast.Eq
	case "<>":
		return ast.Ne
	}
	return ast.BinaryOp(p.tok.key)
}

func call(pos ast.Pos, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Pos: pos, Name: name, Args: args}
}

func negatedIf(not bool, e ast.Expr) ast.Expr {
	if not {
		return &ast.Unary{Pos: e.Position(), Op: ast.Not, X: e}
	}
	return e
}

func (p *parser) chain(first ast.Expr, prec precedence) ast.Expr {
	pos, op, base := p.pos(), p.tok.key, len(p.pending)
	p.push(first)
	for p.accept(op) {
		p.push(p.exprAbove(prec))
	}
	return &ast.Logic{Pos: pos, Op: ast.LogicOp(op), Args: p.pop(base)}
}

// isTest parses IS [NOT] NULL, UNKNOWN, TRUE, FALSE or DISTINCT FROM after x, and the spellings ISNULL, NOTNULL and NOT
// NULL.
func (p *parser) isTest(x ast.Expr) ast.Expr {
	pos := p.pos()
	switch {
	case p.accept("ISNULL"):
		return &ast.Unary{Pos: pos, Op: ast.IsNull, X: x}
	case p.accept("NOTNULL"), p.accept("NOT", "NULL"):
		return &ast.Unary{Pos: pos, Op: ast.IsNotNull, X: x}
	}
	p.expect("IS")
	not := p.accept("NOT")
	switch {
	case p.acceptAny("NULL", "UNKNOWN"):
		return &ast.Unary{Pos: pos, Op: pick(not, ast.IsNotNull, ast.IsNull), X: x}
	case p.accept("TRUE"):
		return &ast.Unary{Pos: pos, Op: pick(not, ast.IsNotTrue, ast.IsTrue), X: x}
	case p.accept("FALSE"):
		return &ast.Unary{Pos: pos, Op: pick(not, ast.IsNotFalse, ast.IsFalse), X: x}
	case !p.accept("DISTINCT", "FROM"):
		p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
	}
	e := &ast.Binary{Pos: pos, Op: pick(not, ast.NotDistinct, ast.Distinct), Left: x, Right: p.exprAbove(precIs)}
	if next := p.pos(); p.accept("IS", "DISTINCT") || p.accept("IS", "NOT", "DISTINCT") {
		p.failAt(next, "comparisons cannot be chained; combine them with AND")
	}
	return e
}

func pick[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}

func (p *parser) comparison(left ast.Expr) ast.Expr {
	op := p.binaryOp()
	pos := p.next()
	if all := p.is("ALL"); p.acceptAny("ALL", "ANY", "SOME") {
		return p.quantified(pos, left, op, all)
	}
	e := &ast.Binary{Pos: pos, Op: op, Left: left, Right: p.exprAbove(precCompare)}
	if p.infixPrecedence() == precCompare {
		p.failAt(p.pos(), "comparisons cannot be chained; combine them with AND")
	}
	return e
}

func (p *parser) quantified(pos ast.Pos, x ast.Expr, op ast.BinaryOp, all bool) ast.Expr {
	if !p.is("(") {
		p.expected(`"("`)
	}
	set := p.primary()
	if sub, ok := set.(*ast.Subquery); ok {
		return &ast.Quantified{Pos: pos, X: x, Op: op, All: all, Query: sub.Query}
	}
	if op != pick(all, ast.Ne, ast.Eq) {
		elements := &ast.Select{Pos: pos, Items: []ast.SelectItem{{Expr: call(pos, "unnest", set)}}}
		return &ast.Quantified{Pos: pos, X: x, Op: op, All: all, Query: &ast.Query{Pos: pos, Body: elements}}
	}
	return &ast.InList{Pos: pos, X: x, List: set, Not: all, Any: true}
}

// match parses [NOT] BETWEEN, IN, LIKE, ILIKE or SIMILAR TO after x, and the operators that spell LIKE and regular
// expressions. The latter become calls. BETWEEN's lower bound is parsed above AND, so that it stops there.
func (p *parser) match(x ast.Expr) ast.Expr {
	pos := p.pos()
	not := p.accept("NOT")
	op := p.tok.key
	p.next()
	not = not || op[0] == '!'
	switch op {
	case "BETWEEN":
		low := p.exprAbove(precNot)
		p.expect("AND")
		return &ast.Between{Pos: pos, X: x, Low: low, High: p.exprAbove(precMatch), Not: not}
	case "IN":
		return p.in(pos, x, not)
	case "SIMILAR":
		p.expect("TO")
		return negatedIf(not, call(pos, "regexp_full_match", x, p.exprAbove(precMatch)))
	case "GLOB", "~~~":
		return negatedIf(not, &ast.Binary{Pos: pos, Op: ast.Glob, Left: x, Right: p.exprAbove(precMatch)})
	case "~", "!~":
		return negatedIf(not, call(pos, "regexp_matches", x, p.exprAbove(precMatch)))
	case "~*", "!~*":
		return negatedIf(not, call(pos, "regexp_matches", x, p.exprAbove(precMatch), &ast.Literal{Pos: pos, Kind: ast.String, Text: "i"}))
	}
	e := &ast.Like{Pos: pos, X: x, Not: not, IgnoreCase: op == "ILIKE" || strings.HasSuffix(op, "*")}
	if all := p.is("ALL"); p.acceptAny("ALL", "ANY", "SOME") {
		return p.likeEach(e, all)
	}
	e.Pattern = p.exprAbove(precMatch)
	if p.accept("ESCAPE") {
		e.Escape = p.exprAbove(precMatch)
	}
	return e
}

// likeEach parses the patterns of LIKE ANY or LIKE ALL, which are a list or a query, and makes a subquery of the tests.
func (p *parser) likeEach(e *ast.Like, all bool) ast.Expr {
	if !p.is("(") {
		p.expected(`"("`)
	}
	// The names are such that nothing in e.X can have them.
	alias := ast.Alias{Name: "#patterns", Columns: []ast.Ident{{Pos: e.Pos, Name: "#pattern"}}}
	set := p.primary()
	var patterns ast.TableRef = &ast.TableFunc{Pos: e.Pos, Name: "unnest", Args: []ast.Expr{set}, Alias: alias}
	if sub, ok := set.(*ast.Subquery); ok {
		patterns = &ast.Derived{Pos: e.Pos, Query: sub.Query, Alias: alias, OneColumn: true}
	}
	e.Pattern = &ast.ColumnRef{Pos: e.Pos, Name: alias.Columns[0].Name}
	tests := &ast.Query{Pos: e.Pos, Body: &ast.Select{Pos: e.Pos, Items: []ast.SelectItem{{Expr: e}}, From: []ast.TableRef{patterns}}}
	return &ast.Quantified{Pos: e.Pos, X: &ast.Literal{Pos: e.Pos, Kind: ast.True}, Op: ast.Eq, All: all, Query: tests}
}

func (p *parser) in(pos ast.Pos, x ast.Expr, not bool) ast.Expr {
	if !p.is("(") {
		return &ast.InList{Pos: pos, X: x, List: p.exprAbove(precMatch), Not: not}
	}
	items, _, q := p.listOrQuery()
	if q != nil {
		return negatedIf(not, &ast.Quantified{Pos: pos, X: x, Op: ast.Eq, Query: q})
	}
	return &ast.In{Pos: pos, X: x, List: items, Not: not}
}

// listOrQuery parses parentheses around expressions or around a query. Which it is may show only after the first item,
// as in ((SELECT 1) UNION (SELECT 2)).
func (p *parser) listOrQuery() (items []ast.Expr, hasComma bool, q *ast.Query) {
	p.expect("(")
	if p.startsQuery() {
		q = p.query()
	} else {
		first := p.expr()
		if sub, ok := first.(*ast.Subquery); ok && !p.is(",") {
			q = p.queryAfter(sub.Query)
		} else {
			hasComma = p.is(",")
			items = p.exprListFrom(first)
		}
	}
	p.expect(")")
	return items, hasComma, q
}

func (p *parser) postfix(x ast.Expr) ast.Expr {
	op := p.tok.key
	pos := p.next()
	switch op {
	case "COLLATE":
		return p.collated(pos, x)
	case "::":
		return &ast.Cast{Pos: pos, X: x, Type: p.typeName()}
	case "[":
		return p.subscript(pos, x)
	}
	name := p.label()
	if p.is("(") {
		return p.call(name, x) // x.f(...) means f(x, ...)
	}
	return &ast.Field{Pos: name.Pos, X: x, Name: name.Name}
}

func (p *parser) subscript(pos ast.Pos, x ast.Expr) ast.Expr {
	var from, to, step ast.Expr
	if !p.is(":") {
		from = p.expr()
		if p.accept("]") {
			return &ast.Subscript{Pos: pos, X: x, Index: from}
		}
	}
	if !p.accept(":") {
		p.expected(`"]"`)
	}
	// A lone minus stands for no end, since two colons in a row would be a cast.
	hasStep := p.accept("-", ":")
	if !hasStep && !p.is("]") && !p.is(":") {
		to = p.expr()
	}
	if (hasStep || p.accept(":")) && !p.is("]") {
		step = p.expr()
	}
	p.expect("]")
	return &ast.Slice{Pos: pos, X: x, From: from, To: to, Step: step}
}
