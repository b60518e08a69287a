package function

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// listFunctions defines the functions on lists. A list is a span of its vector's child, so most of them work out
// positions and then gather the elements once for the batch.
func listFunctions() []definition {
	text, integer := column.Varchar, column.BigInt
	return []definition{
		{"list_value, list_pack", "The list of the arguments.", "[1, NULL, 3]", "[1, NULL, 3]", listValue},
		{"list_extract, list_element, array_extract", "The element or character at a position, counted from 1, or from the end if negative.", "[4, 5, 6][-1]", "6", either(
			ofList(func(t column.Type) Scalar {
				return signature(t.Element(), kernel{compute: func(c *call) error { return extractElements(c, c.ints(1)) }}, t, integer)
			}),
			overloads(signature(text, slicing(sliceText), text, integer)))},
		{"list_slice, array_slice", "The elements or characters between two positions, both included. A list takes a step too.", "[4, 5, 6][2:3]", "[5, 6]", either(
			ofList(func(t column.Type) Scalar { return stateful(t, striding, t, integer, integer, integer).fallible() }),
			ofList(func(t column.Type) Scalar { return signature(t, kernel{compute: sliceLists}, t, integer, integer) }),
			overloads(signature(text, slicing(sliceText), text, integer, integer)))},
		{"array_length", "The number of elements, perhaps in a dimension of an array.", "array_length([4, 5])", "2", either(listLength, lengthInDimension)},
		{"list_contains, list_has, array_contains, array_has", "Whether a list has an element.", "list_contains([4, 5], 5)", "true", listSearch(false)},
		{"list_position, list_indexof, array_position, array_indexof", "Where an element first occurs, or NULL.", "list_position([4, 5], 5)", "2", listSearch(true)},
		{"list_has_any, array_has_any, &&", "Whether two lists share an element.", "list_has_any([1, 2], [2, 3])", "true", listOverlap(false)},
		{"list_has_all, array_has_all, @>", "Whether a list has every element of another.", "list_has_all([1, 2], [2, 3])", "false", listOverlap(true)},
		{"list_intersect, array_intersect", "The different elements that two lists share, in no promised order.", "list_intersect([1, 2], [2, 3])", "[2]", listIntersection},
		{"list_concat, list_cat, array_concat, array_cat", "Joins lists, leaving out NULL ones.", "list_concat([1], NULL, [2])", "[1, 2]", listConcatenation(true)},
		{"list_append, array_append, array_push_back", "A list with an element added at the end.", "list_append([1], 2)", "[1, 2]", listExtension(0)},
		{"list_prepend, array_prepend", "An element followed by those of a list.", "list_prepend(1, [2])", "[1, 2]", listExtension(1)},
		{"list_reverse, array_reverse", "The elements in reverse order.", "list_reverse([1, 2])", "[2, 1]", ofList(func(t column.Type) Scalar { return stateful(t, reversing, t) })},
		{"list_sort, array_sort", "The elements in order. Further arguments are 'ASC' or 'DESC', and 'NULLS FIRST' or 'NULLS LAST'.", "list_sort([2, NULL, 1])", "[1, 2, NULL]", listSorting(false, sortedList)},
		{"list_reverse_sort, array_reverse_sort", "The elements in descending order. A second argument places the NULLs.", "list_reverse_sort([1, 2])", "[2, 1]", listSorting(true, sortedList)},
		{"list_grade_up, array_grade_up, grade_up", "The positions of the elements in the order of list_sort.", "list_grade_up([6, 4, 5])", "[2, 3, 1]", listSorting(false, gradedList)},
		{"list_where, array_where", "The elements for which a second list has true.", "list_where([4, 5], [false, true])", "[5]", listChoice(column.Boolean)},
		{"list_select, array_select", "The elements at some positions.", "list_select([4, 5], [2, 2, 3])", "[5, 5, NULL]", listChoice(integer)},
		{"list_resize, array_resize", "A list cut to a length, or filled with NULL or a third argument.", "list_resize([4], 3, 0)", "[4, 0, 0]", listResize},
		{"list_zip, array_zip", "A row for each position of the longest list or, if a last argument is true, of the shortest.", "list_zip([4, 5], ['a'])[2][1]", "5", listZip},
		{"list_distinct, array_distinct", "The different elements that are not NULL, in no promised order.", "list_distinct([1, NULL, 1])", "[1]", rearranging((*items).distinct)},
		{"list_unique, array_unique", "The number of different elements that are not NULL.", "list_unique([1, NULL, 1])", "1", listUnique},
		{"list_count", "The number of elements that are not NULL.", "list_count([1, NULL, 1])", "2", listCount},
		{"list_first", "The first element.", "list_first([4, 5])", "4", listEnd(1)},
		{"list_last", "The last element.", "list_last([4, 5])", "5", listEnd(-1)},
		{"list_min", "The least element.", "list_min([2, NULL, 1])", "1", listExtreme(-1)},
		{"list_max", "The greatest element.", "list_max([2, NULL, 1])", "2", listExtreme(1)},
		{"list_sum", "The sum of the elements.", "list_sum([1, NULL, 2])", "3", listTotal(false)},
		{"list_avg", "The mean of the elements.", "list_avg([1, NULL, 2])", "1.5", listTotal(true)},
		{"list_aggregate, list_aggr, array_aggregate, array_aggr, aggregate", "Any aggregate of the elements, by its name. Further arguments are passed on.",
			"list_aggregate([1, NULL, 2], 'sum')", "3", listAggregate},
		{"flatten", "The elements of a list's lists.", "flatten([[1], [2, 3]])", "[1, 2, 3]", ofList(func(t column.Type) Scalar {
			if t.Element().Kind != column.KindList {
				return Scalar{}
			}
			return stateful(t.Element().Plain(), flattening, t)
		})},
		{"array_to_string", "The elements that are not NULL as text, with a separator.", "array_to_string([1, 2], '-')", "1-2", ofList(func(column.Type) Scalar {
			return signature(text, kernel{compute: joinElements}, column.List(text), text)
		})},
		{"range", "The integers or timestamps from a start, or 0, up to an end, in steps.", "range(1, 7, 2)", "[1, 3, 5]", series(false)},
		{"generate_series", "Like range, but the end is included.", "generate_series(1, 7, 2)", "[1, 3, 5, 7]", series(true)},
	}
}

