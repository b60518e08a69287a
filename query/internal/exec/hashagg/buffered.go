package hashagg

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/simd"
)

// buffered is an accumulator that adds DISTINCT and ORDER BY to any aggregate, and picks the commonest values for one
// such as mode. It keeps each group's rows, and gives them to the function only when the result is asked for.
type buffered struct {
	*Call
	memory *resource.Account
	arena  *resource.Arena
	held   []*column.Vector
	groups int
	// groupOf has the group of each row. The first reader after a change sorts the rows by it: those
	// of group i are sorted[starts[i]:starts[i+1]].
	groupOf, starts, sorted []uint32
	sorting                 sync.Mutex

	// seen has each group's distinct arguments.
	seen    *keys.Table
	codec   *keys.Codec
	encoder *keys.Encoder
	// For the commonest: how often each key of seen has come, and the key of each row.
	counts []int64
	keyOf  []uint32

	live      bitmap.Mask
	positions []uint16
	numbers   []*column.Vector
	scratch   column.Vector
}

func newBuffered(memory *resource.Account, a *Call) *buffered {
	return &buffered{Call: a, memory: memory, arena: resource.NewArena(memory)}
}

func (b *buffered) Grow(groups int) {
	b.groups = max(b.groups, groups)
	if b.held != nil {
		return
	}
	for _, t := range b.types {
		v := column.NewVectorIn(b.arena)
		v.Reset(t, 0)
		b.held = append(b.held, v)
	}
	if b.Distinct || b.function.Commonest {
		b.codec = keys.NewCodec(b.memory, b.function.Params, 1)
		b.seen, b.encoder = keys.NewTable(b.memory, b.codec.Numbers()+1), b.codec.NewEncoder()
	}
}

func (b *buffered) Free() {
	resource.Free(b.memory, b.groupOf)
	resource.Free(b.memory, b.starts)
	resource.Free(b.memory, b.sorted)
	resource.Free(b.memory, b.counts)
	resource.Free(b.memory, b.keyOf)
	b.counts, b.keyOf = nil, nil
	b.arena.Free()
	if b.seen != nil {
		b.seen.Free()
		b.codec.Free()
	}
	b.groups, b.groupOf, b.starts, b.sorted, b.held, b.seen = 0, nil, nil, nil, nil, nil
}

func (b *buffered) Update(args []*column.Vector, rows *aggregate.Rows) error {
	b.add(args, rows.Groups(), nil)
	return nil
}

// add keeps the rows that count. weights, unless nil, says how many input rows each stands for.
func (b *buffered) add(args []*column.Vector, groups []uint32, weights []int64) {
	b.live = b.live.Filled(len(groups))
	simd.KeepRange(b.live, groups, aggregate.Discard+1, ^uint32(0))
	if b.seen != nil {
		column.WrapNarrow(&b.scratch, column.BigInt, groups, 0, uint64(b.groups-1))
		b.numbers = append(append(b.numbers[:0], &b.scratch), b.encoder.Encode(args[:len(b.function.Params)], b.live)...)
		b.dropRepeats(len(groups), weights)
	}
	b.positions = slices.Grow(b.positions[:0], len(groups))[:b.live.Count()]
	simd.Positions(b.positions, b.live, 0)
	for i, arg := range args {
		column.Gather(&b.scratch, arg, b.positions)
		b.held[i].Append(&b.scratch)
	}
	first := len(b.groupOf)
	b.groupOf = resource.Grow(b.memory, b.groupOf, first+len(b.positions))
	simd.Compact(b.groupOf[first:], groups, b.live)
}

// keepsRepeats reports whether a value's later rows may sort before its first.
func (b *buffered) keepsRepeats() bool { return !b.Distinct && len(b.Order) > 0 }

// dropRepeats clears in b.live the rows whose group has had their arguments before, and counts how often each has
// come.
func (b *buffered) dropRepeats(rows int, weights []int64) {
	before := b.seen.Len()
	ids := b.seen.Insert(b.numbers, rows, b.live)
	if !b.keepsRepeats() {
		keys.KeepFirsts(b.live, ids, before)
	}
	if !b.function.Commonest || b.Distinct {
		return
	}
	b.counts = resource.GrowFilled(b.memory, b.counts, b.seen.Len()+1, 0)
	for row, id := range ids {
		if weights == nil {
			b.counts[id]++
		} else {
			b.counts[id] += weights[row]
		}
	}
	first := len(b.keyOf)
	b.keyOf = resource.Grow(b.memory, b.keyOf, first+b.live.Count())
	simd.Compact(b.keyOf[first:], ids, b.live)
}

