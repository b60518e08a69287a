// Package exectest runs one operator by itself, over rows of BIGINTs, for the tests of the operator packages.
package exectest

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/batchcheck"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/plan"
)

// Null stands for NULL in rows. It sorts first.
const Null = math.MinInt64

// A Row has one number per column.
type Row = []int64

var lastColumn atomic.Int32

// NewColumn returns a column with an unused id.
func NewColumn(t column.Type) *expr.Column {
	return &expr.Column{ID: expr.ColumnID(lastColumn.Add(1)), Of: t}
}

// Int returns a BIGINT literal.
func Int(n int64) expr.Expr { return &expr.Literal{Value: column.NewInt(column.BigInt, n)} }

// Call returns a call of a scalar function or an operator.
func Call(t testing.TB, name string, args ...expr.Expr) expr.Expr {
	t.Helper()
	call, err := expr.NewCall(name, function.Settings{}, args...)
	if err != nil {
		t.Fatal(err)
	}
	return call
}

// Aggregate returns a call of an aggregate function.
func Aggregate(t testing.TB, name string, arg expr.Expr) plan.Aggregate {
	t.Helper()
	f, err := aggregate.Resolve(name, []function.Arg{{Type: arg.Type()}})
	if err != nil {
		t.Fatal(err)
	}
	return plan.Aggregate{Column: NewColumn(f.Result), Func: f, Args: []expr.Expr{arg}}
}

// Scatter returns a number below n that looks random, and is always the same for one i.
func Scatter(i, n int) int64 {
	x := uint64(i+1) * 0x9e3779b97f4a7c15
	return int64((x ^ x>>31) * 0xd6e8feb86659fd93 >> 33 % uint64(n))
}

// A Table is a plan node with fixed rows. Like a scan, it applies the runtime filters that it is offered.
type Table struct {
	Out  []*expr.Column
	Rows []Row
	// Filtered counts the rows that runtime filters have dropped.
	Filtered atomic.Int64
}

// NewTable returns a table of that many rows.
func NewTable(rows int, row func(i int) Row) *Table {
	table := &Table{Rows: make([]Row, rows)}
	for i := range table.Rows {
		table.Rows[i] = row(i)
	}
	for range row(0) {
		table.Out = append(table.Out, NewColumn(column.BigInt))
	}
	return table
}

func (t *Table) Columns() []*expr.Column { return t.Out }
func (t *Table) Inputs() []*plan.Node    { return nil }
func (t *Table) Exprs() []*expr.Expr     { return nil }

// Operator returns an operator that gives the table's rows. It deals the morsels to the workers in turn, so that
// what each worker sees does not depend on scheduling.
func (t *Table) Operator(x *pipeline.Execution) *pipeline.Operator {
	run := func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return x.Feed(ctx, to.Through(pipeline.CompactingStage), x.Workers, func(worker int) (pipeline.Producer, error) {
			out, morsel := column.NewBatch(len(t.Out)), worker-x.Workers
			makeBatch := func(start, end int) (*column.Batch, error) {
				fill(out, t.Rows[start:end])
				return out, t.filter(out, filters)
			}
			return pipeline.Producer{
				Claim: func() (int, bool, error) {
					morsel += x.Workers
					return morsel, morsel*pipeline.MorselRows < len(t.Rows), nil
				},
				Produce: func(_ context.Context, next pipeline.Push) error {
					return pipeline.PushRange(morsel*pipeline.MorselRows, min((morsel+1)*pipeline.MorselRows, len(t.Rows)), makeBatch, next)
				},
			}, nil
		})
	}
	return &pipeline.Operator{Columns: t.Out, Rows: int64(len(t.Rows)), Run: run}
}

func fill(out *column.Batch, rows []Row) {
	out.Len, out.Live = len(rows), out.Live.Filled(len(rows))
	for c, v := range out.Columns {
		v.Reset(column.BigInt, len(rows))
		values := column.Values[int64](v)
		for i, row := range rows {
			values[i] = row[c]
			if row[c] == Null {
				v.SetNull(i)
			}
		}
	}
}

