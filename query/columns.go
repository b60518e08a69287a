package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// Select replaces the columns. If one of them is an aggregate, the result has one row.
func (f Frame) Select(columns ...Expr) Frame {
	f, s := f.extend(f.canCompute(columns))
	s.Items, s.KeepOrder = f.items(columns), true
	return f
}

// With adds columns, each named by As. One that has the name of a column takes its place.
func (f Frame) With(columns ...Expr) Frame {
	if i := slices.IndexFunc(columns, func(e Expr) bool { return e.alias == "" }); i >= 0 {
		f.fail(columns[i].err)
		f.fail(fmt.Errorf("column %d of With has no name: give it one with As", i+1))
	}
	f, s := f.extend(f.canCompute(columns))
	s.Items, s.KeepOrder = []ast.SelectItem{{Expr: &ast.Star{Assign: f.items(columns)}}}, true
	return f
}

// Drop removes columns. It reads their names as Col does.
func (f Frame) Drop(names ...string) Frame {
	star := new(ast.Star)
	for _, name := range names {
		star.Exclude = append(star.Exclude, columnRef(name))
	}
	f, s := f.extend(true)
	s.Items = []ast.SelectItem{{Expr: star}}
	return f
}

// Rename gives a column another name. It reads the old one as Col does.
func (f Frame) Rename(from, to string) Frame {
	f, s := f.extend(!f.orderMayRead(to))
	s.Items = []ast.SelectItem{{Expr: &ast.Star{Rename: []ast.Rename{{From: columnRef(from), To: to}}}}}
	return f
}

// canCompute reports whether columns mean the same before the frame's order and limit as after.
func (f Frame) canCompute(columns []Expr) bool {
	return f.unordered() || !slices.ContainsFunc(columns, func(e Expr) bool {
		return e.uses&(usesAggregate|usesUnnest|usesRowOrder) != 0 || e.uses&usesWindow != 0 && f.query.Limit != nil ||
			e.alias != "" && f.orderMayRead(e.alias)
	})
}

// orderMayRead reports whether a new column of that name could be taken for one in the order.
func (f Frame) orderMayRead(name string) bool {
	return slices.ContainsFunc(f.query.OrderBy, func(key ast.OrderItem) bool {
		c, ok := key.Expr.(*ast.ColumnRef)
		return !ok || len(c.Qualifier) == 0 && strings.EqualFold(c.Name, name)
	})
}

func (t *buildState) items(columns []Expr) []ast.SelectItem {
	if len(columns) == 0 {
		t.fail(errors.New("a step of the Frame needs at least one column"))
	}
	items := make([]ast.SelectItem, len(columns))
	for i, e := range columns {
		items[i] = ast.SelectItem{Expr: e.within(t), Alias: e.alias}
	}
	return items
}

func (t *buildState) exprs(exprs []Expr) []ast.Expr {
	nodes := make([]ast.Expr, len(exprs))
	for i, e := range exprs {
		nodes[i] = e.within(t)
	}
	return nodes
}
