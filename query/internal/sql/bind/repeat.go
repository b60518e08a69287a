package bind

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// repeatTable binds the table function repeat(value, count), whose column is named for the value.
func (b *binder) repeatTable(f *ast.TableFunc, args []expr.Expr) relation {
	if len(args) != 2 || !isConstant(args[0]) || !isConstant(args[1]) {
		fail(f, "repeat takes a constant, and a constant number of rows")
	}
	value, count := b.valueAs(f.Args[0], args[0], args[0].Type()), b.valueAs(f.Args[1], args[1], column.BigInt)
	if count.IsNull() || count.Int() < 0 {
		fail(f.Args[1], "the number of rows cannot be NULL or negative")
	}
	rows := b.readSource(f, "repeat", &seriesSource{name: "repeat", step: 1, rows: count.Int()})
	repeated := []*expr.Column{b.namer.NewColumn("repeat", value.Type)}
	return relation{node: mapTo(rows.node, []expr.Expr{&expr.Literal{Value: value}}, repeated), columns: repeated, names: []string{value.String()}}
}
