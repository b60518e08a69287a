package bind

import (
	_ "embed"
	"maps"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

var (
	//go:embed system.sql
	systemSQL string
	//go:embed pg_catalog.sql
	postgresSQL string
)

type systemObjects struct {
	views map[string]*ast.Query // by full name
	// macros are table macros.
	macros, scalarMacros map[string][]*ast.Macro
}

// system has the statements of those files, parsed when they are first needed.
var system = sync.OnceValue(func() (s systemObjects) {
	statements, err := parse.Script(systemSQL + postgresSQL)
	if err != nil {
		panic(err)
	}
	s.views, s.macros, s.scalarMacros = map[string]*ast.Query{}, map[string][]*ast.Macro{}, map[string][]*ast.Macro{}
	for _, statement := range statements {
		switch node := statement.Node.(type) {
		case *ast.CreateView:
			s.views[catalog.FullName(node.Name.Schema, node.Name.Name)] = node.Query
		case *ast.CreateMacro:
			if node.Overloads[0].Query != nil {
				s.macros[node.Name.Name] = node.Overloads
			} else {
				s.scalarMacros[node.Name.Name] = node.Overloads
			}
		}
	}
	return s
})

// systemView binds the built-in view that has a name, if there is one.
func (b *binder) systemView(name ast.ObjectName) (r relation, ok bool) {
	full := fold(catalog.FullName(name.Schema, name.Name))
	q := system().views[full]
	if own := system().views["postgres_"+full]; own != nil && b.Settings.Postgres {
		q = own
	}
	if q == nil && name.Schema == "" {
		q = system().views["pg_catalog."+fold(name.Name)]
	}
	if q == nil {
		if schema := fold(name.Schema); schema == "information_schema" || schema == "pg_catalog" {
			known := slices.Sorted(maps.Keys(system().views))
			failAs(sqlstate.UndefinedTable, name, "%s has no table %q%s", schema, name.Name, suggest(schema+"."+name.Name, known))
		}
		return r, false
	}
	return b.query(ast.Copy(&ast.Copier{Pos: name.Pos}, q), nil), true
}
