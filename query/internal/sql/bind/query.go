package bind

import (
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

func (b *binder) query(q *ast.Query, outer *env) (r relation) {
	b.enter(q)
	outer = declare(q.With, outer)
	if s, ok := q.Body.(*ast.Select); ok {
		r = b.selectFrom(s, b.from(s.From, outer), q.OrderBy, outer)
	} else if r = b.body(q.Body, outer); q.OrderBy != nil {
		unsorted := r
		r = b.selectFrom(selectAll(q.Pos), scopeOf(r, ""), operandOrder(q.OrderBy, r), outer)
		r.operands = []relation{unsorted}
	}
	if l := q.Limit; l != nil && l.Percent {
		r.node = b.limitInPercent(r, l, outer)
	} else if l != nil && (l.Count != nil || l.Offset != nil) {
		subset := &plan.Subset{Input: r.node, Count: b.count(l.Count, "LIMIT", outer), Offset: b.count(l.Offset, "OFFSET", outer)}
		r.node = subset
		if l.Tail {
			subset.Kind = plan.Tail
		}
	}
	if q.Lock != nil {
		b.lockTablesOf(r.node, q.Lock)
	}
	b.leave()
	return r
}

func selectAll(pos ast.Pos) *ast.Select {
	return &ast.Select{Pos: pos, Items: []ast.SelectItem{{Expr: &ast.Star{Pos: pos}}}}
}

// body binds a query without its WITH, ORDER BY and LIMIT.
func (b *binder) body(body ast.Body, outer *env) relation {
	switch body := body.(type) {
	case *ast.Query:
		return b.query(body, outer)
	case *ast.Select:
		return b.selectFrom(body, b.from(body.From, outer), nil, outer)
	case *ast.SetOp:
		b.enter(body)
		defer b.leave()
		return b.setOp(body, outer)
	case *ast.Values:
		return b.values(body, outer)
	case *ast.Pivot:
		return b.pivot(body, outer)
	case *ast.Unpivot:
		return b.unpivot(body, outer)
	case *ast.Describe:
		return b.describe(body, outer)
	case *ast.Summarize:
		return b.summarize(body, outer)
	case *ast.ShowTables:
		return b.showTables(body)
	case *ast.ShowCreate:
		return b.showCreate(body)
	}
	panic(ast.Errorf(0, "a query has no body"))
}

// limitInPercent numbers and counts the rows, and keeps the first ones. The percentage is of all rows, whatever the offset.
func (b *binder) limitInPercent(r relation, l *ast.Limit, outer *env) plan.Node {
	size := b.expr(l.Count, &env{outer: outer, clause: clause{name: "LIMIT", noSubqueries: true, eager: true}})
	if !isConstant(size) {
		failAs(sqlstate.InvalidColumnReference, l.Count, "LIMIT cannot read a column")
	}
	percent := b.valueAs(l.Count, coalesce(l, cast(l.Count, size, column.Double), bigint(100)), column.Double)
	if p := percent.Float(); !(0 <= p && p <= 100) {
		failAs(sqlstate.InvalidParameterValue, l.Count, "a LIMIT is from 0 to 100 percent")
	}
	rows, number := b.numbered(r.node, "position")
	total := plan.WindowCall{Aggregate: b.aggregate(&ast.Call{Pos: l.Pos, Name: "count", Star: true}, "count", &env{})}
	total.Column = b.namer.NewColumn("rows", column.BigInt)
	var place expr.Expr = number
	if offset := b.count(l.Offset, "OFFSET", outer); offset != nil {
		place = b.call(l, "-", number, coalesce(l, offset, bigint(0)))
	}
	last := b.call(l, "/", b.call(l, "*", total.Column, &expr.Literal{Value: percent}), bigint(100))
	kept := filtered(&plan.Window{Input: rows, Calls: []plan.WindowCall{total}}, expr.And(b.call(l, ">", place, bigint(0)), b.call(l, "<=", place, last)))
	return mapTo(&plan.Sort{Input: kept, Keys: []plan.SortKey{{Expr: number}}}, expr.Columns(r.columns), r.columns)
}

// count binds a number of rows, which may be absent.
func (b *binder) count(e ast.Expr, place string, outer *env) expr.Expr {
	if e == nil {
		return nil
	}
	n := cast(e, b.expr(e, &env{outer: outer, clause: clause{name: place, noSubqueries: true, eager: true}}), column.BigInt)
	if !isConstant(n) {
		failAs(sqlstate.InvalidColumnReference, e, "%s cannot read a column", place)
	}
	if isNegative(n) {
		failAs(sqlstate.InvalidParameterValue, e, "%s cannot be negative", place)
	}
	return n
}

// sampled applies USING SAMPLE or TABLESAMPLE, if s is not nil. The size alone decides between a number of rows and a
// fraction; the method is only checked against it. A shuffle is a sample of all rows.
func (b *binder) sampled(input plan.Node, s *ast.Sample) plan.Node {
	if s == nil {
		return input
	}
	switch method := fold(s.Method.Name); {
	case method == "", method == "system", method == "reservoir" && !s.Percent, method == "bernoulli" && s.Percent:
	default:
		fail(s.Method, "the methods of sampling are reservoir for a number of rows, bernoulli for a percentage, and system for either")
	}
	var seed expr.Expr
	if s.Seed != nil {
		seed = cast(s.Seed, b.standalone(s.Seed, "a sample"), column.BigInt)
	}
	if !s.Percent || s.Size == nil {
		return &plan.Subset{Input: input, Kind: plan.SampleRows, Count: b.count(s.Size, "the size of a sample", nil), Seed: seed}
	}
	percent := b.valueAs(s.Size, b.standalone(s.Size, "a sample"), column.Double)
	if p := percent.Float(); percent.IsNull() || !(0 <= p && p <= 100) {
		failAs(sqlstate.InvalidParameterValue, s.Size, "a sample is from 0 to 100 percent")
	}
	fraction := &expr.Literal{Value: column.NewFloat(column.Double, percent.Float()/100)}
	input = &plan.Subset{Input: input, Kind: plan.SampleFraction, Count: fraction, Seed: seed}
	if s.Shuffle {
		input = &plan.Subset{Input: input, Kind: plan.SampleRows, Seed: seed}
	}
	return input
}

// oneRow is the input of a SELECT without FROM.
func oneRow() plan.Node { return &plan.Values{Rows: [][]expr.Expr{nil}} }

func (b *binder) values(v *ast.Values, outer *env) relation {
	en := &env{outer: outer, clause: clause{name: "VALUES"}}
	rows := mapped(v.Rows, func(row []ast.Expr) []expr.Expr {
		if len(row) != len(v.Rows[0]) {
			failAs(sqlstate.SyntaxError, rowPos(v, row), "this row has %s, but the first has %d", counted(len(row), "value"), len(v.Rows[0]))
		}
		return b.exprs(row, en)
	})
	if len(rows) == 0 {
		fail(v, "VALUES needs a row")
	}
	schema, cells := make(column.Schema, len(rows[0])), make([]expr.Expr, len(rows))
	for c := range schema {
		for r, row := range rows {
			cells[r] = row[c]
		}
		for r, cell := range unify(v.Rows[0][c], cells...) {
			rows[r][c] = cell
		}
		schema[c] = column.Field{Name: "col" + strconv.Itoa(c), Type: rows[0][c].Type()}
	}
	return b.literalRows(schema, rows)
}

func rowPos(v *ast.Values, row []ast.Expr) ast.Node {
	if len(row) == 0 {
		return v
	}
	return row[0]
}

// literalRows gives rows whose values have the types of a schema.
func (b *binder) literalRows(schema column.Schema, rows [][]expr.Expr) relation {
	r := relation{columns: b.columnsOf(schema), names: namesOf(schema)}
	computed := func(row []expr.Expr) bool {
		return slices.ContainsFunc(row, func(e expr.Expr) bool { return !isConstant(e) })
	}
	if !slices.ContainsFunc(rows, computed) {
		r.node = &plan.Values{Rows: rows, Out: r.columns}
		return r
	}
	// A subquery or an outer column needs a Map to be computed in.
	r.node = &plan.Union{Out: r.columns, Parts: mapped(rows, func(row []expr.Expr) plan.Node {
		return mapTo(oneRow(), row, b.copyColumns(r.columns))
	})}
	return r
}

func (b *binder) columnsOf(schema column.Schema) []*expr.Column {
	return b.newColumns(len(schema), func(i int) (string, column.Type) { return schema[i].Name, schema[i].Type })
}
