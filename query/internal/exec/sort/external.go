package sort

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
)

// samplesPerRange keeps the ranges within about a fifth of their mean size.
const samplesPerRange = 128

// External sorts more rows than fit in memory, by a distribution sort. It cuts them into ranges at splitters from a
// sample, a slice at a time, and passes each range in turn to give, which sorts it. That needs no merge, and so
// nothing that works row by row. The rows get their numbers as a last key, so that equal ones spread over several
// ranges.
func External(ctx context.Context, x *pipeline.Execution, all *spill.Collection, by []Column, give func(*spill.Relation, []Column) error) error {
	return sortRanges(ctx, x, all, all.Free, by, give)
}

// sortRanges is External, and calls free once it has no more need of the collection.
func sortRanges(ctx context.Context, x *pipeline.Execution, all *spill.Collection, free func(), by []Column, give func(*spill.Relation, []Column) error) error {
	cut := rangeCutter{x: x, columns: append(slices.Clip(all.File.Columns), x.PrivateColumn(column.BigInt))}
	cut.by, cut.writer.File = append(slices.Clip(by), Column{Position: len(all.File.Columns)}), spill.NewFile(x, cut.columns)
	defer cut.writer.Close()

	views := spill.Slices(x, all, BytesPerRow+16)
	splitters, err := cut.chooseSplitters(ctx, all, len(views)*3/2)
	if err != nil {
		return err
	}
	cut.ranges = make([][]spill.Item, splitters.Len+1)
	for _, view := range views {
		if err := cut.cut(ctx, view, splitters); err != nil {
			return err
		}
	}
	free()
	for _, items := range cut.ranges {
		if err := cut.give(ctx, &spill.Collection{File: cut.writer.File, Items: items}, by, give); err != nil {
			return err
		}
	}
	return nil
}

// give passes a range on, whose ties are in order already. A small sample, or rows of very different widths, can make
// one far too large. That is cut again.
func (c *rangeCutter) give(ctx context.Context, part *spill.Collection, by []Column, give func(*spill.Relation, []Column) error) error {
	if rows, bytes := part.Size(); rows < c.rows && len(part.Items) > 1 && 2*bytes > max(c.x.Memory.Spare(), c.x.Memory.Limit()/2) {
		return sortRanges(ctx, c.x, part, func() {}, by, give) // the other ranges share its file
	}
	rows, err := spill.Materialize(ctx, c.x, part)
	if err != nil {
		return err
	}
	return give(rows, by)
}

// A rangeCutter distributes the rows of an external sort to ranges on disk.
type rangeCutter struct {
	x *pipeline.Execution
	// columns end with the number of the row.
	columns []*expr.Column
	by      []Column
	writer  spill.Writer
	ranges  [][]spill.Item
	rows    int // cut so far
}

// chooseSplitters sorts an evenly spaced sample of the rows, and returns those that cut it into that many equal
// ranges.
func (c *rangeCutter) chooseSplitters(ctx context.Context, all *spill.Collection, ranges int) (*column.Batch, error) {
	// The sample is copied twice, on the heap. Of wide rows, there is room for only a few for each range.
	total, bytes := all.Size()
	const sampleShare, leastPerRange = 8, 2
	fitting := int(c.x.Memory.Spare() / sampleShare / (bytes/int64(total) + 1))
	stride := max(total/min(ranges*samplesPerRange, max(fitting, ranges*leastPerRange)), 1)
	var (
		sample column.Chunk
		reader spill.Reader
		picked column.Batch
	)
	first, next := 0, 0
	for _, it := range all.Items {
		var positions []uint16
		for ; next < first+it.Rows; next += stride {
			positions = append(positions, uint16(next-first))
		}
		if positions != nil {
			b, err := all.Read(it, &reader)
			if err != nil {
				return nil, err
			}
			sample = append(sample, pipeline.GatherRows(&picked, pipeline.Numbered(b, first).Columns, positions).Clone(nil))
		}
		first += it.Rows
	}
	var splitters *column.Batch
	err := c.sorted(ctx, sample, func(rows *spill.Relation, sorted []uint32) error {
		var chosen []uint32
		for i := 1; i < ranges; i++ {
			chosen = append(chosen, sorted[i*len(sorted)/ranges])
		}
		splitters = pipeline.GatherRows(&picked, rows.Columns, chosen).Clone(nil)
		return nil
	})
	return splitters, err
}

func (c *rangeCutter) sorted(ctx context.Context, batches column.Chunk, use func(*spill.Relation, []uint32) error) error {
	rows, err := spill.Concat(ctx, c.x, c.columns, batches)
	if err != nil {
		return err
	}
	return useSorted(ctx, c.x, rows, c.by, func(_ *Sorter, sorted []uint32) error { return use(rows, sorted) })
}

// cut sorts a slice together with the splitters, and writes the rows between those to their ranges.
func (c *rangeCutter) cut(ctx context.Context, view *spill.Collection, splitters *column.Batch) error {
	defer view.Arenas.Free()
	batches, err := spill.Load(ctx, c.x, view, &view.Arenas)
	if err != nil {
		return err
	}
	for i, b := range batches {
		batches[i] = pipeline.Numbered(b, c.rows)
		c.rows += b.Len
	}
	count, bytes := view.Size()
	batchRows := column.RowsWithin(c.x.Memory.BatchBytes(), bytes/int64(count))
	return c.sorted(ctx, append(column.Chunk{splitters}, batches...), func(rows *spill.Relation, sorted []uint32) error {
		var out column.Batch
		for i := range c.ranges {
			end := slices.IndexFunc(sorted, func(row uint32) bool { return int(row) < splitters.Len })
			if end < 0 {
				end = len(sorted)
			}
			for part := range slices.Chunk(sorted[:end], batchRows) {
				at, err := c.writer.Write(pipeline.GatherRows(&out, rows.Columns, part))
				if err != nil {
					return err
				}
				c.ranges[i] = append(c.ranges[i], spill.Item{Rows: len(part), Bytes: 8 * int(at.End-at.Start), At: at})
			}
			sorted = sorted[min(end+1, len(sorted)):]
		}
		return nil
	})
}
