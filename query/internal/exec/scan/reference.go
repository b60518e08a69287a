package scan

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/plan"
)

// CompileReference returns a scan of the rows of a WITH or a recursion, which it asks for each time that it runs.
func CompileReference(x *pipeline.Execution, n *plan.Reference, rows func() (*spill.Collection, error), estimate int64) *pipeline.Operator {
	s, columns := &layout{x: x, out: n.Out, fields: n.Fields}, x.Used(n.Out)
	request := column.ScanRequest{Columns: s.fieldsOf(columns), Memory: x.Memory}
	run := func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		shared, err := rows()
		if err != nil {
			return err
		}
		return spill.ScanCollection(ctx, x, shared, s.withRuntimeFilters(request, filters), to)
	}
	return &pipeline.Operator{Columns: columns, Rows: estimate, Run: run}
}
