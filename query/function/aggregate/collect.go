package aggregate

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/function"
)

var collections = []definition{
	{"list, array_agg", "The values as a list, NULLs included.", "list(DISTINCT x ORDER BY x DESC)", "[7, 2, 1]", resolveList},
	{"string_agg, group_concat, listagg", "The values as text, joined by a separator or a comma.", "string_agg(s, '-')", "a-b-c-d", resolveStringAgg},
}

var errTooLong = fmt.Errorf("an aggregated list or string is longer than the limit of %d", column.MaxValueBytes)

// gather makes out the values of some items of held.
func (l *valueLists) gather(out *column.Vector, items []int64) *column.Vector {
	rows := make([]uint32, len(items))
	for i, item := range items {
		rows[i] = uint32(item)
	}
	column.Gather(out, l.held, rows)
	return out
}

func resolveList(args []function.Arg) (*Func, error) {
	if len(args) != 1 {
		return nil, nil
	}
	f := Func{Params: []column.Type{args[0].Type}, Result: column.List(args[0].Type), SeesNulls: true, Ordered: true}
	return holistic(f, true, func(l *valueLists, groups []uint32, out *column.Vector) error {
		out.Reset(f.Result, len(groups))
		var items []int64
		for i, group := range groups {
			list := l.lists[group]
			if len(list) > column.MaxValueBytes {
				return errTooLong
			}
			column.Values[column.Span](out)[i] = column.NewSpan(len(items), len(list))
			if items = append(items, list...); len(list) == 0 {
				out.SetNull(i)
			}
		}
		l.gather(out.Children[0], items)
		return nil
	}), nil
}
