package parse

import (
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// specialCall parses a call whose arguments are set apart by words. It returns nil if name has no such form.
func (p *parser) specialCall(name ast.Ident) ast.Expr {
	var form func(*parser, *ast.Call)
	switch is := func(s string) bool { return len(s) == len(name.Name) && strings.EqualFold(s, name.Name) }; {
	case is("exists"):
		return &ast.Exists{Pos: name.Pos, Query: p.parenthesizedQuery()}
	case is("columns"):
		return p.columnsCall(name.Pos)
	case is("unpack"):
		return p.unpacked(name.Pos, p.parenthesizedExpr)
	case is("overlay"):
		form = (*parser).overlayArguments
	case is("extract"):
		form = (*parser).extractArguments
	case is("substring"):
		form = (*parser).substringArguments
	case is("position"):
		form = (*parser).positionArguments
	case is("trim"):
		form = (*parser).trimArguments
	default:
		return nil
	}
	e := call(name.Pos, name.Name)
	p.expect("(")
	form(p, e)
	p.expect(")")
	return e
}

func (p *parser) extractArguments(e *ast.Call) {
	if p.tok.kind == tokenWord {
		p.tok.text = p.word()
	} else if p.tok.kind != tokenString {
		p.expected("a part of a date")
	}
	part := p.literal(ast.String)
	if !p.accept(",") {
		p.expect("FROM")
	}
	e.Name, e.Args = "date_part", []ast.Expr{part, p.expr()}
}

func (p *parser) substringArguments(e *ast.Call) {
	e.Args = p.exprList()
	if len(e.Args) > 1 {
		return
	}
	from, length := p.exprAfter("FROM"), p.exprAfter("FOR")
	if from == nil {
		if from = p.exprAfter("FROM"); from == nil && length != nil {
			from = &ast.Literal{Pos: e.Pos, Kind: ast.Integer, Text: "1"}
		}
	}
	for _, arg := range []ast.Expr{from, length} {
		if arg != nil {
			e.Args = append(e.Args, arg)
		}
	}
}

func (p *parser) overlayArguments(e *ast.Call) {
	if e.Args = p.exprList(); len(e.Args) > 1 {
		return
	}
	p.expect("PLACING")
	e.Args = append(e.Args, p.expr())
	p.expect("FROM")
	if e.Args = append(e.Args, p.expr()); p.accept("FOR") {
		e.Args = append(e.Args, p.expr())
	}
}

func (p *parser) positionArguments(e *ast.Call) {
	first := p.exprAbove(precMatch)
	if p.accept("IN") {
		e.Args = []ast.Expr{p.expr(), first}
	} else {
		e.Args = p.exprListFrom(first)
	}
}

func (p *parser) trimArguments(e *ast.Call) {
	switch {
	case p.accept("LEADING"):
		e.Name = "ltrim"
	case p.accept("TRAILING"):
		e.Name = "rtrim"
	default:
		p.accept("BOTH")
	}
	if !p.is("FROM") {
		e.Args = p.exprList()
	}
	if p.accept("FROM") {
		e.Args = append(p.exprList(), e.Args...)
	}
}

// call parses the arguments that follow those given, and what may come after them.
func (p *parser) call(name ast.Ident, given ...ast.Expr) *ast.Call {
	e := call(name.Pos, name.Name)
	p.expect("(")
	if e.Distinct = p.accept("DISTINCT"); !e.Distinct {
		p.accept("ALL")
	}
	if e.Star = p.isPhrase("*", ")"); e.Star {
		p.next()
	}
	e.Args, e.Named = p.arguments(ast.LambdaUseOf(name.Name) != ast.NoLambda, given...)
	p.nullTreatment(e)
	e.OrderBy = p.orderBy()
	p.nullTreatment(e)
	p.expect(")")
	if p.isPhrase("WITHIN", "GROUP") && e.OrderBy == nil {
		p.expect("WITHIN", "GROUP", "(", "ORDER", "BY")
		e.OrderBy, e.WithinGroup = list(p, p.orderItem), true
		p.expect(")")
	}
	if p.accept("FILTER", "(") {
		p.accept("WHERE")
		e.Filter = p.expr()
		p.expect(")")
	}
	p.nullTreatment(e)
	if p.accept("OVER") {
		e.Over = p.window()
	}
	return e
}

func (p *parser) nullTreatment(e *ast.Call) {
	if p.accept("IGNORE", "NULLS") {
		e.IgnoreNulls = true
	}
	p.accept("RESPECT", "NULLS")
}

func (p *parser) arguments(takesLambda bool, given ...ast.Expr) (args []ast.Expr, named []ast.Option) {
	base := len(p.pending)
	p.pending = append(p.pending, given...)
	for more := !p.is(")") && !p.is("ORDER"); more; more = p.accept(",") && !p.is(")") {
		switch {
		case p.startsNamedArgument():
			name := p.take()
			p.next()
			named = append(named, ast.Option{Name: name, Value: p.expr()})
		case named != nil:
			p.failAt(p.pos(), "an argument without a name cannot follow a named one")
		case takesLambda && len(p.pending) == base+1:
			p.push(p.arrowLambda())
		default:
			p.push(p.expr())
		}
	}
	return p.pop(base), named
}

func (p *parser) startsNamedArgument() bool {
	if !p.tok.isLabel() {
		return false
	}
	key := p.peek().key
	return key == ":=" || key == "=>"
}

func (p *parser) window() *ast.Window {
	w := &ast.Window{Pos: p.pos()}
	if !p.accept("(") {
		w.Base = p.name()
		return w
	}
	if p.tok.isName() && !p.is("PARTITION") && !p.startsFrame() {
		w.Base = p.take()
	}
	if p.accept("PARTITION") {
		p.expect("BY")
		w.PartitionBy = p.exprList()
	}
	w.OrderBy = p.orderBy()
	if p.startsFrame() {
		w.Frame = p.frame()
	}
	p.expect(")")
	return w
}

func (p *parser) startsFrame() bool { return p.is("ROWS") || p.is("RANGE") || p.is("GROUPS") }

func (p *parser) frame() *ast.Frame {
	f := &ast.Frame{Unit: ast.FrameUnit(p.word()), End: ast.Bound{Kind: ast.CurrentRow}}
	f.Pos = p.next()
	between := p.accept("BETWEEN")
	f.Start = p.bound()
	if between {
		p.expect("AND")
		f.End = p.bound()
	}
	if !p.accept("EXCLUDE") {
		return f
	}
	switch {
	case p.accept("CURRENT", "ROW"):
		f.Exclude = "CURRENT ROW"
	case p.is("GROUP"), p.is("TIES"):
		f.Exclude = p.word()
		p.next()
	default:
		p.expect("NO", "OTHERS")
	}
	return f
}

func (p *parser) bound() ast.Bound {
	switch {
	case p.accept("UNBOUNDED", "PRECEDING"):
		return ast.Bound{Kind: ast.UnboundedPreceding}
	case p.accept("UNBOUNDED", "FOLLOWING"):
		return ast.Bound{Kind: ast.UnboundedFollowing}
	case p.accept("CURRENT", "ROW"):
		return ast.Bound{Kind: ast.CurrentRow}
	}
	b := ast.Bound{Kind: ast.Preceding, Offset: p.expr()}
	if p.accept("FOLLOWING") {
		b.Kind = ast.Following
	} else if !p.accept("PRECEDING") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return b
}
