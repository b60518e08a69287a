package plan

import "github.com/cairn/cairn/query/internal/expr"

// Union gives all rows of each part in turn. The parts' columns match Out by position and type.
// UNION without ALL is a GroupBy above it.
type Union struct {
	Parts []Node
	Out   []*expr.Column
}

func (n *Union) Columns() []*expr.Column { return n.Out }
func (n *Union) Exprs() []*expr.Expr     { return nil }
func (n *Union) Inputs() []*Node {
	inputs := make([]*Node, len(n.Parts))
	for i := range n.Parts {
		inputs[i] = &n.Parts[i]
	}
	return inputs
}

// SetOp is INTERSECT or EXCEPT. It gives Left's columns, which match Right's by position and type.
// The optimizer turns it into a join, so execution never meets one.
type SetOp struct {
	Left, Right Node
	Except, All bool
}

func (n *SetOp) Columns() []*expr.Column { return n.Left.Columns() }
func (n *SetOp) Inputs() []*Node         { return []*Node{&n.Left, &n.Right} }
func (n *SetOp) Exprs() []*expr.Expr     { return nil }

// A Label ties References to the With or Recursive that they read. Labels are compared by address.
type Label struct {
	Name string
	// GroupingSets says that the With is over a Union of GroupBys, which have the same aggregates and differ in their keys.
	GroupingSets bool
}

// With computes Shared once, for the References within Input, and gives Input's rows.
type With struct {
	Label         *Label
	Shared, Input Node
}

func (n *With) Columns() []*expr.Column { return n.Input.Columns() }
func (n *With) Inputs() []*Node         { return []*Node{&n.Shared, &n.Input} }
func (n *With) Exprs() []*expr.Expr     { return nil }

// Recursive gives the rows of Anchor, then those of Step again and again until it has none.
// References within Step read the rows of the round before. With Distinct, a row that was given
// before is dropped. Both inputs' columns match Out by position and type.
type Recursive struct {
	Label        *Label
	Anchor, Step Node
	Distinct     bool
	Out          []*expr.Column
}

func (n *Recursive) Columns() []*expr.Column { return n.Out }
func (n *Recursive) Inputs() []*Node         { return []*Node{&n.Anchor, &n.Step} }
func (n *Recursive) Exprs() []*expr.Expr     { return nil }

// Reference reads, in order, the rows that a label stands for.
type Reference struct {
	Label *Label
	// Fields has, for each of Out, its position among the columns of those rows.
	Fields []int
	Out    []*expr.Column
}

func (n *Reference) Columns() []*expr.Column { return n.Out }
func (n *Reference) Inputs() []*Node         { return nil }
func (n *Reference) Exprs() []*expr.Expr     { return nil }
