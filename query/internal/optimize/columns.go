package optimize

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// A columnSet is a bitmap of column ids. The zero value is empty.
type columnSet []uint64

func setOf(columns []*expr.Column) (s columnSet) {
	for _, c := range columns {
		s.add(c)
	}
	return s
}

func outputsOf(node plan.Node) (s columnSet) {
	eachOutput(node, s.add)
	return s
}

// distinctColumns returns a node's columns, each once, in a list of their own.
func distinctColumns(node plan.Node) []*expr.Column {
	var seen columnSet
	return slices.DeleteFunc(slices.Clone(node.Columns()), func(c *expr.Column) bool {
		defer seen.add(c)
		return seen.has(c)
	})
}

// eachOutput visits a node's Columns without the copy that each join on the way would make.
func eachOutput(node plan.Node, visit func(*expr.Column)) {
	if join, ok := node.(*plan.Join); ok && slices.Contains([]plan.JoinKind{plan.Inner, plan.Left, plan.Single}, join.Kind) {
		eachOutput(join.Left, visit)
		eachOutput(join.Right, visit)
	} else if ok && join.Kind == plan.Mark {
		eachOutput(join.Left, visit)
		visit(join.Mark)
	} else {
		for _, c := range node.Columns() {
			visit(c)
		}
	}
}

func (s *columnSet) add(c *expr.Column) {
	word := int(c.ID / 64)
	if word >= len(*s) {
		*s = append(*s, make([]uint64, word+1-len(*s))...)
	}
	(*s)[word] |= 1 << (c.ID % 64)
}

func (s columnSet) has(c *expr.Column) bool {
	return int(c.ID/64) < len(s) && s[c.ID/64]&(1<<(c.ID%64)) != 0
}

// addReadBy adds the columns that a node's own expressions read.
func (s *columnSet) addReadBy(node plan.Node) {
	for _, e := range rowExprs(node) {
		expr.EachColumn(*e, s.add)
	}
}

// A reach says where the columns of an expression lie with respect to a set.
type reach uint8

const (
	inside reach = 1 << iota
	outside
	nowhere   reach = 0
	bothSides       = inside | outside
)

func (s columnSet) reach(e expr.Expr) (r reach) {
	expr.EachColumn(e, func(c *expr.Column) {
		if s.has(c) {
			r |= inside
		} else {
			r |= outside
		}
	})
	return r
}

func (s columnSet) readBy(e expr.Expr) bool { return s.reach(e)&inside != 0 }
func (s columnSet) covers(e expr.Expr) bool { return s.reach(e)&outside == 0 }

// A substitution says what to put in place of some columns.
type substitution map[expr.ColumnID]expr.Expr

// definitions returns what the columns that outputs define stand for.
func definitions(outputs []plan.Output) substitution {
	s := substitution{}
	for _, output := range outputs {
		if !output.Passes() {
			s[output.Column.ID] = output.Expr
		}
	}
	return s
}

// pairing returns the substitution of each column in from by the one at its position in to.
func pairing(from, to []*expr.Column) substitution {
	s := make(substitution, len(from))
	for i, c := range from {
		s[c.ID] = to[i]
	}
	return s
}

func (s substitution) apply(e expr.Expr) expr.Expr {
	if len(s) == 0 || e == nil {
		return e
	}
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if c, ok := e.(*expr.Column); ok && s[c.ID] != nil {
			return s[c.ID]
		}
		return e
	})
}

func (s substitution) applyTo(node plan.Node) {
	if len(s) > 0 {
		for _, e := range rowExprs(node) {
			*e = s.apply(*e)
		}
	}
}

// rowExprs is Exprs without those of Values, which can be very many and read no column.
func rowExprs(node plan.Node) []*expr.Expr {
	if _, ok := node.(*plan.Values); ok {
		return nil
	}
	return node.Exprs()
}

func anyExpr(node plan.Node, test func(expr.Expr) bool) bool {
	if values, ok := node.(*plan.Values); ok {
		return slices.ContainsFunc(values.Rows, func(row []expr.Expr) bool { return slices.ContainsFunc(row, test) })
	}
	return slices.ContainsFunc(node.Exprs(), func(e *expr.Expr) bool { return test(*e) })
}

func passing(columns []*expr.Column) []plan.Output {
	outputs := make([]plan.Output, len(columns))
	for i, c := range columns {
		outputs[i] = plan.Output{Column: c, Expr: c}
	}
	return outputs
}

func project(input plan.Node, columns []*expr.Column) *plan.Map {
	return &plan.Map{Input: input, Outputs: passing(columns)}
}

// addColumn adds to some rows a column with the value of e.
func (o *optimizer) addColumn(rows *plan.Node, e expr.Expr) *expr.Column {
	m, c := project(*rows, distinctColumns(*rows)), o.namer.NewColumn("value", e.Type())
	m.Outputs, *rows = append(m.Outputs, plan.Output{Column: c, Expr: e}), m
	return c
}

func filter(input plan.Node, conditions ...expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Predicate: expr.And(conditions...)}
}

// emptyRow returns the one row of no columns that a SELECT without FROM reads.
func emptyRow() plan.Node { return &plan.Values{Rows: [][]expr.Expr{nil}} }

func isEmptyRow(node plan.Node) bool {
	values, ok := node.(*plan.Values)
	return ok && len(values.Rows) == 1 && len(values.Out) == 0
}

func (o *optimizer) newColumns(like []*expr.Column) []*expr.Column {
	columns := make([]*expr.Column, len(like))
	for i, c := range like {
		columns[i] = o.namer.NewColumn(c.Name, c.Of)
	}
	return columns
}

// source returns what a Read scans, or nil if its table is unknown.
func (o *optimizer) source(read *plan.Read) column.Source {
	if read.Source != nil {
		return read.Source
	}
	if table, ok := o.catalog.Table(read.Name); ok {
		return table
	}
	return nil
}

// reference returns a node that reads all the rows of a label, which have those columns, as new columns.
func (o *optimizer) reference(label *plan.Label, columns []*expr.Column) *plan.Reference {
	rows := &plan.Reference{Label: label, Out: o.newColumns(columns)}
	for field := range columns {
		rows.Fields = append(rows.Fields, field)
	}
	return rows
}
