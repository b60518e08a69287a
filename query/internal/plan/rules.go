package plan

import "github.com/cairn/cairn/query/internal/expr"

// Rules are the expressions that every row written to a table passes through. They belong to the table and not to a
// statement, so they have columns of their own.
type Rules struct {
	// Columns stands for the row, and has one for each declared column.
	Columns []*expr.Column
	// Row gives each column of the table's expanded definition. It reads no generated column.
	Row []expr.Expr
	// Checks has one for each of the table's. They read Columns, with the values of Row.
	Checks []RowCheck
}

// A RowCheck refuses the rows for which Broken is true. Reads has the positions of the columns in it.
type RowCheck struct {
	Broken expr.Expr
	Reads  []int
}
