package pipeline

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
)

// IndexOf returns the position of a column, or -1.
func IndexOf(columns []*expr.Column, id expr.ColumnID) int {
	return slices.IndexFunc(columns, func(c *expr.Column) bool { return c.ID == id })
}

// PositionsIn returns where each of columns is in a layout.
func PositionsIn(layout, columns []*expr.Column) []int {
	const fewColumns = 16
	find := func(id expr.ColumnID) int { return IndexOf(layout, id) }
	if len(columns) > fewColumns {
		byID := make(map[expr.ColumnID]int, len(layout))
		for i, c := range layout {
			byID[c.ID] = i
		}
		find = func(id expr.ColumnID) int { return byID[id] }
	}
	positions := make([]int, len(columns))
	for i, c := range columns {
		positions[i] = find(c.ID)
	}
	return positions
}

// ColumnsIn returns the columns that expressions read, each once.
func ColumnsIn(exprs ...expr.Expr) (columns []*expr.Column) {
	for _, e := range exprs {
		expr.EachColumn(e, func(c *expr.Column) { columns = append(columns, c) })
	}
	slices.SortFunc(columns, func(a, b *expr.Column) int { return int(a.ID - b.ID) })
	return slices.CompactFunc(columns, func(a, b *expr.Column) bool { return a.ID == b.ID })
}

// TypesOf returns the type of each expression.
func TypesOf(exprs []expr.Expr) []column.Type {
	types := make([]column.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}

// ExprList gathers expressions, each once.
type ExprList struct {
	Exprs  []expr.Expr
	byHash map[uint64]int
}

// Add returns the position of e.
func (l *ExprList) Add(e expr.Expr) int {
	hash := expr.Hash(e)
	if i, ok := l.byHash[hash]; ok && expr.Equal(e, l.Exprs[i]) && !expr.Volatile(e) {
		return i
	}
	if l.byHash == nil {
		l.byHash = make(map[uint64]int)
	}
	l.byHash[hash], l.Exprs = len(l.Exprs), append(l.Exprs, e)
	return len(l.Exprs) - 1
}

// AddAll returns the position of each of exprs.
func (l *ExprList) AddAll(exprs []expr.Expr) []int {
	positions := make([]int, len(exprs))
	for i, e := range exprs {
		positions[i] = l.Add(e)
	}
	return positions
}

// ListOf returns a list that starts with some columns, even if one of them repeats.
func ListOf(columns []*expr.Column) *ExprList {
	list := &ExprList{Exprs: expr.Columns(columns), byHash: make(map[uint64]int, len(columns))}
	for i, c := range columns {
		list.byHash[expr.Hash(c)] = i
	}
	return list
}

// DerefAll returns the expressions that plan.Node.Exprs points to.
func DerefAll(places []*expr.Expr) []expr.Expr {
	exprs := make([]expr.Expr, len(places))
	for i, place := range places {
		exprs[i] = *place
	}
	return exprs
}

// Ascending returns the numbers from start up to end.
func Ascending(start, end int) []int {
	numbers := make([]int, end-start)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}
