package aggregate

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/simd"
)

func resolveStringAgg(args []function.Arg) (*Func, error) {
	f, separator := &Func{Params: []column.Type{column.Varchar}, Result: column.Varchar, Ordered: true, Holistic: true}, ","
	switch {
	case len(args) == 2 && args[1].Constant == nil:
		return nil, errors.New("the separator must be a constant")
	case len(args) == 2:
		f.Params, separator = append(f.Params, column.Varchar), args[1].Constant.String()
	case len(args) != 1:
		return nil, nil
	}
	f.New = func(memory *resource.Account) Accumulator {
		return &joinedTexts{groupLists: newGroupLists[byte](memory), separator: separator}
	}
	return f, nil
}

// joinedTexts has each group's result so far, after one byte that tells empty text from none.
type joinedTexts struct {
	groupLists[byte]
	separator string
	flat      column.Vector
	joined    []byte
	spans     []column.Span
}

func (j *joinedTexts) add(group uint32, text []byte) error {
	list, separator := &j.lists[group], j.separator
	if len(*list) == 0 {
		separator = " "
	}
	end := len(*list) + len(separator) + len(text)
	if end > column.MaxValueBytes+1 {
		return errTooLong
	}
	room := j.extend(group, end-len(*list))
	for i := range len(separator) { // too short for a call to pay
		room[i] = separator[i]
	}
	copy(room[len(separator):], text)
	return nil
}

// join returns some rows, of which there is at least one, with separators between.
func (j *joinedTexts) join(v *column.Vector, rows bitmap.Mask) ([]byte, error) {
	j.spans = slices.Grow(j.spans[:0], v.Len)[:rows.Count()]
	simd.Compact(j.spans, column.Values[column.Span](v), rows)
	size, separator := len(j.spans)*len(j.separator), []byte(j.separator)
	for _, span := range j.spans {
		size += span.Len()
	}
	if size-len(separator) > column.MaxValueBytes {
		return nil, errTooLong
	}
	j.joined = resource.Grow(j.memory, j.joined, size+simd.MoveBytes)
	joined, heap, at := j.joined, v.Heap, 0
	for _, span := range j.spans {
		span.CopyTo(joined[at:], heap)
		at += span.Len()
		for _, c := range separator {
			joined[at] = c
			at++
		}
	}
	return joined[:size-len(separator)], nil
}

func (j *joinedTexts) Free() {
	j.groupLists.Free()
	resource.Free(j.memory, j.joined)
	j.joined = nil
}

// Update appends the strings to their groups in row order. Where groups are few, it first joins each group's rows of
// the batch, and appends them at once.
func (j *joinedTexts) Update(args []*column.Vector, rows *Rows) error {
	v := args[0].Flatten(&j.flat)
	if masks, ok := rows.Masks(); ok {
		for _, m := range masks {
			text, err := j.join(v, m.Rows)
			if err == nil {
				err = j.add(m.Group, text)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	groups := rows.Groups()
	j.fetch(groups)
	for row, span := range column.Values[column.Span](v) {
		if groups[row] == Discard {
			continue
		}
		if err := j.add(groups[row], span.In(v.Heap)); err != nil {
			return err
		}
	}
	return nil
}

func (j *joinedTexts) Merge(other Accumulator, from, to []uint32) error {
	for i, group := range to {
		if text := other.(*joinedTexts).lists[from[i]]; len(text) > 0 {
			if err := j.add(group, text[1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *joinedTexts) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.Varchar, len(groups))
	for i, group := range groups {
		switch text := j.lists[group]; {
		case len(text) == 0:
			out.SetNull(i)
		case len(groups) == 1:
			out.Heap, column.Values[column.Span](out)[0] = slices.Clip(text), column.NewSpan(1, len(text)-1)
		default:
			out.SetBytes(i, text[1:])
		}
	}
	return nil
}
