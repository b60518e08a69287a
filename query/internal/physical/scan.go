package physical

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// A Scan reads a source from start to end, apart from what its zone maps and skipping indexes rule out.
type Scan struct {
	*plan.Read
	// Filter, which may be absent, keeps the rows for which it is true. Once parameters have values, the
	// source applies the terms that [SplitFilter] allows, and the others are applied to the rows that it gives.
	Filter expr.Expr
	// Need is how little of the rows the node above depends on.
	Need column.Need
	// TextNeeds does the same for the strings of some columns.
	TextNeeds map[expr.ColumnID]column.TextNeed
	// MayLookUp lets a table use the index of a key if the filters, runtime filters included, leave it few values.
	MayLookUp bool
	// Limit and Offset, which may be absent, are those of the node above. They only say how many workers to start.
	Limit, Offset expr.Expr
}

// scan is the access path that every read starts with.
func (p *planner) scan(node plan.Node) plan.Node {
	if read, ok := node.(*plan.Read); ok {
		return &Scan{Read: read}
	}
	return nil
}

// ScanOf returns the scan that a node is or falls back to, or nil if the node is no access path.
func ScanOf(node plan.Node) *Scan {
	switch n := node.(type) {
	case *Scan:
		return n
	case *KeyLookup:
		return n.Scan
	case *StatisticsScan:
		return n.Scan
	}
	return nil
}

func (n *Scan) Logical() plan.Node  { return n.Read }
func (n *Scan) Exprs() []*expr.Expr { return present(&n.Filter, &n.Limit, &n.Offset) }

func (n *Scan) Describe(f *plan.Formatter) string { return n.describeAs("Scan", f) }

func (n *Scan) describeAs(name string, f *plan.Formatter) string {
	return f.Renamed(name, n.Read) + plan.Clause(" where ", f.Expr(n.Filter)) +
		limitText(f, n.Limit, n.Offset) + flag(n.Need == column.NeedValues, "unordered") + n.describeTextNeeds(f)
}
