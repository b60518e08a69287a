package optimize

import (
	"math"
	"slices"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// joinByDomain decorrelates any join, as in Neumann and Kemper's "Unnesting Arbitrary Queries"; DuckDB calls it a delim
// join. The domain is the distinct values of the outer columns. The right side is computed once for all of them, with
// each row tagged by the values that it is for, and the join pairs the tags.
func (o *optimizer) joinByDomain(join *plan.Join, outer []*expr.Column, sparse *plan.GroupBy) plan.Node {
	columns := distinctColumns(join.Left)
	with := &plan.With{
		Label:  &plan.Label{Name: "outer"},
		Shared: plan.Clone(project(join.Left, columns), o.namer),
		Input:  join,
	}
	d := &domain{
		optimizer: o, label: with.Label, outer: outer, outerSet: setOf(outer), sparse: sparse,
		tagged: map[*plan.Label]int{},
	}
	left := &plan.Reference{Label: with.Label}
	for field, c := range columns {
		left.Fields, left.Out = append(left.Fields, field), append(left.Out, c)
		if d.outerSet.has(c) {
			d.fields = append(d.fields, field)
		}
	}
	right, tags := d.tag(join.Right)
	join.Left, join.Right = left, right
	join.On = allOf(append(o.sameValues(outer, tags), join.On)...)
	return with
}

type domain struct {
	*optimizer
	// The outer columns are these fields of the rows that label stands for.
	label    *plan.Label
	fields   []int
	outer    []*expr.Column
	outerSet columnSet
	sparse   *plan.GroupBy
	// tagged has, for each label whose rows have been given tags, the position of the first.
	tagged map[*plan.Label]int
}

// rows returns the domain itself.
func (d *domain) rows() (plan.Node, []*expr.Column) {
	all := &plan.Reference{Label: d.label, Fields: slices.Clone(d.fields), Out: d.newColumns(d.outer)}
	tags := slices.Clone(all.Out)
	return &plan.GroupBy{Input: all, Keys: passing(tags)}, tags
}

func (d *domain) dependsOn(node plan.Node) (found bool) {
	plan.Walk(node, func(n plan.Node) {
		if reference, ok := n.(*plan.Reference); ok && !found {
			_, found = d.tagged[reference.Label]
		}
	})
	return found || d.outerSet.readWithin(node) || hasVolatile(node)
}

// tag pushes the dependent join down through a node. It returns a plan for the rows that the node gives for every value
// of the domain, and the columns (the tags) that hold those values. Where a subtree reads no outer column, that is its
// cross product with the domain. Above, each node reads the tags in place of the outer columns, and groups or
// partitions by them too.
func (d *domain) tag(node plan.Node) (_ plan.Node, tags []*expr.Column) {
	if !d.dependsOn(node) && !endsInSort(node) {
		values, tags := d.rows()
		return &plan.Join{Left: node, Right: values}, tags
	}
	switch n := node.(type) {
	case *plan.Values:
		return d.tag(d.computeRows(n, expr.Volatile))
	case *plan.Join:
		return d.tagJoin(n)
	case *plan.Subset:
		return d.tagSubset(n)
	case *plan.Union:
		return n, d.tagParts(n, &n.Out)
	case *plan.Recursive:
		d.tagged[n.Label] = len(n.Out)
		return n, d.tagParts(n, &n.Out)
	case *plan.With:
		if d.dependsOn(n.Shared) {
			d.tagged[n.Label] = len(n.Shared.Columns())
			n.Shared = d.tagLast(n.Shared)
		}
		n.Input, tags = d.tag(n.Input)
		return n, tags
	case *plan.Reference:
		tags = d.newColumns(d.outer)
		for i, c := range tags {
			n.Fields, n.Out = append(n.Fields, d.tagged[n.Label]+i), append(n.Out, c)
		}
		return n, tags
	}

	input := node.Inputs()[0]
	*input, tags = d.tag(*input)
	pairing(d.outer, tags).applyTo(node)
	switch n := node.(type) {
	case *plan.Map:
		n.Outputs = append(n.Outputs, passing(tags)...)
	case *plan.Window:
		n.Partition = append(n.Partition, expr.Columns(tags)...)
	case *plan.GroupBy:
		total := len(n.Keys) == 0
		n.Keys = append(n.Keys, passing(tags)...)
		if total && n != d.sparse {
			return d.addEmptyGroups(n, tags)
		}
	}
	return node, tags
}

// endsInSort reports whether rows have an order that a join above them would lose.
func endsInSort(node plan.Node) bool {
	switch node.(type) {
	case *plan.Map, *plan.Filter:
		return endsInSort(*node.Inputs()[0])
	}
	_, ok := node.(*plan.Sort)
	return ok
}

// tagLast is tag for an input whose columns go by position. The tags follow them.
func (d *domain) tagLast(node plan.Node) plan.Node {
	columns := node.Columns()
	node, tags := d.tag(node)
	return project(node, slices.Concat(columns, tags))
}

func (d *domain) tagParts(node plan.Node, out *[]*expr.Column) []*expr.Column {
	for _, part := range node.Inputs() {
		*part = d.tagLast(*part)
	}
	tags := d.newColumns(d.outer)
	*out = slices.Concat(*out, tags)
	return tags
}

// addEmptyGroups gives an aggregate that had no keys its row for the values that have no input.
func (d *domain) addEmptyGroups(groupBy *plan.GroupBy, keys []*expr.Column) (plan.Node, []*expr.Column) {
	values, tags := d.rows()
	results := project(&plan.Join{Kind: plan.Left, Left: values, Right: groupBy, On: allOf(d.sameValues(tags, keys)...)}, tags)
	for i := range groupBy.Aggregates {
		a := &groupBy.Aggregates[i]
		result := a.Column
		a.Column = d.namer.NewColumn(result.Name, result.Of)
		results.Outputs = append(results.Outputs, plan.Output{Column: result, Expr: a.Column})
	}
	emptyResults(groupBy).applyTo(results)
	return results, tags
}

func (d *domain) tagJoin(join *plan.Join) (_ plan.Node, tags []*expr.Column) {
	if join.Kind == plan.Inner && !d.dependsOn(join.Left) {
		mirror(join)
	}
	var rightTags []*expr.Column
	join.Left, tags = d.tag(join.Left)
	pairing(d.outer, tags).applyTo(join)
	if join.Kind == plan.Full || d.dependsOn(join.Right) {
		join.Right, rightTags = d.tag(join.Right)
		join.On = allOf(append(d.sameValues(tags, rightTags), join.On)...)
	}
	if join.Kind != plan.Full {
		return join, tags
	}
	merged, either := project(join, join.Columns()), d.newColumns(tags)
	for i, c := range either {
		merged.Outputs = append(merged.Outputs, plan.Output{Column: c, Expr: &expr.Coalesce{Args: []expr.Expr{tags[i], rightTags[i]}}})
	}
	return merged, either
}

// tagSubset applies a limit separately for each value of the domain, as a filter on row_number() partitioned by the
// tags.
func (d *domain) tagSubset(n *plan.Subset) (_ plan.Node, tags []*expr.Column) {
	if pushed := d.pushDownLimit(n); pushed != n {
		return d.tag(pushed)
	}
	if n.Kind == plan.Tail || n.Kind == plan.SampleRows || anyExpr(n, d.outerSet.readBy) && n.Kind != plan.Head {
		d.fail(sqlstate.FeatureNotSupported.New("a tail or a sample of a number of rows is not supported in a correlated subquery"))
	}
	if n.Kind != plan.Head {
		n.Input, tags = d.tag(n.Input)
		return n, tags
	}
	input, order := n.Input, []plan.SortKey(nil)
	if sort, ok := input.(*plan.Sort); ok {
		input, order = sort.Input, sort.Keys
	}
	input, tags = d.tag(input)
	numbered, number := d.numberRows(input, tags, order)
	pairing(d.outer, tags).applyTo(numbered)

	var conditions []expr.Expr
	var position expr.Expr = number
	if n.Offset != nil {
		position = d.call("-", number, &expr.Coalesce{Args: []expr.Expr{n.Offset, bigInt(0)}})
		conditions = append(conditions, d.call(">", position, bigInt(0)))
	}
	if n.Count != nil {
		conditions = append(conditions, d.call("<=", position, &expr.Coalesce{Args: []expr.Expr{n.Count, bigInt(math.MaxInt64)}}))
	}
	kept := filter(numbered, conditions...)
	pairing(d.outer, tags).applyTo(kept)
	if count, ok := n.Count.(*expr.Literal); order != nil && (!ok || count.Value.Int() != 1) {
		kept = &plan.Sort{Input: kept, Keys: []plan.SortKey{{Expr: number}}}
	}
	return kept, tags
}
