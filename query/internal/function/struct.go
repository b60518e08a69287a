package function

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
)

func recordFunctions() []definition {
	return []definition{
		{"struct_pack", "The struct with some named fields.", "{'a': 1, 'b': 'x'}", "{'a': 1, 'b': x}", structPack},
		{"struct_extract, struct_extract_at", "A field of a struct.", "({'a': 1, 'b': 'x'}).b", "x", structExtract},
		{"struct_concat", "The struct with the fields of several.", "struct_concat({'a': 1}, {'b': 2})", "{'a': 1, 'b': 2}", structConcat},
		{"struct_keys", "The names of a struct's fields.", "struct_keys({'a': 1, 'b': 2})", "[a, b]", structKeys},
		{"struct_values", "A struct's fields as a row.", "struct_values({'a': 1, 'b': 2})[2]", "2", structValues},
		{"struct_contains, struct_has", "Whether a row has a value.", "struct_contains((4, 5), 5)", "true", structSearch(false)},
		{"struct_position, struct_indexof", "Where a row first has a value, or NULL.", "struct_position((4, 5), 5)", "2", structSearch(true)},
		{"map", "The map from a list of keys to a list of values.", "map(['a', 'b'], [1, 2])", "{a=1, b=2}", mapFromLists},
		{"map_from_entries", "The map from a list of structs, each of a key and a value.", "map_from_entries([('a', 1)])", "{a=1}", ofList(mapFromEntries)},
		{"map_extract_value", "The value of a key, or NULL.", "map(['a'], [1])['a']", "1", mapLookUp(func(value column.Type) column.Type { return value }, kernel{compute: func(c *call) error {
			pickElements(c, c.elements().Children[1], findElements(c, mapKeys(c)))
			return nil
		}})},
		{"map_extract, element_at", "A list with the value of a key, or an empty one.", "map_extract(map(['a'], [1]), 'a')", "[1]", mapLookUp(column.List, kernel{compute: listValuesOfKeys})},
		{"map_contains", "Whether a map has a key.", "map_contains(map(['a'], [1]), 'b')", "false", mapLookUp(func(column.Type) column.Type { return column.Boolean }, containing(mapKeys))},
		{"map_concat", "The entries of several maps. A repeated key has its last value.", "map_concat(map(['a'], [1]), map(['a', 'b'], [2, 3]))", "{a=2, b=3}", mapConcat},
		{"map_keys", "The list of a map's keys.", "map_keys(map(['a'], [1]))", "[a]", mapListing(0)},
		{"map_values", "The list of a map's values.", "map_values(map(['a'], [1]))", "[1]", mapListing(1)},
		{"map_entries", "The list of a map's entries.", "map_entries(map(['a'], [1]))", "[{'key': a, 'value': 1}]",
			ofKind(column.KindMap, func(t column.Type) Scalar { return signature(column.List(t.Element()), relabel, t) })},
		{"cardinality", "The number of a map's entries.", "cardinality(map(['a'], [1]))", "1", ofKind(column.KindMap, func(t column.Type) Scalar {
			return signature(column.UBigInt, spanLength, t)
		})},
	}
}

// structPack takes a name and a value for each field.
func structPack(args []Arg, _ Settings) (Scalar, error) {
	if len(args) == 0 || len(args)%2 != 0 {
		return Scalar{}, nil
	}
	var fields column.Schema
	for pair := range slices.Chunk(args, 2) {
		name, ok := pair[0].known()
		if !ok || name.Type.Kind != column.KindVarchar {
			return Scalar{}, errors.New("the name of a field must be constant text")
		}
		if fields.Index(name.Text()) >= 0 {
			return Scalar{}, fmt.Errorf("two fields are called %q", name.Text())
		}
		fields = append(fields, column.Field{Name: name.Text(), Type: pair[1].Type})
	}
	return signature(column.Struct(fields...), kernel{direct: func(c *call, args []*column.Vector) bool {
		c.out.Reset(c.f.Result, c.len)
		for i, child := range c.out.Children {
			child.Alias(args[2*i+1])
		}
		return true
	}}, ownTypes(args)...).seesNulls(), nil
}

// PackRow returns the overload of struct_pack that makes a [column.Row]. It takes the name before each value.
func PackRow(row column.Type) (*Scalar, error) {
	var args []Arg
	for _, field := range row.Children() {
		args = append(args, Arg{Type: column.Varchar, Constant: new(column.NewText(column.Varchar, field.Name))}, Arg{Type: field.Type})
	}
	f, err := Resolve("struct_pack", args, Settings{})
	if err == nil {
		f.Result = row
	}
	return f, err
}

// structExtract resolves the taking of a field, by name or by position from 1. The result is the field's own vector,
// with no copy. It sets Field, by which the optimizer pushes the call down into a scan.
func structExtract(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 2 || args[0].Type.Kind != column.KindStruct {
		return Scalar{}, nil
	}
	key, ok := args[1].known()
	if !ok {
		return Scalar{}, errors.New("the name of the field must be a constant")
	}
	fields := args[0].Type.Children()
	at := fields.Index(key.Text())
	if key.Type.IsInteger() {
		at = int(saturate(key.Wide())) - 1
	}
	if at < 0 || at >= len(fields) {
		return Scalar{}, fmt.Errorf("%s has no field %s", args[0].Type, quote(key))
	}
	f := signature(fields[at].Type, kernel{direct: func(c *call, args []*column.Vector) bool {
		child := args[0].Children[at]
		if child.Form == column.Constant { // the struct's own NULLs need a bit each
			child = child.Flatten(c.temp(0))
		}
		c.out.Alias(child)
		return true
	}}, ownTypes(args)...)
	f.Field = at + 1
	return f, nil
}
