package sort

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

const (
	// orderSampleRows, a row group's worth, are what an order is fitted to and tried on.
	orderSampleRows = 1 << 16
	// walkRows are ordered together by Multiple Lists.
	walkRows = 1 << 17
	// rankedBytes is as much of a value as a curve looks at.
	rankedBytes = 64
)

var curves = map[plan.RowOrder]Curve{plan.ZOrder: ZOrder, plan.Vortex: Vortex}

// A rowOrderer has what a sample says of the columns of a table.
type rowOrderer struct {
	x *pipeline.Execution
	// byCardinality has the positions of the columns that are not nested, by ascending number of different values.
	byCardinality []int
	// leading are those of them that shape a curve or a walk, and scales has theirs for each curve.
	leading []int
	scales  map[plan.RowOrder][]*Scale
}

// Reorder returns an operator with the rows in another order. It runs them once, for a sample.
func Reorder(ctx context.Context, x *pipeline.Execution, rows *pipeline.Operator, order plan.RowOrder, table catalog.Table) (*pipeline.Operator, error) {
	if order == "" {
		return rows, nil
	}
	all, err := spill.Collect(ctx, x, sampled(rows), nil)
	if err != nil {
		return nil, err
	}
	defer all.Free()
	if len(all.Items) == 0 {
		return rows, nil
	}
	// The trial holds several copies, so under a small memory limit it takes a part.
	sample := spill.Slices(x, all, 4*BytesPerRow+8*WalkBytes*len(rows.Columns))[0]
	for count, _ := sample.Size(); count > orderSampleRows; count, _ = sample.Size() {
		sample.Items = sample.Items[:len(sample.Items)-1]
	}
	o, err := newRowOrderer(ctx, x, sample)
	if err != nil || len(o.leading) == 0 {
		return rows, err
	}
	if order == plan.SmallestOrder {
		if order, err = o.smallest(ctx, spill.Replay(x, sample), table); err != nil {
			return nil, err
		}
	}
	return o.apply(rows, order), nil
}

// sampled keeps the start of each batch, so that the sample shows both the whole table and its present runs.
func sampled(rows *pipeline.Operator) *pipeline.Operator {
	const shortest = 32
	op := *rows
	op.Run = func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return rows.Run(ctx, nil, to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) {
			compactor, out, due := new(column.Compactor), new(column.Batch), 0.0
			return func(b *column.Batch) error {
				due += float64(b.Rows()) * min(1, orderSampleRows/float64(rows.Rows))
				if due < float64(min(shortest, b.Rows())) {
					return nil
				}
				b = compactor.Compact(b)
				out.Slice(b, 0, min(int(due), b.Len))
				due -= float64(out.Len)
				return next(out)
			}, nil
		}))
	}
	return &op
}

