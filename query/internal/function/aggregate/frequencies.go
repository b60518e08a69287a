package aggregate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

var frequencies = []definition{
	{"histogram", "The map from each value to its count. With a constant list of upper bounds, it counts the values of each bin.",
		"histogram(x)", "{1=1, 2=2, 7=1}", resolveHistogram},
	{"histogram_exact", "The counts of the values in a constant list, and of all others together.", "histogram_exact(s, ['a', 'z'])", "{a=1, z=0, ''=3}", resolveBins(true)},
	{"entropy", "The entropy of the values, in bits.", "entropy(x)", "1.5", resolveEntropy},
	{"approx_top_k", "About the k commonest values, in bounded memory. It is exact for up to 4,096 different values.", "approx_top_k(x, 1)", "[2]", resolveTopK},
}

func resolveHistogram(args []function.Arg) (*Func, error) {
	if len(args) != 1 {
		return resolveBins(false)(args)
	}
	f := Func{Params: []column.Type{args[0].Type}, Result: column.Map(args[0].Type, column.UBigInt)}
	return counting(f, 0, func(c *valueCounts, groups []uint32, out *column.Vector) error {
		ids, err := c.listed(out, f.Result, groups, c.byValue, math.MaxInt32)
		entries := out.Children[0]
		entries.Reset(f.Result.Element(), len(ids))
		column.Gather(entries.Children[0], c.held, ids)
		for i, id := range ids {
			column.Values[column.Int128](entries.Children[1])[i] = column.Int128From(c.entries[id].count)
		}
		return err
	}), nil
}

func resolveEntropy(args []function.Arg) (*Func, error) {
	if len(args) != 1 {
		return nil, nil
	}
	f := Func{Params: []column.Type{args[0].Type}, Result: column.Double, Empty: column.NewFloat(column.Double, 0)}
	return counting(f, 0, func(c *valueCounts, groups []uint32, out *column.Vector) error {
		out.Reset(column.Double, len(groups))
		for i, group := range groups {
			var rows, entropy float64
			for id := c.all[group]; id != 0; id = c.entries[id].earlier {
				rows += float64(c.entries[id].count)
			}
			for id := c.all[group]; id != 0; id = c.entries[id].earlier {
				count := float64(c.entries[id].count)
				entropy += count / rows * math.Log2(rows/count)
			}
			column.Values[float64](out)[i] = entropy
		}
		return nil
	}), nil
}

const (
	// maxWanted bounds how many values an aggregate can be asked for.
	maxWanted = 1_000_000
	// approx_top_k keeps keptPerWanted values for each that it gives, and at least leastKept.
	keptPerWanted, leastKept = 8, 4096
)

// wanted reads the constant that says how many values an aggregate is to give.
func wanted(arg function.Arg) (int, error) {
	if arg.Constant == nil {
		return 0, errors.New("the number of values must be a constant")
	}
	n, err := function.CastValue(*arg.Constant, column.BigInt, nil)
	if err != nil || n.IsNull() || n.Int() < 1 || n.Int() >= maxWanted {
		return 0, fmt.Errorf("the number of values must be from 1 to %d, but is %s", maxWanted-1, arg.Constant)
	}
	return int(n.Int()), nil
}

func resolveTopK(args []function.Arg) (*Func, error) {
	if len(args) != 2 {
		return nil, nil
	}
	k, err := wanted(args[1])
	f := Func{Params: []column.Type{args[0].Type, column.BigInt}, Result: column.List(args[0].Type)}
	return counting(f, max(k*keptPerWanted, leastKept), func(c *valueCounts, groups []uint32, out *column.Vector) error {
		ids, err := c.listed(out, f.Result, groups, c.byCount, k)
		column.Gather(out.Children[0], c.held, ids)
		return err
	}), err
}

// commonest is mode for a caller that gives it all values, in order.
func commonest(t column.Type) *Func {
	return counting(Func{Params: []column.Type{t}, Result: t}, 0, func(c *valueCounts, groups []uint32, out *column.Vector) error {
		best := make([]uint32, len(groups))
		for i, group := range groups {
			for id := c.all[group]; id != 0; id = c.entries[id].earlier {
				if c.entries[id].count >= c.entries[best[i]].count {
					best[i] = id
				}
			}
		}
		column.Gather(out, c.held, best)
		return nil
	})
}

