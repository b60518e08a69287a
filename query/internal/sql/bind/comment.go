package bind

import (
	"maps"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

func (b *binder) comment(s *ast.Comment) *plan.Query {
	switch s.Kind {
	case ast.TableObject, ast.ViewObject, ast.ColumnObject:
		if _, view := b.lookup(s.Name); view != nil && s.Kind != ast.TableObject {
			return b.commentOnView(s, *view)
		}
		def := b.table(s.Name).Clone()
		switch s.Kind {
		case ast.ViewObject:
			failAs(sqlstate.WrongObjectType, s.Name, "%q is a table, not a view", def.Name)
		case ast.ColumnObject:
			def.Columns[targetColumns(def, []ast.Ident{s.Column})[0]].Comment = s.Text
		default:
			def.Comment = s.Text
		}
		return changing(catalog.AmendTable{Def: def})
	case ast.IndexObject:
		name := b.indexName(s.Name)
		def := b.tableWithIndex(name)
		if def == nil {
			failAs(sqlstate.UndefinedObject, s.Name, "there is no index %q", written(s.Name))
		}
		def = def.Clone()
		*indexComment(def, name) = s.Text
		return changing(catalog.AmendTable{Def: def})
	case ast.DictionaryObject:
		unsupported(s, "a comment on a dictionary")
	default:
	}
	def := *b.definition(b.kindNamed(s.Kind, s.Name), s.Name)
	def.Comment = s.Text
	return changing(catalog.AmendDefinition{Def: &def})
}

func (b *binder) commentOnView(s *ast.Comment, view catalog.ViewDef) *plan.Query {
	if s.Kind == ast.ViewObject {
		view.Comment = s.Text
	} else {
		(&nameList{names: b.view(s.Name, &view).names}).position(view.Name, s.Column)
		comments := map[string]string{}
		maps.Copy(comments, view.ColumnComments)
		comments[fold(s.Column.Name)] = s.Text
		view.ColumnComments = comments
	}
	return changing(catalog.CreateView{Def: &view, Replace: true})
}
