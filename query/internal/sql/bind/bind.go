// Package bind is the binder: it resolves the names in a syntax tree, checks its types and builds its logical plan. SQL
// and the Frame API both pass through it. Every error that it returns is an *ast.Error.
package bind

import (
	"context"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/rollup"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// Context is the surroundings of one statement. Only what the statement uses needs to be set.
type Context struct {
	// Folded, unless nil, is shown the expressions that the plan will not have, since they are computed or dropped now.
	Folded func(expr.Expr)

	Catalog  catalog.Catalog
	Files    catalog.FileOpener
	Settings function.Settings
	// Text is the SQL that the tree's positions refer to, so that errors can show their line.
	Text string
	// Params has the type of each parameter. One that is VARCHAR or NULL adapts to its use, as a literal does.
	Params []column.Type
	// Values has the parameters' values. They are read only where the plan's shape depends on them: a path, an argument
	// of a table function, the list of an IN, or an argument that a function needs to be constant.
	Values []column.Value
	// Now is when the transaction began, for a default that ALTER TABLE evaluates. Zero means the present.
	Now time.Time
	// Results is charged for large constants that are computed while binding. It may be nil.
	Results *function.Budget
	// TableFunctions adds table functions, by name in lower case.
	TableFunctions map[string]func(args []column.Value) (column.Source, error)
	// Custom adds functions, by name in lower case.
	Custom map[string]Custom
	// Restoring marks a statement of IMPORT DATABASE, which puts back what was there without judging it again.
	Restoring bool
	// Rollups and Session may be nil.
	Rollups *rollup.Cache
	Session Session
	// Run optimizes and runs a query. A PIVOT that does not list its values finds them with it.
	Run func(q *plan.Query) ([][]column.Value, error)

	// SingleUse is set by Statement if the plan depends on more than the definitions in the catalog, the settings and the
	// parameters' types. Such a plan must not be kept for another execution.
	SingleUse bool
}

const (
	// maxDepth bounds the nesting of trees that did not come from the parser, and of views and aliases once expanded.
	maxDepth = 4 * parse.MaxDepth
	// maxRebound bounds the nodes bound for a second time, since aliases, views and CTEs can expand exponentially.
	maxRebound = 500_000
)

// Statement binds a statement.
func Statement(ctx context.Context, c *Context, s ast.Statement) (bound plan.Statement, err error) {
	c.SingleUse = false
	b := &binder{ctx: ctx, Context: c, namer: new(expr.Namer), collates: c.Settings.Collation != ""}
	if fault := attempt(func() { bound = b.statement(s) }); fault != nil {
		return nil, fault.Locate(c.Text)
	}
	return bound, nil
}

// binder holds the state of one statement. Its methods fail by a panic that attempt catches, which spares them a check
// after each step.
type binder struct {
	*Context
	ctx   context.Context
	namer *expr.Namer

	shared []*cte     // the uncorrelated CTEs, each after those that it reads
	views  []string   // the views being expanded
	lock   *plan.Lock // what FOR UPDATE has asked for

	taken *inventory // once a part of the statement has needed it

	callers []*env            // where each macro that is being expanded was called
	keptBy  *catalog.TableDef // the table whose own expression is being bound, if any

	currentColumn ast.Expr // what COLUMNS stands for
	trying        bool     // within TRY, a malformed literal is no fault
	collates      bool     // some value has a collation
	readsUntyped  bool     // a file or another source has a column, or a part of one, of no type

	used *[]*catalog.Definition // unless nil, collects the definitions that are bound
	met  encounters

	depth, entered, rebinding, rebound, macroDepth int
}

func attempt(work func()) (fault *ast.Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *ast.Error:
			fault = r
		default:
			panic(r)
		}
	}()
	work()
	return nil
}

func fail(at ast.Node, format string, args ...any) {
	panic(ast.Errorf(at.Position(), format, args...))
}

