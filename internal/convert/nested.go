package convert

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/textform"
)

func noField(name string) reason { return reason("there is no field " + textform.QuoteName(name)) }

func (r Rule) fieldNamed(fields column.Schema, name string) int {
	if i := fields.Index(name); i >= 0 || !r.FromGo {
		return i
	}
	return slices.IndexFunc(fields, func(f column.Field) bool { return gostruct.Field{Name: name}.Matches(f.Name) })
}

// nested sets up the conversion between two nested types. A STRUCT and a MAP are exchanged by name.
func (r Rule) nested(c *Converter, from column.Type) {
	switch to := c.to; {
	case from.Kind == column.KindStruct && to.Kind == column.KindStruct:
		r.structs(c, from)
	case from.Kind == column.KindStruct && (to.Kind == column.KindMap || from.IsRow()):
		r.fieldsToItems(c, from)
	case from.Kind == column.KindMap && to.Kind == column.KindStruct:
		r.entriesToFields(c, from)
	case from.Kind == to.Kind:
		r.lists(c, from)
	}
}

// part returns the converter of a part of c's type.
func (r Rule) part(c *Converter, from, to column.Type) *Converter {
	part := r.Converter(from, to)
	c.partial = c.partial || !part.Possible()
	return part
}

// itemPart is part for the items of a LIST or MAP. Go's maps cannot have bytes or slices as keys, so there
// a key that is text spells its value, even that of a BLOB.
func (r Rule) itemPart(c *Converter, from column.Type) *Converter {
	part := r.part(c, from, c.to.Element())
	if c.to.Kind != column.KindMap || !r.FromGo || from.Kind != column.KindStruct {
		return part
	}
	entry := c.to.Element().Children()
	if entry[0].Type.Kind != column.KindBlob || from.Children()[0].Type.Kind != column.KindVarchar {
		return part
	}
	parse, write := r.Parser(column.Blob), part.row
	part.whole, part.row = nil, func(dst *column.Vector, row int, src *column.Vector, at int) error {
		err := write(dst, row, src, at)
		if !parse(dst.Children[0], row, src.Children[0].Bytes(heldAt(src, at))) {
			return errUnlike
		}
		return err
	}
	return part
}

func (r Rule) lists(c *Converter, from column.Type) {
	items, endList := r.itemPart(c, from.Element()), enderOf(c.to)
	// Keys that are not converted stay distinct.
	sameKeys := from.Kind == column.KindList || from.Element().Children()[0].Type.Equal(c.to.Element().Children()[0].Type)
	if children := []*column.Vector{&items.out}; sameKeys {
		c.whole = func(dst, src *column.Vector) bool {
			if c.to.ArrayLength() > 0 && slices.ContainsFunc(column.Values[column.Span](src), func(s column.Span) bool { return !c.to.AllowsLength(s.Len()) }) {
				return false
			}
			dst.Alias(src)
			dst.Type, dst.Children = c.to, children
			return items.tryWhole(src.Children[0])
		}
	}
	c.row = func(dst *column.Vector, row int, src *column.Vector, at int) error {
		span, out := spanAt(src, at), dst.Children[0]
		start := out.Len
		out.Resize(start + span.Len())
		for i := range span.Len() {
			if misfit := items.write(out, start+i, src.Children[0], span.Start()+i); misfit != nil {
				return misfit
			}
		}
		return endList(dst, row, start, nil)
	}
}

// A listEnder makes a row the items that were added from start on or, after an error, takes them back.
type listEnder func(dst *column.Vector, row, start int, err error) error

func enderOf(t column.Type) listEnder {
	var areKeys func(*column.Vector, column.Span) bool
	if t.Kind == column.KindMap {
		areKeys = column.MapKeyChecker(t.Element().Children()[0].Type)
	}
	return func(dst *column.Vector, row, start int, err error) error {
		items := dst.Children[0]
		span := column.NewSpan(start, items.Len-start)
		if err == nil && areKeys != nil && !areKeys(items.Children[0], span) {
			err = errKeys
		}
		if err == nil && !t.AllowsLength(span.Len()) {
			err = errLength
		}
		column.Values[column.Span](dst)[row] = span
		if err != nil {
			items.Resize(start)
		}
		return err
	}
}