// commonest keeps the rows whose values are the commonest of their groups, which count up to last.
func (b *buffered) commonest(rows, groups []uint32, last int) (keptRows, keptGroups []uint32) {
	most := make([]int64, last+1)
	for i, row := range rows {
		most[groups[i]] = max(most[groups[i]], b.counts[b.keyOf[row]])
	}
	for i, row := range rows {
		if b.counts[b.keyOf[row]] == most[groups[i]] {
			keptRows, keptGroups = append(keptRows, row), append(keptGroups, groups[i])
		}
	}
	return keptRows, keptGroups
}

func (b *buffered) sortByGroup() {
	b.sorting.Lock()
	defer b.sorting.Unlock()
	if len(b.sorted) == len(b.groupOf) && len(b.starts) > b.groups {
		return
	}
	b.starts, b.sorted = resource.GrowFilled(b.memory, b.starts[:0], b.groups+2, 0), resource.Grow(b.memory, b.sorted, len(b.groupOf))
	next := keys.CountIDs(b.starts, b.groupOf)
	for row, group := range b.groupOf {
		b.sorted[next[group]] = uint32(row)
		next[group]++
	}
}

// rowsOf returns the rows of each group of from, in order, and beside each row its group in to.
func (b *buffered) rowsOf(from, to []uint32) (rows, groups []uint32) {
	b.sortByGroup()
	total := 0
	for _, group := range from {
		total += int(b.starts[group+1] - b.starts[group])
	}
	rows, groups = make([]uint32, 0, total), make([]uint32, total)
	for i, group := range from {
		first := len(rows)
		rows = append(rows, b.sorted[b.starts[group]:b.starts[group+1]]...)
		resource.Fill(groups[first:len(rows)], to[i])
	}
	return rows, groups
}

// eachBatch visits some rows, with their groups, a batch at a time.
func (b *buffered) eachBatch(rows, groups []uint32, visit func(args []*column.Vector, groups []uint32) error) error {
	var args column.Batch
	for start := 0; start < len(rows) && !b.memory.Cancelled(); start += column.BatchRows {
		end := min(start+column.BatchRows, len(rows))
		if err := visit(pipeline.GatherRows(&args, b.held, rows[start:end]).Columns, groups[start:end]); err != nil {
			return err
		}
	}
	return b.memory.Context().Err()
}

func (b *buffered) Merge(other aggregate.Accumulator, from, to []uint32) error {
	theirs := other.(*buffered)
	rows, groups := theirs.rowsOf(from, to)
	var weights []int64
	left := rows
	return theirs.eachBatch(rows, groups, func(args []*column.Vector, groups []uint32) error {
		if theirs.counts != nil && !b.keepsRepeats() {
			weights = weights[:0]
			for _, row := range left[:len(groups)] {
				weights = append(weights, theirs.counts[theirs.keyOf[row]])
			}
		}
		b.add(args, groups, weights)
		left = left[len(groups):]
		return nil
	})
}

// Finish runs the function, with an accumulator of its own, over the kept rows of the wanted groups in their order.
func (b *buffered) Finish(wanted []uint32, out *column.Vector) (err error) {
	local := make([]uint32, len(wanted))
	for i := range local {
		local[i] = uint32(i + 1)
	}
	rows, groups := b.rowsOf(wanted, local)
	if b.counts != nil {
		rows, groups = b.commonest(rows, groups, len(wanted))
	}
	if len(b.Order) > 0 {
		if rows, err = b.sort(rows, groups, len(wanted)); err != nil {
			return err
		}
	}
	accumulator := b.function.New(b.memory)
	defer accumulator.Free()
	accumulator.Grow(len(local) + 1)
	var batch aggregate.Rows
	err = b.eachBatch(rows, groups, func(args []*column.Vector, groups []uint32) error {
		batch.SetGroups(groups)
		return accumulator.Update(args[:len(b.function.Params)], &batch)
	})
	var results column.Vector
	if err == nil {
		err = accumulator.Finish(local, &results)
	}
	if err == nil {
		out.Concat(b.function.Result, []*column.Vector{&results}) // a copy, which outlives the accumulator
	}
	return err
}

// sort orders the rows within each group, and leaves the groups together for the caches' sake.
func (b *buffered) sort(rows, groups []uint32, last int) ([]uint32, error) {
	values := pipeline.GatherRows(new(column.Batch), b.held[len(b.function.Params):], rows)
	by := []sort.Key{{Values: new(column.Vector)}}
	column.WrapNarrow(by[0].Values, column.BigInt, groups, 0, uint64(last))
	for i, key := range b.Order {
		by = append(by, sort.Key{Values: values.Columns[i], Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	sorter := sort.NewSorter(b.memory, by, len(rows))
	defer sorter.Free()
	sorted, err := sorter.Sort(b.memory.Context(), 1)
	if err != nil {
		return nil, err
	}
	return pipeline.Permuted(nil, rows, sorted), nil
}
