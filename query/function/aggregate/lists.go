package aggregate

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// groupLists has a list for each group.
type groupLists[T any] struct {
	memory  *resource.Account
	arena   *resource.Arena
	lists   [][]T
	fetched T
}

// listHeaderBytes is what a group costs on the Go heap, with the collector's headroom.
const listHeaderBytes = 48

func newGroupLists[T any](memory *resource.Account) groupLists[T] {
	return groupLists[T]{memory: memory, arena: resource.NewArena(memory)}
}

func (l *groupLists[T]) Grow(groups int) {
	if more := groups - len(l.lists); more > 0 {
		l.memory.Charge(int64(more) * listHeaderBytes)
		l.lists = append(l.lists, make([][]T, more)...)
	}
}

func (l *groupLists[T]) Free() {
	l.memory.Release(int64(len(l.lists)) * listHeaderBytes)
	l.arena.Free()
	l.lists = nil
}

// fetch brings the ends of some lists into the cache, with misses that overlap.
func (l *groupLists[T]) fetch(groups []uint32) {
	const cachedLists = 16 << 10
	for i := 0; i < len(groups) && len(l.lists) > cachedLists; i++ {
		if list := l.lists[groups[i]]; len(list) > 0 {
			l.fetched = list[len(list)-1]
		}
	}
}

// extend lengthens a group's list, and returns the new items.
func (l *groupLists[T]) extend(group uint32, more int) []T {
	list := &l.lists[group]
	n := len(*list)
	if n+more > cap(*list) {
		grown := resource.Take[T](l.arena, max(n+more, 2*n))
		copy(grown, *list)
		*list = grown
	}
	*list = (*list)[:n+more]
	return (*list)[n:]
}

// valueLists keeps every value of each group, in order, for the holistic aggregates. An item of a
// list is an int64 that sorts as its value does, or else the value's row in held.
type valueLists struct {
	groupLists[int64]
	t    column.Type
	held *column.Vector // nil if items are the values
	// finish writes the results of some groups.
	finish     func(l *valueLists, groups []uint32, out *column.Vector) error
	flat, keys column.Vector
}

// holistic returns a function of the values of its first parameter.
func holistic(f Func, finish func(*valueLists, []uint32, *column.Vector) error) *Func {
	f.Holistic = true
	f.New = func(memory *resource.Account) Accumulator {
		l := &valueLists{groupLists: newGroupLists[int64](memory), t: f.Params[0], finish: finish}
		if class := l.t.Class(); class != column.ClassInt && class != column.ClassFloat {
			l.held = new(column.Vector)
		}
		return l
	}
	return &f
}

func (l *valueLists) Grow(groups int) {
	if l.held != nil && l.lists == nil {
		l.held = column.NewVectorIn(l.arena)
		l.held.Reset(l.t, 0)
	}
	l.groupLists.Grow(groups)
}

func (l *valueLists) Update(args []*column.Vector, rows *Rows) error {
	items := &l.keys
	switch {
	case l.held != nil:
		items.Reset(column.BigInt, rows.Len)
		for row := range rows.Len {
			column.Values[int64](items)[row] = int64(l.held.Len + row)
		}
		l.held.Append(args[0])
	case l.t.Class() == column.ClassFloat:
		items.ResetToFloatKeys(args[0].Flatten(&l.flat))
	default:
		items = args[0].Flatten(&l.flat)
	}
	if masks, ok := rows.Masks(); ok {
		for _, m := range masks {
			simd.Compact(resource.Cast[uint64](l.extend(m.Group, m.Count)), column.Values[uint64](items), m.Rows)
		}
		return nil
	}
	groups := rows.Groups()
	l.fetch(groups)
	for row, item := range column.Values[int64](items) {
		group := groups[row]
		if list := &l.lists[group]; len(*list) < cap(*list) {
			*list = (*list)[:len(*list)+1]
			(*list)[len(*list)-1] = item
		} else if group != Discard {
			l.extend(group, 1)[0] = item
		}
	}
	return nil
}

func (l *valueLists) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*valueLists)
	var rows []uint32
	for i, group := range to {
		list := theirs.lists[from[i]]
		added := l.extend(group, len(list))
		if l.held == nil {
			copy(added, list)
			continue
		}
		for j, row := range list {
			added[j], rows = int64(l.held.Len+len(rows)), append(rows, uint32(row))
		}
	}
	if l.held != nil {
		column.Gather(&l.flat, theirs.held, rows)
		l.held.Append(&l.flat)
	}
	return nil
}

func (l *valueLists) Finish(groups []uint32, out *column.Vector) error {
	return l.finish(l, groups, out)
}

// value returns what an item stands for.
func (l *valueLists) value(item int64) column.Value {
	switch {
	case l.held != nil:
		return l.held.Value(int(item))
	case l.t.Class() == column.ClassFloat:
		return column.NewFloat(l.t, column.FloatFromKey(item))
	}
	return column.NewInt(l.t, item)
}

// itemsPerCheck is how many items of one list are worked on between looks at the context.
const itemsPerCheck = 1 << 18

// compareHeld returns the order of the values that items of held stand for. Once the work is
// cancelled all are equal, which soon ends a sort.
func (l *valueLists) compareHeld() func(a, b int64) int {
	compare, compared, cancelled := column.RowComparer(l.t), 0, false
	return func(a, b int64) int {
		if compared++; compared%itemsPerCheck == 0 {
			cancelled = l.memory.Cancelled()
		}
		if cancelled {
			return 0
		}
		return compare(l.held, int(a), l.held, int(b))
	}
}

// eachList returns a finish that computes one value from each list that is not empty.
func eachList(result column.Type, compute func(l *valueLists, list []int64) column.Value) func(*valueLists, []uint32, *column.Vector) error {
	return func(l *valueLists, groups []uint32, out *column.Vector) error {
		out.Reset(result, len(groups))
		for i, group := range groups {
			switch list := l.lists[group]; {
			case len(list) == 0:
				out.SetNull(i)
			case i > 0 && group == groups[i-1]:
				out.SetValue(i, out.Value(i-1))
			default:
				out.SetValue(i, compute(l, list))
			}
		}
		return l.memory.Context().Err()
	}
}
