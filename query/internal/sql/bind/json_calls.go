package bind

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// jsonTransform binds json_transform, whose second argument names the type of its result, or its strict form.
func (b *binder) jsonTransform(e *ast.Call, strict bool, en *env) expr.Expr {
	wantArguments(e, 2, 2)
	doc, described := cast(e.Args[0], b.expr(e.Args[0], en), column.JSON), b.expr(e.Args[1], en)
	if !isConstant(described) {
		fail(e.Args[1], "the structure must be a constant")
	}
	structure := b.valueAs(e.Args[1], described, column.JSON)
	if structure.IsNull() {
		return null(column.Null)
	}
	t, err := function.TypeOfStructure([]byte(structure.Text()), Type)
	check(e.Args[1], err)
	return &expr.Call{Func: function.Transform(t, strict), Args: []expr.Expr{doc}}
}

// jsonTable binds json_each or json_tree as the unnest of a list of their rows, so that they can be lateral.
func (b *binder) jsonTable(f *ast.TableFunc, name string, args []expr.Expr) relation {
	if len(args) > 2 {
		fail(f, "%s takes a document, and perhaps a path", name)
	}
	args = append(args, adaptable(text("$")))
	nodes := &expr.Call{Func: function.JSONNodes(name, name == "json_tree"), Args: []expr.Expr{cast(f, args[0], column.JSON), cast(f, args[1], column.Varchar)}}
	r := b.unnestTable(f, name, []expr.Expr{nodes})
	node, fields := r.columns[0], &plan.Map{Input: r.node}
	for _, field := range node.Of.Children() {
		fields.Outputs = append(fields.Outputs, b.output(field.Name, b.field(f, node, field.Name)))
	}
	for _, ordinality := range r.columns[1:] {
		fields.Outputs = append(fields.Outputs, b.output("", ordinality))
	}
	columns := fields.Columns()
	return relation{node: fields, columns: columns, names: mapped(columns, func(c *expr.Column) string { return c.Name })}
}
