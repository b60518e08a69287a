package parse

import (
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// collation parses the names after COLLATE, which have points between.
func (p *parser) collation() string {
	name := p.labelOrString().Name
	for p.accept(".") {
		name += "." + p.label().Name
	}
	return name
}

// collated parses the rest of x COLLATE name, which is a call of the function collate.
func (p *parser) collated(pos ast.Pos, x ast.Expr) ast.Expr {
	name := &ast.Literal{Pos: p.pos(), Kind: ast.String}
	if name.Text = p.collation(); strings.TrimPrefix(strings.ToLower(name.Text), "pg_catalog.") == "default" {
		return x
	}
	return &ast.Call{Pos: pos, Name: "collate", Args: []ast.Expr{x, name}, BuiltIn: true}
}
