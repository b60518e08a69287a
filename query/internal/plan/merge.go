package plan

import "github.com/cairn/cairn/query/internal/expr"

// Merge deletes the row RowID, unless that is NULL, and appends Row if Keep is true, for each of Input's rows.
// A row of the table that is named twice is an error.
type Merge struct {
	Table       string
	Input       Node
	RowID, Keep expr.Expr
	// Row has every value, and Gaps says where an identity column is to be numbered instead.
	Row  []expr.Expr
	Gaps []Gap
	// Action names what happens to the row.
	Action expr.Expr
	// Deletes says that some rows may not be kept, so that ON DELETE applies.
	Deletes bool
	// Out is empty, or has Row and then Action.
	Out []*expr.Column
}

func (n *Merge) Columns() []*expr.Column { return n.Out }
func (n *Merge) Inputs() []*Node         { return []*Node{&n.Input} }
func (n *Merge) Exprs() []*expr.Expr {
	s := slots{}.add(&n.RowID, &n.Keep, &n.Action).list(n.Row)
	for i := range n.Gaps {
		s = s.add(&n.Gaps[i].Absent)
	}
	return s
}

func (*Merge) writes() {}
