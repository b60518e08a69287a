package function

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
)

// fieldOf makes dst a view of a field of a flat struct, with the struct's NULLs too.
func fieldOf(dst, record *column.Vector, field int, scratch *column.Vector) {
	child := record.Children[field]
	if record.Nulls == nil {
		dst.Alias(child)
		return
	}
	if child.Form == column.Constant {
		child = child.Flatten(scratch)
	}
	dst.Alias(child)
	dst.OwnNulls().Or(record.Nulls)
}

func structConcat(args []Arg, _ Settings) (Scalar, error) {
	var fields column.Schema
	var types []column.Type
	for _, arg := range args {
		if arg.Type.Kind != column.KindStruct {
			return Scalar{}, nil
		}
		if arg.Type.IsRow() != args[0].Type.IsRow() {
			return Scalar{}, errors.New("a row cannot be joined with a struct whose fields have names")
		}
		for _, field := range arg.Type.Children() {
			if !arg.Type.IsRow() && fields.Index(field.Name) >= 0 {
				return Scalar{}, fmt.Errorf("two fields are called %q", field.Name)
			}
			fields, types = append(fields, field), append(types, field.Type)
		}
	}
	if len(args) == 0 {
		return Scalar{}, nil
	}
	result := column.Struct(fields...)
	if args[0].Type.IsRow() {
		result = column.Row(types...)
	}
	return signature(result, kernel{compute: func(c *call) error {
		at := 0
		for _, record := range c.args {
			for field := range record.Children {
				fieldOf(c.out.Children[at], record, field, c.temp(at))
				at++
			}
		}
		return nil
	}}, ownTypes(args)...).seesNulls(), nil
}

var structKeys = ofKind(column.KindStruct, func(t column.Type) Scalar {
	var names []column.Value
	for _, field := range t.Children() {
		names = append(names, column.NewText(column.Varchar, field.Name))
	}
	keys := column.VectorOf(column.Varchar, names...)
	if t.IsRow() {
		return Scalar{}
	}
	return signature(column.List(column.Varchar), kernel{compute: func(c *call) error {
		for _, row := range c.rows {
			column.Values[column.Span](c.out)[row] = column.NewSpan(0, keys.Len)
		}
		c.out.Children[0].Alias(keys)
		return nil
	}}, t)
})

var structValues = ofKind(column.KindStruct, func(t column.Type) Scalar {
	var types []column.Type
	for _, field := range t.Children() {
		types = append(types, field.Type)
	}
	return signature(column.Row(types...), relabel, t)
})

// structSearch resolves struct_position or struct_contains, which compare a value with each field of a row.
func structSearch(position bool) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) != 2 || !args[0].Type.IsRow() && args[0].Type.Kind != column.KindNull {
			return Scalar{}, nil
		}
		all := []Arg{args[1]}
		for _, field := range args[0].Type.Children() {
			all = append(all, Arg{Type: field.Type})
		}
		t, err := CommonType(all)
		if err != nil {
			return Scalar{}, err
		}
		params := []column.Type{column.Row(repeated(t, max(len(all)-1, 1))...), t}
		if !position {
			return signature(column.Boolean, kernel{compute: func(c *call) error {
				out := findInFields(c, t)
				for i, at := range out {
					out[i] = min(at, 1)
				}
				return nil
			}}, params...), nil
		}
		return signature(column.Integer, kernel{compute: func(c *call) error {
			out, nulls := findInFields(c, t), c.out.OwnNulls()
			for i, at := range out {
				nulls[i>>6] |= uint64(1-min(at, 1)) << (i & 63)
			}
			nulls.Or(c.args[0].Nulls)
			return nil
		}}, params...).seesNulls(), nil
	}
}

// findInFields sets each row of the result to the place of the first field that has the wanted value, or to zero.
func findInFields(c *call, t column.Type) []int64 {
	out, wanted, compare := column.Values[int64](c.out), c.args[1], column.RowComparer(t)
	clear(out)
	for i, field := range slices.Backward(c.args[0].Children) {
		field = field.Flatten(c.temp(0))
		if t.Class() == column.ClassInt && field.Nulls == nil && wanted.Nulls == nil {
			values, others := column.Values[int64](field)[:len(out)], c.ints(1)[:len(out)]
			for row, at := range out {
				if values[row] == others[row] {
					at = int64(i + 1)
				}
				out[row] = at
			}
			continue
		}
		for _, r := range c.rows {
			if row := int(r); field.IsNull(row) == wanted.IsNull(row) && (field.IsNull(row) || compare(field, row, wanted, row) == 0) {
				out[row] = int64(i + 1)
			}
		}
	}
	return out
}

// mapConcat resolves map_concat. A key keeps the place in which it first came, and takes the value that it last had.
func mapConcat(args []Arg, _ Settings) (Scalar, error) {
	t, err := CommonType(args)
	if t.Kind == column.KindNull {
		t = column.Map(t, t)
	}
	if err != nil || t.Kind != column.KindMap || len(args) < 2 {
		return Scalar{}, err
	}
	compare := column.RowComparer(entryPart(t, 0))
	return stateful(t, func(*call) (kernel, error) {
		var picked picker
		var parts []*column.Vector
		var order []int
		return kernel{compute: func(c *call) error {
			picked.reset()
			parts = parts[:0]
			for _, v := range c.args {
				parts = append(parts, v.Children[0])
			}
			entries := c.temp(0)
			entries.Concat(t.Element(), parts)
			keys := entries.Children[0]
			for _, row := range c.rows {
				start, present := 0, false
				for _, v := range c.args {
					if list := column.Values[column.Span](v)[row]; !v.IsNull(int(row)) {
						picked.addSpan(column.NewSpan(start+list.Start(), list.Len()))
						present = true
					}
					start += v.Children[0].Len
				}
				order = keepLastValues(&picked, order, func(a, b uint32) int { return compare(keys, int(a), keys, int(b)) })
				if err := picked.endList(c, row); err != nil {
					return err
				}
				if !present {
					c.out.SetNull(int(row))
				}
			}
			column.Gather(c.out.Children[0], entries, picked.positions)
			return nil
		}}, nil
	}, repeated(t, len(args))...).seesNulls(), nil
}

// keepLastValues leaves one entry for each key in the list being picked. order is scratch space, which it returns.
func keepLastValues(picked *picker, order []int, compare func(a, b uint32) int) []int {
	entries := picked.positions[picked.start:]
	order = order[:0]
	for i := range entries {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return compare(entries[a], entries[b]) })
	for i := len(order) - 1; i > 0; i-- {
		if earlier, later := &entries[order[i-1]], &entries[order[i]]; compare(*earlier, *later) == 0 {
			*earlier, *later = *later, noElement
		}
	}
	kept := slices.DeleteFunc(entries, func(position uint32) bool { return position == noElement })
	picked.positions = picked.positions[:picked.start+len(kept)]
	return order
}
