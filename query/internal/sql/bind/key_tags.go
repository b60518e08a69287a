package bind

import (
	"slices"
	"strconv"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// keyTags tells apart the keys of grouping sets that have one value: x and +x, lower(s) and lcase(s), or two items of
// the select list. They bind to equal expressions, but a set may have only one of them, and the other is then NULL.
//
// It is nil for a plain GROUP BY, where either serves.
type keyTags struct {
	shapes map[string]bool // the ast.Shape of each key
	items  map[int]bool    // the items that are keys by position or alias
	values exprList        // of those items that are bound
}

// newKeyTags reads GROUP BY ahead of the select list, whose items must have their names.
func newKeyTags(sel *selection) *keyTags {
	g := sel.syntax.GroupBy
	if g == nil || !slices.ContainsFunc(g.Items, func(g ast.Grouping) bool { return g.Kind != ast.GroupExprs }) {
		return nil
	}
	t := &keyTags{shapes: map[string]bool{}, items: map[int]bool{}}
	sel.visible = len(sel.items)
	t.note(g.Items, sel)
	sel.visible = 0
	return t
}

func (t *keyTags) note(elements []ast.Grouping, sel *selection) {
	for _, element := range elements {
		t.note(element.Items, sel)
		for _, key := range element.Exprs {
			if i := sel.keyItem(key); i >= 0 {
				t.items[i], key = true, sel.items[i].source
			}
			t.shapes[ast.Shape(key)] = true
		}
	}
}

// tagIfKey tags an expression that is written like a key, in a clause that can read keys.
func (e *env) tagIfKey(source ast.Expr, bound expr.Expr) expr.Expr {
	if e.sel == nil || e.sel.tags == nil || !e.clause.keys && !e.clause.aggregates {
		return bound
	}
	switch source.(type) {
	case *ast.ColumnRef, *ast.Field, *ast.Columns, *ast.Repeated, *ast.Literal, *ast.Constant, *ast.Param:
		return bound
	}
	if shape := ast.Shape(source); e.sel.tags.shapes[shape] {
		return &expr.Tagged{X: bound, Tag: shape}
	}
	return bound
}

// tagItem tags item i if it is a key that would be taken for something else: an earlier item, or a plain constant.
func (t *keyTags) tagItem(i int, it *item) {
	if t == nil || !t.items[i] {
		return
	}
	if known := len(t.values.exprs); t.values.add(it.value) < known || isConstant(it.value) && !isTagged(it.value) {
		it.keepApart(i)
	}
}

// keepApart makes the value of item i equal to nothing but its alias.
func (it *item) keepApart(i int) {
	it.tag = "item " + strconv.Itoa(i)
	it.value = &expr.Tagged{X: it.value, Tag: it.tag}
}

func isTagged(e expr.Expr) bool {
	_, is := e.(*expr.Tagged)
	return is
}

func untagged(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if tagged, ok := e.(*expr.Tagged); ok {
			return tagged.X
		}
		return e
	})
}
