package exec

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/reorder"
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

var curves = map[plan.RowOrder]reorder.Curve{plan.ZOrder: reorder.ZOrder, plan.Vortex: reorder.Vortex}

// A rowOrderer has what a sample says of the columns of a table.
type rowOrderer struct {
	x *execution
	// byVariety has the positions of the columns that are not nested, by ascending number of different values.
	byVariety []int
	// leading are those of them that shape a curve or a walk, and scales has theirs for each curve.
	leading []int
	scales  map[plan.RowOrder][]*reorder.Scale
}

// reordered returns an operator with the rows in another order. It runs them once, for a sample.
func (x *execution) reordered(ctx context.Context, rows *operator, order plan.RowOrder, table column.Table) (*operator, error) {
	if order == "" {
		return rows, nil
	}
	all, err := x.collect(ctx, sampled(rows), nil)
	if err != nil {
		return nil, err
	}
	defer all.free()
	if len(all.items) == 0 {
		return rows, nil
	}
	// The trial holds several copies, so under a small memory limit it takes a part.
	sample := x.slices(all, 4*sortBytesPerRow+8*reorder.WalkBytes*len(rows.columns))[0]
	for count, _ := sample.size(); count > orderSampleRows; count, _ = sample.size() {
		sample.items = sample.items[:len(sample.items)-1]
	}
	o, err := x.newRowOrderer(ctx, sample)
	if err != nil || len(o.leading) == 0 {
		return rows, err
	}
	if order == plan.SmallestOrder {
		if order, err = o.smallest(ctx, x.replay(sample), table); err != nil {
			return nil, err
		}
	}
	return o.apply(rows, order), nil
}

// sampled keeps the start of each batch, so that the sample shows both the whole table and its present runs.
func sampled(rows *operator) *operator {
	const shortest = 32
	op := *rows
	op.run = func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return rows.run(ctx, nil, to.through(func(_ int, next push) (push, error) {
			compactor, out, due := new(column.Compactor), new(column.Batch), 0.0
			return func(b *column.Batch) error {
				if due += float64(b.Rows()) * min(1, orderSampleRows/float64(rows.rows)); due < float64(min(shortest, b.Rows())) {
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

func (x *execution) newRowOrderer(ctx context.Context, sample *collection) (*rowOrderer, error) {
	rows, err := x.materialize(ctx, sample)
	if err != nil {
		return nil, err
	}
	defer rows.free()
	o, variety := &rowOrderer{x: x, scales: map[plan.RowOrder][]*reorder.Scale{}}, make([]int, len(rows.Columns))
	for i, v := range rows.Columns {
		if v.Type.IsNested() {
			continue
		}
		o.byVariety = append(o.byVariety, i)
		if err := o.eachRun(ctx, rows, i, func([]uint32) { variety[i]++ }); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(o.byVariety, func(a, b int) int { return cmp.Compare(variety[a], variety[b]) })
	for _, i := range o.byVariety {
		if variety[i] == 1 || len(o.leading) == reorder.MaxColumns {
			continue
		}
		o.leading = append(o.leading, i)
		tallies := tallyValues(rows.Columns[i])
		for order, curve := range curves {
			o.scales[order] = append(o.scales[order], curve.Scale(tallies))
		}
	}
	return o, nil
}

// eachRun visits the rows of each value of a column, in the order of the values.
func (o *rowOrderer) eachRun(ctx context.Context, rows *relation, position int, visit func(equal []uint32)) error {
	sorter := o.x.newSorter(rows, []sortColumn{{position: position}})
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

func tallyValues(v *column.Vector) (tallies []reorder.Tally) {
	keys, values := new(column.Vector), make([][]byte, v.Len)
	keys.ResetToOrderKeys(v)
	for row := range values {
		values[row] = rankedValue(keys, row)
	}
	slices.SortFunc(values, bytes.Compare)
	for i, value := range values {
		if i == 0 || !bytes.Equal(value, values[i-1]) {
			tallies = append(tallies, reorder.Tally{Value: bytes.Clone(value)})
		}
		tallies[len(tallies)-1].Rows++
	}
	return tallies
}

// smallest returns the order in which a table stores a sample best, or none if the present one does.
func (o *rowOrderer) smallest(ctx context.Context, sample *operator, table column.Table) (best plan.RowOrder, err error) {
	sizer, ok := table.(column.Sizer)
	if !ok {
		return plan.Lexicographic, nil
	}
	least := 0
	for i, order := range append([]plan.RowOrder{""}, plan.RowOrders...) {
		size, err := o.x.storedSize(ctx, o.apply(sample, order), sizer)
		if err != nil {
			return "", err
		}
		if i == 0 || size < least {
			best, least = order, size
		}
	}
	return best, nil
}

func (x *execution) storedSize(ctx context.Context, rows *operator, sizer column.Sizer) (int, error) {
	all, err := x.collect(ctx, rows, nil)
	if err != nil {
		return 0, err
	}
	defer all.free()
	chunk, err := x.load(ctx, all, &all.held)
	if err != nil {
		return 0, err
	}
	return sizer.StoredSize(chunk)
}

func (o *rowOrderer) apply(rows *operator, order plan.RowOrder) *operator {
	if order == "" {
		return rows
	}
	var keys []plan.SortKey
	input := rows
	if scales := o.scales[order]; scales != nil {
		input = o.withKey(rows, curves[order], scales)
		keys = append(keys, plan.SortKey{Expr: input.columns[len(rows.columns)]})
	}
	for _, i := range o.byVariety {
		keys = append(keys, plan.SortKey{Expr: rows.columns[i]})
	}
	sorted := o.x.sort(input, rows.columns, keys, noLimit)
	if order == plan.MultipleLists {
		return o.walked(sorted)
	}
	return sorted
}

// withKey adds each row's place on a curve as a last column.
func (o *rowOrderer) withKey(rows *operator, curve reorder.Curve, scales []*reorder.Scale) *operator {
	stage := func(next push) push {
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
	columns := slices.Concat(rows.columns, []*expr.Column{o.x.privateColumn(column.Blob)})
	return &operator{columns: columns, rows: rows.rows, run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		return rows.run(ctx, nil, to.through(func(_ int, next push) (push, error) { return stage(next), nil }))
	}}
}

// walked cuts sorted rows into stretches that fit in memory, and orders each by Multiple Lists.
func (o *rowOrderer) walked(sorted *operator) *operator {
	return &operator{columns: sorted.columns, rows: sorted.rows, run: func(ctx context.Context, _ []sideFilter, to *outlet) error {
		all, err := o.x.collect(ctx, sorted, nil)
		if err != nil {
			return err
		}
		defer all.free()
		for _, fitting := range o.x.slices(all, 2*(sortBytesPerRow+reorder.WalkBytes*len(o.leading))) {
			for items := range slices.Chunk(fitting.items, walkRows/column.BatchRows) {
				if err := o.walk(ctx, all.slice(items), to); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

func (o *rowOrderer) walk(ctx context.Context, stretch *collection, to *outlet) error {
	rows, err := o.x.materialize(ctx, stretch)
	if err != nil {
		return err
	}
	defer rows.free()
	arena, columns := rows.newArena(o.x.memory), make([][]uint32, len(o.leading))
	for i, position := range o.leading {
		codes, code := resource.Take[uint32](arena, rows.Len), uint32(0)
		err := o.eachRun(ctx, rows, position, func(equal []uint32) {
			for _, row := range equal {
				codes[row] = code
			}
			code++
		})
		if columns[i] = codes; err != nil {
			return err
		}
	}
	return o.x.feedRows(ctx, to, rows.Columns, reorder.Walk(arena, columns))
}
