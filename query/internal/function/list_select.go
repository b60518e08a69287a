package function

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
)

// This file has the functions that pick, pad, pair or order the elements of lists.

// noElement is the position of an element that is to be NULL.
const noElement = math.MaxUint32

// gatherOrNull is Gather for positions among which may be noElement. It overwrites those.
func gatherOrNull(dst, source *column.Vector, positions []uint32, scratch *column.Vector) {
	if !slices.Contains(positions, noElement) {
		column.Gather(dst, source, positions)
		return
	}
	if source.Len == 0 {
		dst.ResetConstant(column.NullOf(source.Type), len(positions))
		return
	}
	scratch.Reset(column.Boolean, len(positions))
	missing := scratch.OwnNulls()
	for i, position := range positions {
		if position == noElement {
			positions[i] = 0
			missing.Set(i)
		}
	}
	if source.Form == column.Constant {
		source = source.Flatten(new(column.Vector))
	}
	column.Gather(dst, source, positions)
	dst.OwnNulls().Or(missing)
}

// elementAt returns the position of a list's element, counted from 0, or noElement.
func elementAt(list column.Span, index int64) uint32 {
	if uint64(index) >= uint64(list.Len()) {
		return noElement
	}
	return uint32(list.Start() + int(index))
}

// listChoice resolves list_where, whose second list is a mask, or list_select, whose second list has positions.
func listChoice(by column.Type) resolver {
	masked := by.Kind == column.KindBoolean
	setup := func(*call) (kernel, error) { //nolint:unparam // every setup has this signature
		var picked picker
		return kernel{compute: func(c *call) error {
			picked.reset()
			choices := c.args[1].Children[0].Flatten(c.temp(0))
			numbers, lists := column.Values[int64](choices), column.Values[column.Span](c.args[1])
			for _, row := range c.rows {
				list, chosen := c.list(row), lists[row]
				if choices.Nulls != nil && presentIn(chosen, choices) != chosen.Len() {
					return c.explain(row, errors.New("the second list has a NULL"))
				}
				for i, n := range numbers[chosen.Start():chosen.End()] {
					if !masked {
						picked.positions = append(picked.positions, elementAt(list, n-1))
					} else if n != 0 {
						picked.positions = append(picked.positions, elementAt(list, int64(i)))
					}
				}
				if err := picked.endList(c, row); err != nil {
					return err
				}
			}
			gatherOrNull(c.out.Children[0], c.elements(), picked.positions, c.temp(1))
			return nil
		}}, nil
	}
	return ofList(func(t column.Type) Scalar { return stateful(t, setup, t, column.List(by)).fallible() })
}

func listResize(args []Arg, _ Settings) (Scalar, error) {
	if len(args) < 2 || len(args) > 3 || !args[1].Type.IsNumeric() && !args[1].yields() {
		return Scalar{}, nil
	}
	fill := Arg{Type: column.Null}
	if len(args) == 3 {
		fill = args[2]
	}
	t, ok, err := elementType(args[0], fill)
	if !ok {
		return Scalar{}, err
	}
	return stateful(column.List(t), resizing, []column.Type{column.List(t), column.BigInt, t}[:len(args)]...).seesNulls().fallible(), nil
}

var resizing = assembling(func(c *call, parts []*column.Vector) []*column.Vector {
	if len(c.args) == 3 {
		return append(parts, c.elements(), c.args[2])
	}
	c.temp(1).ResetConstant(column.NullOf(c.f.Result.Element()), c.len)
	return append(parts, c.elements(), c.temp(1))
}, func(c *call, row uint16, starts []int, picked *picker) error {
	list, length := c.list(row), c.ints(1)[row]
	if c.args[0].IsNull(int(row)) {
		c.out.SetNull(int(row))
		return nil
	} else if c.args[1].IsNull(int(row)) {
		return nil
	}
	if err := picked.expect(c, length); err != nil {
		return err
	}
	picked.addSpan(column.NewSpan(list.Start(), min(list.Len(), int(length))))
	for range int(length) - list.Len() {
		picked.add(starts[1] + int(row))
	}
	return nil
})

var listRepetition = ofList(func(t column.Type) Scalar {
	return stateful(t, assembling(ownElements, func(c *call, row uint16, _ []int, picked *picker) error {
		list, times := c.list(row), min(max(c.ints(1)[row], 0), column.MaxValueBytes+1)
		err := picked.expect(c, times*int64(list.Len()))
		for ; err == nil && times > 0 && list.Len() > 0; times-- {
			picked.addSpan(list)
		}
		return err
	}), t, column.BigInt).fallible()
})

// listZip resolves list_zip, whose last argument may be a BOOLEAN that asks to stop at the shortest list.
func listZip(args []Arg, _ Settings) (Scalar, error) {
	params, lists := ownTypes(args), len(args)
	if lists > 1 && params[lists-1].Kind == column.KindBoolean {
		lists--
	}
	fields := make([]column.Type, lists)
	for i, t := range params[:lists] {
		if t.Kind == column.KindNull {
			params[i] = column.List(t)
		} else if t.Kind != column.KindList {
			return Scalar{}, nil
		}
		fields[i] = params[i].Element()
	}
	if lists == 0 {
		return Scalar{}, nil
	}
	return stateful(column.List(column.Row(fields...)), func(*call) (kernel, error) {
		picked := make([]picker, lists)
		return kernel{compute: func(c *call) error { return zipLists(c, picked) }}, nil
	}, params...).seesNulls(), nil
}

