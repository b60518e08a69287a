package query

import (
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/bind"
)

// An Expr describes a value for each row. Wherever a method takes an operand of type any, that is
// read as by [Lit]: a string is text, and not the name of a column.
type Expr struct {
	node      ast.Expr
	alias     string
	direction ast.Direction
	nulls     ast.NullOrder
	uses      usage
	buildState
}

// usage is the kinds of call within an expression that do not work on one row at a time.
type usage uint8

const (
	usesAggregate usage = 1 << iota
	usesWindow
	usesUnnest
	// usesRowOrder is for a window that has no order of its own, and so takes the frame's.
	usesRowOrder
)

var errZeroExpr = errors.New("the zero Expr has no value: start from Col or Lit")

// Col is a column. Dots separate a table before it and a struct's fields after it, as in SQL.
func Col(name string) Expr { return Expr{node: columnRef(name)} }

// Cols is Col for each of the names.
func Cols(names ...string) []Expr {
	columns := make([]Expr, len(names))
	for i, name := range names {
		columns[i] = Col(name)
	}
	return columns
}

// Name is Col for names that may hold dots themselves: Name("Sepal.Length"), Name("iris", "Sepal.Length").
func Name(first string, more ...string) Expr {
	return Expr{node: pathRef(append([]string{first}, more...))}
}

func columnRef(name string) *ast.ColumnRef { return pathRef(strings.Split(name, ".")) }

func pathRef(path []string) *ast.ColumnRef {
	last := len(path) - 1
	return &ast.ColumnRef{Qualifier: path[:last:last], Name: path[last]}
}

// All stands in Select for all columns.
func All() Expr { return AllOf("") }

// AllOf stands in Select for all columns of one table of a join.
func AllOf(table string) Expr { return Expr{node: &ast.Star{Table: table}} }

// Lit is a Go value as a constant; nil is NULL. An Expr stays itself. A Frame of one column stands
// for its only value: NULL if it has no row, and an error if it has several. Such a frame may read
// the columns of the frame that it is used in.
func Lit(value any) (e Expr) {
	switch value := value.(type) {
	case Expr:
		return value
	case Frame:
		e.node = &ast.Subquery{Query: value.within(&e.buildState)}
	default:
		constant, err := column.ValueOf(value)
		e.node, e.err = &ast.Constant{Value: constant}, err
	}
	return e
}

// Exists is whether a frame has a row. It may read the columns of the frame that it is used in.
func Exists(rows Frame) (e Expr) {
	e.node = &ast.Exists{Query: rows.within(&e.buildState)}
	return e
}

// Call calls any scalar, aggregate or window function by its SQL name.
func Call(name string, args ...any) (e Expr) {
	e.node = &ast.Call{Name: name, Args: e.operands(args)}
	e.uses |= usageOf(name)
	return e
}

func usageOf(function string) usage {
	switch name := strings.ToLower(function); {
	case aggregate.Exists(name):
		return usesAggregate
	case name == "unnest" || name == "generate_subscripts":
		return usesUnnest
	case !bind.IsReserved(name): // perhaps one of the user's, which may be an aggregate
		return usesAggregate
	}
	return 0
}

// As names the column that the expression makes.
func (e Expr) As(name string) Expr { e.alias = name; return e }

// Asc makes a key of Sort or OrderBy put the least value first, which is the default.
func (e Expr) Asc() Expr { e.direction = ast.Ascending; return e }

// Desc makes a key of Sort or OrderBy put the greatest value first.
func (e Expr) Desc() Expr { e.direction = ast.Descending; return e }

// NullsFirst makes a key of Sort or OrderBy put NULL before all values.
func (e Expr) NullsFirst() Expr { e.nulls = ast.NullsFirst; return e }

// NullsLast makes a key of Sort or OrderBy put NULL after all values.
func (e Expr) NullsLast() Expr { e.nulls = ast.NullsLast; return e }

// String shows the expression as SQL would spell it.
func (e Expr) String() string {
	var t buildState
	if node := e.within(&t); t.err == nil {
		return ast.Format(node)
	}
	return "<" + t.err.Error() + ">"
}

// within returns the expression's tree for use inside another, and includes its state in that tree's t.
func (e Expr) within(t *buildState) ast.Expr {
	if e.node == nil {
		e.fail(errZeroExpr)
		e.node = &ast.Literal{}
	}
	t.include(e.buildState)
	return e.node
}

// operand returns the tree of a value, as a part of e.
func (e *Expr) operand(value any) ast.Expr {
	part := Lit(value)
	e.uses |= part.uses
	return part.within(&e.buildState)
}

func (e *Expr) operands(values []any) []ast.Expr {
	nodes := make([]ast.Expr, len(values))
	for i, value := range values {
		nodes[i] = e.operand(value)
	}
	return nodes
}

// connect returns left op right, where left may be absent. A chain of one operator stays flat.
func connect(op ast.LogicOp, left, right ast.Expr) ast.Expr {
	if left == nil {
		return right
	}
	if chain, ok := left.(*ast.Logic); ok && chain.Op == op {
		return &ast.Logic{Op: op, Args: append(slices.Clip(chain.Args), right)}
	}
	return &ast.Logic{Op: op, Args: []ast.Expr{left, right}}
}
