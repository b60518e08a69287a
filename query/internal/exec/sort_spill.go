package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/order"
	"github.com/cairn/cairn/query/internal/expr"
)

// samplesPerRange keeps the ranges within about a fifth of their mean size.
const samplesPerRange = 128

// sortInRanges sorts more rows than fit in memory. It cuts them into ranges at splitters from a sample,
// a slice at a time, and sorts each range by itself. That needs no merge, and so nothing that works
// row by row. The rows get their numbers as a last key, so that equal ones spread over several ranges.
func (x *execution) sortInRanges(ctx context.Context, all *collection, by []sortColumn, give func(*relation, []sortColumn) error) error {
	cut := rangeCutter{x: x, columns: append(slices.Clip(all.spill.columns), x.privateColumn(column.BigInt))}
	cut.by, cut.writer.spill = append(slices.Clip(by), sortColumn{position: len(all.spill.columns)}), x.newSpill(cut.columns)
	defer cut.writer.close()

	views := x.slices(all, sortBytesPerRow+16)
	splitters, err := cut.chooseSplitters(ctx, all, len(views)*3/2)
	if err != nil {
		return err
	}
	cut.ranges = make([][]item, splitters.Len+1)
	for _, view := range views {
		if err := cut.cut(ctx, view, splitters); err != nil {
			return err
		}
	}
	all.free()
	for _, items := range cut.ranges {
		rows, err := x.materialize(ctx, &collection{spill: cut.writer.spill, items: items})
		if err == nil {
			err = give(rows, by) // ties are in order already
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type rangeCutter struct {
	x *execution
	// columns end with the number of the row.
	columns []*expr.Column
	by      []sortColumn
	writer  spillWriter
	ranges  [][]item
	rows    int // cut so far
}

func (c *rangeCutter) chooseSplitters(ctx context.Context, all *collection, ranges int) (*column.Batch, error) {
	total, _ := all.size()
	stride := max(total/(ranges*samplesPerRange), 1)
	var (
		sample column.Chunk
		reader spillReader
		picked column.Batch
	)
	first, next := 0, 0
	for _, it := range all.items {
		var positions []uint16
		for ; next < first+it.rows; next += stride {
			positions = append(positions, uint16(next-first))
		}
		if positions != nil {
			b, err := all.read(it, &reader)
			if err != nil {
				return nil, err
			}
			sample = append(sample, gatherRows(&picked, numbered(b, first).Columns, positions).Clone(nil))
		}
		first += it.rows
	}
	var splitters *column.Batch
	err := c.sorted(ctx, sample, func(rows *relation, sorted []uint32) error {
		var chosen []uint32
		for i := 1; i < ranges; i++ {
			chosen = append(chosen, sorted[i*len(sorted)/ranges])
		}
		splitters = gatherRows(&picked, rows.Columns, chosen).Clone(nil)
		return nil
	})
	return splitters, err
}

func (c *rangeCutter) sorted(ctx context.Context, batches column.Chunk, use func(*relation, []uint32) error) error {
	rows, err := c.x.concat(ctx, c.columns, batches)
	if err != nil {
		return err
	}
	return c.x.useSorted(ctx, rows, c.by, func(_ *order.Sorter, sorted []uint32) error { return use(rows, sorted) })
}

// cut sorts a slice together with the splitters, and writes the rows between those to their ranges.
func (c *rangeCutter) cut(ctx context.Context, view *collection, splitters *column.Batch) error {
	defer view.held.free()
	batches, err := c.x.load(ctx, view, &view.held)
	if err != nil {
		return err
	}
	for i, b := range batches {
		batches[i] = numbered(b, c.rows)
		c.rows += b.Len
	}
	return c.sorted(ctx, append(column.Chunk{splitters}, batches...), func(rows *relation, sorted []uint32) error {
		var out column.Batch
		for i := range c.ranges {
			end := slices.IndexFunc(sorted, func(row uint32) bool { return int(row) < splitters.Len })
			if end < 0 {
				end = len(sorted)
			}
			for part := range slices.Chunk(sorted[:end], column.BatchRows) {
				at, err := c.writer.write(gatherRows(&out, rows.Columns, part))
				if err != nil {
					return err
				}
				c.ranges[i] = append(c.ranges[i], item{rows: len(part), bytes: 8 * int(at.end-at.start), at: at})
			}
			sorted = sorted[min(end+1, len(sorted)):]
		}
		return nil
	})
}
