package bind

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// A type that CREATE TYPE makes is a name for another. Its definition has that type in full, and a column keeps only
// the type, so neither depends on the name afterwards.

// typeOf resolves a type that may be, or contain, one of the user's.
func (b *binder) typeOf(t *ast.TypeName) column.Type { return typeOf(b.expandType(t)) }

func (b *binder) expandType(t *ast.TypeName) *ast.TypeName {
	if len(t.Children) > 0 {
		expanded := *t
		expanded.Children = mapped(t.Children, func(f ast.TypeField) ast.TypeField { return ast.TypeField{Name: f.Name, Type: b.expandType(f.Type)} })
		return &expanded
	}
	if _, builtIn := typesByName[fold(t.Name)]; builtIn && (t.Schema == "" || sameName(t.Schema, "pg_catalog") || sameName(t.Schema, catalog.MainSchema)) || t.Labels != nil {
		return t
	}
	name := ast.ObjectName{Pos: t.Pos, Schema: t.Schema, Name: t.Name}
	if (t.Schema == "" || sameName(t.Schema, "pg_catalog")) && b.findDefinition(catalog.ObjectType, name) == nil {
		return t
	}
	def := b.definition(catalog.ObjectType, name)
	if t.Modifiers != nil {
		fail(t, "the type %s takes no size or precision", t.Name)
	}
	b.noteUse(def)
	return parsed(parse.Type(def.Text))
}

func (b *binder) createType(s *ast.CreateType) *plan.Query {
	name := fold(s.Name.Name)
	if _, builtIn := typesByName[name]; builtIn || serialTypes[name].IsInteger() {
		failAs(sqlstate.DuplicateObject, s.Name, "%s is a built-in type", s.Name.Name)
	}
	t := s.Type
	if s.Labels != nil {
		t = b.enumOfQuery(s.Labels)
	}
	t = b.expandType(t)
	typeOf(t)
	return b.define(s.Creation, &catalog.Definition{Kind: catalog.ObjectType, Text: ast.FormatType(t)})
}

// enumOfQuery makes labels of a query's distinct values, in the order in which they come.
func (b *binder) enumOfQuery(q *ast.Query) *ast.TypeName {
	t, seen := &ast.TypeName{Pos: q.Pos, Name: "ENUM", Labels: []string{}}, map[string]bool{}
	wantOneColumn(q, b.query(q, nil))
	for _, row := range b.runNow(q, nil) {
		if label := row[0].String(); !row[0].IsNull() && !seen[label] {
			t.Labels, seen[label] = append(t.Labels, label), true
		}
	}
	return t
}
