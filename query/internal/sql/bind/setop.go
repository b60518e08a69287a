package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/coerce"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

func (b *binder) setOp(op *ast.SetOp, outer *env) relation {
	if self := recursionAt(op, outer); self != nil {
		return b.recursive(op, self, outer)
	}
	return b.combine(op, b.operands(op.Operands, outer))
}

func (b *binder) operands(bodies []ast.Body, outer *env) []relation {
	return mapped(bodies, func(body ast.Body) relation { return b.body(body, outer) })
}

// combine applies a set operator to the first so many of its operands.
func (b *binder) combine(op *ast.SetOp, operands []relation) relation {
	if len(operands) == 1 {
		return operands[0]
	}
	if op.Op != ast.Union && len(operands) > maxDepth {
		fail(op, "%s has more than %d operands", op.Op, maxDepth)
	}
	names, values := align(op, operands)
	schema := make(column.Schema, len(names))
	for c, name := range names {
		schema[c] = column.Field{Name: name, Type: commonType(op, name, mapped(values, func(v []expr.Expr) function.Arg {
			return function.Arg{Type: v[c].Type()}
		}))}
	}
	parts := make([]plan.Node, len(operands))
	for i, operand := range operands {
		parts[i] = b.conform(op.Operands[i], operand, values[i], schema)
	}
	r := relation{names: names, operands: operands, byName: op.ByName}
	if op.Op != ast.Union {
		r.node, r.columns = parts[0], parts[0].Columns()
		for _, right := range parts[1:] {
			r.node = &plan.SetOp{Left: r.node, Right: right, Except: op.Op == ast.Except, All: op.All}
		}
		return r
	}
	r.columns = b.columnsOf(schema)
	r.node = &plan.Union{Parts: parts, Out: r.columns}
	if !op.All {
		r.node, r.columns = b.distinct(r.node, r.columns)
	}
	return r
}

// align returns the names of the result and, for each operand, its value for each of them.
func align(op *ast.SetOp, operands []relation) (names []string, values [][]expr.Expr) {
	if !op.ByName {
		for i, r := range operands {
			sameWidth(op, op.Operands[i], operands[0], r)
		}
		return operands[0].names, mapped(operands, func(r relation) []expr.Expr { return expr.Columns(r.columns) })
	}
	if op.Op != ast.Union {
		unsupported(op, string(op.Op)+" BY NAME")
	}
	positions := map[string]int{}
	for _, r := range operands {
		for _, name := range r.names {
			if _, seen := positions[fold(name)]; !seen {
				positions[fold(name)], names = len(names), append(names, name)
			}
		}
	}
	absent := null(column.Null)
	for i, r := range operands {
		row := slices.Repeat([]expr.Expr{absent}, len(names))
		for c, name := range r.names {
			if row[positions[fold(name)]] != absent {
				fail(op.Operands[i], "this query has two columns named %q, so it cannot be matched by name", name)
			}
			row[positions[fold(name)]] = r.columns[c]
		}
		values = append(values, row)
	}
	return names, values
}

func sameWidth(op *ast.SetOp, at ast.Node, first, other relation) {
	if len(other.columns) != len(first.columns) {
		failAs(sqlstate.SyntaxError, at, "this side of %s has %s, but the first has %d", op.Op, counted(len(other.columns), "column"), len(first.columns))
	}
}

// commonType returns the type of one column of a set operation. Unlike elsewhere, anything can become text.
func commonType(at ast.Node, name string, args []function.Arg) column.Type {
	t, err := function.CommonType(args)
	if err == nil {
		return t
	}
	t, ok := coerce.InUnion.Unify(mapped(args, func(arg function.Arg) column.Type { return arg.Type })...)
	if !ok {
		fail(at, "in column %q: %w", name, err)
	}
	return t
}

// conform returns a plan that gives values, which read r, in the types of a schema.
func (b *binder) conform(at ast.Node, r relation, values []expr.Expr, schema column.Schema) plan.Node {
	for c := range values {
		values[c] = cast(at, values[c], schema[c].Type)
	}
	if slices.Equal(values, expr.Columns(r.columns)) {
		return r.node
	}
	return mapTo(r.node, values, b.columnsOf(schema))
}

// operandOrder returns the ORDER BY of a set operation, with an ordinal for each key that is the name of a column in
// one of its operands, or is written as an item of one.
func operandOrder(order []ast.OrderItem, r relation) []ast.OrderItem {
	o := ordinals{byName: map[string]int{}, bySource: map[string]int{}}
	o.note(r, sequence(len(r.names)))
	return mapped(order, func(key ast.OrderItem) ast.OrderItem {
		if _, literal := key.Expr.(*ast.Literal); literal || key.Expr == nil {
			return key
		}
		written := spelling(key.Expr)
		switch n := cmp.Or(o.byName[written], o.bySource[written]); {
		case n == ambiguous:
			failAs(sqlstate.AmbiguousColumn, key.Expr, "ORDER BY %s is ambiguous: the queries have it in different columns", written)
		case n > 0:
			key.Expr = &ast.Literal{Pos: key.Expr.Position(), Kind: ast.Integer, Text: strconv.Itoa(n)}
		}
		return key
	})
}

// spelling is equal for two expressions that are written alike.
func spelling(e ast.Expr) string {
	if ref, ok := e.(*ast.ColumnRef); ok {
		return fold(ast.Format(ref))
	}
	return ast.Format(e)
}

// spellings returns the item as it is written and, if that is a bare column, also with its table.
func (it *item) spellings() (all []string) {
	qualified := ast.ColumnRef{Qualifier: []string{it.table}, Name: it.name}
	if ref, ok := it.source.(*ast.ColumnRef); ok {
		qualified.Name = ref.Name
	}
	if it.table != "" {
		all = append(all, spelling(&qualified))
	}
	if it.source != nil {
		all = append(all, spelling(it.source))
	}
	return all
}

// ordinals finds the columns of a set operation, counting from 1, by the spelling of a name or of an item.
type ordinals struct{ byName, bySource map[string]int }

const ambiguous = -1

// note records a relation whose columns are at some positions of the result. Of equal names the first wins.
func (o ordinals) note(r relation, positions []int) {
	for i, name := range r.names {
		key := spelling(&ast.ColumnRef{Name: name})
		o.byName[key] = cmp.Or(o.byName[key], positions[i]+1)
	}
	seen := map[string]bool{}
	for i, it := range r.items {
		for _, key := range it.spellings() {
			switch {
			case seen[key]:
			case o.bySource[key] == 0 || o.bySource[key] == positions[i]+1:
				seen[key], o.bySource[key] = true, positions[i]+1
			default:
				o.bySource[key] = ambiguous
			}
		}
	}
	names := nameList{names: r.names}
	for _, operand := range r.operands {
		if r.byName {
			o.note(operand, mapped(operand.names, func(name string) int { return positions[names.find(name)] }))
		} else {
			o.note(operand, positions)
		}
	}
}
