package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// compileRead returns a scan that applies terms, which are bound and cannot fail.
func (x *compiler) compileRead(n *plan.Read, terms []expr.Expr) (*pipeline.Operator, error) {
	source := n.Source
	if source == nil {
		table, err := x.Table(n.Name)
		if err != nil {
			return nil, err
		}
		source = table
	}
	source = metered(source, x.Meter)
	s, tally := &scanner{x: x, out: n.Out, fields: n.Fields}, x.Profile.tallyOf(n)
	op := s.operator(terms, func(ctx context.Context, request column.ScanRequest, to *pipeline.Sink) error {
		request.Pruning = tally
		return x.scan(ctx, source, request, to)
	})
	op.Rows, s.need = source.EstimateRows(), x.needed.of(n)
	op.Stats = func(id expr.ColumnID) column.Stats {
		if i := pipeline.IndexOf(n.Out, id); i >= 0 && n.Fields[i] != catalog.RowID {
			return source.Stats(n.Fields[i])
		}
		return column.Stats{}
	}
	return op, nil
}

// A scanner reads the fields of a source as the columns out.
type scanner struct {
	x      *compiler
	out    []*expr.Column
	fields []int
	need   column.Need
}

func (s *scanner) fieldsOf(columns []*expr.Column) []int {
	fields := pipeline.PositionsIn(s.out, columns)
	for i, position := range fields {
		fields[i] = s.fields[position]
	}
	return fields
}

func (s *scanner) operator(terms []expr.Expr, scan func(context.Context, column.ScanRequest, *pipeline.Sink) error) *pipeline.Operator {
	columns := s.x.Used(s.out)
	request := column.ScanRequest{Columns: s.fieldsOf(columns), Filters: s.filters(terms), Memory: s.x.Memory}
	return &pipeline.Operator{Columns: columns, Run: func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		request := request
		request.Need = s.need
		for _, f := range filters {
			if i := pipeline.IndexOf(s.out, f.Column); i >= 0 && s.fields[i] != catalog.RowID {
				f.Filter.Columns = s.fields[i : i+1]
				request.Filters = append(slices.Clip(request.Filters), f.Filter)
			}
		}
		return scan(ctx, request, to)
	}}
}

// scan feeds a sink from a source.
func (x *compiler) scan(ctx context.Context, source column.Source, request column.ScanRequest, to *pipeline.Sink) (err error) {
	scan, err := source.Scan(ctx, request)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := scan.Close(); err == nil {
			err = closeErr
		}
	}()
	to = to.Through(pipeline.CompactingStage)
	return x.Feed(ctx, to, scan.Parallelism(), func(int) (pipeline.Producer, error) {
		reader, err := scan.NewReader()
		if err != nil {
			return pipeline.Producer{}, err
		}
		return pipeline.Producer{Claim: reader.NextMorsel, Produce: func(_ context.Context, next pipeline.Push) error {
			for {
				b, err := reader.Next()
				if b == nil || err != nil {
					return err
				}
				if err := next(b); err != nil {
					return err
				}
			}
		}}, nil
	})
}

func (x *compiler) compileReference(n *plan.Reference) *pipeline.Operator {
	shared := x.shared[n.Label]
	op := (&scanner{x: x, out: n.Out, fields: n.Fields}).operator(nil, func(ctx context.Context, request column.ScanRequest, to *pipeline.Sink) error {
		return spill.ScanCollection(ctx, x.Execution, shared.Rows, request, to)
	})
	op.Rows = shared.Estimate
	return op
}
