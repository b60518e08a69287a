package query

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// Groups is a frame whose rows have been grouped. Agg makes a frame of it again.
type Groups struct {
	frame    Frame
	keys     []Expr
	grouping []ast.Grouping
	pivots   []ast.PivotKey
}

// GroupBy makes a group for each value of the keys.
func (f Frame) GroupBy(keys ...Expr) Groups {
	grouping := f.singles(keys)
	return Groups{frame: f, keys: slices.Clone(keys), grouping: grouping}
}

// Rollup groups by all the keys, then by all but the last, and so on down to none.
func (f Frame) Rollup(key Expr, more ...Expr) Groups { return f.subtotals(ast.Rollup, key, more) }

// Cube groups by every subset of the keys.
func (f Frame) Cube(key Expr, more ...Expr) Groups { return f.subtotals(ast.Cube, key, more) }

func (f Frame) subtotals(kind ast.GroupingKind, key Expr, more []Expr) Groups {
	g := f.GroupBy(append([]Expr{key}, more...)...)
	g.grouping = []ast.Grouping{{Kind: kind, Items: g.grouping}}
	return g
}

// GroupingSets groups by each set of keys in turn. A key is NULL in the rows of a set that lacks it.
func (f Frame) GroupingSets(set []Expr, more ...[]Expr) Groups {
	g := Groups{frame: f, grouping: []ast.Grouping{{Kind: ast.GroupingSets}}}
	seen := map[string]bool{}
	for _, set := range append([][]Expr{set}, more...) {
		g.grouping[0].Items = append(g.grouping[0].Items, ast.Grouping{Exprs: g.frame.exprs(set)})
		for _, key := range set {
			if text := key.String(); !seen[text] {
				seen[text], g.keys = true, append(g.keys, key)
			}
		}
	}
	return g
}

func (t *buildState) singles(keys []Expr) []ast.Grouping {
	grouping := make([]ast.Grouping, len(keys))
	for i, key := range keys {
		grouping[i].Exprs = []ast.Expr{key.within(t)}
	}
	return grouping
}

// Pivot makes Agg give a column for each of the values, computed over the rows in which key has
// that value. With no values listed, there is a column for each that occurs. It follows GroupBy.
func (g Groups) Pivot(key Expr, values ...any) Groups {
	pivot := ast.PivotKey{Expr: key.within(&g.frame.buildState)}
	for _, value := range values {
		e := Lit(value)
		pivot.Values = append(pivot.Values, ast.SelectItem{Expr: e.within(&g.frame.buildState), Alias: e.alias})
	}
	g.pivots = append(slices.Clip(g.pivots), pivot)
	return g
}

// Agg gives a row for each group: its keys, then the aggregates.
func (g Groups) Agg(aggregates ...Expr) Frame {
	if g.pivots != nil {
		return g.pivot(aggregates)
	}
	f, s := g.frame.extend(g.frame.unordered())
	s.Items = f.items(slices.Concat(g.keys, aggregates))
	s.GroupBy = &ast.GroupBy{Items: g.grouping}
	if len(g.grouping) == 0 {
		s.GroupBy.Items = []ast.Grouping{{}}
	}
	return f
}

func (g Groups) pivot(aggregates []Expr) Frame {
	var f Frame
	if len(g.grouping) == 0 || g.grouping[0].Kind != ast.GroupExprs {
		f.fail(errors.New("a Pivot must follow GroupBy with at least one key"))
	}
	pivot := &ast.Pivot{Table: g.frame.joinSide(&f.buildState), On: g.pivots}
	pivot.Using, pivot.GroupBy = f.items(aggregates), f.exprs(g.keys)
	f.query.Body = pivot
	return f
}

// Agg gives one row, of aggregates over all rows.
func (f Frame) Agg(aggregates ...Expr) Frame { return f.GroupBy().Agg(aggregates...) }

// Unpivot turns columns into rows: for each of them that is not NULL, the other columns, then its
// name and its value, under those two names.
func (f Frame) Unpivot(name, value string, first Expr, more ...Expr) Frame {
	var result Frame
	unpivot := &ast.Unpivot{Table: f.joinSide(&result.buildState), Name: name, Values: []string{value}}
	for _, item := range result.items(append([]Expr{first}, more...)) {
		unpivot.On = append(unpivot.On, ast.UnpivotGroup{Exprs: []ast.Expr{item.Expr}, Alias: item.Alias})
	}
	result.query.Body = unpivot
	return result
}
