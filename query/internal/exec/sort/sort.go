// Package sort orders rows: for ORDER BY, for windows and range joins, and for storage.
//
// A Sorter is a parallel MSD radix sort of rows in memory, which gives a permutation (sorter*.go). The operator
// collects its input, sorts it and gathers the rows in order; ties keep the order of the input. With a small
// limit it is a top-N, which keeps only the best rows and offers the worst of those to the scan as a runtime
// filter (topn*.go). Rows that do not fit in memory get an external distribution sort (external.go).
//
// Reorder gives the row orders that make a table compress better (reorder*.go).
package sort

import (
	"context"
	"errors"
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

const (
	NoLimit = math.MaxInt64
	// With a limit of maxTopRows or more, trimming as the rows come costs more than it saves.
	maxTopRows = 1 << 22
	// topBytesPerRow is a generous guess, for all workers, since trimming cannot spill.
	topBytesPerRow = 4 << 10
	// BytesPerRow is what a Sorter needs.
	BytesPerRow = 48
)

// A Column is a sort key that has been computed, by its position in a batch.
type Column struct {
	Position               int
	Descending, NullsFirst bool
}

// AddKeys adds the expressions of sort keys to a list, and returns the keys as positions in it.
func AddKeys(x *pipeline.Execution, list *pipeline.ExprList, keys []plan.SortKey) []Column {
	columns := make([]Column, len(keys))
	for i, key := range keys {
		columns[i] = Column{list.Add(x.Bind(key.Expr)), key.Descending, key.NullsFirst}
	}
	return columns
}

// SorterOf returns a sorter for the rows of a relation, which the caller must free.
func SorterOf(x *pipeline.Execution, rows *spill.Relation, by []Column) *Sorter {
	keys := make([]Key, len(by))
	for i, c := range by {
		keys[i] = Key{Values: rows.Columns[c.Position], Descending: c.Descending, NullsFirst: c.NullsFirst}
	}
	return NewSorter(x.Memory, keys, rows.Len)
}

// useSorted sorts some rows, calls use with their order, and then frees them.
func useSorted(ctx context.Context, x *pipeline.Execution, rows *spill.Relation, by []Column, use func(*Sorter, []uint32) error) error {
	defer rows.Free()
	sorter := SorterOf(x, rows, by)
	defer sorter.Free()
	sorted, err := sorter.Sort(ctx, x.WorkersFor(rows.Len))
	if err != nil {
		return err
	}
	return use(sorter, sorted)
}

// FeedSorted feeds a sink with the leading columns of at most `limit` rows in order, and then frees them.
func FeedSorted(ctx context.Context, x *pipeline.Execution, to *pipeline.Sink, rows *spill.Relation, by []Column, width int, limit int64) error {
	return useSorted(ctx, x, rows, by, func(sorter *Sorter, sorted []uint32) error {
		return x.FeedRange(ctx, to, int(min(int64(len(sorted)), limit)), func() pipeline.BatchMaker {
			out := column.NewBatch(width)
			return func(start, end int) (*column.Batch, error) {
				for i, v := range out.Columns {
					sorter.Gather(v, rows.Columns[i], sorted, start, end)
				}
				out.Len = end - start
				return out, nil
			}
		})
	})
}

// Compile returns an operator that gives all rows in order.
func Compile(x *pipeline.Execution, n *plan.Sort) (*pipeline.Operator, error) {
	input, err := x.CompileFor(n.Input, pipeline.DerefAll(n.Exprs())...)
	if err != nil {
		return nil, err
	}
	return New(x, input, x.Used(input.Columns), n.Keys, NoLimit), nil
}

// CompileTopN returns an operator that gives at least the first `limit` rows in order. The caller cuts them.
func CompileTopN(x *pipeline.Execution, n *physical.TopN, limit int64) (*pipeline.Operator, error) {
	input, err := x.CompileFor(n.Input, pipeline.DerefAll(n.Sort.Exprs())...)
	if err != nil {
		return nil, err
	}
	return newSort(x, n, input, x.Used(input.Columns), n.Keys, limit), nil
}

// New returns an operator that gives some of the input's columns, for at least its first `limit` rows in order.
func New(x *pipeline.Execution, input *pipeline.Operator, columns []*expr.Column, keys []plan.SortKey, limit int64) *pipeline.Operator {
	return newSort(x, nil, input, columns, keys, limit)
}

// newSort tries a top-N if the limit is small for the memory. Otherwise it collects all rows and sorts them, on
// disk if need be. The node is nil unless the plan has chosen the top-N.
func newSort(x *pipeline.Execution, node *physical.TopN, input *pipeline.Operator, columns []*expr.Column, keys []plan.SortKey, limit int64) *pipeline.Operator {
	list := pipeline.ListOf(columns)
	by := AddKeys(x, list, keys)
	keyed := x.Compute(input, list.Exprs)
	run := func(ctx context.Context, filters []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		ran := func(algorithm string) {
			if node != nil {
				x.Profile.Ran(node, algorithm)
			}
		}
		left := limit
		give := func(rows *spill.Relation, by []Column) error {
			wanted := min(int64(rows.Len), left)
			left -= wanted
			return FeedSorted(ctx, x, to, rows, by, len(columns), wanted)
		}
		if limit != NoLimit {
			filters = nil // they would change which rows are the first
		}
		if 0 < limit && limit < min(maxTopRows, x.Memory.Spare()/topBytesPerRow) && len(by) > 0 {
			// Rows that are too wide for that are sorted after all, since a sort can spill.
			ran("TopN")
			err := runTopN(ctx, x, keyed, by, int(limit), node == nil || node.RuntimeFilter, give)
			if _, short := errors.AsType[*resource.MemoryError](err); !short || left < limit {
				return err
			}
		}
		ran("Sort")
		all, err := spill.Collect(ctx, x, keyed, filters)
		if err != nil {
			return err
		}
		defer all.Free()
		if !spill.Fits(x, all, BytesPerRow) {
			return External(ctx, x, all, by, give)
		}
		rows, err := spill.Materialize(ctx, x, all)
		if err != nil {
			return err
		}
		return give(rows, by)
	}
	return &pipeline.Operator{Columns: columns, Rows: min(input.Rows, limit), Stats: input.Stats, Run: run}
}