// resolveBins resolves a histogram over given bounds. A value counts for the first that is not less or, if exact, for
// one that is equal. The rest count for one more bin, which shows only if it is used.
func resolveBins(exact bool) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) != 2 || args[1].Type.Kind != column.KindList {
			return nil, nil
		}
		if args[1].Constant == nil {
			return nil, errors.New("the bins must be a constant")
		}
		t := args[0].Type
		if t.Kind == column.KindDecimal {
			t = column.Double
		}
		list, err := function.CastValue(*args[1].Constant, column.List(t), nil)
		if err != nil {
			return nil, err
		}
		if list.IsNull() || slices.ContainsFunc(list.Items(), column.Value.IsNull) {
			return nil, errors.New("a bin cannot be NULL")
		}
		bounds := slices.SortedFunc(slices.Values(list.Items()), column.Compare)
		bounds = slices.CompactFunc(bounds, func(a, b column.Value) bool { return column.Compare(a, b) == 0 })
		rest, ok := restBin(t)
		if !ok {
			return nil, fmt.Errorf("bins of type %s are not supported", t)
		}
		f := &Func{Params: []column.Type{t, list.Type}, Result: column.Map(t, column.UBigInt)}
		keys := column.VectorOf(t, append(bounds, rest)...)
		restAt := len(bounds)
		if at, found := slices.BinarySearchFunc(bounds, rest, column.Compare); found { // a map has each key once
			restAt = at
		}
		f.New = func(memory *resource.Account) Accumulator {
			return &binCounts{states: states[int64]{memory: memory}, keys: keys, restAt: restAt, exact: exact, result: f.Result}
		}
		return f, nil
	}
}

// restBin returns the key of the bin for the values that fit no other.
func restBin(t column.Type) (column.Value, bool) {
	switch _, greatest := t.Range(); {
	case t.HasInfinity():
		return column.NewInt(t, t.Infinity()), true
	case t.Class() == column.ClassFloat:
		return column.NewFloat(t, math.Inf(1)), true
	case t.Class() == column.ClassBytes:
		return column.NewText(t, ""), t.Kind != column.KindJSON
	case t.Class() == column.ClassList:
		return column.NewNested(t, nil), t.AllowsLength(0)
	default:
		return column.NewWide(t, greatest), t.Class() <= column.ClassWide
	}
}

// binCounts has a count for each of keys in each group. The last key is that of the rest.
type binCounts struct {
	states[int64]
	keys   *column.Vector
	restAt int
	exact  bool
	result column.Type
	flat   column.Vector
}

func (b *binCounts) Grow(groups int) { b.states.Grow(groups * b.keys.Len) }

func (b *binCounts) of(group uint32) []int64 { return b.all[int(group)*b.keys.Len:][:b.keys.Len] }

func (b *binCounts) Update(args []*column.Vector, rows *Rows) error {
	v, compare, bounds := args[0].Flatten(&b.flat), column.RowComparer(b.keys.Type), b.keys.Len-1
	if v.Type.Class() == column.ClassInt && bounds <= fewBins {
		b.countIntegers(column.Values[int64](v), rows.Groups())
		return nil
	}
	for row, group := range rows.Groups() {
		if group == Discard {
			continue
		}
		lo, hi := 0, bounds
		for lo < hi {
			if middle := (lo + hi) / 2; compare(b.keys, middle, v, row) < 0 {
				lo = middle + 1
			} else {
				hi = middle
			}
		}
		if lo == bounds || b.exact && compare(b.keys, lo, v, row) != 0 {
			lo = b.restAt
		}
		b.of(group)[lo]++
	}
	return nil
}

// fewBins are passed in turn faster than they are searched, since that takes no branch.
const fewBins = 16

func (b *binCounts) countIntegers(values []int64, groups []uint32) {
	keys := column.Values[int64](b.keys)[:b.keys.Len-1]
	for row, group := range groups {
		bin, value := b.restAt, values[row]
		for i := len(keys) - 1; i >= 0; i-- {
			wanted := value
			if !b.exact {
				wanted = max(value, keys[i])
			}
			if wanted == keys[i] {
				bin = i
			}
		}
		b.all[int(group)*b.keys.Len+bin]++
	}
}

func (b *binCounts) Merge(other Accumulator, from, to []uint32) error {
	for i, group := range to {
		ours := b.of(group)
		for bin, count := range other.(*binCounts).of(from[i]) {
			ours[bin] += count
		}
	}
	return nil
}

func (b *binCounts) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(b.result, len(groups))
	var bins []uint32
	var counts []column.Int128
	for i, group := range groups {
		own, first := b.of(group), len(bins)
		if slices.Max(own) == 0 {
			out.SetNull(i)
			continue
		}
		for bin, count := range own {
			if bin < len(own)-1 || count > 0 {
				bins, counts = append(bins, uint32(bin)), append(counts, column.Int128From(count))
			}
		}
		column.Values[column.Span](out)[i] = column.NewSpan(first, len(bins)-first)
	}
	entries := out.Children[0]
	entries.Reset(b.result.Element(), len(bins))
	column.Gather(entries.Children[0], b.keys, bins)
	copy(column.Values[column.Int128](entries.Children[1]), counts)
	return nil
}
