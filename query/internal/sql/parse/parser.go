package parse

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

type parser struct {
	// columns is the COLUMNS of the expression being parsed, if it has one.
	columns *ast.Columns

	// ctx, unless nil, is looked at after every so many tokens.
	ctx    context.Context
	tokens int

	src     string
	tok     token
	lastEnd int // where the token before tok ended
	params  params
	// postgres says that the text is in PostgreSQL's dialect. translations has what that changed, in order.
	postgres     bool
	translations []translation
	// bareAlias is the latest alias that had no AS before it.
	bareAlias token

	// depth is the level of the node being parsed, and peak the deepest level in what has been parsed of it.
	depth, peak int

	// pending is a stack of the items of unfinished lists, so that each list is allocated once, at its size.
	pending      []ast.Expr
	pendingSpace [8]ast.Expr
}

// params numbers the parameters of one statement.
type params struct {
	count int
	names []string
	index map[string]int  // by name in lower case
	types []*ast.TypeName // those that PREPARE declares
}

func (p *parser) pos() ast.Pos { return ast.At(p.tok.start) }

// next moves on one token and returns the position of the one that it left.
func (p *parser) next() ast.Pos {
	pos := p.pos()
	p.tokens++
	if p.tokens%4096 == 0 && p.ctx != nil && p.ctx.Err() != nil {
		panic(&ast.Error{Pos: pos, Err: p.ctx.Err()})
	}
	p.lastEnd = p.tok.end
	p.tok = scan(p.src, p.tok.end)
	if p.tok.kind == tokenInvalid {
		p.failAt(p.pos(), "%s", p.tok.text)
	}
	if p.postgres {
		p.translateToken()
	}
	return pos
}

func (p *parser) peek() token { return scan(p.src, p.tok.end) }

func (p *parser) is(key string) bool { return p.tok.is(key) }

// isPhrase reports whether the next tokens are first and rest.
func (p *parser) isPhrase(first string, rest ...string) bool {
	if !p.is(first) {
		return false
	}
	t := p.tok
	for _, key := range rest {
		if t = scan(p.src, t.end); !t.is(key) {
			return false
		}
	}
	return true
}

// accept consumes the given tokens if all of them come next.
func (p *parser) accept(first string, rest ...string) bool {
	if !p.isPhrase(first, rest...) {
		return false
	}
	for range 1 + len(rest) {
		p.next()
	}
	return true
}

// acceptAny consumes the next token if it is one of keys.
func (p *parser) acceptAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return p.accept(key) })
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.is(key) {
			if !isLetter(key[0]) {
				key = `"` + key + `"`
			}
			p.expected(key)
		}
		p.next()
	}
}

// word returns the current token in upper case if it is a word, and otherwise its key.
func (p *parser) word() string {
	if p.tok.key == "" && p.tok.kind == tokenWord {
		return strings.ToUpper(p.tok.text)
	}
	return p.tok.key
}

func (p *parser) failAt(pos ast.Pos, format string, args ...any) {
	panic(ast.ErrorAs(sqlstate.SyntaxError, pos, format, args...))
}

func (p *parser) unsupported(what string) { refuse(p.pos(), what) }

func refuse(pos ast.Pos, what string) {
	panic(ast.ErrorAs(sqlstate.FeatureNotSupported, pos, "%s is not supported", what))
}

func (p *parser) expected(what string) {
	p.refuseKnownFeature()
	if p.tok.kind == tokenEnd {
		p.failAt(ast.At(p.lastEnd), "syntax error at the end of the text: expected %s", what)
	}
	p.failAt(p.pos(), "syntax error at %.40q: expected %s", p.src[p.tok.start:p.tok.end], what)
}

// enter starts a node one level down. The caller hands its result to leave.
func (p *parser) enter() (outerPeak int) {
	outerPeak = p.peak
	p.peak = p.depth
	p.depth++
	p.wrap()
	return outerPeak
}

func (p *parser) leave(outerPeak int) {
	p.depth--
	p.peak = max(p.peak, outerPeak)
}

// wrap counts one more level of depth for all that has been parsed of the current node, which is about to become an
// operand, as a+b does in a+b+c.
func (p *parser) wrap() {
	p.peak++
	if p.peak > MaxDepth {
		panic(ast.ErrorAs(sqlstate.StatementTooComplex, p.pos(), "the statement nests more than %d levels deep", MaxDepth))
	}
}

