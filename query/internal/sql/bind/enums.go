package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

func enumType(t *ast.TypeName) column.Type {
	seen := make(map[string]bool, len(t.Labels))
	for _, label := range t.Labels {
		if seen[label] {
			failAs(sqlstate.DuplicateObject, t, "this ENUM has the label %s twice", ast.QuoteString(label))
		}
		seen[label] = true
	}
	return column.Enum(t.Labels...)
}

// enumCall binds enum_code, and the functions that read only the type of their argument.
func (b *binder) enumCall(e *ast.Call, name string, en *env) expr.Expr {
	wantArguments(e, 1, 1)
	x := b.expr(e.Args[0], en)
	if x.Type().Kind != column.KindEnum {
		failAs(sqlstate.DatatypeMismatch, e.Args[0], "%s takes an ENUM, and not %s", name, x.Type())
	}
	switch labels := mapped(x.Type().Labels(), text); {
	case name == "enum_code":
		return &expr.Call{Func: function.EnumCode(x.Type()), Args: []expr.Expr{x}}
	case name == "enum_range":
		return &expr.Literal{Value: column.NewNested(column.List(column.Varchar), labels)}
	case len(labels) == 0:
		return null(column.Varchar)
	case name == "enum_first":
		return &expr.Literal{Value: labels[0]}
	default:
		return &expr.Literal{Value: labels[len(labels)-1]}
	}
}

// spellEnums turns the ENUMs and TIMETZs of a statement's result into text, so that no file or program sees how they are held.
func (b *binder) spellEnums(q *plan.Query) {
	hasEnum := func(c *expr.Column) bool { return !c.Of.Exported().Equal(c.Of) }
	if len(q.Names) == 0 || !slices.ContainsFunc(q.Root.Columns(), hasEnum) {
		return
	}
	root, isMap := q.Root.(*plan.Map)
	if !isMap {
		root = mapTo(q.Root, expr.Columns(q.Root.Columns()), q.Root.Columns())
	}
	for i, output := range root.Outputs {
		if c := output.Column; hasEnum(c) {
			root.Outputs[i] = b.output(c.Name, cast(ast.Pos(0), output.Expr, c.Of.Exported()))
		}
	}
	q.Root = root
}
