package bind

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// This file binds the expressions that a table keeps as text: generated columns, CHECK constraints and indexes.
// They mean the same to every connection, so they are bound with the default settings, and find names in the table's
// schema or in main.

// A rowBinder binds such expressions over one row.
type rowBinder struct {
	*binder
	at  ast.Node
	def *catalog.TableDef
	row []*expr.Column
	// expands says which generated columns stand for their expressions. The others are read from the row.
	expands func(*catalog.ColumnDef) bool
	// expanding has the generated columns that are being bound.
	expanding []int
}

func allGenerated(c *catalog.ColumnDef) bool { return c.Generated != "" }
func onlyVirtual(c *catalog.ColumnDef) bool  { return c.Virtual }
func noneGenerated(*catalog.ColumnDef) bool  { return false }

// overRow returns a binder over a row of its own.
func (b *binder) overRow(at ast.Node, def *catalog.TableDef, expands func(*catalog.ColumnDef) bool) *rowBinder {
	row := b.newColumns(len(def.Columns), func(i int) (string, column.Type) { return def.Columns[i].Name, def.Columns[i].Type })
	return &rowBinder{binder: b, at: at, def: def, row: row, expands: expands}
}

// A mention is a place where an expression's text names a column, in so many dotted parts.
type mention struct{ offset, parts, column int }

// A rowExpr is a bound expression, and the mentions in its text, from the first to the last.
type rowExpr struct {
	expr.Expr
	mentions []mention
}

// reads returns the positions of the columns that the text names.
func (e rowExpr) reads() []int {
	return slices.Compact(slices.Sorted(slices.Values(mapped(e.mentions, func(m mention) int { return m.column }))))
}

// respelled returns the text with each mention as the name that a definition has for its column, unqualified.
func (e rowExpr) respelled(text string, old, def *catalog.TableDef) string {
	for _, m := range slices.Backward(e.mentions) {
		if name := def.Columns[m.column].Name; m.parts > 1 || name != old.Columns[m.column].Name {
			text = parse.ReplaceName(text, m.offset, m.parts, name)
		}
	}
	return text
}

// bind binds some text. place says what it is, as in "a CHECK constraint".
func (r *rowBinder) bind(text, place string) (bound rowExpr) {
	names := nameList{names: columnNames(r.def)}
	from := &scope{entries: make([]entry, len(r.row))}
	for i, c := range r.row {
		from.entries[i] = entry{name: names.names[i], value: c}
	}
	_, table := r.splitName(r.def.Name)
	from.beforeResolving = func(ref *ast.ColumnRef) {
		parts, m := append(slices.Clip(ref.Qualifier), ref.Name), mention{parts: 1}
		first := parts[0]
		if len(parts) > 1 && sameName(parts[0], table) && names.find(parts[1]) >= 0 {
			parts, ref.Qualifier, m.parts = parts[1:], ref.Qualifier[1:], 2
		}
		if m.column = names.find(parts[0]); m.column < 0 {
			return
		}
		from.entries[m.column].value = r.value(m.column)
		m.offset, _ = ref.Offset()
		if slices.ContainsFunc(bound.mentions, func(other mention) bool { return other.offset == m.offset }) {
			return
		}
		if !sameName(parse.NameAt(text, m.offset), first) { // it could not follow a rename
			unsupported(ref, "a macro that names a column itself")
		}
		bound.mentions = append(bound.mentions, m)
	}
	settings, singleUse := r.Settings, r.SingleUse
	defer func() { r.Settings, r.SingleUse = settings, singleUse }()
	r.Settings, r.SingleUse = function.Settings{}, false
	defer r.keepingFor(r.def)()
	r.inText(r.at, place, text, func() {
		e := parsed(parse.Expr(text))
		if _, repeats := e.(*ast.Repeated); repeats {
			unsupported(e, "COLUMNS in "+place)
		}
		r.besides(r.def.Name, true, func() { bound.Expr = r.expr(e, &env{from: from, clause: clause{name: place, noSubqueries: true}}) })
		if r.SingleUse {
			failAs(sqlstate.InvalidObjectDefinition, e, "it cannot depend on the connection")
		}
	})
	slices.SortFunc(bound.mentions, func(a, b mention) int { return a.offset - b.offset })
	return bound
}