// zipLists takes a NULL list for an empty one.
func zipLists(c *call, picked []picker) error {
	listAt := func(arg int, row uint16) column.Span {
		if c.args[arg].IsNull(int(row)) {
			return 0
		}
		return column.Values[column.Span](c.args[arg])[row]
	}
	for arg := range picked {
		picked[arg].reset()
	}
	for _, row := range c.rows {
		shortest, length := math.MaxInt, 0
		for arg := range picked {
			shortest, length = min(shortest, listAt(arg, row).Len()), max(length, listAt(arg, row).Len())
		}
		if len(c.args) > len(picked) && !c.last().IsNull(int(row)) && c.ints(len(picked))[row] != 0 {
			length = shortest
		}
		for arg := range picked {
			list := listAt(arg, row)
			for i := range int64(length) {
				picked[arg].positions = append(picked[arg].positions, elementAt(list, i))
			}
		}
		if err := picked[0].endList(c, row); err != nil {
			return err
		}
	}
	pairs := c.out.Children[0]
	pairs.Reset(c.f.Result.Element(), len(picked[0].positions))
	for arg := range picked {
		gatherOrNull(pairs.Children[arg], c.args[arg].Children[0], picked[arg].positions, c.temp(0))
	}
	return nil
}

// A listOrder is a way to sort a list.
type listOrder struct{ descending, nullsFirst bool }

func (o listOrder) arrange(it *items) []uint32 {
	if o.descending {
		slices.SortStableFunc(it.present, func(a, b uint32) int { return it.compare(b, a) })
	} else {
		slices.SortStableFunc(it.present, it.compare)
	}
	if o.nullsFirst {
		it.absent = append(it.absent, it.present...)
		return it.absent
	}
	it.present = append(it.present, it.absent...)
	return it.present
}

// listSorting resolves a function of a list and constants that give the order: the direction, unless that is always
// the opposite of the default, and then the place of NULLs.
func listSorting(descending bool, overload func(list column.Type, o listOrder) Scalar) resolver {
	return func(args []Arg, settings Settings) (Scalar, error) {
		choices := [][2]string{{"ASC", "DESC"}, {"NULLS LAST", "NULLS FIRST"}}
		o := listOrder{descending: descending != settings.Descending}
		flags := []*bool{&o.descending, &o.nullsFirst}
		if descending {
			choices, flags = choices[1:], flags[1:]
		}
		if len(args) == 0 || len(args) > 1+len(choices) {
			return Scalar{}, nil
		}
		for i, arg := range args[1:] {
			word, _ := arg.known()
			chosen := slices.Index(choices[i][:], strings.ToUpper(strings.ReplaceAll(word.Text(), "_", " ")))
			if *flags[i] = chosen == 1; chosen < 0 {
				return Scalar{}, fmt.Errorf("argument %d must be the constant '%s' or '%s'", i+2, choices[i][0], choices[i][1])
			}
		}
		if len(args) <= len(choices) {
			o.nullsFirst = o.descending && settings.NullsFirstDescending || !o.descending && settings.NullsFirstAscending
		}
		return ofList(func(t column.Type) Scalar {
			f := overload(t, o)
			f.Params = append([]column.Type{t}, repeated(column.Varchar, len(args)-1)...)
			return f
		})(args, settings)
	}
}

func sortedList(t column.Type, o listOrder) Scalar {
	return stateful(t, arrangement(o.arrange).setup())
}

func gradedList(_ column.Type, o listOrder) Scalar {
	return stateful(column.List(column.BigInt), func(*call) (kernel, error) {
		var it items
		return eachList(&it, func(c *call, row uint16) error {
			grades, list := c.out.Children[0], c.list(row)
			first := grades.Len
			grades.Resize(first + list.Len())
			for i, position := range o.arrange(&it) {
				column.Values[int64](grades)[first+i] = int64(int(position) - list.Start() + 1)
			}
			column.Values[column.Span](c.out)[row] = column.NewSpan(first, list.Len())
			return c.reserve(8 * grades.Len)
		}), nil
	})
}

// timeSeries returns the overloads of range or, if closed, generate_series for timestamps. Each is a step after the one
// before, since months and days vary in length.
func timeSeries(closed bool) (signatures []Scalar) {
	for _, t := range []column.Type{column.Timestamp, column.TimestampTZ} {
		f := signature(column.List(t), perRow(func(c *call, row uint16) (_ column.Span, err error) {
			at, end, step, times := c.ints(0)[row], c.ints(1)[row], column.Values[interval](c.args[2])[row], c.out.Children[0]
			forwards, backwards := step.Months > 0 || step.Days > 0 || step.Micros > 0, step.Months < 0 || step.Days < 0 || step.Micros < 0
			if forwards && backwards {
				return 0, errors.New("the parts of the step differ in sign")
			}
			first := times.Len
			for err == nil && (forwards && at < end || backwards && at > end || closed && at == end && forwards != backwards) {
				if times.Len == maxSeriesElements {
					return 0, fmt.Errorf("more than %d elements", maxSeriesElements)
				}
				times.Resize(times.Len + 1)
				column.Values[int64](times)[times.Len-1] = at
				if err = c.reserve(8 * times.Len); err != nil || at == end {
					break
				} else if t.Kind == column.KindTimestampTZ {
					at, err = addToInstant(c.zone(), at, step)
				} else {
					at, err = addToTimestamp(at, step)
				}
			}
			return column.NewSpan(first, times.Len-first), err
		}), t, t, column.Interval).fallible().atInfinity(infinityRefused)
		f.ReadsEnv = hasZone(t)
		signatures = append(signatures, f)
	}
	return signatures
}
