package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// compileRead returns a scan that applies terms, which are bound and cannot fail.
func (x *execution) compileRead(n *plan.Read, terms []expr.Expr) (*operator, error) {
	source := n.Source
	if source == nil {
		table, err := x.table(n.Name)
		if err != nil {
			return nil, err
		}
		source = table
	}
	source = metered(source, x.meter)
	s, tally := &scanner{x: x, out: n.Out, fields: n.Fields}, x.Profile.tallyOf(n)
	op := s.operator(terms, func(ctx context.Context, request column.ScanRequest, to *outlet) error {
		request.Tally = tally
		return x.scan(ctx, source, request, to)
	})
	op.rows, s.need = source.EstimateRows(), x.needed.of(n)
	op.stats = func(id expr.ColumnID) column.Stats {
		if i := indexOf(n.Out, id); i >= 0 && n.Fields[i] != column.RowID {
			return source.Stats(n.Fields[i])
		}
		return column.Stats{}
	}
	return op, nil
}

// A scanner reads the fields of a source as the columns out.
type scanner struct {
	x      *execution
	out    []*expr.Column
	fields []int
	need   column.Need
}

func (s *scanner) fieldsOf(columns []*expr.Column) []int {
	fields := positionsIn(s.out, columns)
	for i, position := range fields {
		fields[i] = s.fields[position]
	}
	return fields
}

func (s *scanner) operator(terms []expr.Expr, scan func(context.Context, column.ScanRequest, *outlet) error) *operator {
	columns := s.x.used(s.out)
	request := column.ScanRequest{Columns: s.fieldsOf(columns), Filters: s.filters(terms), Memory: s.x.memory}
	return &operator{columns: columns, run: func(ctx context.Context, filters []sideFilter, to *outlet) error {
		request := request
		request.Need = s.need
		for _, f := range filters {
			if i := indexOf(s.out, f.id); i >= 0 && s.fields[i] != column.RowID {
				f.filter.Columns = s.fields[i : i+1]
				request.Filters = append(slices.Clip(request.Filters), f.filter)
			}
		}
		return scan(ctx, request, to)
	}}
}

// scan feeds an outlet from a source.
func (x *execution) scan(ctx context.Context, source column.Source, request column.ScanRequest, to *outlet) (err error) {
	scan, err := source.Scan(ctx, request)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := scan.Close(); err == nil {
			err = closeErr
		}
	}()
	to = to.through(thinning)
	return x.feed(ctx, to, scan.Parallelism(), func(int) (producer, error) {
		reader, err := scan.NewReader()
		if err != nil {
			return producer{}, err
		}
		return producer{claim: reader.NextMorsel, produce: func(_ context.Context, next push) error {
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
