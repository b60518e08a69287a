package bind

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// queryFunction binds query(sql), or query_table(names [, by_name]), which is the UNION ALL of some tables.
func (b *binder) queryFunction(f *ast.TableFunc, name string, outer *env) (r relation) {
	if len(f.Args) != 1 && (len(f.Args) != 2 || name == "query") {
		failAs(sqlstate.UndefinedFunction, f, "query takes the text of a query, and query_table one or more names")
	}
	argument := b.standalone(namesAsText(f.Args[0]), "the argument of "+name) // so that a macro can be given a table
	if !isConstant(argument) {
		fail(f.Args[0], "the argument of %s cannot read a column", name)
	}
	values := []column.Value{b.valueAs(f, argument, argument.Type())}
	if name == "query_table" && argument.Type().Kind == column.KindList && len(values[0].Items()) > 0 {
		values = values[0].Items()
	}
	union := &ast.SetOp{Pos: f.Pos, Op: ast.Union, All: true}
	union.ByName = len(f.Args) == 2 && b.valueAs(f, b.standalone(f.Args[1], name), column.Boolean).Bool()
	for _, v := range values {
		if v.IsNull() || v.Type.Kind != column.KindVarchar {
			failAs(sqlstate.DatatypeMismatch, f.Args[0], "%s takes text that is not NULL", name)
		}
		b.inText(f.Args[0], "the argument of "+name, v.Text(), func() {
			union.Operands = append(union.Operands, ast.Copy(&ast.Copier{Pos: f.Pos}, queryIn(v.Text(), name == "query_table")))
		})
	}
	b.rebind(func() { r = renamed(b.body(union, outer), name, nil) })
	return r
}

// tableNamed reads a name as SQL, or else as it stands.
func tableNamed(sql string) ast.ObjectName {
	if name, err := parse.ObjectName(sql); err == nil {
		return name
	}
	return ast.ObjectName{Name: sql}
}

func queryIn(sql string, isName bool) *ast.Query {
	if isName {
		all := selectAll(0)
		all.From = []ast.TableRef{&ast.Table{ObjectName: tableNamed(sql)}}
		return &ast.Query{Body: all}
	}
	q, ok := parsed(parse.One(sql)).Node.(*ast.Query)
	if !ok {
		failAs(sqlstate.SyntaxError, ast.At(0), "this is not a query")
	}
	return q
}

// namesAsText makes each name in an expression stand for itself.
func namesAsText(e ast.Expr) ast.Expr {
	return ast.Copy(&ast.Copier{Replace: func(e ast.Expr) ast.Expr {
		switch e := e.(type) {
		case *ast.ColumnRef:
			if e.Qualifier == nil {
				return &ast.Constant{Pos: e.Pos, Value: text(e.Name)}
			}
			return &ast.Constant{Pos: e.Pos, Value: text(ast.Format(e))}
		case *ast.Argument, *ast.Lambda:
			return e
		}
		return nil
	}}, e)
}