// ofList resolves a function of a LIST, given the overload for the list's type.
func ofList(overload func(list column.Type) Scalar) resolver {
	return ofKind(column.KindList, overload)
}

func ofKind(kind column.Kind, overload func(column.Type) Scalar) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) == 0 {
			return Scalar{}, nil
		}
		t := args[0].Type
		if t.Kind == column.KindNull && kind == column.KindList {
			t = column.List(t)
		}
		if t.Kind == column.KindNull && kind == column.KindMap {
			t = column.Map(t, t)
		}
		if t.Kind != kind {
			return Scalar{}, nil
		}
		f := overload(t)
		if len(f.Params) != len(args) {
			return Scalar{}, nil
		}
		for i, arg := range args[1:] {
			if implicitCost(arg, f.Params[i+1]) == impossible {
				return Scalar{}, nil
			}
		}
		return f, nil
	}
}

var listLength = ofList(func(t column.Type) Scalar { return signature(column.BigInt, spanLength, t) })

// listValue resolves [a, b, ...]. Its kernel concatenates the argument vectors, and then transposes them with one
// gather, so that each row's elements lie together.
func listValue(args []Arg, _ Settings) (Scalar, error) {
	t, err := CommonType(args)
	return stateful(column.List(t), func(*call) (kernel, error) {
		var inner []*column.Vector
		return kernel{compute: func(c *call) error {
			out, width := column.Values[column.Span](c.out), len(c.args)
			if err := c.reserve(8 * width * len(c.rows)); err != nil {
				return err
			}
			for i, row := range c.rows {
				out[row] = column.NewSpan(i*width, width)
			}
			c.temp(1).ResetNarrow(column.BigInt, width*len(c.rows), column.Lane32, 0, 0)
			positions := column.Values[uint32](c.temp(1))
			for arg := range width {
				for i, row := range c.rows {
					positions[i*width+arg] = uint32(arg*c.len + int(row))
				}
			}
			if t.Kind == column.KindList {
				concatLists(c.temp(0), t, c.args, &inner)
			} else {
				c.temp(0).Concat(t, c.args)
			}
			column.Gather(c.out.Children[0], c.temp(0), positions)
			return nil
		}}, nil
	}, repeated(t, len(args))...).seesNulls(), err
}

