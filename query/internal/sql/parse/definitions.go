package parse

import (
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// createSequence parses the options of a sequence, in any order.
func (p *parser) createSequence(c ast.Creation) *ast.CreateSequence {
	s, seen := &ast.CreateSequence{Creation: c}, map[string]bool{}
	for p.tok.kind == tokenWord {
		pos, no := p.pos(), p.accept("NO")
		option := p.word()
		number := func(noise string) ast.Expr {
			if no {
				return nil
			}
			p.accept(noise)
			return p.exprAbove(precIs)
		}
		switch {
		case p.accept("MINVALUE"):
			s.Min = number("=")
		case p.accept("MAXVALUE"):
			s.Max = number("=")
		case p.accept("CYCLE"):
			s.Cycle = !no
		case no:
			p.expected("MINVALUE, MAXVALUE or CYCLE")
		case p.accept("START"):
			s.Start = number("WITH")
		case p.accept("INCREMENT"):
			s.Increment = number("BY")
		case p.accept("AS"):
			s.Type = p.typeName()
		case p.accept("CACHE"): // numbers are always reserved ahead, which changes none of them
			p.integer()
		case p.is("OWNED"):
			p.unsupported("OWNED BY")
		default:
			p.expected("START, INCREMENT, MINVALUE, MAXVALUE or CYCLE")
		}
		if seen[option] {
			p.failAt(pos, "%s is given twice", option)
		}
		seen[option] = true
	}
	return s
}

func (p *parser) createType(c ast.Creation) *ast.CreateType {
	s := &ast.CreateType{Creation: c}
	p.expect("AS")
	switch {
	case p.isPhrase("ENUM", "(", "SELECT"), p.isPhrase("ENUM", "(", "WITH"), p.isPhrase("ENUM", "(", "FROM"), p.isPhrase("ENUM", "(", "VALUES"):
		p.next()
		s.Labels = p.parenthesizedQuery()
	case p.is("("): // PostgreSQL's composite type
		s.Type = p.typeAfter(ast.Ident{Pos: p.pos(), Name: "STRUCT"})
	default:
		s.Type = p.typeName()
	}
	return s
}

func (p *parser) enumLabels() []string {
	if p.accept("(", ")") {
		return []string{}
	}
	return parenthesized(p, func() string {
		if p.tok.kind != tokenString {
			p.expected("a label in single quotes")
		}
		return p.take().Name
	})
}

func (p *parser) comment() *ast.Comment {
	s := &ast.Comment{Pos: p.next()}
	p.expect("ON")
	if p.accept("COLUMN") {
		s.Kind, s.Name = ast.ColumnObject, ast.ObjectName{Pos: p.pos(), Name: p.name().Name}
		p.expect(".")
		if s.Column = p.label(); p.accept(".") {
			s.Name.Schema, s.Name.Name, s.Column = s.Name.Name, s.Column.Name, p.label()
		}
	} else {
		s.Kind, s.Name = p.objectKind("COMMENT ON"), p.objectName()
	}
	p.expect("IS")
	if p.tok.kind == tokenString {
		s.Text = p.take().Name
	} else if !p.accept("NULL") {
		p.expected("a string or NULL")
	}
	return s
}

// use parses USE schema, which is SET schema.
func (p *parser) use() *ast.Set {
	pos, name := p.next(), p.labelOrString()
	if p.is(".") {
		p.unsupported("USE of another database")
	}
	return &ast.Set{Pos: pos, Name: ast.Ident{Pos: pos, Name: "schema"}, Value: &ast.Literal{Pos: name.Pos, Kind: ast.String, Text: ast.QuoteName(name.Name)}}
}

// searchPath parses a list of names or strings, and gives it as one string.
func (p *parser) searchPath() ast.Expr {
	pos := p.pos()
	names := list(p, func() string {
		if p.tok.kind == tokenString {
			return p.take().Name
		}
		return ast.QuoteName(p.label().Name)
	})
	return &ast.Literal{Pos: pos, Kind: ast.String, Text: strings.Join(names, ",")}
}

// ObjectName parses text that names something, perhaps with its schema.
func ObjectName(text string) (ast.ObjectName, error) {
	return run(text, func(p *parser) ast.ObjectName {
		p.translateToken() // no schema of the user's is called public
		return p.objectName()
	})
}

// Names parses names with commas between them, of which there may be none.
func Names(text string) ([]string, error) {
	return run(text, func(p *parser) []string {
		if p.tok.kind == tokenEnd {
			return nil
		}
		return list(p, func() string { return p.label().Name })
	})
}

// NameAt returns the word or the quoted name at an offset of some text.
func NameAt(text string, offset int) string { return scan(text, offset).text }

// ReplaceName returns an expression's text with another name in place of so many dotted ones, which start at an offset.
func ReplaceName(text string, offset, parts int, name string) string {
	end := offset
	for range 2*parts - 1 {
		end = scan(text, end).end
	}
	return text[:offset] + ast.QuoteName(name) + text[end:]
}