// structs matches fields by name, and those of a row by position. One that the target lacks must be NULL.
func (r Rule) structs(c *Converter, from column.Type) {
	inputs, outputs := from.Children(), c.to.Children()
	sources, parts := slices.Repeat([]int{-1}, len(outputs)), make([]*Converter, len(outputs))
	var strays []int
	for i, field := range inputs {
		target := r.fieldNamed(outputs, field.Name)
		if from.IsRow() && len(inputs) == len(outputs) {
			target = i
		}
		if target < 0 || sources[target] >= 0 {
			strays = append(strays, i)
		} else {
			sources[target], parts[target] = i, r.part(c, field.Type, outputs[target].Type)
		}
	}
	if len(strays) == 0 && len(inputs) > 0 {
		c.whole = wholeStructs(c.to, sources, parts)
	}
	c.row = func(dst *column.Vector, row int, src *column.Vector, at int) error {
		at = heldAt(src, at)
		for _, i := range strays {
			if !src.Children[i].IsNull(at) {
				return noField(inputs[i].Name)
			}
		}
		for i, part := range parts {
			if part == nil {
				dst.Children[i].SetNull(row)
			} else if misfit := part.write(dst.Children[i], row, src.Children[sources[i]], at); misfit != nil {
				return misfit
			}
		}
		return nil
	}
}

func wholeStructs(to column.Type, sources []int, parts []*Converter) wholeFunc {
	children := column.NewBatch(len(parts)).Columns
	return func(dst, src *column.Vector) bool {
		for i, part := range parts {
			switch {
			case part == nil:
				children[i].ResetConstant(column.NullOf(to.Children()[i].Type), src.Children[0].Len)
			case part.tryWhole(src.Children[sources[i]]):
				children[i] = &part.out
			default:
				return false
			}
		}
		dst.Alias(src)
		dst.Type, dst.Children = to, children
		return true
	}
}

// fieldsToItems makes the fields of a STRUCT the entries of a MAP, and those of a row the items of a LIST or MAP.
func (r Rule) fieldsToItems(c *Converter, from column.Type) {
	fields, endList := from.Children(), enderOf(c.to)
	parts, entries := make([]*Converter, len(fields)), make([]*column.Vector, len(fields))
	for i, field := range fields {
		item := field.Type
		if !from.IsRow() {
			item = column.Map(column.Varchar, field.Type).Element()
			entries[i] = &column.Vector{Type: item, Children: []*column.Vector{new(column.Vector), nil}}
		}
		parts[i] = r.itemPart(c, item)
	}
	c.row = func(dst *column.Vector, row int, src *column.Vector, at int) error {
		out := dst.Children[0]
		start := out.Len
		out.Resize(start + len(fields))
		for i, part := range parts {
			item := src.Children[i]
			if entry := entries[i]; entry != nil {
				entry.Children[0].ResetConstant(column.NewText(column.Varchar, fields[i].Name), item.Len)
				entry.Len, entry.Children[1], item = item.Len, item, entry
			}
			if misfit := part.write(out, start+i, item, heldAt(src, at)); misfit != nil {
				return misfit
			}
		}
		return endList(dst, row, start, nil)
	}
}

// entriesToFields makes the entries of a MAP the fields that their keys name.
func (r Rule) entriesToFields(c *Converter, from column.Type) {
	fields, entry := c.to.Children(), from.Element().Children()
	parts, seen := make([]*Converter, len(fields)), make([]bool, len(fields))
	for i, field := range fields {
		parts[i] = r.Converter(entry[1].Type, field.Type)
	}
	c.row = func(dst *column.Vector, row int, src *column.Vector, at int) error {
		clear(seen)
		span, entries := spanAt(src, at), src.Children[0]
		for item := span.Start(); item < span.End(); item++ {
			held := heldAt(entries, item)
			name := entries.Children[0].Value(held).String()
			i := r.fieldNamed(fields, name)
			switch {
			case i < 0 && entries.Children[1].IsNull(held):
				continue
			case i < 0:
				return noField(name)
			case seen[i]:
				return errKeys
			}
			seen[i] = true
			if misfit := parts[i].write(dst.Children[i], row, entries.Children[1], held); misfit != nil {
				return misfit
			}
		}
		for i, child := range dst.Children {
			if !seen[i] {
				child.SetNull(row)
			}
		}
		return nil
	}
}
