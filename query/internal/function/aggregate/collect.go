package aggregate

import (
	"fmt"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

var collections = []definition{
	{"list, array_agg", "The values as a list, NULLs included.", "list(DISTINCT x ORDER BY x DESC)", "[7, 2, 1]", resolveList},
	{"string_agg, group_concat, listagg", "The values as text, joined by a separator or a comma.", "string_agg(s, '-')", "a-b-c-d", resolveStringAgg},
}

var errTooLong = fmt.Errorf("an aggregated list or string is longer than the limit of %d", column.MaxValueBytes)

func resolveList(args []function.Arg) (*Func, error) {
	if len(args) != 1 {
		return nil, nil
	}
	f := &Func{Params: []column.Type{args[0].Type}, Result: column.List(args[0].Type), SeesNulls: true, Ordered: true, Holistic: true}
	f.New = func(memory *resource.Account) Accumulator {
		return &collected{groupLists: newGroupLists[column.Span](memory), result: f.Result, held: resource.NewArena(memory)}
	}
	return f, nil
}

// collected keeps the batches in the form in which they came, and for each group its runs of their rows.
type collected struct {
	groupLists[column.Span]
	result  column.Type
	held    *resource.Arena
	parts   []*column.Vector
	rows    int
	joining sync.Mutex
}

func (c *collected) Free() {
	c.groupLists.Free()
	c.held.Free()
	c.parts, c.rows = nil, 0
}

func (c *collected) addRun(group uint32, start, rows int) {
	runs := c.lists[group]
	if last := len(runs) - 1; last >= 0 && runs[last].End() == start && runs[last].Len()+rows <= column.MaxValueBytes {
		runs[last] += column.Span(rows)
	} else {
		c.extend(group, 1)[0] = column.NewSpan(start, rows)
	}
}

func (c *collected) hold(v *column.Vector) {
	c.parts, c.rows = append(c.parts, v.Clone(c.held)), c.rows+v.Len
}

func (c *collected) Update(args []*column.Vector, rows *Rows) error {
	if masks, _ := rows.Masks(); rows.Whole() {
		c.addRun(masks[0].Group, c.rows, rows.Len)
	} else {
		c.fetch(rows.Groups())
		for row, group := range rows.Groups() {
			if group != Discard {
				c.addRun(group, c.rows+row, 1)
			}
		}
	}
	c.hold(args[0])
	return nil
}

// pick makes out the values of some groups, one after another, and sets where each group's are.
func (c *collected) pick(out *column.Vector, groups []uint32, places []column.Span) error {
	c.joining.Lock()
	if len(c.parts) != 1 {
		arena := resource.NewArena(c.memory)
		all := column.NewVectorIn(arena)
		all.Concat(c.result.Element(), c.parts)
		c.held.Free()
		c.held, c.parts = arena, []*column.Vector{all}
	}
	c.joining.Unlock()
	total := 0
	for i, group := range groups {
		start := total
		for _, run := range c.lists[group] {
			total += run.Len()
		}
		if total-start > column.MaxValueBytes {
			return errTooLong
		}
		places[i] = column.NewSpan(start, total-start)
	}
	if len(groups) == 1 && len(c.lists[groups[0]]) == 1 {
		run := c.lists[groups[0]][0]
		out.Slice(c.parts[0], run.Start(), run.End())
		return nil
	}
	rows := make([]uint32, 0, total)
	for _, group := range groups {
		for _, run := range c.lists[group] {
			for row := run.Start(); row < run.End(); row++ {
				rows = append(rows, uint32(row))
			}
		}
	}
	column.Gather(out, c.parts[0], rows)
	return nil
}

func (c *collected) Merge(other Accumulator, from, to []uint32) error {
	values, places := new(column.Vector), make([]column.Span, len(from))
	if err := other.(*collected).pick(values, from, places); err != nil {
		return err
	}
	for i, place := range places {
		if place.Len() > 0 {
			c.addRun(to[i], c.rows+place.Start(), place.Len())
		}
	}
	c.hold(values)
	return nil
}

func (c *collected) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(c.result, len(groups))
	places := column.Values[column.Span](out)
	if err := c.pick(out.Children[0], groups, places); err != nil {
		return err
	}
	longest := 0
	for i, place := range places {
		longest = max(longest, place.Len())
		if place.Len() == 0 {
			out.SetNull(i)
		}
	}
	// The elements may be narrow here, but whoever copies the list widens them.
	return c.memory.Need(int64(longest) * int64(8-min(out.Children[0].ElementSize(), 8)))
}
