package function

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/column"
)

func mapFromLists(args []Arg, _ Settings) (Scalar, error) {
	if len(args) == 0 {
		empty := column.NewNested(column.Map(column.Null, column.Null), nil)
		return signature(empty.Type, giving(func(*call) column.Value { return empty })), nil
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.Type.Kind == column.KindNull {
			args[i].Type = column.List(arg.Type)
		}
	}
	if len(args) != 2 || args[0].Type.Kind != column.KindList || args[1].Type.Kind != column.KindList {
		return Scalar{}, nil
	}
	t := column.Map(args[0].Type.Element(), args[1].Type.Element())
	return stateful(t, zipping, ownTypes(args)...).fallible(), nil
}

// mapFromEntries is the overload of map_from_entries for a list of two-field structs. A map has the same layout, so the
// work is to check the keys: a list must have as many distinct keys, none NULL, as entries.
func mapFromEntries(list column.Type) Scalar {
	if list.Element().Kind == column.KindNull {
		list = column.List(column.Row(column.Null, column.Null))
	}
	if list.Element().Kind != column.KindStruct || len(list.Element().Children()) != 2 {
		return Scalar{}
	}
	return stateful(column.Map(entryPart(list, 0), entryPart(list, 1)), func(*call) (kernel, error) {
		var it items
		var picked picker
		var keys column.Vector
		return flatEntries(kernel{compute: func(c *call) error {
			entries := c.elements()
			keys.Alias(c.args[0])
			keys.Children = entries.Children[:1]
			it.open(c, &keys)
			picked.reset()
			for _, row := range c.rows {
				entriesOfRow := c.list(row)
				it.load(entriesOfRow)
				if min(len(it.distinct()), presentIn(entriesOfRow, entries)) != entriesOfRow.Len() {
					return c.explain(row, errors.New("a key is NULL or repeated"))
				}
				picked.addSpan(entriesOfRow)
				if err := picked.endList(c, row); err != nil {
					return err
				}
			}
			out := c.out.Children[0]
			out.Reset(c.f.Result.Element(), len(picked.positions))
			column.Gather(out.Children[0], it.of, picked.positions)
			column.Gather(out.Children[1], entries.Children[1], picked.positions)
			return nil
		}}), nil
	}, list).fallible()
}

// entryPart returns the type of a map's keys, for 0, or of its values, for 1.
func entryPart(t column.Type, part int) column.Type { return t.Element().Children()[part].Type }

func mapKeys(c *call) *column.Vector { return c.elements().Children[0] }

func listValuesOfKeys(c *call) error {
	out, found := column.Values[column.Span](c.out), findElements(c, mapKeys(c))
	for _, row := range c.rows {
		out[row] = 0
		if found[row] >= 0 {
			out[row] = column.NewSpan(int(found[row]), 1)
		}
	}
	c.out.Children = c.elements().Children[1:]
	return nil
}

// flatEntries wraps a kernel on maps, so that it sees a key and a value for each entry.
func flatEntries(k kernel) kernel {
	return kernel{compute: func(c *call) error {
		if c.elements().Form == column.Constant {
			maps := c.temp(2)
			maps.Alias(c.args[0])
			c.elements().Flatten(c.temp(3))
			maps.Children, c.args[0] = c.scratch[3:4], maps
		}
		return k.compute(c)
	}}
}

// mapLookUp resolves a function of a map and a key, given its type for that of the values.
func mapLookUp(result func(value column.Type) column.Type, k kernel) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) == 2 && args[0].Type.Kind == column.KindNull {
			args = []Arg{{Type: column.Map(column.Null, column.Null)}, args[1]}
		}
		if len(args) != 2 || args[0].Type.Kind != column.KindMap {
			return Scalar{}, nil
		}
		key, err := CommonType([]Arg{{Type: entryPart(args[0].Type, 0)}, args[1]})
		t := column.Map(key, entryPart(args[0].Type, 1))
		return signature(result(entryPart(t, 1)), flatEntries(k), t, key), err
	}
}

func mapListing(part int) resolver {
	return ofKind(column.KindMap, func(t column.Type) Scalar {
		return signature(column.List(entryPart(t, part)), flatEntries(kernel{compute: func(c *call) error {
			copy(column.Values[column.Span](c.out), column.Values[column.Span](c.args[0]))
			c.out.Children = c.elements().Children[part : part+1]
			return nil
		}}), t)
	})
}

// zipping makes maps of a list of keys and a list of values.
func zipping(*call) (kernel, error) {
	var it items
	var keys, values picker
	each := eachList(&it, func(c *call, row uint16) error {
		list, paired := c.list(row), column.Values[column.Span](c.args[1])[row]
		if list.Len() != paired.Len() || len(it.distinct()) != list.Len() {
			return errors.New("a map needs one key for each value, none of them NULL or repeated")
		}
		keys.addSpan(list)
		values.addSpan(paired)
		return keys.endList(c, row)
	})
	return kernel{compute: func(c *call) error {
		keys.reset()
		values.reset()
		err := each.compute(c)
		entries := c.out.Children[0]
		entries.Reset(c.f.Result.Element(), len(keys.positions))
		column.Gather(entries.Children[0], it.of, keys.positions)
		column.Gather(entries.Children[1], c.args[1].Children[0], values.positions)
		return err
	}}, nil
}

// SortKeys returns the function that puts the entries of the maps in a value in the order of their keys.
func SortKeys(t column.Type) *Scalar {
	f := signature(t, kernel{compute: func(c *call) error {
		for _, i := range c.rows {
			c.out.SetValue(int(i), withSortedKeys(c.args[0].Value(int(i))))
		}
		return nil
	}}, t)
	f.Name = "sort_keys"
	return &f
}

func withSortedKeys(v column.Value) column.Value {
	if v.IsNull() || !v.Type.IsNested() {
		return v
	}
	items := slices.Clone(v.Items())
	for i, item := range items {
		items[i] = withSortedKeys(item)
	}
	if v.Type.Kind == column.KindMap {
		slices.SortFunc(items, column.Compare)
	}
	return column.NewNested(v.Type, items)
}