// concatLists is Vector.Concat for flat lists. It copies their elements as they lie, however many rows share them.
func concatLists(dst *column.Vector, t column.Type, lists []*column.Vector, elements *[]*column.Vector) {
	rows, first := lists[0].Len, 0
	dst.Reset(t, rows*len(lists))
	out := column.Values[column.Span](dst)
	*elements = (*elements)[:0]
	for arg, v := range lists {
		for i, list := range column.Values[column.Span](v) {
			out[arg*rows+i] = column.NewSpan(first+list.Start(), list.Len())
		}
		if v.Nulls != nil {
			dst.OwnNulls().OrAt(arg*rows, v.Nulls)
		}
		*elements, first = append(*elements, v.Children[0]), first+v.Children[0].Len
	}
	dst.Children[0].Concat(t.Element(), *elements)
}

// pickElements makes each row the element of source at a position, or NULL for -1.
func pickElements(c *call, source *column.Vector, positions []int64) {
	if source.Len == 0 {
		blank(c.out)
	} else {
		c.temp(6).ResetNarrow(column.BigInt, c.len, column.Lane32, 0, 0)
		safe := column.Values[uint32](c.temp(6))
		clear(safe)
		for _, row := range c.rows {
			safe[row] = uint32(positions[row] &^ (positions[row] >> 63))
		}
		column.Gather(c.temp(7), source, safe)
		c.out.Alias(c.temp(7).Flatten(c.temp(8)))
	}
	nulls := c.out.OwnNulls()
	for _, row := range c.rows {
		nulls[row>>6] |= uint64(positions[row]) >> 63 << (row & 63)
	}
	if !nulls.Any() {
		c.out.Nulls = nil
	}
}

// positions returns room for a position for each row. It and the helpers for lists use the scratch vectors from 4 on.
func (c *call) positions() []int64 {
	c.temp(4).Reset(column.BigInt, c.len)
	return column.Values[int64](c.temp(4))
}

func (c *call) list(row uint16) column.Span { return column.Values[column.Span](c.args[0])[row] }
func (c *call) elements() *column.Vector    { return c.args[0].Children[0] }

// fromOne returns a position, counted from 1 or from the end, as one counted from 1 only.
func fromOne(position int64, length int) int64 {
	if position < 0 {
		return position + int64(length) + 1
	}
	return position
}

func listEnd(position int64) resolver {
	return ofList(func(t column.Type) Scalar {
		return signature(t.Element(), kernel{compute: func(c *call) error {
			wanted := c.positions()
			resource.Fill(wanted, position)
			return extractElements(c, wanted)
		}}, t)
	})
}

func extractElements(c *call, wanted []int64) error {
	positions, lists := c.positions(), column.Values[column.Span](c.args[0])
	for _, row := range c.rows {
		list := lists[row]
		at := fromOne(wanted[row], list.Len()) - 1
		positions[row] = (int64(list.Start()) + at) | (at|(int64(list.Len())-1-at))>>63
	}
	pickElements(c, c.elements(), positions)
	return nil
}

// sliceBounds returns the part of a sequence from the second argument to the last.
func sliceBounds(c *call, row uint16, length int) (start, end int64) {
	start = min(max(fromOne(c.ints(1)[row], length), 1)-1, int64(length))
	return start, min(max(fromOne(c.ints(len(c.args) - 1)[row], length), start), int64(length))
}

func sliceText(c *call, row uint16, text []byte) (int, int) {
	start, end := sliceBounds(c, row, characters(text))
	return offsetOf(text, start), offsetOf(text, end)
}

