package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// Macro parses the text of a stored macro, from its first parenthesis.
func Macro(text string) ([]*ast.Macro, error) { return run(text, (*parser).overloads) }

func (p *parser) createMacro(c ast.Creation) *ast.CreateMacro {
	s := &ast.CreateMacro{Creation: c}
	s.Overloads, s.Text = stored(p, "a macro", p.overloads)
	return s
}

func (p *parser) overloads() []*ast.Macro {
	all := list(p, p.overload)
	for _, m := range all {
		if (m.Query == nil) != (all[0].Query == nil) {
			p.failAt(m.Pos, "the forms of one macro must all be expressions, or all be tables")
		}
	}
	return all
}

func (p *parser) overload() *ast.Macro {
	m := &ast.Macro{Pos: p.pos()}
	if !p.accept("(", ")") {
		m.Params = parenthesized(p, p.macroParam)
	}
	if p.is("RETURNS") || p.is("LANGUAGE") {
		p.unsupported("a function with RETURNS or LANGUAGE, as opposed to a macro,")
	}
	p.expect("AS")
	if p.accept("TABLE") {
		m.Query = p.query()
	} else {
		m.Expr = p.expr()
	}
	return m
}

func (p *parser) macroParam() ast.MacroParam {
	param := ast.MacroParam{Name: p.name()}
	if p.tok.isName() {
		param.Type = p.typeName()
	}
	if p.acceptAny(":=", "=>") {
		param.Default = p.expr()
	}
	return param
}
