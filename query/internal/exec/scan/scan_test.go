package scan_test

import (
	"context"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/scan"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// A spy is a source that remembers how it was scanned.
type spy struct {
	column.Source
	request column.ScanRequest
}

func (s *spy) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	s.request = request
	return s.Source.Scan(ctx, request)
}

// digits returns a scan of the numbers from 0 to 9.
func digits() (*physical.Scan, *spy, *expr.Column) {
	v, n := column.NewVector(column.BigInt, 10), exectest.NewColumn(column.BigInt)
	for row := range v.Len {
		v.SetValue(row, column.NewInt(column.BigInt, int64(row)))
	}
	source := &spy{Source: column.NewMemorySource(column.Schema{{Name: "n", Type: column.BigInt}}, column.Chunk{{Len: v.Len, Columns: []*column.Vector{v}}})}
	return &physical.Scan{Read: &plan.Read{Source: source, Fields: []int{0}, Out: []*expr.Column{n}}}, source, n
}

func TestBoundsOfOneColumnBecomeOneExactFilter(t *testing.T) {
	node, source, n := digits()
	node.Filter = expr.And(exectest.Call(t, ">=", n, exectest.Int(3)), exectest.Call(t, "<", n, exectest.Int(5)))
	exectest.Equal(t, exectest.Run(t, exectest.Serial.NewExecution(t), plan.Node(node), scan.Compile), []exectest.Row{{3}, {4}})
	filters := source.request.Filters
	if len(filters) != 1 || !filters[0].Exact {
		t.Fatalf("got the filters %+v", filters)
	}
	if first, last := filters[0].Domain.IntRange(); first != 3 || last != 4 {
		t.Errorf("the domain is from %d to %d", first, last)
	}
	if !source.request.NoKeyLookup {
		t.Error("the plan has allowed no key lookup")
	}
}

func TestATermThatCanFailSeesOnlyRealRowsThatPassTheOthers(t *testing.T) {
	node, source, n := digits()
	overflowsFromTwo := exectest.Call(t, ">", exectest.Call(t, "*", n, exectest.Int(1<<62)), exectest.Int(0))
	node.Filter, node.Need = expr.And(overflowsFromTwo, exectest.Call(t, "<", n, exectest.Int(2))), column.NeedBounds
	got := exectest.Run(t, exectest.Serial.NewExecution(t), node, func(x *pipeline.Execution, node *physical.Scan) (*pipeline.Operator, error) {
		return scan.CompileWithout(x, node, func([]column.Filter) (column.Source, error) {
			t.Error("rows were excluded by a part of the predicate")
			return source, nil
		})
	})
	exectest.Equal(t, got, []exectest.Row{{1}})
	if r := source.request; len(r.Filters) != 1 || r.Need != column.NeedRows {
		t.Errorf("the source was asked for %+v", r)
	}
}

func TestARuntimeFilterHoldsForOneRun(t *testing.T) {
	node, source, n := digits()
	x := exectest.Serial.NewExecution(t)
	x.Use([]expr.Expr{n}, 1)
	op, err := scan.Compile(x, node)
	if err != nil {
		t.Fatal(err)
	}
	offer := column.Filter{NewMatcher: func() (column.Matcher, error) {
		return expr.CompileMatcher(exectest.Call(t, "=", n, exectest.Int(7)), []*expr.Column{n}, x.Env)
	}}
	filtered := *op
	filtered.Run = func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		other := exectest.NewColumn(column.BigInt)
		return op.Run(ctx, []pipeline.RuntimeFilter{{Column: other.ID, Filter: offer}, {Column: n.ID, Filter: offer}}, to)
	}
	exectest.Equal(t, exectest.Rows(t, x, &filtered), []exectest.Row{{7}})
	if got := len(source.request.Filters); got != 1 {
		t.Errorf("the source got %d filters", got)
	}
	if got := len(exectest.Rows(t, x, op)); got != 10 {
		t.Errorf("the next run gave %d rows", got)
	}
}