// failAs is fail for a fault that has a SQLSTATE of its own.
func failAs(code sqlstate.Code, at ast.Node, format string, args ...any) {
	panic(ast.ErrorAs(code, at.Position(), format, args...))
}

func unsupported(at ast.Node, what string) {
	failAs(sqlstate.FeatureNotSupported, at, "%s is not supported", what)
}

func check(at ast.Node, err error) {
	if err != nil {
		panic(&ast.Error{Pos: at.Position(), Err: err})
	}
}

// enter notes one more level of nesting. The caller undoes it with leave.
func (b *binder) enter(at ast.Node) {
	b.entered++
	if b.entered%1024 == 0 {
		check(at, b.ctx.Err())
	}
	b.depth++
	if b.depth > maxDepth {
		failAs(sqlstate.StatementTooComplex, at, "the statement nests more than %d levels deep", maxDepth)
	}
	if b.rebinding == 0 {
		return
	}
	b.rebound++
	if b.rebound > maxRebound {
		failAs(sqlstate.StatementTooComplex, at, "the statement grows by more than %d terms when its views, aliases and repeated operands are written out", maxRebound)
	}
}

func (b *binder) leave() { b.depth-- }

// rebind runs work that binds part of a tree a second time, and counts it against maxRebound. The first result cannot
// be reused, because a subquery, or the definition of a column, may occur only once in a plan.
func (b *binder) rebind(work func()) {
	b.rebinding++
	work()
	b.rebinding--
}

// inText runs work on SQL from the catalog, whose positions mean nothing in the statement's own text.
func (b *binder) inText(at ast.Node, what, text string, work func()) {
	if fault := attempt(work); fault != nil {
		fail(at, "in %s: %w", what, fault.Locate(text))
	}
}

// statement binds EXPLAIN and the statements that act on the connection or the database. It leaves the rest to
// transactional.
func (b *binder) statement(s ast.Statement) plan.Statement {
	switch s := s.(type) {
	case *ast.Explain:
		if execute, ok := s.Statement.(*ast.Execute); ok {
			bound := b.execute(execute)
			bound.Explain, bound.Analyze = true, s.Analyze
			return bound
		}
		q, ok := b.statement(s.Statement).(*plan.Query)
		if !ok {
			fail(s.Statement, "this statement has no plan to explain")
		}
		return &plan.Explain{Query: q, Analyze: s.Analyze}
	case *ast.Begin:
		return &plan.Begin{ReadOnly: s.ReadOnly, Serializable: s.Serializable, Immediate: s.Immediate}
	case *ast.Savepoint:
		return savepoint(s)
	case *ast.LockTable:
		return &plan.Lock{Tables: mapped(s.Tables, func(name ast.ObjectName) string { return b.table(name).Name }), NoWait: s.NoWait}
	case *ast.Commit:
		return &plan.Commit{}
	case *ast.Rollback:
		return &plan.Rollback{}
	case *ast.Checkpoint:
		return &plan.Checkpoint{}
	case *ast.Vacuum:
		b.wantTable(s.Table, s.Columns)
		return &plan.Checkpoint{Vacuum: true, Erase: s.Erase}
	case *ast.ExportDatabase:
		return b.exportDatabase(s)
	case *ast.ImportDatabase:
		return &plan.ImportDatabase{Directory: b.directory(s.Directory)}
	case *ast.Prepare:
		return b.prepare(s)
	case *ast.Execute:
		return b.execute(s)
	case *ast.Deallocate:
		return &plan.Deallocate{Name: fold(s.Name.Name)}
	case *ast.SetVariable:
		return b.setVariable(s)
	case *ast.Set:
		set := &plan.Set{Name: fold(s.Name.Name)}
		if s.Value != nil {
			set.Value = b.constant(s.Value, "SET")
		}
		if set.Name == "schema" || set.Name == "search_path" {
			set.Name, set.Value = "search_path", b.searchPathValue(s, set.Value)
		}
		return set
	}
	q := b.transactional(s)
	if _, internal := s.(*ast.RollupStates); !internal {
		b.spellEnums(q)
	}
	q.Namer, q.Lock = b.namer, b.lock
	if b.collates && q.Root != nil {
		b.collatePlan(s, &q.Root)
	}
	return q
}