// list parses items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") && !p.endsList() {
		items = append(items, item())
	}
	return items
}

// endsList reports whether the comma just passed was a trailing one.
func (p *parser) endsList() bool {
	switch p.tok.key {
	case ")", "]", "}", ";", "FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "UNION",
		"INTERSECT", "EXCEPT", "AS":
		return true
	}
	return p.tok.kind == tokenEnd
}

func parenthesized[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// oneOrParenthesized parses one item, or a list in parentheses.
func oneOrParenthesized[T any](p *parser, item func() T) []T {
	if p.is("(") {
		return parenthesized(p, item)
	}
	return []T{item()}
}

func (p *parser) exprList() []ast.Expr { return p.exprListFrom(p.expr()) }

func (p *parser) exprListFrom(first ast.Expr) []ast.Expr {
	base := len(p.pending)
	p.pending = append(p.pending, first)
	for p.accept(",") && !p.endsList() {
		p.push(p.expr())
	}
	return p.pop(base)
}

func (p *parser) push(e ast.Expr) { p.pending = append(p.pending, e) }

func (p *parser) pop(base int) []ast.Expr {
	items := slices.Clone(p.pending[base:])
	p.pending = p.pending[:base]
	return items
}

func (p *parser) take() ast.Ident {
	id := ast.Ident{Pos: p.pos(), Name: p.tok.text}
	p.next()
	return id
}

func (p *parser) name() ast.Ident {
	if p.tok.kind == tokenWord && p.tok.key != "" {
		p.expected("a name (" + p.tok.key + " is reserved, and needs double quotes to be one)")
	}
	return p.label()
}

// label parses a name that may be a reserved word.
func (p *parser) label() ast.Ident {
	if !p.tok.isLabel() {
		p.expected("a name")
	}
	return p.take()
}

func (p *parser) nameOrString() ast.Ident {
	if p.tok.kind == tokenString {
		return p.take()
	}
	return p.name()
}

func (p *parser) labelOrString() ast.Ident {
	if p.tok.kind == tokenString {
		return p.take()
	}
	return p.label()
}

// optionalNames parses names in parentheses, if there are any.
func (p *parser) optionalNames() []ast.Ident {
	if !p.is("(") {
		return nil
	}
	return parenthesized(p, p.name)
}

func (p *parser) objectName() ast.ObjectName {
	id := p.name()
	name := ast.ObjectName{Pos: id.Pos, Name: id.Name}
	if p.accept(".") {
		name.Schema, name.Name = id.Name, p.label().Name
	}
	switch {
	case !p.accept("."):
	case strings.EqualFold(name.Schema, "cairn"): // the name of the database in information_schema
		name.Schema, name.Name = name.Name, p.label().Name
	case strings.EqualFold(name.Schema, "temp") && strings.EqualFold(name.Name, "main"):
		name.Name = p.label().Name
	default:
		refuse(id.Pos, "a name in another database, or in a nested schema,")
	}
	return name
}

func (p *parser) integer() int {
	n, err := strconv.Atoi(p.tok.text)
	if p.tok.kind != tokenInteger || err != nil {
		p.expected("a whole number")
	}
	p.next()
	return n
}

// param parses the token that names a parameter, whose sigil is at pos.
func (p *parser) param(pos ast.Pos) *ast.Param {
	e, text, ps := &ast.Param{Pos: pos}, p.tok.text, &p.params
	named := text != "" && !isDigit(text[0])
	if ps.count > 0 && named != (ps.names != nil) {
		p.failAt(pos, "named and positional parameters cannot be mixed in one statement")
	}
	switch {
	case named:
		e.Name, e.Index = text, ps.indexOf(text)
	case text == "":
		e.Index = ps.count
	default:
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > maxParamNumber {
			p.failAt(pos, "parameters are numbered from $1 to $%d", maxParamNumber)
		}
		e.Index = n - 1
	}
	ps.count = max(ps.count, e.Index+1)
	p.next()
	return e
}

func (ps *params) indexOf(name string) int {
	key := strings.ToLower(name)
	i, seen := ps.index[key]
	if !seen {
		if ps.index == nil {
			ps.index = map[string]int{}
		}
		i = len(ps.names)
		ps.index[key], ps.names = i, append(ps.names, name)
	}
	return i
}
