package ast

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
)

// Format returns e as SQL, in the form that DuckDB gives to the names of result columns.
func Format(e Expr) string {
	var p printer
	p.expr(e)
	return p.String()
}

// FormatType returns a built-in type as SQL.
func FormatType(t *TypeName) string {
	var p printer
	p.typeName(t)
	return p.String()
}

// Shape is Format without the names of columns and without letter case. It tells apart the ways to write one value.
func Shape(e Expr) string {
	p := printer{shape: true}
	p.expr(e)
	return strings.ToLower(p.String())
}

// DefaultName returns the name of a result column that has no alias.
func DefaultName(e Expr) string {
	if ref, ok := e.(*ColumnRef); ok {
		return ref.Name
	}
	return Format(e)
}

// QuoteName returns name as an identifier, in quotes if it needs them.
func QuoteName(name string) string {
	plain := name != "" && !quotedWords[strings.ToLower(name)]
	for i := 0; plain && i < len(name); i++ {
		c := name[i]
		plain = c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' || i > 0 && '0' <= c && c <= '9'
	}
	if plain {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteString returns s as a string literal.
func QuoteString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

type printer struct {
	strings.Builder
	shape bool
}

func (p *printer) text(parts ...string) {
	for _, s := range parts {
		p.WriteString(s)
	}
}

func (p *printer) textIf(cond bool, s string) {
	if cond {
		p.WriteString(s)
	}
}

// form writes layout with each % replaced by the next of args.
func (p *printer) form(layout string, args ...Expr) {
	for _, arg := range args {
		var head string
		head, layout, _ = strings.Cut(layout, "%")
		p.WriteString(head)
		p.expr(arg)
	}
	p.WriteString(layout)
}

// clause writes prefix and e, if there is an e.
func (p *printer) clause(prefix string, e Expr) {
	if e != nil {
		p.WriteString(prefix)
		p.expr(e)
	}
}

// join writes items between prefix and suffix, if there are any.
func join[T any](p *printer, prefix string, items []T, write func(T), suffix string) {
	if len(items) == 0 {
		return
	}
	p.WriteString(prefix)
	for i, item := range items {
		p.textIf(i > 0, ", ")
		write(item)
	}
	p.WriteString(suffix)
}

func (p *printer) negatable(not bool, write func()) {
	p.textIf(not, "(NOT ")
	write()
	p.textIf(not, ")")
}

var unaryForms = [...]string{
	Negate: "(-(%))", Plus: "(+(%))", BitNot: "(~(%))", Not: "(NOT %)",
	IsNull: "(% IS NULL)", IsNotNull: "(% IS NOT NULL)",
	IsTrue:     "(CAST(% AS BOOLEAN) IS NOT DISTINCT FROM true)",
	IsNotTrue:  "(CAST(% AS BOOLEAN) IS DISTINCT FROM true)",
	IsFalse:    "(CAST(% AS BOOLEAN) IS NOT DISTINCT FROM false)",
	IsNotFalse: "(CAST(% AS BOOLEAN) IS DISTINCT FROM false)",
}

const (
	fractionalCount = "(CAST(% AS DOUBLE))"
	longCount       = "(CAST(trunc(CAST(% AS DOUBLE)) AS BIGINT))"
)

var intervalForms = map[string]string{
	"seconds": fractionalCount, "milliseconds": fractionalCount,
	"hours": longCount, "minutes": longCount, "microseconds": longCount,
}

// expr writes an expression as DuckDB does in the default name of a column, which is why the odd spellings matter. For
// a Shape, every column is written as _.
func (p *printer) expr(e Expr) {
	switch e.(type) {
	case *ColumnRef, *Columns:
		if p.shape {
			p.text("_")
			return
		}
	}
	switch e := e.(type) {
	case *ColumnRef:
		for _, q := range e.Qualifier {
			p.text(QuoteName(q), ".")
		}
		p.text(QuoteName(e.Name))
	case *Repeated:
		p.expr(e.X)
	case *Columns:
		p.columns(e)
	case *Argument:
		p.expr(e.X)
	case *Unpacked:
		p.form("UNPACK(%)", e.X)
	case *Positional:
		p.text("#", strconv.Itoa(e.N))
	case *Star:
		p.star(e)
	case *Literal:
		p.literal(e)
	case *Constant:
		p.constant(e.Value)
	case *Param:
		if e.Name != "" {
			p.text("$", e.Name)
		} else {
			p.text("$", strconv.Itoa(e.Index+1))
		}
	case *Default:
		p.text("DEFAULT")
	case *Cast:
		p.textIf(e.Try, "TRY_")
		p.form("CAST(% AS ", e.X)
		if e.Type != nil {
			p.typeName(e.Type)
		} else {
			p.text(e.To.String())
		}
		p.text(")")
	case *Interval:
		p.form("to_"+e.Unit+cmp.Or(intervalForms[e.Unit], "(CAST(trunc(CAST(% AS DOUBLE)) AS INTEGER))"), e.Count)
	case *Case:
		p.caseExpr(e)
	case *Call:
		p.call(e)
	case *Subquery:
		p.subquery(e.Query)
	case *Exists:
		p.text("EXISTS")
		p.subquery(e.Query)
	default:
		p.operator(e)
	}
}

// operator writes an operator and its operands. Infix operators always get parentheses, so precedence plays no part.
func (p *printer) operator(e Expr) {
	switch e := e.(type) {
	case *Unary:
		p.form(unaryForms[e.Op], e.X)
	case *Binary:
		p.form("(% ", e.Left)
		p.text(string(e.Op))
		p.form(" %)", e.Right)
	case *Logic:
		p.text("(")
		for i, arg := range e.Args {
			p.textIf(i > 0, " "+string(e.Op)+" ")
			p.expr(arg)
		}
		p.text(")")
	case *Between:
		p.negatable(e.Not, func() { p.form("(% BETWEEN % AND %)", e.X, e.Low, e.High) })
	case *In:
		p.negatable(e.Not, func() {
			p.form("(% IN (", e.X)
			join(p, "", e.List, p.expr, "")
			p.text("))")
		})
	case *InList:
		p.negatable(e.Not, func() { p.form("contains(%, %)", e.List, e.X) })
	case *Like:
		p.like(e)
	case *Subscript:
		p.form("%[%]", e.X, e.Index)
	case *Lambda:
		p.lambda(e)
	case *Slice:
		p.form("%[%:%", e.X, e.From, e.To)
		p.clause(":", e.Step)
		p.text("]")
	case *Field:
		p.form("(%).", e.X)
		p.text(QuoteName(e.Name))
	case *Quantified:
		p.form("(% "+string(e.Op), e.X)
		p.textIf(e.All, " ALL")
		p.textIf(!e.All, " ANY")
		p.subquery(e.Query)
		p.text(")")
	}
}

func (p *printer) literal(e *Literal) {
	switch e.Kind {
	case Null:
		p.text("NULL")
	case True:
		p.text("true")
	case False:
		p.text("false")
	case String:
		p.textIf(e.Postgres, "P")
		p.text(QuoteString(e.Text))
	default:
		p.text(e.Text)
	}
}

func (p *printer) constant(v column.Value) {
	switch t := v.Type; {
	case v.IsNull():
		p.text("NULL")
	case t.IsNumeric() || t.Kind == column.KindBoolean:
		p.text(v.String())
	case t.Kind == column.KindVarchar:
		p.text(QuoteString(v.Text()))
	default:
		p.text("CAST(", QuoteString(v.String()), " AS ", t.String(), ")")
	}
}

func (p *printer) columns(e *Columns) {
	switch {
	case e.Star == nil:
		p.form("COLUMNS(%)", e.Names)
	case e.Names == nil:
		p.form("COLUMNS(%)", e.Star)
	default:
		p.form("COLUMNS(%, %)", e.Star, e.Names)
	}
}

func (p *printer) star(e *Star) {
	p.textIf(e.Table != "", QuoteName(e.Table)+".")
	p.text("*")
	join(p, " EXCLUDE (", e.Exclude, func(c *ColumnRef) { p.expr(c) }, ")")
	join(p, " REPLACE (", e.Replace, p.selectItem, ")")
	join(p, " RENAME (", e.Rename, func(r Rename) { p.selectItem(SelectItem{r.From, r.To}) }, ")")
	join(p, ", ", e.Assign, p.selectItem, "")
}

func (p *printer) like(e *Like) {
	if e.Escape != nil {
		p.textIf(e.Not, "not_")
		p.textIf(e.IgnoreCase, "i")
		p.form("like_escape(%, %, %)", e.X, e.Pattern, e.Escape)
		return
	}
	p.form("(% ", e.X)
	p.textIf(e.Not, "!")
	p.text("~~")
	p.textIf(e.IgnoreCase, "*")
	p.form(" %)", e.Pattern)
}

func (p *printer) caseExpr(e *Case) {
	p.text("CASE ")
	// DuckDB repeats the operand in each branch. Doing so for more than a name would make nested CASEs exponential.
	_, repeat := e.Operand.(*ColumnRef)
	if !repeat {
		p.expr(e.Operand)
	}
	for _, w := range e.Whens {
		if repeat {
			p.form(" WHEN ((% = %)) THEN (%)", e.Operand, w.If, w.Then)
		} else {
			p.form(" WHEN (%) THEN (%)", w.If, w.Then)
		}
	}
	p.clause(" ELSE ", e.Else)
	p.textIf(e.Else == nil, " ELSE NULL")
	p.text(" END")
}

// call writes a function call with its clauses. Its name is in lower case, except for the few that DuckDB respells.
func (p *printer) call(e *Call) {
	if e.Name == "collate" && len(e.Args) == 2 {
		if name, ok := e.Args[1].(*Literal); ok {
			p.form("(% COLLATE ", e.Args[0])
			p.text(QuoteName(name.Text), ")")
			return
		}
	}
	switch name := strings.ToLower(e.Name); {
	case name == "count" && len(e.Args) == 0 && e.Over == nil:
		p.text("count_star")
	case name == "coalesce" || name == "ifnull":
		p.text("COALESCE")
	case name == "grouping":
		p.text("GROUPING")
	default:
		p.text(QuoteName(name))
	}
	p.text("(")
	p.textIf(e.Distinct, "DISTINCT ")
	p.arguments(e.Args, e.Named)
	p.textIf(e.WithinGroup, ") WITHIN GROUP (")
	p.textIf(!e.WithinGroup && len(e.OrderBy) > 0, " ")
	join(p, "ORDER BY ", e.OrderBy, p.orderItem, "")
	p.textIf(e.IgnoreNulls, " IGNORE NULLS")
	p.text(")")
	if e.Filter != nil {
		p.form(" FILTER (WHERE %)", e.Filter)
	}
	if e.Over != nil {
		p.text(" OVER ")
		p.window(e.Over)
	}
}

func (p *printer) arguments(args []Expr, named []Option) {
	join(p, "", args, p.expr, "")
	p.textIf(len(args) > 0 && len(named) > 0, ", ")
	join(p, "", named, func(o Option) { p.clause(QuoteName(o.Name.Name)+" := ", o.Value) }, "")
}

func (p *printer) window(w *Window) {
	p.text("(")
	start := p.Len()
	p.textIf(w.Base.Name != "", QuoteName(w.Base.Name))
	p.textIf(p.Len() > start && len(w.PartitionBy) > 0, " ")
	join(p, "PARTITION BY ", w.PartitionBy, p.expr, "")
	p.textIf(p.Len() > start && len(w.OrderBy) > 0, " ")
	join(p, "ORDER BY ", w.OrderBy, p.orderItem, "")
	if f := w.Frame; f != nil {
		p.textIf(p.Len() > start, " ")
		p.text(string(f.Unit))
		p.form(" BETWEEN %"+boundWords[f.Start.Kind]+" AND %"+boundWords[f.End.Kind], f.Start.Offset, f.End.Offset)
		p.textIf(f.Exclude != "", " EXCLUDE "+f.Exclude)
	}
	p.text(")")
}

var boundWords = [...]string{
	UnboundedPreceding: "UNBOUNDED PRECEDING", Preceding: " PRECEDING", CurrentRow: "CURRENT ROW",
	Following: " FOLLOWING", UnboundedFollowing: "UNBOUNDED FOLLOWING",
}

func (p *printer) orderItem(o OrderItem) {
	p.expr(o.Expr)
	p.textIf(o.Direction == Ascending, " ASC")
	p.textIf(o.Direction == Descending, " DESC")
	p.textIf(o.Nulls == NullsFirst, " NULLS FIRST")
	p.textIf(o.Nulls == NullsLast, " NULLS LAST")
}

// standardTypes has the names of types that DuckDB respells. It leaves the others as written.
var standardTypes = map[string]string{
	"int": "INTEGER", "integer": "INTEGER", "smallint": "SMALLINT", "bigint": "BIGINT", "boolean": "BOOLEAN",
	"real": "FLOAT", "float": "FLOAT", "double precision": "DOUBLE", "numeric": "DECIMAL", "decimal": "DECIMAL",
	"char": "VARCHAR", "varchar": "VARCHAR", "time": "TIME", "timestamp": "TIMESTAMP", "interval": "INTERVAL",
}

func (p *printer) typeName(t *TypeName) {
	if t.Name == "LIST" && len(t.Children) == 1 {
		p.typeName(t.Children[0].Type)
		p.text("[")
		join(p, "", t.Modifiers, func(n int) { p.text(strconv.Itoa(n)) }, "")
		p.text("]")
		return
	}
	if t.Labels != nil {
		p.text("ENUM(")
		join(p, "", t.Labels, func(label string) { p.text(QuoteString(label)) }, "")
		p.text(")")
		return
	}
	p.textIf(t.Schema != "", QuoteName(t.Schema)+".")
	p.text(cmp.Or(standardTypes[strings.ToLower(t.Name)], t.Name))
	join(p, "(", t.Modifiers, func(n int) { p.text(strconv.Itoa(n)) }, ")")
	join(p, "(", t.Children, func(f TypeField) {
		p.textIf(f.Name != "", QuoteName(f.Name)+" ")
		p.typeName(f.Type)
	}, ")")
}

// quotedWords are the words that are printed in quotes when they are names: those that the grammar reserves, and the
// common functions and columns whose names DuckDB quotes.
var quotedWords = func() map[string]bool {
	words := map[string]bool{}
	for _, w := range strings.Fields(`all and anti any array as asc asof at between both by case cast check collate column
		constraint create cross default desc describe distinct do else end except exists false fetch for foreign from full
		glob group having ilike in inner intersect into is isnull join lateral leading left like limit natural not notnull
		null offset on only or order outer pivot positional primary qualify references returning right select semi show
		similar some summarize table tablesample then to trailing true try_cast union unique unpivot using values when
		where window with
		day first hour if key last map minute month name nullif position quarter replace row second substring time
		timestamp trim type value week year`) {
		words[w] = true
	}
	return words
}()
