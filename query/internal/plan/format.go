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
	f := Formatter{annotate: annotate, shown: map[expr.ColumnID]*expr.Column{}, uses: map[string]int{}}
	f.nameColumns(root)
	f.tree(root, 0)
	return f.text.String()
}

// A Formatter writes the parts of one plan, and gives each column one name throughout.
type Formatter struct {
	annotate func(Node) string
	text     strings.Builder
	shown    map[expr.ColumnID]*expr.Column
	uses     map[string]int
}

// nameColumns names from the leaves up, so that the columns of tables keep their plain names.
func (f *Formatter) nameColumns(node Node) {
	for _, input := range node.Inputs() {
		f.nameColumns(*input)
	}
	for _, c := range Defined(node) {
		f.column(c)
	}
}

func (f *Formatter) column(c *expr.Column) *expr.Column {
	if f.shown[c.ID] == nil {
		name := c.Name
		if f.uses[c.Name]++; f.uses[c.Name] > 1 || name == "" {
			name += fmt.Sprint("#", f.uses[c.Name])
		}
		f.shown[c.ID] = &expr.Column{ID: c.ID, Name: name, Of: c.Of}
	}
	return f.shown[c.ID]
}

func (f *Formatter) tree(node Node, depth int) {
	line := f.describe(node)
	if f.annotate != nil {
		line += Clause("  ", f.annotate(node))
	}
	f.text.WriteString(strings.Repeat("  ", depth) + lineBreaks.Replace(line) + "\n")
	for _, input := range node.Inputs() {
		f.tree(*input, depth+1)
	}
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// Renamed returns the line of a logical node under the name of the operator that implements it.
func (f *Formatter) Renamed(name string, node Node) string {
	_, details, _ := strings.Cut(f.describe(node), " ")
	return name + Clause(" ", details)
}

// describe returns a node's line: a name of one word, and then its details.
func (f *Formatter) describe(node Node) string {
	switch n := node.(type) {
	case Physical:
		return n.Describe(f)
	case *Read:
		return "Read " + n.Name + Clause(": ", f.columns(n.Out))
	case *Values:
		return fmt.Sprintf("Values (%d rows)", len(n.Rows)) + Clause(": ", f.columns(n.Out))
	case *Map:
		return "Map" + Clause(" ", list(n.Outputs, f.output))
	case *Filter:
		return "Filter " + f.Expr(n.Predicate)
	case *Unnest:
		return "Unnest " + list(n.Lists, f.output)
	case *Sort:
		return "Sort " + f.Order(n.Keys...)
	case *Subset:
		return subsetNames[n.Kind] + Clause(" ", f.Expr(n.Count)) +
			Clause(" offset ", f.Expr(n.Offset)) + Clause(" seed ", f.Expr(n.Seed))
	case *GroupBy:
		return "GroupBy" + Clause(" ", list(n.Aggregates, f.aggregate)) + Clause(" by ", list(n.Keys, f.output))
	case *Window:
		return "Window " + list(n.Calls, f.windowCall) +
			Clause(" partition by ", f.Exprs(n.Partition)) + Clause(" order by ", f.Order(n.Order...))
	case *Join:
		return f.join(n)
	case *Union:
		return "Union" + Clause(": ", f.columns(n.Out))
	case *SetOp:
		return choose(n.Except, "Except", "Intersect") + choose(n.All, " all", "")
	case *With:
		return "With " + n.Label.Name
	case *Recursive:
		return "Recursive " + n.Label.Name + choose(n.Distinct, " distinct", "") + Clause(": ", f.columns(n.Out))
	case *Reference:
		return "Reference " + n.Label.Name + Clause(": ", f.columns(n.Out))
	case *Insert:
		return "Insert " + n.Table + choose(n.OnConflict != nil, " on conflict", "")
	case *Update:
		return "Update " + n.Table
	case *Merge:
		return "Merge " + n.Table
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
		FirstValue: "first_value", LastValue: "last_value", NthValue: "nth_value", Fill: "fill",
	}
)

func (k JoinKind) String() string { return joinNames[k] }

func (f *Formatter) join(n *Join) string {
	text := "Join " + choose(n.Kind == Inner && len(n.Keys) == 0 && n.On == nil, "cross", n.Kind.String())
	if n.Mark != nil {
		text += " " + f.Expr(n.Mark) + Clause(" := ", f.Expr(n.Test))
	}
	return text + Clause(" on ", list(n.Keys, func(k JoinKey) string {
		return f.Expr(k.Left) + choose(k.NullsEqual, " IS NOT DISTINCT FROM ", " = ") + f.Expr(k.Right)
	})) + Clause(" where ", f.Expr(n.On))
}

func (f *Formatter) aggregate(a Aggregate) string { return f.call(a.Func.Name, a) }

func (f *Formatter) windowCall(c WindowCall) string {
	if c.Kind == WindowAggregate {
		return f.aggregate(c.Aggregate)
	}
	return f.call(windowNames[c.Kind], c.Aggregate)
}

func (f *Formatter) call(name string, a Aggregate) string {
	return f.Expr(a.Column) + " := " + name + "(" + choose(a.Distinct, "DISTINCT ", "") + f.Exprs(a.Args) +
		Clause(" ORDER BY ", f.Order(a.OrderBy...)) + ")" + Clause(" FILTER ", f.Expr(a.Filter))
}

func (f *Formatter) output(o Output) string {
	if o.Passes() {
		return f.Expr(o.Column)
	}
	return f.Expr(o.Column) + " := " + f.Expr(o.Expr)
}

// Order returns sort keys as in an ORDER BY.
func (f *Formatter) Order(keys ...SortKey) string {
	return list(keys, func(k SortKey) string {
		return f.Expr(k.Expr) + choose(k.Descending, " DESC", "") + choose(k.NullsFirst, " NULLS FIRST", "")
	})
}

// Exprs returns expressions with commas between them.
func (f *Formatter) Exprs(exprs []expr.Expr) string { return list(exprs, f.Expr) }

func (f *Formatter) columns(columns []*expr.Column) string {
	return f.Exprs(expr.Columns(columns))
}

// Expr returns an expression as text, or nothing if it is absent.
func (f *Formatter) Expr(e expr.Expr) string {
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

// Clause returns text after its prefix, or nothing if there is no text.
func Clause(prefix, text string) string { return choose(text != "", prefix+text, "") }

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
