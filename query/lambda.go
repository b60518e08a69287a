package query

import (
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// ListTransform is the list of body's values for the elements. params names an element, and perhaps its position
// from 1, for body to read with Col:
//
//	Col("prices").ListTransform("p, i", Col("p").Mul(Col("i")))
func (e Expr) ListTransform(params string, body any) Expr {
	return Call("list_transform", e, lambda(params, body))
}

// ListFilter is the list of the elements for which a condition holds. params is as for [Expr.ListTransform].
func (e Expr) ListFilter(params string, condition any) Expr {
	return Call("list_filter", e, lambda(params, condition))
}

// ListReduce folds a list, from a start or else from its first element. params names the result so far, an element and
// perhaps its position:
//
//	Col("prices").ListReduce("total, p", Col("total").Add(Col("p")), 0)
func (e Expr) ListReduce(params string, body any, start ...any) Expr {
	return e.call("list_reduce", append([]any{lambda(params, body)}, start...))
}

func lambda(params string, body any) (e Expr) {
	node := &ast.Lambda{Body: e.operand(body)}
	for name := range strings.SplitSeq(params, ",") {
		node.Params = append(node.Params, strings.TrimSpace(name))
	}
	e.node = node
	return e
}
