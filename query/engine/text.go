package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/bind"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// This file has what those who write SQL text need to know of it.

// QuoteString returns a string as a literal.
func QuoteString(s string) string { return ast.QuoteString(s) }

// QuoteName returns a name as an identifier, in quotes if it needs them.
func QuoteName(name string) string { return ast.QuoteName(name) }

// Complete reports whether text ends with a semicolon that is outside any string, quoted name or comment.
func Complete(text string) bool { return parse.Complete(text) }

// ParseType reads the name of a type.
func ParseType(name string) (column.Type, error) { return bind.Type(name) }

// RowOrders lists the orders that OPTIMIZE can name.
func RowOrders() (names []string) {
	for _, order := range plan.RowOrders {
		names = append(names, string(order))
	}
	return names
}

// An Ordering is what a query promises about the order of its rows.
type Ordering struct {
	// Keys are the columns of the result that ORDER BY names.
	Keys []int
	// Limit is zero if there is none.
	Limit int
}

// OrderingOf reads the ORDER BY and LIMIT of one statement, whose result has columns of those names.
func OrderingOf(sql string, names []string) (order Ordering, err error) {
	statement, err := parse.One(sql)
	if err != nil {
		return order, err
	}
	q, ok := statement.Node.(*ast.Query)
	if !ok {
		return order, nil
	}
	for _, item := range q.OrderBy {
		key := -1
		switch e := item.Expr.(type) {
		case *ast.ColumnRef:
			key = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, e.Name) })
		case *ast.Literal:
			position, _ := strconv.Atoi(e.Text)
			key = position - 1
		}
		if key < 0 {
			return order, fmt.Errorf("ORDER BY %s must name a column of the result, so that ties can be told", ast.Format(item.Expr))
		}
		order.Keys = append(order.Keys, key)
	}
	if q.Limit != nil && q.Limit.Count != nil {
		order.Limit, err = strconv.Atoi(ast.Format(q.Limit.Count))
	}
	return order, err
}
