package txn

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
)

// This file brings parts from one schema of a table to a later one in which columns are computed anew. Every row keeps its
// position, so deletes that were made under the old schema still find it.

// A rowFunction is a catalog.RowFunction that knows columns by id, so that it outlasts later changes of the table.
type rowFunction struct {
	inputs       []uint64
	fills        []column.Value // of the inputs, with their types
	newEvaluator func(*resource.Account) (catalog.Evaluator, error)
}

func (s *schema) rowFunction(of catalog.RowFunction) rowFunction {
	f := rowFunction{newEvaluator: of.New}
	for _, i := range of.Inputs {
		f.inputs, f.fills = append(f.inputs, s.layout.ids[i]), append(f.fills, s.columns[i].fill)
	}
	return f
}

// A conversion computes a new column from others.
type conversion struct {
	rowFunction
	output uint64
}

// conversionsSince returns those that lead from an earlier schema to s. Only those of one transaction are known.
func (s *schema) conversionsSince(earlier *schema) (_ []*conversion, known bool) {
	first := len(s.conversions) - (s.converted - earlier.converted)
	if first < 0 {
		return nil, false
	}
	return slices.Clip(s.conversions[first:]), true
}

// A converter reads the parts of one table as another, whose schema is some conversions later.
type converter struct {
	from  tableReader
	to    *table
	steps []*conversion
}

// outputs returns the columns that the conversions compute.
func (c converter) outputs() []int {
	s := c.to.schema
	return slices.DeleteFunc(s.allColumns(), func(i int) bool {
		return !slices.ContainsFunc(c.steps, func(step *conversion) bool { return step.output == s.layout.ids[i] })
	})
}

// sources returns the old columns that are needed for some new ones.
func (c converter) sources(columns []int) (sources []int) {
	var ids []uint64
	for _, step := range c.steps {
		ids = append(ids, step.inputs...)
	}
	for _, i := range columns {
		ids = append(ids, c.to.schema.layout.ids[i])
	}
	for _, id := range ids {
		if i, exists := c.from.table.schema.layout.slots[id]; exists {
			sources = append(sources, i)
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// vectorsByID has the columns of a batch that have been read or computed.
type vectorsByID map[uint64]*column.Vector

// appendTo adds a column to a batch. The fill gives its type, and its value if the rows are older than the column.
func (vectors vectorsByID) appendTo(b *column.Batch, id uint64, fill column.Value) {
	v := vectors[id]
	if v == nil {
		v = new(column.Vector)
		v.ResetConstant(fill, b.Len)
	}
	b.Columns = append(b.Columns, relabelled(v, fill.Type))
}

// liveRows returns some new columns of a part's live rows, and enforces NOT NULL.
func (c converter) liveRows(ctx context.Context, p *part, columns []int, arena *resource.Arena) (rows column.Chunk, err error) {
	memory := c.from.db.memory.ChildFor(ctx)
	defer memory.Close()
	functions := make([]catalog.Evaluator, len(c.steps))
	for i, step := range c.steps {
		if functions[i], err = step.newEvaluator(memory); err != nil {
			return nil, err
		}
	}
	var compactor column.Compactor
	s, sources, vectors := c.to.schema, c.sources(columns), vectorsByID{}
	err = c.from.view(p).eachBatch(sources, func(b *column.Batch) (err error) {
		if b = compactor.Compact(b); b.Len == 0 {
			return nil
		}
		for i, source := range sources {
			vectors[c.from.table.schema.layout.ids[source]] = b.Columns[i]
		}
		for i, step := range c.steps {
			inputs := &column.Batch{Len: b.Len}
			for j, id := range step.inputs {
				vectors.appendTo(inputs, id, step.fills[j])
			}
			if vectors[step.output], err = functions[i](inputs); err != nil {
				return err
			}
		}
		out := &column.Batch{Len: b.Len}
		for _, i := range columns {
			vectors.appendTo(out, s.layout.ids[i], s.columns[i].fill)
		}
		rows = append(rows, out.Clone(arena))
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return rows, s.admit(rows, columns)
}

// allRows is liveRows with a row for each position. A deleted row is not converted, since that might fail. It gets the
// values of a live one, which widen no bound, or NULLs if there is none.
func (c converter) allRows(ctx context.Context, p *part, columns []int, arena *resource.Arena) (all column.Chunk, _ error) {
	rows, err := c.liveRows(ctx, p, columns, arena)
	if err != nil || rows.Rows() == p.rows {
		return rows, err
	}
	live := &column.Batch{Len: 1}
	for i, index := range columns {
		v, t := column.NewVectorIn(arena), c.to.schema.fields[index].Type
		if live.Columns = append(live.Columns, v); len(rows) > 0 {
			v.Concat(t, rows.Column(i))
		} else {
			v.ResetConstant(column.NullOf(t), 1)
		}
	}
	picks, deleted, next := make([]uint32, p.rows), c.from.table.deleted.get(p.id).rows, uint32(0)
	for position := range picks {
		if !deleted.Has(position) {
			picks[position], next = next, next+1
		}
	}
	for some := range slices.Chunk(picks, column.BatchRows) {
		b := &column.Batch{Len: len(some)}
		for i, v := range live.Columns {
			b.Columns = append(b.Columns, column.NewVectorIn(arena))
			column.Gather(b.Columns[i], v, some)
		}
		all = append(all, b)
	}
	return all, nil
}

// tail returns a tail with the rows of another, under some id.
func (c converter) tail(ctx context.Context, p *part, id uint64) (*part, error) {
	rows, err := c.allRows(ctx, p, c.to.schema.allColumns(), nil)
	if err != nil {
		return nil, err
	}
	converted := newTail(id, c.to.schema.layout, rows)
	converted.order = p.order
	return converted, nil
}

// revise returns a revision of each of some row groups, which shares all but the computed columns.
func (c converter) revise(ctx context.Context, l *load, groups []*part) ([]*part, error) {
	revisions, columns := make([]*part, len(groups)), c.outputs()
	resource.MeterOf(ctx).Expect(rowsIn(groups))
	err := resource.ForEach(ctx, l.threads, len(groups), func(_, i int) error {
		arena := resource.NewArena(l.db.memory)
		defer arena.Free()
		values, err := c.allRows(ctx, groups[i], columns, arena)
		if err == nil {
			revisions[i], err = l.revise(c.to, groups[i], columns, values, arena)
		}
		resource.MeterOf(ctx).Advance(int64(groups[i].rows))
		return err
	})
	return revisions, err
}

// rewrite returns new row groups with the live rows of some others.
func (c converter) rewrite(ctx context.Context, l *load, groups []*part) ([]*part, error) {
	fresh := make([]*part, len(groups))
	err := resource.ForEach(ctx, l.threads, len(groups), func(_, i int) error {
		arena := resource.NewArena(l.db.memory)
		defer arena.Free()
		rows, err := c.liveRows(ctx, groups[i], c.to.schema.allColumns(), arena)
		if err != nil || len(rows) == 0 {
			return err
		}
		if fresh[i], err = l.add(c.to, rows, true); err == nil {
			fresh[i].order = groups[i].order
		}
		return err
	})
	return slices.DeleteFunc(fresh, func(p *part) bool { return p == nil }), err
}
