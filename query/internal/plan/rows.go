package plan

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
)

// Read scans a table, files or data in memory.
type Read struct {
	// Name is the table's, which each execution looks up, or else describes Source.
	Name   string
	Source column.Source
	// Fields has, for each of Out, its index in the schema, catalog.RowID or, in a table, a catalog.MemberIndex.
	Fields []int
	Out    []*expr.Column
	// Paths says of some columns of JSON how little of them is read. Losing an entry costs only time.
	Paths map[expr.ColumnID]column.JSONPath
}

func (n *Read) Columns() []*expr.Column { return n.Out }
func (n *Read) Inputs() []*Node         { return nil }
func (n *Read) Exprs() []*expr.Expr     { return nil }

// Values is literal rows, whose expressions read no column. A SELECT without FROM reads one
// row of no columns, and a plan known to be empty has no rows.
type Values struct {
	Rows [][]expr.Expr
	Out  []*expr.Column
}

func (n *Values) Columns() []*expr.Column { return n.Out }
func (n *Values) Inputs() []*Node         { return nil }
func (n *Values) Exprs() []*expr.Expr {
	var s slots
	for _, row := range n.Rows {
		s = s.list(row)
	}
	return s
}

// Map replaces the columns by Outputs. An input column passes through as Output{c, c}.
type Map struct {
	Input   Node
	Outputs []Output
}

func (n *Map) Columns() []*expr.Column { return columnsOf(n.Outputs) }
func (n *Map) Inputs() []*Node         { return []*Node{&n.Input} }
func (n *Map) Exprs() []*expr.Expr     { return slots{}.outputs(n.Outputs) }

// Filter keeps the rows for which Predicate is true.
type Filter struct {
	Input     Node
	Predicate expr.Expr
}

func (n *Filter) Columns() []*expr.Column { return n.Input.Columns() }
func (n *Filter) Inputs() []*Node         { return []*Node{&n.Input} }
func (n *Filter) Exprs() []*expr.Expr     { return []*expr.Expr{&n.Predicate} }

// Unnest repeats each row once per element of the longest of its Lists, and adds their elements,
// padded with NULLs, and then Index, if wanted: a BIGINT that counts from 1. A MAP gives its entries.
type Unnest struct {
	Input Node
	Lists []Output
	Index *expr.Column
}

func (n *Unnest) Columns() []*expr.Column {
	columns := slices.Concat(n.Input.Columns(), columnsOf(n.Lists))
	if n.Index != nil {
		columns = append(columns, n.Index)
	}
	return columns
}
func (n *Unnest) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *Unnest) Exprs() []*expr.Expr { return slots{}.outputs(n.Lists) }

// Sort orders rows, stably.
type Sort struct {
	Input Node
	Keys  []SortKey
}

func (n *Sort) Columns() []*expr.Column { return n.Input.Columns() }
func (n *Sort) Inputs() []*Node         { return []*Node{&n.Input} }
func (n *Sort) Exprs() []*expr.Expr     { return slots{}.order(n.Keys) }

// SubsetKind says which rows a Subset keeps.
type SubsetKind uint8

const (
	// Head drops Offset rows and takes the next Count.
	Head SubsetKind = iota
	// Tail takes the last Count rows.
	Tail
	// SampleRows takes Count rows at random, in random order. With no Count it shuffles.
	SampleRows
	// SampleFraction keeps each row with the probability Count, a DOUBLE.
	SampleFraction
)

// Subset keeps some of the rows. Its expressions read no column, and are BIGINTs but for a
// fraction. One that is absent or NULL sets no limit, offset or seed.
type Subset struct {
	Input               Node
	Kind                SubsetKind
	Count, Offset, Seed expr.Expr
}

func (n *Subset) Columns() []*expr.Column { return n.Input.Columns() }
func (n *Subset) Inputs() []*Node         { return []*Node{&n.Input} }
func (n *Subset) Exprs() []*expr.Expr     { return slots{}.add(&n.Count, &n.Offset, &n.Seed) }
