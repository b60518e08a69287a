// Package scan has the operators that rows come from: scans of tables, files and shared subqueries, and literal rows.
//
// A scan turns the terms that the plan has pushed down into the filters of a [column.ScanRequest] (filters.go),
// adds the runtime filters that operators above offer, and hands the source's morsels to the workers.
// Pruning by zone maps, key lookups and answers from statistics happen in the source, as far as the request allows.
package scan

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// Compile returns the operator for an access path: a node that [physical.ScanOf] knows.
func Compile(x *pipeline.Execution, node plan.Node) (*pipeline.Operator, error) {
	return CompileWithout(x, node, nil)
}

// An Exclusion is shown the filters of a scan that is about to start, and returns the part of the source that is still to be read.
type Exclusion func(filters []column.Filter) (rest column.Source, err error)

// CompileWithout is Compile with an exclusion, which may be nil. That is called only if the filters are the whole predicate.
func CompileWithout(x *pipeline.Execution, node plan.Node, exclude Exclusion) (*pipeline.Operator, error) {
	n := physical.ScanOf(node)
	s := &tableScan{
		layout: layout{x: x, out: n.Out, fields: n.Fields, paths: n.Paths},
		source: n.Source, exclude: exclude, maxWorkers: workersFor(x, n),
	}
	if s.source == nil {
		table, err := x.Table(n.Name)
		if err != nil {
			return nil, err
		}
		s.source = table
	}
	pushed, residual := physical.SplitFilter(n.Read, x.Bind(n.Filter))
	x.Use(residual, 1)
	columns := x.Used(n.Out)
	x.Use(residual, -1)
	s.request = column.ScanRequest{
		Columns: s.fieldsOf(columns), Paths: s.pathsOf(columns), Filters: s.filters(pushed), Need: n.Need, NoKeyLookup: !n.MayLookUp,
		TextNeeds: s.textNeeds(n.TextNeeds, residual), Memory: x.Memory, Counters: x.Profile.ScanCounters(node),
	}
	if len(residual) > 0 { // the residual filter has to see every row as it is
		s.request.Need, s.exclude = column.NeedRows, nil
	}
	if s.exclude == nil {
		s.source = metered(s.source, x.Meter)
	}
	op := &pipeline.Operator{Columns: columns, Rows: s.source.EstimateRows(), Stats: s.stats, Run: s.run}
	if _, whole := node.(*physical.Scan); whole {
		s.expected, s.stored = op.Rows, n.Source == nil
		x.ExpectScan(s.expected)
	}
	if len(residual) > 0 {
		op = x.Filter(op, expr.And(residual...), x.Used(columns))
	}
	return op, nil
}

// workersFor returns the most workers that a scan has use for: under a limit, one for each row group that it may need.
func workersFor(x *pipeline.Execution, n *physical.Scan) int {
	if n.Limit == nil {
		return x.Workers
	}
	morsels := int64(1)
	for _, e := range []expr.Expr{n.Limit, n.Offset} {
		if e == nil {
			continue
		}
		rows, err := expr.Constant(e, x.Env)
		if err != nil || rows.IsNull() || rows.Int() < 0 { // no limit, or one that the node above refuses
			return x.Workers
		}
		morsels += rows.Int() / usualMorselRows
	}
	return int(min(morsels, int64(x.Workers)))
}

// A layout says which field of a source each of a plan's columns is.
type layout struct {
	x      *pipeline.Execution
	out    []*expr.Column
	fields []int
	paths  map[expr.ColumnID]column.JSONPath
}

func (s *layout) pathsOf(columns []*expr.Column) (paths []column.JSONPath) {
	for i := 0; i < len(columns) && s.paths != nil; i++ {
		paths = append(paths, s.paths[columns[i].ID])
	}
	return paths
}

func (s *layout) fieldsOf(columns []*expr.Column) []int {
	fields := pipeline.PositionsIn(s.out, columns)
	for i, position := range fields {
		fields[i] = s.fields[position]
	}
	return fields
}

// withRuntimeFilters adds to a request those of the filters that are on a stored column.
func (s *layout) withRuntimeFilters(request column.ScanRequest, filters []pipeline.RuntimeFilter) column.ScanRequest {
	for _, f := range filters {
		if i := pipeline.IndexOf(s.out, f.Column); i >= 0 && s.fields[i] != catalog.RowID {
			f.Filter.Columns = s.fields[i : i+1]
			request.Filters = append(slices.Clip(request.Filters), f.Filter)
		}
	}
	return request
}

// A tableScan reads a table, or files or memory that look like one.
type tableScan struct {
	layout
	source     column.Source
	request    column.ScanRequest
	exclude    Exclusion
	maxWorkers int
	// expected is how many rows it reads, before pruning. It is zero if it should read hardly any.
	expected int64
	stored   bool
}

func (s *tableScan) stats(id expr.ColumnID) column.Stats {
	if i := pipeline.IndexOf(s.out, id); i >= 0 && s.fields[i] != catalog.RowID {
		return s.source.Stats(s.fields[i])
	}
	return column.Stats{}
}

// run opens the source, and gives each worker a reader of it.
func (s *tableScan) run(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) (err error) {
	source, request := s.source, s.withRuntimeFilters(s.request, filters)
	if s.exclude != nil {
		if source, err = s.exclude(request.Filters); err != nil {
			return err
		}
	}
	if !s.stored { // opening a file takes memory
		if err := s.x.AdmitScan(ctx, s.expected, s.expected); err != nil {
			return err
		}
	}
	scan, err := source.Scan(ctx, request)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := scan.Close(); err == nil {
			err = closeErr
		}
	}()
	if err := s.x.AdmitScan(ctx, min(s.expected, int64(scan.Parallelism())*usualMorselRows), s.expected); err != nil {
		return err
	}
	return s.x.Feed(ctx, to.Through(pipeline.CompactingStage), min(scan.Parallelism(), s.maxWorkers), func(int) (pipeline.Producer, error) {
		reader, err := scan.NewReader()
		if err != nil {
			return pipeline.Producer{}, err
		}
		produce := func(_ context.Context, next pipeline.Push) error { return pushMorsel(reader, next) }
		return pipeline.Producer{Claim: reader.NextMorsel, Produce: produce}, nil
	})
}

func pushMorsel(reader column.Reader, next pipeline.Push) error {
	for {
		b, err := reader.Next()
		if b == nil || err != nil {
			return err
		}
		if err := next(b); err != nil {
			return err
		}
	}
}
