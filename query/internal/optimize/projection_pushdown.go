package optimize

import (
	"slices"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// pruneColumns is projection pushdown: it drops the columns that no later node reads, down to the fields of scans.
func (o *optimizer) pruneColumns(root plan.Node) plan.Node {
	p := pruner{used: outputsOf(root)}
	return p.prune(root)
}

// A pruner goes from the root down. Only the nodes above a column's definition read it, so one
// set of used columns serves the whole plan.
type pruner struct {
	used       columnSet
	references map[*plan.Label][]*plan.Reference
}

func (p *pruner) unused(c *expr.Column) bool { return !p.used.has(c) }

// prune drops a node's unused outputs, and the node itself if it then adds nothing. It marks the columns that are still
// read before it goes on to the inputs. A recursion keeps all its columns, since the next round may read any.
func (p *pruner) prune(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Read:
		kept := p.positions(n.Out)
		n.Fields, n.Out = pick(n.Fields, kept), pick(n.Out, kept)
	case *plan.Reference:
		kept := p.positions(n.Out)
		n.Fields, n.Out = pick(n.Fields, kept), pick(n.Out, kept)
		if readers, ok := p.references[n.Label]; ok {
			p.references[n.Label] = append(readers, n)
		}
	case *plan.Values:
		p.pruneValues(n)
	case *plan.Map:
		n.Outputs = slices.DeleteFunc(n.Outputs, func(output plan.Output) bool { return p.unused(output.Column) })
		if len(n.Outputs) == 0 {
			return p.prune(n.Input)
		}
	case *plan.GroupBy:
		n.Aggregates = slices.DeleteFunc(n.Aggregates, func(a plan.Aggregate) bool { return p.unused(a.Column) })
		if len(n.Keys)+len(n.Aggregates) == 0 {
			return emptyRow()
		}
	case *plan.Window:
		n.Calls = slices.DeleteFunc(n.Calls, func(call plan.WindowCall) bool { return p.unused(call.Column) })
		if len(n.Calls) == 0 {
			return p.prune(n.Input)
		}
	case *plan.Unnest:
		if n.Index != nil && p.unused(n.Index) {
			n.Index = nil
		}
	case *plan.Join:
		if n.Kind == plan.Mark && p.unused(n.Mark) {
			return p.prune(n.Left)
		}
	case *plan.Union:
		kept := p.positions(n.Out)
		n.Out = pick(n.Out, kept)
		for i, part := range n.Parts {
			n.Parts[i] = p.exactly(part, kept)
		}
		return n
	case *plan.Recursive:
		for _, c := range slices.Concat(n.Anchor.Columns(), n.Step.Columns()) {
			p.used.add(c)
		}
	case *plan.With:
		return p.pruneWith(n)
	}
	p.used.addReadBy(node)
	for _, input := range node.Inputs() {
		*input = p.prune(*input)
	}
	return node
}

// exactly prunes a node to the columns at some positions, in that order.
func (p *pruner) exactly(node plan.Node, positions []int) plan.Node {
	m := project(node, pick(node.Columns(), positions))
	p.used.addReadBy(m)
	m.Input = p.prune(node)
	return m
}

func (p *pruner) pruneValues(n *plan.Values) {
	if kept := p.positions(n.Out); len(kept) < len(n.Out) {
		n.Out = pick(n.Out, kept)
		for i, row := range n.Rows {
			n.Rows[i] = pick(row, kept)
		}
	}
}

func (p *pruner) pruneWith(n *plan.With) plan.Node {
	if p.references == nil {
		p.references = map[*plan.Label][]*plan.Reference{}
	}
	p.references[n.Label] = nil
	n.Input = p.prune(n.Input)
	readers := p.references[n.Label]
	if len(readers) == 0 {
		return n.Input
	}
	var kept []int
	for _, reader := range readers {
		kept = append(kept, reader.Fields...)
	}
	slices.Sort(kept)
	kept = slices.Compact(kept)
	for _, reader := range readers {
		for i, field := range reader.Fields {
			reader.Fields[i], _ = slices.BinarySearch(kept, field)
		}
	}
	n.Shared = p.exactly(n.Shared, kept)
	return n
}

// positions returns where the used columns are.
func (p *pruner) positions(columns []*expr.Column) []int {
	kept := make([]int, 0, len(columns))
	for i, c := range columns {
		if p.used.has(c) {
			kept = append(kept, i)
		}
	}
	return kept
}

func pick[T any](items []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = items[position]
	}
	return picked
}