func sliceLists(c *call) error {
	out := column.Values[column.Span](c.out)
	for _, row := range c.rows {
		start, end := sliceBounds(c, row, c.list(row).Len())
		out[row] = column.NewSpan(c.list(row).Start()+int(start), int(end-start))
	}
	c.out.Children = c.args[0].Children
	return nil
}

// elementType returns the type that the elements of a list have in common with another value.
func elementType(list, element Arg) (column.Type, bool, error) {
	if list.Type.Kind == column.KindNull {
		return element.Type, true, nil
	}
	if list.Type.Kind != column.KindList {
		return column.Null, false, nil
	}
	t, err := CommonType([]Arg{{Type: list.Type.Element()}, element})
	return t, err == nil, err
}

// commonList returns the type of the arguments, if they are lists.
func commonList(args []Arg) (column.Type, bool) {
	t, err := CommonType(args)
	return t, err == nil && t.Kind == column.KindList
}

func listConcatenation(skipNulls bool) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		t, ok := commonList(args)
		if !ok {
			return Scalar{}, nil
		}
		f := stateful(t, joining(-1), repeated(t, len(args))...)
		f.SeesNulls = skipNulls
		return f, nil
	}
}

// listExtension adds an element to the list that is the argument at a position.
func listExtension(list int) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) != 2 {
			return Scalar{}, nil
		}
		t, ok, err := elementType(args[list], args[1-list])
		if !ok {
			return Scalar{}, err
		}
		params := repeated(t, 2)
		params[list] = column.List(t)
		return stateful(params[list], joining(1-list), params...).seesNulls(), nil
	}
}

func joinElements(c *call) error {
	elements, separators := c.elements().Flatten(c.temp(0)), c.texts(1)
	parts := texts{column.Values[column.Span](elements), elements.Heap}
	for _, row := range c.rows {
		dst, list, started := c.out.Heap, c.list(row), false
		for at := list.Start(); at < list.End() && len(dst)-len(c.out.Heap) <= column.MaxValueBytes; at++ {
			if elements.Nulls != nil && elements.Nulls.Has(at) {
				continue
			}
			if started {
				dst = separators.appendTo(dst, separators.spans[row])
			}
			dst, started = parts.appendTo(dst, parts.spans[at]), true
		}
		if !started && list.Len() > 0 {
			c.out.SetNull(int(row))
		} else if err := c.setText(row, dst); err != nil {
			return c.explain(row, err)
		}
	}
	return nil
}

// maxSeriesElements bounds the elements that the series of one batch have in all.
const maxSeriesElements = 1 << 25

// series resolves the scalar range or, if closed, generate_series. A step of zero, or one that leads away from the end,
// gives an empty list. The length is worked out unsigned, so that it cannot overflow, and is checked before memory is
// taken.
func series(closed bool) resolver {
	k := perRow(func(c *call, row uint16) (column.Span, error) {
		start, end, step := int64(0), c.ints(min(len(c.args)-1, 1))[row], int64(1)
		if len(c.args) > 1 {
			start = c.ints(0)[row]
		}
		if len(c.args) > 2 {
			step = c.ints(2)[row]
		}
		if step == 0 || start == end && !closed || start != end && (start < end) != (step > 0) {
			return 0, nil
		}
		distance := uint64(max(start, end) - min(start, end))
		if !closed {
			distance--
		}
		elements, steps := c.out.Children[0], distance/uint64(max(step, -step))
		first := elements.Len
		if steps >= uint64(maxSeriesElements-first) {
			return 0, fmt.Errorf("more than %d elements", maxSeriesElements)
		}
		if err := c.reserve(8 * (first + int(steps) + 1)); err != nil {
			return 0, err
		}
		elements.Resize(first + int(steps) + 1)
		numbers := column.Values[int64](elements)[first:]
		for i := range numbers {
			numbers[i] = start + int64(i)*step
		}
		return column.NewSpan(first, int(steps)+1), nil
	})
	signatures := timeSeries(closed)
	for count := 1; count <= 3; count++ {
		signatures = append(signatures, signature(column.List(column.BigInt), k, repeated(column.BigInt, count)...).fallible())
	}
	return overloads(signatures...)
}