// value returns a column of the row, or the expression that generates it.
func (r *rowBinder) value(i int) (value expr.Expr) {
	c := &r.def.Columns[i]
	if !r.expands(c) {
		return r.row[i]
	}
	if slices.Contains(r.expanding, i) {
		failAs(sqlstate.InvalidObjectDefinition, r.at, "the generated column %q depends on itself", c.Name)
	}
	r.expanding = append(r.expanding, i)
	defer func() { r.expanding = r.expanding[:len(r.expanding)-1] }()
	r.rebind(func() { value = r.bind(c.Generated, generatedPlace(c)).Expr })
	if c.Type.Kind == column.KindNull { // it is being defined, and has been given no type
		c.Type = value.Type().Storable(false)
	}
	value = r.assign(r.at, value, c)
	if literal, ok := value.(*expr.Literal); ok {
		return &expr.Literal{Value: literal.Value} // it has the column's type, and must not adapt
	}
	return value
}

func generatedPlace(c *catalog.ColumnDef) string {
	return "the generated column " + strconv.Quote(c.Name)
}
func indexPlace(index *catalog.ExpressionIndex) string {
	return "the index " + strconv.Quote(index.Name)
}

const checkPlace = "a CHECK constraint"

// negated returns the condition under which a row breaks a CHECK.
func (r *rowBinder) negated(check rowExpr) expr.Expr {
	return r.call(r.at, "not", cast(r.at, check.Expr, column.Boolean))
}

// indexKeys returns the hidden columns of an index.
func (r *rowBinder) indexKeys(index *catalog.ExpressionIndex) []expr.Expr {
	return mapped(index.Keys, func(key column.Field) expr.Expr {
		value := cast(r.at, r.bind(key.Name, indexPlace(index)).Expr, key.Type)
		if index.Where == "" {
			return value
		}
		covered := cast(r.at, r.bind(index.Where, indexPlace(index)).Expr, column.Boolean)
		return &expr.Case{Parts: []expr.Expr{covered, value, null(key.Type)}}
	})
}

// Rules binds the expressions that the rows written to a table pass through.
func Rules(ctx context.Context, c *Context, def *catalog.TableDef) (*plan.Rules, error) {
	b := &binder{ctx: ctx, Context: c, namer: new(expr.Namer)}
	r := b.overRow(ast.Pos(0), def, allGenerated)
	rules := &plan.Rules{Columns: r.row}
	fault := attempt(func() {
		rules.Row = mapped(sequence(len(def.Columns)), r.value)
		for i, index := range def.ExpressionIndexes {
			if index.Unique {
				rules.Row = append(rules.Row, r.indexKeys(&def.ExpressionIndexes[i])...)
			}
		}
		r.expands = noneGenerated
		for _, check := range def.Checks {
			e := r.bind(check.Text, checkPlace)
			rules.Checks = append(rules.Checks, plan.RowCheck{Broken: r.negated(e), Reads: e.reads()})
		}
	})
	if fault != nil {
		return nil, fmt.Errorf("table %s: %w", textform.QuoteName(def.Name), fault)
	}
	return rules, nil
}

// virtualValues returns the value of each column over a stored row, or nil if no column is virtual.
func (b *binder) virtualValues(def *catalog.TableDef, row []*expr.Column) []expr.Expr {
	if !slices.ContainsFunc(def.Columns, func(c catalog.ColumnDef) bool { return c.Virtual }) {
		return nil
	}
	r := &rowBinder{binder: b, at: ast.Pos(0), def: def, row: row, expands: onlyVirtual}
	return mapped(sequence(len(row)), r.value)
}

// withVirtual computes the virtual columns of a table's rows, where an outer join above can pad them like any others.
func (b *binder) withVirtual(r relation) relation {
	if r.values == nil {
		return r
	}
	columns := b.copyColumns(r.columns)
	return relation{node: mapTo(r.node, r.values, columns), columns: columns, names: r.names, key: r.key, schema: r.schema}
}

// declare binds an expression that is about to be stored. It returns the text to keep, which names no table, since the
// table may be renamed.
func (r *rowBinder) declare(e *ast.Stored, place string) (bound rowExpr, text string, uses []catalog.Reference) {
	r.at = e.Expr
	uses = r.usesOf(e.Expr, r.def.Temporary, func() { bound = r.bind(e.Text, place) })
	return bound, bound.respelled(e.Text, r.def, r.def), uses
}

// wantImmutable refuses an expression whose stored value could come to differ from a newly computed one.
func wantImmutable(at ast.Node, e expr.Expr, place string) {
	if expr.Contains(e, func(e expr.Expr) bool {
		call, ok := e.(*expr.Call)
		return ok && (call.Func.Volatile || call.Func.ReadsEnv)
	}) {
		failAs(sqlstate.InvalidObjectDefinition, at, "%s must depend only on the row, and not on chance, the clock or the time zone", place)
	}
}
