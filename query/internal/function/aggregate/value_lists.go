package aggregate

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// valueLists keeps every value of each group, in no order, for the holistic aggregates. An item of a
// list is an int64 that sorts as its value does, or else the value's row in held.
type valueLists struct {
	groupLists[int64]
	t, result column.Type
	held      *column.Vector // nil if items are the values
	// long has the earlier items of the groups with many, unless there is held.
	long map[uint32]*longList
	// compute returns the result of a group that has values.
	compute    func(l *valueLists, group uint32) column.Value
	flat, keys column.Vector
}

// holistic returns a function of the values of its first parameter.
func holistic(f Func, compute func(l *valueLists, group uint32) column.Value) *Func {
	f.Holistic, f.ofList = true, compute
	f.New = func(memory *resource.Account) Accumulator {
		l := &valueLists{groupLists: newGroupLists[int64](memory), t: f.Params[0], result: f.Result, compute: compute}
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

func (l *valueLists) Free() {
	for _, long := range l.long {
		long.free()
	}
	l.long = nil
	l.groupLists.Free()
}

// room is extend, but moves the items of a list that has grown long out of the way.
func (l *valueLists) room(group uint32, more int) []int64 {
	if list := l.lists[group]; len(list)+more > cap(list) && cap(list) >= shortListItems && l.held == nil {
		l.flush(group)
	}
	return l.extend(group, more)
}

// flush moves a group's items to its long list, which it returns.
func (l *valueLists) flush(group uint32) *longList {
	long := l.long[group]
	if long == nil {
		long = &longList{memory: l.memory}
		if l.long == nil {
			l.long = make(map[uint32]*longList)
		}
		l.long[group] = long
	}
	long.add(l.lists[group])
	l.lists[group] = l.lists[group][:0]
	return long
}

// Update turns the batch into items, one int64 for each value, and appends each to its group's list.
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
			simd.Compact(resource.Cast[uint64](l.room(m.Group, m.Count)), column.Values[uint64](items), m.Rows)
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
			l.room(group, 1)[0] = item
		}
	}
	return nil
}

func (l *valueLists) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*valueLists)
	var rows []uint32
	for i, group := range to {
		if long := theirs.long[from[i]]; long != nil {
			l.flush(group).takeOver(long)
		}
		list := theirs.lists[from[i]]
		added := l.room(group, len(list))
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
	out.Reset(l.result, len(groups))
	for i, group := range groups {
		switch {
		case len(l.lists[group]) == 0 && l.long[group] == nil:
			out.SetNull(i)
		case i > 0 && group == groups[i-1]:
			out.SetValue(i, out.Value(i-1))
		default:
			out.SetValue(i, l.compute(l, group))
		}
	}
	return l.memory.Context().Err()
}

// value returns what an item stands for.
func (l *valueLists) value(item int64) column.Value {
	switch {
	case l.held != nil:
		return l.held.Value(int(item))
	case l.t.Class() == column.ClassFloat:
		return column.NewFloat(l.t, simd.FloatFromKey(item))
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
		compared++
		if compared%itemsPerCheck == 0 {
			cancelled = l.memory.Cancelled()
		}
		if cancelled {
			return 0
		}
		return compare(l.held, int(a), l.held, int(b))
	}
}
