package aggregate

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

var counts = []definition{
	{"count, count_star", "The number of rows or, with an argument, of values that are not NULL.", "count(*)", "4", resolveCount},
}

func resolveCount(args []function.Arg) (*Func, error) {
	if len(args) > 1 {
		return nil, nil
	}
	f := &Func{
		Result:     column.BigInt,
		FromBounds: true,
		Counts:     true,
		CombinedBy: "sum",
		Empty:      column.NewInt(column.BigInt, 0),
		New:        func(memory *resource.Account) Accumulator { return &count{states[int64]{memory: memory}} },
	}
	for _, arg := range args {
		f.Params = append(f.Params, arg.Type)
	}
	return f, nil
}

type count struct{ states[int64] }

func (c *count) Update(_ []*column.Vector, rows *Rows) error {
	all := c.all
	if masks, ok := rows.Masks(); ok {
		for _, m := range masks {
			all[m.Group] += int64(m.Count)
		}
		return nil
	}
	countGroups(all, rows.Groups())
	return nil
}

// countGroups walks the quarters of a batch side by side. Neighbouring rows often share a group, and then each would wait
// for the one before.
func countGroups(counts []int64, groups []uint32) {
	a, b, c, d, rest := quarters(groups)
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for i := range a {
		counts[a[i]]++
		counts[b[i]]++
		counts[c[i]]++
		counts[d[i]]++
	}
	for _, group := range rest {
		counts[group]++
	}
}

func quarters[T any](all []T) (a, b, c, d, rest []T) {
	n := len(all) / 4
	return all[:n], all[n : 2*n], all[2*n : 3*n], all[3*n : 4*n], all[4*n:]
}

func (c *count) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*count).all
	for i, group := range to {
		c.all[group] += theirs[from[i]]
	}
	return nil
}

func (c *count) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.BigInt, len(groups))
	results := column.Values[int64](out)
	for i, group := range groups {
		results[i] = c.all[group]
	}
	return nil
}