func (t *Table) filter(b *column.Batch, filters []pipeline.RuntimeFilter) error {
	for _, f := range filters {
		position := pipeline.IndexOf(t.Out, f.Column)
		if position < 0 {
			continue
		}
		matcher, err := f.Filter.NewMatcher()
		if err == nil {
			err = matcher.Match(&column.Batch{Len: b.Len, Columns: b.Columns[position : position+1]}, b.Live)
		}
		if err != nil {
			return err
		}
	}
	t.Filtered.Add(int64(b.Len - b.Rows()))
	return nil
}

// A Setting is the resources of an execution.
type Setting struct {
	Name    string
	Workers int
	// Limit, unless zero, is the memory limit. The test then fails if nothing is spilled.
	Limit int64
}

// The settings under which an operator must give the same rows.
var (
	Serial   = Setting{Name: "serial", Workers: 1}
	Parallel = Setting{Name: "parallel", Workers: 3}
	Spilling = Setting{Name: "spilling", Workers: 1, Limit: 3 << 20} // with more workers, chance would decide what is spilled
	Settings = []Setting{Serial, Parallel, Spilling}
)

// NewExecution returns an execution that compiles Tables. The test fails if memory is still charged at its end.
func (s Setting) NewExecution(t testing.TB) *pipeline.Execution {
	x := &pipeline.Execution{
		Env: new(expr.Env), Memory: resource.NewAccount(s.Limit).ChildFor(t.Context()), SpillDir: &resource.SpillDir{Path: t.TempDir()},
		Threads: s.Workers, Workers: s.Workers,
	}
	x.CompileNode = func(node plan.Node) (*pipeline.Operator, error) {
		if table, ok := node.(*Table); ok {
			return table.Operator(x), nil
		}
		return nil, fmt.Errorf("a %T is no test table", node)
	}
	t.Cleanup(func() {
		x.SpillDir.Wait()
		if used := x.Memory.Used(); used != 0 {
			t.Errorf("%s: %d bytes are still charged", s.Name, used)
		}
		if files, _ := x.SpillDir.Totals(); (files > 0) != (s.Limit > 0) {
			t.Errorf("%s: %d spill files", s.Name, files)
		}
	})
	return x
}

// Run compiles a node with all its columns in use, and returns its rows in order.
func Run[N plan.Node](t testing.TB, x *pipeline.Execution, node N, compile func(*pipeline.Execution, N) (*pipeline.Operator, error)) []Row {
	t.Helper()
	x.Use(expr.Columns(node.Columns()), 1)
	op, err := compile(x, node)
	if err != nil {
		t.Fatal(err)
	}
	return Rows(t, x, x.KeepColumns(op, node.Columns()))
}

// Rows runs an operator, checks its batches, and returns its rows in order.
func Rows(t testing.TB, x *pipeline.Execution, op *pipeline.Operator) (rows []Row) {
	t.Helper()
	err := x.InOrder(t.Context(), op, nil, func(b *column.Batch) error {
		for i := range b.Len {
			row := make(Row, len(b.Columns))
			for c, v := range b.Columns {
				row[c] = Null
				if value := v.Value(i); !value.IsNull() {
					row[c] = value.Int()
				}
			}
			rows = append(rows, row)
		}
		return batchcheck.Batch(b)
	})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// Equal fails the test at the first row that differs.
func Equal(t testing.TB, got, want []Row) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !slices.Equal(got[i], want[i]) {
			t.Fatalf("row %d is %v, want %v", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

// EqualInAnyOrder is Equal for multisets.
func EqualInAnyOrder(t testing.TB, got, want []Row) {
	t.Helper()
	Equal(t, slices.SortedFunc(slices.Values(got), slices.Compare), slices.SortedFunc(slices.Values(want), slices.Compare))
}
