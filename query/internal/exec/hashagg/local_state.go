package hashagg

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/function/aggregate"
)

// A localState is the thread-local state of a hash aggregate: a table of groups, and an accumulator for each
// aggregate.
type localState struct {
	table    *keys.Table
	encoder  *keys.Encoder
	firstKey int
	feeders  []*Feeder
	rows     aggregate.Rows
	first    column.Batch // of constant keys
	// moved, which may be nil, has the groups that another local state has taken over.
	moved bitmap.Mask

	memory    *resource.Account
	renumbers bool
	rowsSeen  int
}

func (g *globalState) newLocalState() *localState {
	own := &localState{table: keys.NewTable(g.memory, g.codec.Numbers()), encoder: g.codec.NewEncoder(), firstKey: g.firstKey()}
	own.memory, own.renumbers = g.memory, !g.holistic()
	for i := range g.aggregates {
		own.feeders = append(own.feeders, g.aggregates[i].NewFeeder(g.memory))
	}
	g.locals = append(g.locals, own)
	return own
}

func (g *localState) grow() {
	for _, f := range g.feeders {
		f.Accumulator.Grow(g.table.Len() + 1)
	}
}

func (g *localState) add(b *column.Batch) error {
	g.assign(b)
	g.grow()
	for _, f := range g.feeders {
		if err := f.Update(b, &g.rows); err != nil {
			return err
		}
	}
	g.rowsSeen += b.Len
	if g.renumbers && g.rowsSeen > rowsPerGroupToRenumber*(g.table.Len()+column.BatchRows) && g.table.WantsRenumbering() {
		return g.renumber()
	}
	return nil
}

// rowsPerGroupToRenumber is how many rows show that the groups are in use enough to be worth moving.
const rowsPerGroupToRenumber = 8

// renumber moves the groups and their states into key order, after which the table computes a group from its key.
func (g *localState) renumber() error {
	old := &localState{table: g.table, feeders: slices.Clone(g.feeders)}
	defer old.free()
	var from []uint32
	g.table, from = old.table.Renumbered()
	for i, f := range g.feeders {
		g.feeders[i] = f.NewFeeder(g.memory)
	}
	g.grow()
	for to := range keys.Range(1, len(from)+1) {
		if err := g.mergeStates(old, from[to[0]-1:][:len(to)], to); err != nil {
			return err
		}
	}
	return nil
}

// merge adds some groups of another local state, at most a batch of them, given the numbers of their keys.
func (g *localState) merge(from *localState, groups []uint32, numbers []*column.Vector) error {
	to := g.table.Insert(numbers, len(groups), nil)
	g.grow()
	return g.mergeStates(from, groups, to)
}

func (g *localState) mergeStates(from *localState, groups, to []uint32) error {
	for i, f := range g.feeders {
		if err := f.Accumulator.Merge(from.feeders[i].Accumulator, groups, to); err != nil {
			return err
		}
	}
	return nil
}

// mergePartition adds one partition's groups from a local state with another codec, which decoder uses.
func (g *localState) mergePartition(parted partitionedGroups, part int, decoder *keys.Encoder) error {
	cursor := parted.from.table.NewCursor()
	for groups := range slices.Chunk(parted.groups[parted.starts[part]:parted.starts[part+1]], column.BatchRows) {
		if err := g.merge(parted.from, groups, g.encoder.Encode(decoder.Decode(cursor.Keys(groups)), nil)); err != nil {
			return err
		}
	}
	return nil
}

func (g *localState) free() {
	g.table.Free()
	for _, f := range g.feeders {
		f.Accumulator.Free()
	}
}

// groupResults makes batches of a local state's results, on one goroutine.
type groupResults struct {
	*globalState
	from       *localState
	cursor     *keys.Cursor
	encoder    *keys.Encoder
	wanted     []uint32
	aggregates *column.Batch
	all, out   column.Batch

	matchers  []column.Matcher // of the cutoffs
	kept      column.Batch
	compactor column.Compactor
}

func (g *globalState) newResults(from *localState) *groupResults {
	return &groupResults{
		globalState: g, from: from, cursor: from.table.NewCursor(), encoder: g.codec.NewEncoder(),
		aggregates: column.NewBatch(len(g.aggregates)),
	}
}

// batch returns the results from start up to end, counting from zero.
func (r *groupResults) batch(start, end int) (*column.Batch, error) {
	r.wanted = slices.Grow(r.wanted[:0], end-start)
	for group := start + 1; group <= end; group++ {
		if moved := r.from.moved; moved == nil || !moved.Has(group) {
			r.wanted = append(r.wanted, uint32(group))
		}
	}
	if len(r.wanted) == 0 {
		return new(column.Batch), nil
	}
	for i, f := range r.from.feeders {
		if err := f.Accumulator.Finish(r.wanted, r.aggregates.Columns[i]); err != nil {
			return nil, err
		}
	}
	aggregates, err := r.applyCutoffs()
	if err != nil || len(r.wanted) == 0 {
		return new(column.Batch), err
	}
	r.all.Len = len(r.wanted)
	r.all.Columns = append(r.all.Columns[:0], make([]*column.Vector, len(r.keys))...)
	if slices.ContainsFunc(r.results, func(position int) bool { return position < len(r.keys) }) {
		copy(r.all.Columns, r.encoder.Decode(r.cursor.Keys(r.wanted)))
	}
	r.all.Columns = append(r.all.Columns, aggregates.Columns...)
	r.out.Project(&r.all, r.results)
	return &r.out, nil
}

func varies(v *column.Vector) bool { return v.Form != column.Constant }

// assign sets g.rows to the groups of a batch's rows. It takes one look-up if all rows have the same keys.
func (g *localState) assign(b *column.Batch) {
	keys := b.Columns[g.firstKey:]
	if len(keys) == 0 && b.Live == nil && g.rows.Len == b.Len && g.rows.Whole() {
		return // as they were for the last batch
	}
	if len(keys) == 0 || slices.ContainsFunc(keys, varies) || b.Rows() == 0 {
		g.table.Assign(g.encoder.Encode(keys, b.Live), b.Len, b.Live, &g.rows)
		return
	}
	g.first.Slice(&column.Batch{Len: b.Len, Columns: keys}, 0, 1)
	group := g.table.Insert(g.encoder.Encode(g.first.Columns, nil), 1, nil)[0]
	g.rows.ResetMasks(b.Len)
	g.rows.AddMask(group, g.rows.NextMask(b.Live))
}
