package query

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// Filter keeps the rows for which the condition is true. It may use window functions.
func (f Frame) Filter(condition Expr) Frame {
	f, s := f.extend(f.unordered() || f.query.Limit == nil && !f.ordersByWindow && condition.uses&usesRowOrder == 0)
	if node := condition.within(&f.buildState); condition.uses&usesWindow != 0 {
		s.Qualify, s.KeepOrder = node, true
	} else {
		s.Where = connect(ast.And, s.Where, node)
	}
	return f
}

// Distinct keeps one of each set of equal rows.
func (f Frame) Distinct() Frame {
	f, s := f.extend(f.query.Limit == nil)
	s.Distinct = true
	return f
}

// DistinctOn keeps one row for each value of the keys: directly after Sort, the first.
func (f Frame) DistinctOn(key Expr, more ...Expr) Frame {
	f, s := f.extend(f.query.Limit == nil)
	s.Distinct, s.DistinctOn = true, f.exprs(append([]Expr{key}, more...))
	return f
}

// Sort orders the rows. Rows that tie stay in the order that they had.
func (f Frame) Sort(key Expr, more ...Expr) Frame {
	keys := append([]Expr{key}, more...)
	if !f.sortsByJoinedTables(keys) {
		f, _ = f.extend(f.query.Limit == nil)
	}
	f.query.OrderBy = slices.Concat(f.order(keys), f.query.OrderBy)
	f.ordersByWindow = f.ordersByWindow || slices.ContainsFunc(keys, func(e Expr) bool { return e.uses != 0 })
	return f
}

// sortsByJoinedTables reports whether the keys are columns, some named by tables that only the
// frame's own SELECT knows.
func (f Frame) sortsByJoinedTables(keys []Expr) bool {
	qualified := false
	for _, key := range keys {
		c, ok := key.node.(*ast.ColumnRef)
		if !ok {
			return false
		}
		qualified = qualified || len(c.Qualifier) > 0
	}
	s, ok := f.query.Body.(*ast.Select)
	return qualified && ok && f.name == "" && f.unordered() && s.DistinctOn == nil
}

func (t *buildState) order(keys []Expr) []ast.OrderItem {
	items := make([]ast.OrderItem, len(keys))
	for i, key := range keys {
		items[i] = ast.OrderItem{Expr: key.within(t), Direction: key.direction, Nulls: key.nulls}
	}
	return items
}

// Limit keeps the first n rows.
func (f Frame) Limit(n int) Frame { return f.limit(ast.Limit{Count: f.count("Limit", n)}) }

// Offset drops the first n rows.
func (f Frame) Offset(n int) Frame { return f.limit(ast.Limit{Offset: f.count("Offset", n)}) }

// Slice keeps n rows after dropping the first offset.
func (f Frame) Slice(offset, n int) Frame {
	return f.limit(ast.Limit{Offset: f.count("Slice", offset), Count: f.count("Slice", n)})
}

// Tail keeps the last n rows.
func (f Frame) Tail(n int) Frame { return f.limit(ast.Limit{Count: f.count("Tail", n), Tail: true}) }

func (f *Frame) limit(limit ast.Limit) Frame {
	if f.query.Limit != nil || f.query.Body == nil {
		*f = f.nest()
	}
	f.query.Limit = &limit
	return *f
}

// Sample keeps n rows, chosen at random. The same seed chooses the same rows of the same data.
func (f Frame) Sample(n int, seed int64) Frame {
	return f.sample(ast.Sample{Size: f.count("Sample", n)}, seed)
}

// SamplePercent keeps each row with that chance, from 0 to 100.
func (f Frame) SamplePercent(percent float64, seed int64) Frame {
	return f.sample(ast.Sample{Size: Lit(percent).node, Percent: true}, seed)
}

// Shuffle puts the rows in a random order, the same for the same seed and data.
func (f Frame) Shuffle(seed int64) Frame { return f.sample(ast.Sample{Shuffle: true}, seed) }

func (f *Frame) sample(sample ast.Sample, seed int64) Frame {
	before, _ := f.unchanged()
	sampled, s := f.extend(f.unordered() && before.Where == nil)
	sample.Seed = Lit(seed).node
	s.Sample = &sample
	return sampled
}

func (t *buildState) count(step string, n int) ast.Expr {
	if n < 0 {
		t.fail(fmt.Errorf("%s was given a negative number of rows, %d", step, n))
	}
	return Lit(int64(n)).node
}
