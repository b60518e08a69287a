package plan

import "github.com/cairn/cairn/query/internal/expr"

// The nodes of this file feed a table. One stands at the root of a plan or, for RETURNING, beneath
// a Map at the root; only then does it have output.

// Insert appends Input's rows. Execution sorts them if the table has an order.
type Insert struct {
	Table string
	Input Node
	// Row has a value of the right type for each of the table's columns, defaults included.
	// It is absent for an identity column that is to be numbered.
	Row []expr.Expr
	// Gaps are the columns that only some rows give, if OnConflict or the numbering has to know which.
	Gaps       []Gap
	OnConflict *OnConflict
	// Order, unless empty, rearranges the rows first.
	Order RowOrder
	// Out is empty, or has a column for each of the table's: the rows as inserted or updated.
	Out []*expr.Column
}

// A Gap is a column of the table that the rows for which Absent is true leave out. They are numbered if it is an identity.
type Gap struct {
	Column int
	Absent expr.Expr
}

// OnConflict says what becomes of a new row whose key exists.
type OnConflict struct {
	// Keys indexes the table's keys. DO UPDATE has exactly one.
	Keys []int
	// Existing and Excluded have a column for each of the table's: the row that is there, and the
	// new one. Row, the replacement, and Where read them. DO NOTHING has none of the four.
	// Excluded goes on with the Absent of each Gap.
	Existing, Excluded []*expr.Column
	Row                []expr.Expr
	Where              expr.Expr
}

func (n *Insert) Columns() []*expr.Column { return n.Out }
func (n *Insert) Inputs() []*Node         { return []*Node{&n.Input} }
func (n *Insert) Exprs() []*expr.Expr {
	s := slots{}.list(n.Row)
	for i := range n.Gaps {
		s = s.add(&n.Gaps[i].Absent)
	}
	if n.OnConflict != nil {
		s = s.list(n.OnConflict.Row).add(&n.OnConflict.Where)
	}
	return s
}

// Update replaces the row RowID by Row, for each of Input's rows. A row named twice changes once.
type Update struct {
	Table string
	Input Node
	RowID expr.Expr
	// Row and Out are as in Insert, but a value that is absent stays as it was. Then Out is empty, and
	// the other columns are Revisable.
	Row []expr.Expr
	Out []*expr.Column
}

func (n *Update) Columns() []*expr.Column { return n.Out }
func (n *Update) Inputs() []*Node         { return []*Node{&n.Input} }
func (n *Update) Exprs() []*expr.Expr     { return slots{}.add(&n.RowID).list(n.Row) }

// Delete removes the row RowID, for each of Input's rows.
type Delete struct {
	Table string
	Input Node
	RowID expr.Expr
	// Out is empty, or has a column for each of the table's: the rows as they were.
	Out []*expr.Column
}

func (n *Delete) Columns() []*expr.Column { return n.Out }
func (n *Delete) Inputs() []*Node         { return []*Node{&n.Input} }
func (n *Delete) Exprs() []*expr.Expr     { return slots{}.add(&n.RowID) }

// Writes reports whether a node changes a table. Such a node says so by having the method below.
func Writes(node Node) bool {
	_, ok := node.(interface{ writes() })
	return ok
}

func (*Insert) writes() {}
func (*Update) writes() {}
func (*Delete) writes() {}
