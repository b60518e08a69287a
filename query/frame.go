// Package query builds queries in Go. A [Frame] stands for some rows and an [Expr] for a value in
// each of them; package db runs a Frame.
//
//	top := q.Table("orders").
//		Filter(q.Col("placed").Ge(since)).
//		Join(q.Table("customers"), q.On("customer_id", "id")).
//		GroupBy(q.Col("city")).Agg(q.Col("total").Sum().As("revenue")).
//		Sort(q.Col("revenue").Desc()).Limit(10)
//
// Both types are immutable, so they can be kept, extended and shared between goroutines. A mistake
// is carried along, and reported when the Frame is run.
//
// Each step works on the result of the one before, and means what its SQL counterpart means.
// Names and values never pass through SQL text, so they need no quoting.
//
// After a join, a column can be named by its table, as in Col("orders.id"), up to and within the
// first step that changes the columns. Rows keep their order through every step but joins,
// groups and set operations other than UnionAll; through window functions, only once they are sorted.
package query

import (
	"errors"
	"fmt"

	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// A Frame describes rows. It holds no data and does no work until it is run.
type Frame struct {
	query ast.Query
	// name qualifies the columns in later steps. It is empty after a join.
	name string
	// ordersByWindow says that the order would change if fewer rows reached it.
	ordersByWindow bool
	buildState
}

// maxParts bounds the nodes of a tree. A part that is used twice counts twice, since the binder visits it twice.
const maxParts = 1 << 24

// A buildState is what a Frame or an Expr inherits from the parts that it is built of: the first mistake, and the depth
// and size of the tree.
type buildState struct {
	err          error
	depth, parts int
}

// include adds a part's mistake and size to t, and fails if the tree has grown too deep or too large.
func (t *buildState) include(part buildState) {
	t.depth, t.parts = max(t.depth, part.depth+1), min(t.parts+part.parts+1, maxParts)
	t.fail(part.err)
	if t.depth > parse.MaxDepth {
		t.fail(errTooDeep)
	}
	if t.parts == maxParts {
		t.fail(errTooLarge)
	}
}

func (t *buildState) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

var (
	errTooDeep   = fmt.Errorf("the query is nested more than %d deep", parse.MaxDepth)
	errTooLarge  = fmt.Errorf("the query has more than %d parts", maxParts)
	errZeroFrame = errors.New("the zero Frame has no rows to read: start from Table, File, From or SQL")
)

func failed(err error) Frame { return Frame{buildState: buildState{err: err}} }

// Err returns the first mistake made in building the frame. Unknown names and wrong types are
// only found when it is run.
func (f Frame) Err() error {
	if f.err == nil && f.query.Body == nil {
		return errZeroFrame
	}
	return f.err
}

// Statement returns the frame as the engine takes it. It serves package db.
func (f Frame) Statement() (*engine.Statement, error) {
	if err := f.Err(); err != nil {
		return nil, err
	}
	return engine.OfTree(&f.query), nil
}

// As names the frame, for Col("name.column").
func (f Frame) As(name string) Frame {
	if s, ok := f.unchanged(); ok && s.Where == nil && f.unordered() {
		if table, ok := s.From[0].(*ast.Table); ok {
			renamed := *table
			renamed.Alias.Name = name
			return reading(&renamed, name, f.buildState)
		}
	}
	f.name = name
	return f.nest()
}

var everyColumn = []ast.SelectItem{{Expr: &ast.Star{}}}

func reading(from ast.TableRef, name string, t buildState) Frame {
	return Frame{query: ast.Query{Body: &ast.Select{Items: everyColumn, From: []ast.TableRef{from}}}, name: name, buildState: t}
}

// within returns the frame's query for use inside another tree, and includes its state in that tree's t.
func (f Frame) within(t *buildState) *ast.Query {
	f.err = f.Err()
	t.include(f.buildState)
	return &f.query
}

// nest returns the frame as SELECT * FROM (f), so that every clause is free for the next step.
func (f Frame) nest() Frame {
	var t buildState
	rows := f.within(&t)
	return reading(&ast.Derived{Query: rows, Alias: ast.Alias{Name: f.name}}, f.name, t)
}

// unchanged returns a copy of the frame's SELECT, and whether that gives the columns of one FROM
// item as they are, with no clause but WHERE. The frame may have an order and a limit besides.
func (f Frame) unchanged() (ast.Select, bool) {
	s, ok := f.query.Body.(*ast.Select)
	if !ok {
		return ast.Select{}, false
	}
	return *s, len(s.Items) == 1 && s.Items[0] == everyColumn[0] &&
		!s.Distinct && s.Sample == nil && s.GroupBy == nil && s.Qualify == nil
}

func (f Frame) unordered() bool { return f.query.OrderBy == nil && f.query.Limit == nil }

// extend returns a frame of the same rows, and its SELECT for a step to add a clause to. If the step fits in f's own
// SELECT, that is a copy of it, which keeps the names of joined tables visible. Otherwise f is nested.
func (f Frame) extend(fits bool) (Frame, *ast.Select) {
	s, ok := f.unchanged()
	if !ok || !fits {
		f = f.nest()
		s, _ = f.unchanged()
	}
	f.query.Body = &s
	return f, &s
}
