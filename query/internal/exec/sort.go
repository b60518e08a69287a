package exec

import (
	"context"
	"errors"
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/order"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

const (
	noLimit = math.MaxInt64
	// With a limit of maxTopRows or more, trimming as the rows come costs more than it saves.
	maxTopRows = 1 << 22
	// topBytesPerRow is a generous guess, for all workers, since trimming cannot spill.
	topBytesPerRow = 4 << 10
	// sortBytesPerRow is what a Sorter needs.
	sortBytesPerRow = 48
)

// A sortColumn is a sort key that has been computed.
type sortColumn struct {
	position               int
	descending, nullsFirst bool
}

func (x *execution) addSortKeys(list *exprList, keys []plan.SortKey) []sortColumn {
	columns := make([]sortColumn, len(keys))
	for i, key := range keys {
		columns[i] = sortColumn{list.add(x.bind(key.Expr)), key.Descending, key.NullsFirst}
	}
	return columns
}

func (x *execution) newSorter(rows *relation, by []sortColumn) *order.Sorter {
	keys := make([]order.Key, len(by))
	for i, c := range by {
		keys[i] = order.Key{Values: rows.Columns[c.position], Descending: c.descending, NullsFirst: c.nullsFirst}
	}
	return order.NewSorter(x.memory, keys, rows.Len)
}

// useSorted passes on the order of some rows, and then frees them.
func (x *execution) useSorted(ctx context.Context, rows *relation, by []sortColumn, use func(*order.Sorter, []uint32) error) error {
	defer rows.free()
	sorter := x.newSorter(rows, by)
	defer sorter.Free()
	sorted, err := sorter.Sort(ctx, x.workersFor(rows.Len))
	if err != nil {
		return err
	}
	return use(sorter, sorted)
}

// feedSorted feeds an outlet with the leading columns of at most `limit` rows in order, and then frees them.
func (x *execution) feedSorted(ctx context.Context, to *outlet, rows *relation, by []sortColumn, width int, limit int64) error {
	return x.useSorted(ctx, rows, by, func(sorter *order.Sorter, sorted []uint32) error {
		return x.feedRange(ctx, to, int(min(int64(len(sorted)), limit)), func() batchMaker {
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

// compileSort returns an operator that gives at least the first `limit` rows in order.
func (x *execution) compileSort(n *plan.Sort, limit int64) (*operator, error) {
	input, err := x.compileFor(n.Input, derefAll(n.Exprs())...)
	if err != nil {
		return nil, err
	}
	return x.sort(input, x.used(input.columns), n.Keys, limit), nil
}

// sort returns an operator that gives some of the input's columns, for at least its first `limit` rows in order.
func (x *execution) sort(input *operator, columns []*expr.Column, keys []plan.SortKey, limit int64) *operator {
	list := listOf(columns)
	by := x.addSortKeys(list, keys)
	keyed := x.compute(input, list.exprs)
	run := func(ctx context.Context, filters []sideFilter, to *outlet) error {
		left := limit
		give := func(rows *relation, by []sortColumn) error {
			wanted := min(int64(rows.Len), left)
			left -= wanted
			return x.feedSorted(ctx, to, rows, by, len(columns), wanted)
		}
		if limit != noLimit {
			filters = nil // they would change which rows are the first
		}
		if 0 < limit && limit < min(maxTopRows, x.memory.Spare()/topBytesPerRow) && len(by) > 0 {
			// Rows that are too wide for that are sorted after all, since a sort can spill.
			err := x.keepBest(ctx, keyed, by, int(limit), give)
			if _, short := errors.AsType[*resource.MemoryError](err); !short || left < limit {
				return err
			}
		}
		all, err := x.collect(ctx, keyed, filters)
		if err != nil {
			return err
		}
		defer all.free()
		if !x.fits(all, sortBytesPerRow) {
			return x.sortInRanges(ctx, all, by, give)
		}
		rows, err := x.materialize(ctx, all)
		if err != nil {
			return err
		}
		return give(rows, by)
	}
	return &operator{columns: columns, rows: min(input.rows, limit), stats: input.stats, run: run}
}
