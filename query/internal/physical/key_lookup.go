package physical

import (
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// A KeyLookup finds rows through the index of a primary or unique key, every column of which its filter sets
// equal to a constant or to one of a list. If the values turn out to be too many, it falls back to its Scan.
type KeyLookup struct {
	*Scan
	// Key indexes the table's keys.
	Key int
}

func (n *KeyLookup) Describe(f *plan.Formatter) string { return n.describeAs("KeyLookup", f) }

// mostKeys bounds the number of keys that are looked up, by the combinations of the values that the filter lists.
func (n *KeyLookup) mostKeys() float64 {
	keys := 1.0
	for _, term := range expr.Conjuncts(n.Filter) {
		if fixedColumn(term) != nil {
			keys *= listedValues(term)
		}
	}
	return keys
}

func listedValues(term expr.Expr) (values float64) {
	switch e := term.(type) {
	case *expr.In:
		return float64(len(e.Args) - 1)
	case *expr.Logic:
		for _, alternative := range e.Terms {
			values += listedValues(alternative)
		}
		return values
	}
	return 1
}

// keyLookup lets the scan of a table use the indexes of its keys. It makes a KeyLookup where the filter shows that
// one will serve. Any other scan finds that out when it runs, as when a join hands it a short list of keys.
func (p *planner) keyLookup(node plan.Node) plan.Node {
	if filter, ok := node.(*plan.Filter); ok { // it has left some of its terms to the scan
		input := p.keyLookup(filter.Input)
		if input == nil {
			return nil
		}
		filter.Input = input
		return filter
	}
	scan, ok := node.(*Scan)
	if !ok || scan.Source != nil {
		return nil
	}
	scan.MayLookUp = true
	if key := p.fixedKey(scan); key >= 0 {
		return &KeyLookup{Scan: scan, Key: key}
	}
	return scan
}

// fixedKey returns the widest key whose columns the scan's filter all fixes, or -1.
func (p *planner) fixedKey(scan *Scan) int {
	fixed := make([]int, 0, 8)
	for _, term := range expr.Conjuncts(scan.Filter) {
		if c := fixedColumn(term); c != nil {
			fixed = append(fixed, scan.Fields[indexOf(scan.Out, c)])
		}
	}
	if len(fixed) == 0 {
		return -1
	}
	table, ok := p.catalog.Table(scan.Name)
	if !ok {
		return -1
	}
	widest, width := -1, 0
	for i, key := range table.Def().Keys {
		if len(key.Columns) > width && !slices.ContainsFunc(key.Columns, func(field int) bool { return !slices.Contains(fixed, field) }) {
			widest, width = i, len(key.Columns)
		}
	}
	return widest
}

// fixedColumn returns the column that a term sets equal to a constant, or to one of several, or else nil.
func fixedColumn(term expr.Expr) *expr.Column {
	switch e := term.(type) {
	case *expr.Call:
		if e.Func.Op != function.OpEqual && e.Func.Op != function.OpNotDistinct {
			return nil
		}
		for side, operand := range e.Args {
			if isConstant(e.Args[1-side]) {
				return uncast(operand)
			}
		}
	case *expr.In:
		if !slices.ContainsFunc(e.Args[1:], func(e expr.Expr) bool { return !isConstant(e) }) {
			return uncast(e.Args[0])
		}
	case *expr.Logic:
		c := fixedColumn(e.Terms[0])
		differs := func(term expr.Expr) bool {
			other := fixedColumn(term)
			return other == nil || other.ID != c.ID
		}
		if e.Or && c != nil && !slices.ContainsFunc(e.Terms[1:], differs) {
			return c
		}
	}
	return nil
}

func isConstant(e expr.Expr) bool { return !readsColumn(e) && !expr.Volatile(e) }

// uncast returns the column that e is, perhaps cast to a type that holds all its values, or else nil.
func uncast(e expr.Expr) *expr.Column {
	if call, ok := e.(*expr.Call); ok && call.Func.Op == function.OpCast && !call.Func.Fallible {
		return uncast(call.Args[0])
	}
	c, _ := e.(*expr.Column)
	return c
}

// A PointQuery is a whole statement that is a KeyLookup with no other condition, and gives plain columns.
// Setting up a pipeline would take several times as long as finding the row, so it can run without one.
type PointQuery struct {
	*KeyLookup
	// Terms has, for each column of the key, the term that fixes it.
	Terms []expr.Expr
	// Result has the table's field for each column of the result.
	Result []int
}

// AsPointQuery returns nil unless a physical plan is a PointQuery.
func AsPointQuery(q *plan.Query, cat catalog.Catalog) *PointQuery {
	node := q.Root
	output, mapped := node.(*plan.Map)
	if mapped {
		node = output.Input
	}
	lookup, ok := node.(*KeyLookup)
	if !ok || q.Export != nil || len(q.Changes) > 0 || len(q.Names) == 0 {
		return nil
	}
	fieldOf := func(c *expr.Column) int { return lookup.Fields[indexOf(lookup.Out, c)] }
	point := &PointQuery{KeyLookup: lookup, Result: lookup.Fields}
	if mapped {
		point.Result = make([]int, len(output.Outputs))
		for i, o := range output.Outputs {
			c, ok := o.Expr.(*expr.Column)
			if !ok {
				return nil
			}
			point.Result[i] = fieldOf(c)
		}
	}
	table, _ := cat.Table(lookup.Name)
	key, terms := table.Def().Keys[lookup.Key].Columns, expr.Conjuncts(lookup.Filter)
	if len(terms) != len(key) {
		return nil
	}
	point.Terms = make([]expr.Expr, len(key))
	for _, term := range terms { // as many as the key has columns, so each fixes a different one
		point.Terms[slices.Index(key, fieldOf(fixedColumn(term)))] = term
	}
	return point
}