// newRowOrderer orders the columns by their cardinality in a sample, and fits each curve's scales to the leading
// ones.
func newRowOrderer(ctx context.Context, x *pipeline.Execution, sample *spill.Collection) (*rowOrderer, error) {
	rows, err := spill.Materialize(ctx, x, sample)
	if err != nil {
		return nil, err
	}
	defer rows.Free()
	o, cardinality := &rowOrderer{x: x, scales: map[plan.RowOrder][]*Scale{}}, make([]int, len(rows.Columns))
	for i, v := range rows.Columns {
		if v.Type.IsNested() {
			continue
		}
		o.byCardinality = append(o.byCardinality, i)
		if err := o.eachRun(ctx, rows, i, func([]uint32) { cardinality[i]++ }); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(o.byCardinality, func(a, b int) int { return cmp.Compare(cardinality[a], cardinality[b]) })
	for _, i := range o.byCardinality {
		if cardinality[i] == 1 || len(o.leading) == MaxColumns {
			continue
		}
		o.leading = append(o.leading, i)
		counts := histogram(rows.Columns[i])
		for order, curve := range curves {
			o.scales[order] = append(o.scales[order], curve.Scale(counts))
		}
	}
	return o, nil
}

// eachRun visits the rows of each value of a column, in the order of the values.
func (o *rowOrderer) eachRun(ctx context.Context, rows *spill.Relation, position int, visit func(equal []uint32)) error {
	sorter := SorterOf(o.x, rows, []Column{{Position: position}})
	defer sorter.Free()
	sorted, err := sorter.Sort(ctx, 1)
	if err != nil {
		return err
	}
	starts, err := sorter.Starts(ctx, 1, sorted, 1)
	if err != nil {
		return err
	}
	from := 0
	for start := range starts.Rows() {
		if start > 0 {
			visit(sorted[from:start])
		}
		from = start
	}
	visit(sorted[from:])
	return nil
}

// rankedValue returns what a scale takes, given a column's order keys.
func rankedValue(keys *column.Vector, row int) []byte {
	if keys.IsNull(row) {
		return nil
	}
	key := keys.Bytes(row)
	return key[:min(len(key), rankedBytes)]
}

// histogram returns the different values of a column, ascending, with their counts.
func histogram(v *column.Vector) (counts []ValueCount) {
	keys, values := new(column.Vector), make([][]byte, v.Len)
	keys.ResetToOrderKeys(v)
	for row := range values {
		values[row] = rankedValue(keys, row)
	}
	slices.SortFunc(values, bytes.Compare)
	for i, value := range values {
		if i == 0 || !bytes.Equal(value, values[i-1]) {
			counts = append(counts, ValueCount{Value: bytes.Clone(value)})
		}
		counts[len(counts)-1].Rows++
	}
	return counts
}

// smallest returns the order in which a table stores a sample best, or none if the present one does.
func (o *rowOrderer) smallest(ctx context.Context, sample *pipeline.Operator, table catalog.Table) (best plan.RowOrder, err error) {
	sizer, ok := table.(catalog.Sizer)
	if !ok {
		return plan.Lexicographic, nil
	}
	least := 0
	for i, order := range append([]plan.RowOrder{""}, plan.RowOrders...) {
		size, err := storedSize(ctx, o.x, o.apply(sample, order), sizer)
		if err != nil {
			return "", err
		}
		if i == 0 || size < least {
			best, least = order, size
		}
	}
	return best, nil
}

func storedSize(ctx context.Context, x *pipeline.Execution, rows *pipeline.Operator, sizer catalog.Sizer) (int, error) {
	all, err := spill.Collect(ctx, x, rows, nil)
	if err != nil {
		return 0, err
	}
	defer all.Free()
	chunk, err := spill.Load(ctx, x, all, &all.Arenas)
	if err != nil {
		return 0, err
	}
	return sizer.StoredSize(chunk)
}

func (o *rowOrderer) apply(rows *pipeline.Operator, order plan.RowOrder) *pipeline.Operator {
	if order == "" {
		return rows
	}
	var keys []plan.SortKey
	input := rows
	if scales := o.scales[order]; scales != nil {
		input = o.withKey(rows, curves[order], scales)
		keys = append(keys, plan.SortKey{Expr: input.Columns[len(rows.Columns)]})
	}
	for _, i := range o.byCardinality {
		keys = append(keys, plan.SortKey{Expr: rows.Columns[i]})
	}
	sorted := New(o.x, input, rows.Columns, keys, NoLimit)
	if order == plan.MultipleLists {
		return o.walked(sorted)
	}
	return sorted
}

// withKey adds each row's place on a curve as a last column.
func (o *rowOrderer) withKey(rows *pipeline.Operator, curve Curve, scales []*Scale) *pipeline.Operator {
	stage := func(next pipeline.Push) pipeline.Push {
		values, key, out := column.NewBatch(len(scales)), new(column.Vector), new(column.Batch)
		ranks := make([]uint16, len(scales))
		return func(b *column.Batch) error {
			for i, position := range o.leading {
				values.Columns[i].ResetToOrderKeys(b.Columns[position])
			}
			key.Reset(column.Blob, b.Len)
			for row := range b.Len {
				for i, scale := range scales {
					ranks[i] = scale.Rank(rankedValue(values.Columns[i], row))
				}
				key.SetAppended(row, curve.AppendKey(key.Heap, ranks))
			}
			out.Len, out.Live, out.Columns = b.Len, b.Live, append(append(out.Columns[:0], b.Columns...), key)
			return next(out)
		}
	}
	columns := slices.Concat(rows.Columns, []*expr.Column{o.x.PrivateColumn(column.Blob)})
	return &pipeline.Operator{Columns: columns, Rows: rows.Rows, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return rows.Run(ctx, nil, to.Through(func(_ int, next pipeline.Push) (pipeline.Push, error) { return stage(next), nil }))
	}}
}

// walked cuts sorted rows into stretches that fit in memory, and orders each by Multiple Lists.
func (o *rowOrderer) walked(sorted *pipeline.Operator) *pipeline.Operator {
	return &pipeline.Operator{Columns: sorted.Columns, Rows: sorted.Rows, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		all, err := spill.Collect(ctx, o.x, sorted, nil)
		if err != nil {
			return err
		}
		defer all.Free()
		for _, fitting := range spill.Slices(o.x, all, 2*(BytesPerRow+WalkBytes*len(o.leading))) {
			for items := range slices.Chunk(fitting.Items, walkRows/column.BatchRows) {
				if err := o.walk(ctx, all.Slice(items), to); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

// walk orders some sorted rows by Multiple Lists, over dense codes of the leading columns, and feeds them to a sink.
func (o *rowOrderer) walk(ctx context.Context, stretch *spill.Collection, to *pipeline.Sink) error {
	rows, err := spill.Materialize(ctx, o.x, stretch)
	if err != nil {
		return err
	}
	defer rows.Free()
	arena, columns := rows.NewArena(o.x.Memory), make([][]uint32, len(o.leading))
	for i, position := range o.leading {
		codes, code := resource.Take[uint32](arena, rows.Len), uint32(0)
		err := o.eachRun(ctx, rows, position, func(equal []uint32) {
			for _, row := range equal {
				codes[row] = code
			}
			code++
		})
		columns[i] = codes
		if err != nil {
			return err
		}
	}
	return o.x.FeedRows(ctx, to, rows.Columns, Walk(arena, columns))
}