// transactional binds a statement that runs within a transaction, as a plan, changes to the catalog, or both.
func (b *binder) transactional(s ast.Statement) *plan.Query {
	switch s := s.(type) {
	case *ast.Query:
		return b.result(b.query(s, nil))
	case *ast.Insert:
		return b.insert(s)
	case *ast.Update:
		return b.update(s)
	case *ast.Delete:
		return b.delete(s)
	case *ast.Analyze: // statistics are always up to date
		b.wantTable(s.Table, s.Columns)
		return new(plan.Query)
	case *ast.Merge:
		return b.merge(s)
	case *ast.Refresh:
		return b.refresh(s)
	case *ast.DeleteExpired:
		return b.deleteExpired(s)
	case *ast.KeepExpired:
		return b.keepExpired(s)
	case *ast.RollupStates:
		return b.rollupStates(s)
	case *ast.Optimize:
		return b.optimize(s)
	case *ast.Truncate:
		return changing(catalog.Truncate{Table: b.table(s.Table).Name})
	case *ast.CopyFrom:
		return b.copyFrom(s)
	case *ast.CopyTo:
		return b.copyTo(s)
	case *ast.CreateTable:
		return b.createTable(s)
	case *ast.CreateMacro:
		return b.createMacro(s)
	case *ast.CreateView:
		return b.createView(s)
	case *ast.CreateIndex:
		return b.createIndex(s)
	case *ast.CreateDictionary:
		plainCreation(s.Creation, "a dictionary")
		return changing(catalog.CreateDictionary{Name: b.dictionaryName(s.Name), IfNotExists: s.IfNotExists})
	case *ast.CreateSchema:
		return b.createSchema(s)
	case *ast.CreateSequence:
		return b.createSequence(s)
	case *ast.CreateType:
		return b.createType(s)
	case *ast.Comment:
		return b.comment(s)
	case *ast.Drop:
		return b.drop(s)
	case *ast.AlterList: // the engine binds its steps one by one
		unsupported(s, "EXPLAIN of an ALTER TABLE with several actions")
	case *ast.Alter:
		return b.alter(s)
	}
	panic(ast.Errorf(0, "there is no statement to bind"))
}

func (b *binder) result(r relation) *plan.Query {
	return &plan.Query{Root: b.withShared(r.node), Names: r.names, Namer: b.namer}
}

func changing(change catalog.Change) *plan.Query {
	return &plan.Query{Changes: []catalog.Change{change}}
}

// newColumns makes n columns with one allocation for them all.
func (b *binder) newColumns(n int, field func(i int) (string, column.Type)) []*expr.Column {
	storage, columns := make([]expr.Column, n), make([]*expr.Column, n)
	for i := range columns {
		storage[i] = *b.namer.NewColumn(field(i))
		columns[i] = &storage[i]
		b.collates = b.collates || storage[i].Of.Contains(column.Type.IsCollated)
	}
	return columns
}

func (b *binder) copyColumns(columns []*expr.Column) []*expr.Column {
	return b.newColumns(len(columns), func(i int) (string, column.Type) { return columns[i].Name, columns[i].Of })
}

// output gives an expression a column of its own.
func (b *binder) output(name string, e expr.Expr) plan.Output {
	if c, ok := e.(*expr.Column); ok && name == "" {
		name = c.Name
	}
	return plan.Output{Column: b.namer.NewColumn(name, collatedType(e)), Expr: e}
}

func mapped[T, U any](items []T, f func(T) U) []U {
	if len(items) == 0 {
		return nil
	}
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// sequence returns 0, 1, ..., n-1.
func sequence(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
