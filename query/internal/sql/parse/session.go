package parse

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// prepare parses PREPARE name [(types)] AS statement.
func (p *parser) prepare() *ast.Prepare {
	s := &ast.Prepare{Pos: p.next(), Name: p.label()}
	if p.is("(") {
		p.params.types = parenthesized(p, p.typeName)
	}
	p.expect("AS")
	if !p.startsQuery() && !slices.Contains([]string{"(", "INSERT", "UPDATE", "DELETE", "MERGE", "COPY", "CREATE", "CALL"}, p.word()) {
		p.expected("a query, or a statement that writes rows")
	}
	s.Start = p.tok.start
	s.Statement = p.statement()
	s.End, s.NumParams, s.ParamNames = p.lastEnd, p.params.count, p.params.names
	if s.ParamNames == nil {
		s.NumParams = max(s.NumParams, len(p.params.types))
	}
	p.params = params{}
	return s
}

// typedParam parses a parameter, and casts it to the type that PREPARE has declared for it, if any.
func (p *parser) typedParam(pos ast.Pos) ast.Expr {
	param := p.param(pos)
	if param.Index < len(p.params.types) {
		return &ast.Cast{Pos: pos, X: param, Type: p.params.types[param.Index]}
	}
	return param
}

func (p *parser) execute() *ast.Execute {
	s := &ast.Execute{Pos: p.next(), Name: p.label()}
	if p.accept("(") {
		s.Args, s.Named = p.arguments(false)
		p.expect(")")
	}
	return s
}

func (p *parser) deallocate() *ast.Deallocate {
	s := &ast.Deallocate{Pos: p.next()}
	if t := p.peek(); t.isLabel() {
		p.accept("PREPARE")
	}
	if !p.accept("ALL") {
		s.Name = p.label()
	}
	return s
}

// setVariable parses SET VARIABLE or RESET VARIABLE. It returns nil for any other SET or RESET.
func (p *parser) setVariable() *ast.SetVariable {
	t := p.peek()
	if name := scan(p.src, t.end); !t.is("VARIABLE") || !name.isName() {
		return nil
	}
	reset := p.is("RESET")
	s := &ast.SetVariable{Pos: p.next()}
	p.next()
	if s.Name = p.name(); reset {
		return s
	}
	if !p.accept("TO") {
		p.expect("=")
	}
	s.Value = p.expr()
	return s
}

// pragma parses PRAGMA name = value, which is a SET, or PRAGMA name [(arguments)], which reads pragma_name(arguments).
func (p *parser) pragma() ast.Statement {
	pos, name := p.next(), p.label()
	if p.accept("=") {
		return &ast.Set{Pos: pos, Name: name, Value: p.settingValue()}
	}
	if !slices.Contains([]string{"database_list", "show", "show_tables", "show_tables_expanded", "table_info", "version"}, strings.ToLower(name.Name)) {
		refuse(name.Pos, "PRAGMA "+name.Name)
	}
	f := &ast.TableFunc{Pos: name.Pos, Name: "pragma_" + name.Name}
	if p.is("(") {
		f.Args = parenthesized(p, p.settingValue)
	}
	return &ast.Query{Pos: pos, Body: selectAll(pos, f)}
}

func (p *parser) analyze() *ast.Analyze {
	s := &ast.Analyze{Pos: p.next()}
	if p.tok.isName() {
		s.Table, s.Columns = p.objectName(), p.optionalNames()
	}
	return s
}
