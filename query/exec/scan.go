package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/plan"
)

// A sideFilter is a test on one column that an operator above offers to the scans beneath it: the
// keys of a join, or the worst row of a top-N. Rows that fail it would be dropped anyway.
type sideFilter struct {
	id expr.ColumnID
	// filter has no Columns yet.
	filter column.Filter
}

// redirect returns the filters on columns that `from` maps to an input's.
func redirect(filters []sideFilter, from func(expr.ColumnID) *expr.Column) (redirected []sideFilter) {
	for _, f := range filters {
		if c := from(f.id); c != nil {
			redirected = append(redirected, sideFilter{c.ID, f.filter})
		}
	}
	return redirected
}

// among maps the ids of some columns to themselves.
func among(columns []*expr.Column) func(expr.ColumnID) *expr.Column {
	return func(id expr.ColumnID) *expr.Column {
		if i := indexOf(columns, id); i >= 0 {
			return columns[i]
		}
		return nil
	}
}

func indexOf(columns []*expr.Column, id expr.ColumnID) int {
	return slices.IndexFunc(columns, func(c *expr.Column) bool { return c.ID == id })
}

// positionsIn returns where each of columns is in a layout.
func positionsIn(layout, columns []*expr.Column) []int {
	const fewColumns = 16
	find := func(id expr.ColumnID) int { return indexOf(layout, id) }
	if len(columns) > fewColumns {
		byID := make(map[expr.ColumnID]int, len(layout))
		for i, c := range layout {
			byID[c.ID] = i
		}
		find = func(id expr.ColumnID) int { return byID[id] }
	}
	positions := make([]int, len(columns))
	for i, c := range columns {
		positions[i] = find(c.ID)
	}
	return positions
}

// columnsIn returns the columns that expressions read, each once.
func columnsIn(exprs ...expr.Expr) (columns []*expr.Column) {
	for _, e := range exprs {
		expr.EachColumn(e, func(c *expr.Column) { columns = append(columns, c) })
	}
	slices.SortFunc(columns, func(a, b *expr.Column) int { return int(a.ID - b.ID) })
	return slices.CompactFunc(columns, func(a, b *expr.Column) bool { return a.ID == b.ID })
}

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

// filters makes one filter of each term, but joins those that give exact ranges of one column.
func (s *scanner) filters(terms []expr.Expr) []column.Filter {
	var filters []column.Filter
	var tests [][]expr.Expr
	for _, term := range terms {
		f := column.Filter{Columns: s.fieldsOf(columnsIn(term)), Part: textPartOf(term)}
		if c, domain, exact := expr.DomainOf(term); c != nil && len(f.Columns) == 1 {
			f.Domain, f.Exact = domain, exact
		} else if len(f.Columns) == 1 && propagatesNull(term) {
			f.Domain = new(column.Domain) // all but NULL
		}
		same := slices.IndexFunc(filters, func(g column.Filter) bool { return f.Exact && g.Exact && f.Columns[0] == g.Columns[0] })
		if same >= 0 {
			filters[same].Domain, tests[same] = expr.Intersect(filters[same].Domain, f.Domain), append(tests[same], term)
			filters[same].Part = nil
			continue
		}
		filters, tests = append(filters, f), append(tests, []expr.Expr{term})
	}
	for i := range filters {
		filters[i].NewMatcher = func() (column.Matcher, error) {
			return expr.CompileMatcher(expr.And(tests[i]...), columnsIn(tests[i][0]), &s.x.Env.Env)
		}
	}
	return filters
}

// propagatesNull reports whether e is NULL whenever a column that it reads is.
func propagatesNull(e expr.Expr) bool {
	return !expr.Contains(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Column, *expr.Literal:
			return false
		case *expr.Call:
			return e.Func.SeesNulls
		}
		return true
	})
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

func (x *execution) compileValues(n *plan.Values) *operator {
	run := func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return x.feedRange(ctx, to, len(n.Rows), func() batchMaker {
			out := column.NewBatch(len(n.Out))
			return func(start, end int) (*column.Batch, error) {
				out.Len = end - start
				for i, v := range out.Columns {
					v.Reset(n.Out[i].Of, out.Len)
					for row, exprs := range n.Rows[start:end] {
						value, err := expr.Constant(exprs[i], &x.Env.Env)
						if err != nil {
							return nil, err
						}
						v.SetValue(row, value)
					}
				}
				return out, nil
			}
		})
	}
	return &operator{columns: n.Out, rows: int64(len(n.Rows)), run: run}
}
