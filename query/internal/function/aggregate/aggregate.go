// Package aggregate has the aggregate functions. [Resolve] picks a [Func], whose [Accumulator] holds the state of many
// groups at once. The hash aggregate gives each thread its own, and merges them at the end; windows use the same
// accumulators.
package aggregate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

// A Func is one overload of an aggregate, with its types settled. It is immutable.
type Func struct {
	Name string
	// Params are the types that the arguments must be cast to. count(*) has none.
	Params []column.Type
	Result column.Type
	// Empty is the result over no rows.
	Empty column.Value
	// SeesNulls marks functions that take rows with a NULL argument. Others never see them.
	SeesNulls bool
	// Ordered marks functions whose result depends on the order of the rows.
	Ordered bool
	// Holistic marks functions, like median, whose state grows with the rows.
	Holistic bool
	// Sketched marks Holistic functions whose state stops growing at some size. Finish leaves it fit for more rows.
	Sketched bool
	// IgnoresRepeats marks functions, like min, to which DISTINCT makes no difference.
	IgnoresRepeats bool
	// FromBounds marks functions that need only the least and greatest value, and how many there are.
	FromBounds bool
	// Counts marks functions that count their values; the different ones, if they ignore repeats.
	Counts bool
	// Commonest marks functions that must be given each group's commonest values alone, once each.
	Commonest bool
	// OfSorted, which may be nil, computes the result from n > 0 values in ascending order.
	OfSorted func(n int, nth func(int) column.Value) column.Value
	// MeanOf names the aggregate of which this one is the quotient by the count, if there is one.
	MeanOf string
	// CombinedBy names the aggregate that gives this one's result from its results over parts of the rows, if there is one.
	CombinedBy string
	// TakesFirst marks functions whose result is the argument of the first row that they see.
	TakesFirst bool
	// New returns an accumulator with no groups.
	New func(memory *resource.Account) Accumulator
	// NewOrdered, which may be nil, returns one that takes its rows in any order, with keys after the arguments.
	NewOrdered func(memory *resource.Account, keys []SortKey) Accumulator

	// ofList, if the accumulator is a valueLists, computes the result of a group that has values.
	ofList func(l *valueLists, group uint32) column.Value
}

// InAnyOrder returns f for rows that may come in any order, because the caller knows that order to make no difference.
func (f *Func) InAnyOrder() *Func {
	unordered := *f
	unordered.Ordered = false
	return &unordered
}

// A SortKey is one of the keys that an aggregate's rows are ordered by.
type SortKey struct {
	Type                   column.Type
	Descending, NullsFirst bool
	// Rising says that the key grows from row to row of every batch.
	Rising bool
}

// An Accumulator holds one aggregate's state for groups that are numbered from zero.
// It serves one goroutine, but several may read it in Merge and Finish; different groups, if Holistic.
type Accumulator interface {
	// Grow adds empty groups, up to that many in all.
	Grow(groups int)
	// Update adds rows to their groups.
	Update(args []*column.Vector, rows *Rows) error
	// Merge adds the group from[i] of another accumulator of the same Func to the group to[i].
	// The other's rows count as the later ones. Unless the Func is Ordered or Holistic, the other
	// may be this one; the pairs are then merged in order, and a group that is added to may be
	// added to another once. If it is Holistic, the other's groups may be used up.
	Merge(other Accumulator, from, to []uint32) error
	// Finish resets out to the results of some groups.
	Finish(groups []uint32, out *column.Vector) error
	// Free drops all groups. The accumulator can be used again.
	Free()
}

// A resolver picks the overload for some arguments, or returns nil if there is none.
type resolver func(args []function.Arg) (*Func, error)

type definition struct {
	// names has the main name, then its aliases, with commas between.
	names       string
	description string
	// example is a SQL expression over ExampleRows, and result its value as text.
	example, result string
	resolve         resolver
}

var byName = func() map[string]*definition {
	index := make(map[string]*definition)
	for _, d := range definitions {
		for name := range strings.SplitSeq(d.names, ", ") {
			index[name] = &d
		}
	}
	return index
}()

// Exists reports whether there is an aggregate with that lower-case name.
func Exists(name string) bool { return byName[name] != nil }

// Names lists the aggregates, with their aliases.
func Names() []string { return slices.Sorted(maps.Keys(byName)) }

// Resolve picks the overload for some arguments. count(*) is "count" with none.
func Resolve(name string, args []function.Arg) (*Func, error) {
	d := byName[name]
	if d == nil {
		return nil, fmt.Errorf("there is no aggregate function %s", name)
	}
	f, err := d.resolve(args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if f == nil {
		types := make([]string, len(args))
		for i, arg := range args {
			types[i] = arg.Type.String()
		}
		return nil, fmt.Errorf("%s does not take the arguments (%s)", name, strings.Join(types, ", "))
	}
	f.Name, _, _ = strings.Cut(d.names, ", ")
	if f.Empty.IsNull() {
		f.Empty = column.NullOf(f.Result)
	}
	return f, nil
}
