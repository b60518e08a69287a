package function

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/column"
)

// findElements returns for each row where, within the first argument's list, a vector has the second argument, or -1.
func findElements(c *call, elements *column.Vector) []int64 {
	found, lists, wanted := c.positions(), column.Values[column.Span](c.args[0]), c.args[1]
	plain := elements.Nulls == nil && (wanted.Nulls == nil || !c.f.SeesNulls)
	switch class := elements.Type.Class(); {
	case plain && class == column.ClassInt:
		findNumbers(found, c.rows, lists, column.Values[int64](elements.Flatten(c.temp(5))), c.ints(1))
	case plain && class == column.ClassBytes:
		elements = elements.Flatten(c.temp(5))
		findTexts(found, c.rows, lists, elements, wanted)
	default:
		compare := column.RowComparer(elements.Type)
		for _, row := range c.rows {
			null := wanted.IsNull(int(row))
			found[row] = -1
			for at := lists[row].Start(); at < lists[row].End() && found[row] < 0; at++ {
				if elements.IsNull(at) == null && (null || compare(elements, at, wanted, int(row)) == 0) {
					found[row] = int64(at)
				}
			}
		}
	}
	return found
}

func findNumbers(found []int64, rows []uint16, lists []column.Span, numbers, wanted []int64) {
	const short = 4
	for _, row := range rows {
		list, n, at := lists[row], wanted[row], short
		// Looking past the end of a short list spares a branch on its length.
		if rest := numbers[list.Start():]; list.Len() <= short && len(rest) >= short {
			for i := short - 1; i >= 0; i-- {
				if rest[i] == n {
					at = i
				}
			}
		} else {
			at = slices.Index(rest[:list.Len()], n)
		}
		found[row] = int64(list.Start()+at) | int64(at|(list.Len()-1-at))>>63
	}
}

// containing is the kernel that tells whether findElements finds something.
func containing(within func(*call) *column.Vector) kernel {
	return kernel{compute: func(c *call) error {
		out, found := column.Values[int64](c.out), findElements(c, within(c))
		for _, row := range c.rows {
			out[row] = found[row]>>63 + 1
		}
		return nil
	}}
}

func listPositions(c *call) error {
	out, lists, found := column.Values[int64](c.out), column.Values[column.Span](c.args[0]), findElements(c, c.elements())
	nulls := c.out.OwnNulls()
	nulls.Or(c.args[0].Nulls)
	for _, row := range c.rows {
		missing := found[row] >> 63
		out[row] = (found[row] - int64(lists[row].Start()) + 1) &^ missing
		nulls[row>>6] |= uint64(missing) & (1 << (row & 63))
	}
	return nil
}

func listSearch(position bool) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) != 2 {
			return Scalar{}, nil
		}
		switch t, ok, err := elementType(args[0], args[1]); {
		case !ok:
			return Scalar{}, err
		case position:
			return signature(column.Integer, kernel{compute: listPositions}, column.List(t), t).seesNulls(), nil
		default:
			return signature(column.Boolean, containing((*call).elements), column.List(t), t), nil
		}
	}
}

func findTexts(found []int64, rows []uint16, lists []column.Span, elements, wanted *column.Vector) {
	spans, heap := column.Values[column.Span](elements), elements.Heap
	keys, keyHeap := column.Values[column.Span](wanted), wanted.Heap
	for _, row := range rows {
		key, at, end := keys[row], lists[row].Start(), lists[row].End()
		for ; at < end; at++ {
			span := spans[at]
			if length := span.Len(); length == key.Len() && (length == 0 ||
				heap[span.Start()] == keyHeap[key.Start()] && (length == 1 || bytes.Equal(span.In(heap), key.In(keyHeap)))) {
				break
			}
		}
		found[row] = int64(at)
		if at == end {
			found[row] = -1
		}
	}
}
