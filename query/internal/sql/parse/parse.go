// Package parse turns SQL text into syntax trees, by recursive descent with Pratt's method for expressions. It never
// backtracks, so its time is linear in the text. Every error that it returns is an *ast.Error.
package parse

import (
	"context"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

const (
	// MaxLength is the most bytes of text that one call takes.
	MaxLength = 128 << 20
	// MaxDepth is how deeply expressions, queries and joins may nest. It keeps whatever walks a tree within its stack.
	MaxDepth = 1000
	// maxParamNumber is the highest n of $n, so that a few bytes of text cannot ask for a huge list.
	maxParamNumber = 1 << 20
)

// Statement is a parsed statement with its text.
type Statement struct {
	Node ast.Statement
	// Source is the whole script, which the positions in Node refer to. The statement is Source[Start:End], without its
	// semicolon.
	Source     string
	Start, End int
	// NumParams is how many values the statement takes.
	NumParams int
	// ParamNames has the name of each parameter as first written, or is nil if they go by position.
	ParamNames []string
}

// Text returns the SQL of the statement alone.
func (s Statement) Text() string { return s.Source[s.Start:s.End] }

// Script parses any number of statements, separated by semicolons.
func Script(text string) ([]Statement, error) { return ScriptUntil(context.Background(), text, false) }

// ScriptUntil is Script, but gives up on a long text once ctx has ended, and may begin in PostgreSQL's dialect.
func ScriptUntil(ctx context.Context, text string, postgres bool) ([]Statement, error) {
	return run(text, func(p *parser) (all []Statement) {
		p.ctx, p.postgres = ctx, postgres
		for p.skipSemicolons() {
			all = append(all, p.terminatedStatement())
		}
		return all
	})
}

// One parses text that holds exactly one statement.
func One(text string) (Statement, error) {
	return run(text, func(p *parser) Statement {
		p.skipSemicolons()
		s := p.terminatedStatement()
		if p.skipSemicolons() {
			p.failAt(p.pos(), "only one statement is allowed here")
		}
		return s
	})
}

// Query parses text that holds one query, such as that of a view.
func Query(text string) (*ast.Query, error) { return run(text, (*parser).query) }

// Expr parses text that holds one expression, such as a column's default.
func Expr(text string) (ast.Expr, error) { return run(text, (*parser).expr) }

// Type parses the name of a type.
func Type(text string) (*ast.TypeName, error) { return run(text, (*parser).typeName) }

// Complete reports whether text ends with a semicolon that is outside any string, quoted name or comment, so that a
// shell should run it rather than read another line.
func Complete(text string) bool {
	complete := false
	for t := scan(text, 0); t.kind != tokenEnd; t = scan(text, t.end) {
		complete = t.key == ";"
	}
	return complete
}

// run applies a rule of the grammar to the whole text. A rule that fails unwinds to here by a panic, which spares every
// other rule a check after each step.
func run[T any](text string, rule func(*parser) T) (result T, err error) {
	if len(text) > MaxLength {
		return result, ast.ErrorAs(sqlstate.ProgramLimitExceeded, 0, "the SQL is %d bytes long, over the limit of %d", len(text), MaxLength)
	}
	if !utf8.ValidString(text) {
		return result, ast.ErrorAs(sqlstate.SyntaxError, ast.At(firstInvalid(text)), "the SQL is not valid UTF-8").Locate(text)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *ast.Error:
			err = r.Locate(text)
		default:
			panic(r)
		}
	}()
	p := &parser{src: text}
	p.pending = p.pendingSpace[:0]
	p.next()
	parsed := rule(p)
	if p.tok.kind != tokenEnd {
		p.expected("the end of the text")
	}
	return parsed, nil
}

func firstInvalid(text string) int {
	for i := range text {
		if r, size := utf8.DecodeRuneInString(text[i:]); r == utf8.RuneError && size == 1 {
			return i
		}
	}
	return len(text)
}

// skipSemicolons reports whether anything follows them.
func (p *parser) skipSemicolons() bool {
	for p.is(";") {
		p.next()
	}
	return p.tok.kind != tokenEnd
}

func (p *parser) terminatedStatement() Statement {
	p.params, p.peak, p.translations = params{}, 0, nil
	start := p.tok.start
	node := p.statement()
	if p.tok.kind != tokenEnd && !p.is(";") {
		p.expected("the end of the statement")
	}
	p.followDialect(node)
	return Statement{
		Node: node, Source: p.src, Start: start, End: p.lastEnd,
		NumParams: p.params.count, ParamNames: p.params.names,
	}
}
