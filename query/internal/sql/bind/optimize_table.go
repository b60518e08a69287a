package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// optimize empties a table, and inserts the rows that it had in another order.
func (b *binder) optimize(s *ast.Optimize) *plan.Query {
	def, order := b.table(s.Table), plan.RowOrder(fold(s.Method.Name))
	switch {
	case s.Columns != nil:
		unsupported(s.Columns[0], "a list of columns in OPTIMIZE")
	case order != "" && !slices.Contains(plan.RowOrders, order):
		failAs(sqlstate.UndefinedObject, s.Method, "there is no row order %s; use one of %s", textform.QuoteName(s.Method.Name), strings.Trim(fmt.Sprint(plan.RowOrders), "[]"))
	case order != "" && len(def.OrderBy) > 0:
		fail(s.Method, "table %s has an ORDER BY; OPTIMIZE without USING sorts it by that", textform.QuoteName(def.Name))
	case order == "" && len(def.OrderBy) == 0:
		order = plan.SmallestOrder
	}
	r, _ := b.readTable(def)
	q := changing(catalog.Truncate{Table: def.Name})
	q.Root = &plan.Insert{Table: def.Name, Input: r.node, Row: expr.Columns(r.columns[:len(def.Columns)]), Order: order}
	return q
}
