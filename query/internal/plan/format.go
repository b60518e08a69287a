package plan

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/query/internal/expr"
)

// Format returns a plan as an indented tree, a node a line. What annotate says of a node, if
// anything, ends its line; annotate may be nil. Columns that share a name are numbered: a, a#2.
func Format(root Node, annotate func(Node) string) string {
	if root == nil {
		return ""
	}
	f := formatter{annotate: annotate, shown: map[expr.ColumnID]*expr.Column{}, uses: map[string]int{}}
	f.nameColumns(root)
	f.tree(root, 0)
	return f.text.String()
}

type formatter struct {
	annotate func(Node) string
	text     strings.Builder
	shown    map[expr.ColumnID]*expr.Column
	uses     map[string]int
}

// nameColumns names from the leaves up, so that the columns of tables keep their plain names.
func (f *formatter) nameColumns(node Node) {
	for _, input := range node.Inputs() {
		f.nameColumns(*input)
	}
	for _, c := range Defined(node) {
		f.column(c)
	}
}

func (f *formatter) column(c *expr.Column) *expr.Column {
	if f.shown[c.ID] == nil {
		name := c.Name
		if f.uses[c.Name]++; f.uses[c.Name] > 1 || name == "" {
			name += fmt.Sprint("#", f.uses[c.Name])
		}
		f.shown[c.ID] = &expr.Column{ID: c.ID, Name: name, Of: c.Of}
	}
	return f.shown[c.ID]
}

func (f *formatter) tree(node Node, depth int) {
	line := f.describe(node)
	if f.annotate != nil {
		line += clause("  ", f.annotate(node))
	}
	f.text.WriteString(strings.Repeat("  ", depth) + lineBreaks.Replace(line) + "\n")
	for _, input := range node.Inputs() {
		f.tree(*input, depth+1)
	}
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

func (f *formatter) describe(node Node) string {
	switch n := node.(type) {
	case *Read:
		return "Read " + n.Name + clause(": ", f.columns(n.Out))
	case *Values:
		return fmt.Sprintf("Values (%d rows)", len(n.Rows)) + clause(": ", f.columns(n.Out))
	case *Map:
		return "Map" + clause(" ", list(n.Outputs, f.output))
	case *Filter:
		return "Filter " + f.expr(n.Predicate)
	case *Unnest:
		return "Unnest " + list(n.Lists, f.output)
	case *Sort:
		return "Sort " + list(n.Keys, f.sortKey)
	case *Subset:
		return subsetNames[n.Kind] + clause(" ", f.expr(n.Count)) +
			clause(" offset ", f.expr(n.Offset)) + clause(" seed ", f.expr(n.Seed))
	case *Reduce:
		return "Reduce" + clause(" ", list(n.Aggregates, f.aggregate)) + clause(" by ", list(n.Keys, f.output))
	case *Window:
		return "Window " + list(n.Calls, f.windowCall) +
			clause(" partition by ", list(n.Partition, f.expr)) + clause(" order by ", list(n.Order, f.sortKey))
	case *Join:
		return f.join(n)
	case *Union:
		return "Union" + clause(": ", f.columns(n.Out))
	case *SetOp:
		return choose(n.Except, "Except", "Intersect") + choose(n.All, " all", "")
	case *With:
		return "With " + n.Label.Name
	case *Recursive:
		return "Recursive " + n.Label.Name + choose(n.Distinct, " distinct", "") + clause(": ", f.columns(n.Out))
	case *Reference:
		return "Reference " + n.Label.Name + clause(": ", f.columns(n.Out))
	case *Insert:
		return "Insert " + n.Table + choose(n.OnConflict != nil, " on conflict", "")
	case *Update:
		return "Update " + n.Table
	case *Delete:
		return "Delete " + n.Table
	}
	return fmt.Sprintf("%T", node)
}

var (
	subsetNames = [...]string{Head: "Limit", Tail: "Tail", SampleRows: "Sample", SampleFraction: "Sample fraction"}
	joinNames   = [...]string{
		Inner: "inner", Left: "left", Right: "right", Full: "full", Semi: "semi", Anti: "anti",
		RightSemi: "right semi", RightAnti: "right anti", Single: "single", Mark: "mark",
	}
	windowNames = [...]string{
		RowNumber: "row_number", Rank: "rank", DenseRank: "dense_rank", PercentRank: "percent_rank",
		CumeDist: "cume_dist", Ntile: "ntile", Lag: "lag", Lead: "lead",
		FirstValue: "first_value", LastValue: "last_value", NthValue: "nth_value",
	}
)

func (k JoinKind) String() string { return joinNames[k] }

func (f *formatter) join(n *Join) string {
	text := "Join " + choose(n.Kind == Inner && len(n.Keys) == 0 && n.On == nil, "cross", n.Kind.String())
	if n.Mark != nil {
		text += " " + f.expr(n.Mark) + clause(" := ", f.expr(n.Test))
	}
	return text + clause(" on ", list(n.Keys, func(k JoinKey) string {
		return f.expr(k.Left) + choose(k.NullsEqual, " IS NOT DISTINCT FROM ", " = ") + f.expr(k.Right)
	})) + clause(" where ", f.expr(n.On))
}

func (f *formatter) aggregate(a Aggregate) string { return f.call(a.Func.Name, a) }

func (f *formatter) windowCall(c WindowCall) string {
	if c.Kind == WindowAggregate {
		return f.aggregate(c.Aggregate)
	}
	return f.call(windowNames[c.Kind], c.Aggregate)
}

func (f *formatter) call(name string, a Aggregate) string {
	return f.expr(a.Column) + " := " + name + "(" + choose(a.Distinct, "DISTINCT ", "") + list(a.Args, f.expr) +
		clause(" ORDER BY ", list(a.OrderBy, f.sortKey)) + ")" + clause(" FILTER ", f.expr(a.Filter))
}

func (f *formatter) output(o Output) string {
	if o.Passes() {
		return f.expr(o.Column)
	}
	return f.expr(o.Column) + " := " + f.expr(o.Expr)
}

func (f *formatter) sortKey(k SortKey) string {
	return f.expr(k.Expr) + choose(k.Descending, " DESC", "") + choose(k.NullsFirst, " NULLS FIRST", "")
}

func (f *formatter) columns(columns []*expr.Column) string {
	return list(expr.Columns(columns), f.expr)
}

func (f *formatter) expr(e expr.Expr) string {
	switch e := e.(type) {
	case nil:
		return ""
	case *expr.Column:
		return f.column(e).Name
	}
	return expr.String(expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		switch e := e.(type) {
		case *expr.Column:
			return f.column(e)
		case *Subquery:
			return &expr.Column{Name: "subquery", Of: e.Type()}
		}
		return e
	}))
}

func list[T any](items []T, show func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = show(item)
	}
	return strings.Join(parts, ", ")
}

// clause returns text after its prefix, or nothing if there is no text.
func clause(prefix, text string) string { return choose(text != "", prefix+text, "") }

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
