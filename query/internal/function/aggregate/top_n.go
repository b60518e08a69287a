package aggregate

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/function"
)

// topOf returns the function that lists the first argument of the n rows with the least or greatest key. The key and n
// are the last two arguments.
func topOf(args []function.Arg, greatest bool) (*Func, error) {
	n, err := wanted(args[len(args)-1])
	var types []column.Type
	for _, arg := range args[:len(args)-1] {
		types = append(types, arg.Type)
	}
	f := &Func{Params: append(slices.Clip(types), column.BigInt), Result: column.List(types[0]), Holistic: true}
	f.New = func(memory *resource.Account) Accumulator {
		return &topRows{
			groupLists: newGroupLists[rankedRow](memory), thresholds: states[int64]{memory: memory, empty: math.MaxInt64},
			types: types, n: n, greatest: greatest, compare: column.RowComparer(types[len(types)-1]),
		}
	}
	return f, err
}

// A rankedRow is a row of held, with its rough key.
type rankedRow struct {
	key int64
	row uint32
}

// topRows collects the rows that may be among each group's best n. When a group has twice that many it sorts them and
// keeps the better half, whose worst then bars most later rows.
type topRows struct {
	groupLists[rankedRow]
	// thresholds has a rough key for each group, above which a row cannot be among the best.
	thresholds states[int64]
	types      []column.Type
	n          int
	greatest   bool
	compare    func(a *column.Vector, i int, b *column.Vector, j int) int

	held   []*column.Vector
	values *resource.Arena
	// listed counts the rows of held that a list has.
	listed int

	rough  vecops.RoughOrder
	rows   []uint32
	picked column.Vector
}

func (t *topRows) Grow(groups int) {
	t.groupLists.Grow(groups)
	t.thresholds.Grow(groups)
	if t.held == nil {
		t.values, t.held = newHeld(t.memory, t.types)
	}
}

// newHeld returns an empty vector of each type, in an arena of their own.
func newHeld(memory *resource.Account, types []column.Type) (*resource.Arena, []*column.Vector) {
	arena, held := resource.NewArena(memory), make([]*column.Vector, len(types))
	for i, t := range types {
		held[i] = column.NewVectorIn(arena)
		held[i].Reset(t, 0)
	}
	return arena, held
}

func (t *topRows) Free() {
	t.groupLists.Free()
	t.thresholds.Free()
	if t.values != nil {
		t.values.Free()
	}
	t.held, t.values, t.listed = nil, nil, 0
}

func (t *topRows) Update(args []*column.Vector, rows *Rows) error {
	keys, thresholds := t.rough.Keys(args[len(t.types)-1], t.greatest, false), t.thresholds.all
	groups := rows.Groups()[:len(keys)]
	t.rows = t.rows[:0]
	for row, key := range keys {
		if group := groups[row]; key <= thresholds[group] && group != Discard {
			t.rows = append(t.rows, uint32(row))
		}
	}
	first := t.hold(args, t.rows)
	for i, row := range t.rows {
		t.offer(groups[row], rankedRow{keys[row], uint32(first + i)})
	}
	t.dropUnlisted()
	return nil
}

// hold copies some rows to held, and returns where they start.
func (t *topRows) hold(from []*column.Vector, rows []uint32) (first int) {
	first = t.held[0].Len
	for i := 0; i < len(t.held) && len(rows) > 0; i++ {
		column.Gather(&t.picked, from[i], rows)
		t.held[i].Append(&t.picked)
	}
	return first
}

func (t *topRows) offer(group uint32, row rankedRow) {
	if row.key > t.thresholds.all[group] {
		return
	}
	t.extend(group, 1)[0] = row
	t.listed++
	if list := t.lists[group]; len(list) >= 2*t.n {
		t.lists[group], t.listed = t.best(list), t.listed-t.n
		t.thresholds.all[group] = list[t.n-1].key
	}
}

// best sorts a list, and returns its best rows. Of two that tie, the earlier comes first.
func (t *topRows) best(list []rankedRow) []rankedRow {
	keys := t.held[len(t.held)-1]
	slices.SortFunc(list, func(a, b rankedRow) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		order := t.compare(keys, int(a.row), keys, int(b.row))
		if t.greatest {
			order = -order
		}
		return cmp.Or(order, cmp.Compare(a.row, b.row))
	})
	return list[:min(len(list), t.n)]
}

// dropUnlisted frees the rows of held that have lost, once they are most of it.
func (t *topRows) dropUnlisted() {
	if t.held[0].Len <= 4*(t.listed+len(t.lists))+column.BatchRows {
		return
	}
	rows := make([]uint32, 0, t.listed)
	for _, list := range t.lists {
		for i := range list {
			rows, list[i].row = append(rows, list[i].row), uint32(len(rows))
		}
	}
	values, held := t.values, t.held
	t.values, t.held = newHeld(t.memory, t.types)
	t.hold(held, rows)
	values.Free()
}

func (t *topRows) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*topRows)
	t.rows = t.rows[:0]
	for _, group := range from {
		for _, ranked := range theirs.lists[group] {
			t.rows = append(t.rows, ranked.row)
		}
	}
	next := uint32(t.hold(theirs.held, t.rows))
	for i, group := range from {
		for _, ranked := range theirs.lists[group] {
			t.offer(to[i], rankedRow{ranked.key, next})
			next++
		}
	}
	t.dropUnlisted()
	return nil
}

func (t *topRows) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.List(t.types[0]), len(groups))
	var rows []uint32
	for i, group := range groups {
		best := t.best(t.lists[group])
		column.Values[column.Span](out)[i] = column.NewSpan(len(rows), len(best))
		for _, ranked := range best {
			rows = append(rows, ranked.row)
		}
		if len(best) == 0 {
			out.SetNull(i)
		}
	}
	column.Gather(out.Children[0], t.held[0], rows)
	return nil
}
