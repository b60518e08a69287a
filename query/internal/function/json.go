package function

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
)

// jsonFunctions defines the functions on JSON, which is held as validated text. They scan that text, and build no tree.
func jsonFunctions() []definition {
	edited := []column.Type{column.JSON, column.Varchar, column.JSON}
	return []definition{
		{"->, json_extract, json_extract_path", "The JSON at a key, an index from 0, a pointer (/a/0) or a path ($.a[0]). A path with *, or a list of paths, gives a list.",
			`'{"a": [1, "x"]}' -> '$.a[1]'`, `"x"`, valueAtPath(column.JSON, func(out *column.Vector, row int, value []byte) {
				out.SetAppended(row, appendMinified(out.Heap, value))
			})},
		{"->>, json_extract_string, json_extract_path_text", "Like ->, but gives text, with strings unquoted and null as NULL.",
			`'{"a": "x"}' ->> 'a'`, "x", valueAtPath(column.Varchar, func(out *column.Vector, row int, value []byte) {
				if value[0] == 'n' {
					out.SetNull(row)
				} else {
					out.SetAppended(row, appendJSONText(out.Heap, value))
				}
			})},
		{"json_value", "Like ->, but gives text, and NULL for an array, an object or null. A string keeps its quotes.",
			`json_value('{"a": "x"}', 'a')`, `"x"`, atPath(column.Varchar, func(out *column.Vector, row int, value []byte) {
				if value[0] == 'n' || value[0] == '[' || value[0] == '{' {
					out.SetNull(row)
				} else {
					out.SetAppended(row, appendMinified(out.Heap, value))
				}
			})},
		{"json_contains", "Whether a document, or a value at any depth in it, has all that another has.", `json_contains('{"a": [1, 2]}', '[2]')`, "true",
			overloads(signature(column.Boolean, perRow(func(c *call, row uint16) (int64, error) {
				return column.NewBool(containsJSON(skipSpace(c.texts(0).at(row)), skipSpace(c.texts(1).at(row)))).Int(), nil
			}), column.JSON, column.JSON))},
		{"json_type", "The type of a document, or of the value at a path.", `json_type('[1]')`, "ARRAY", atPath(column.Varchar, func(out *column.Vector, row int, value []byte) {
			out.SetAppended(row, append(out.Heap, jsonKind(value)...))
		})},
		{"json_array_length", "The number of elements of an array, or 0.", `json_array_length('[1, [2, 3]]')`, "2", atPath(column.UBigInt, func(out *column.Vector, row int, value []byte) {
			column.Values[column.Int128](out)[row] = column.Int128From(int64(membersOf(value, '[').count()))
		})},
		{"json_keys", "The keys of an object.", `json_keys('{"a": 1, "b": 2}')`, "[a, b]", atPath(column.List(column.Varchar), func(out *column.Vector, row int, value []byte) {
			keys := out.Children[0]
			first := keys.Len
			for m := new(membersOf(value, '{')); m.next(); {
				keys.Resize(keys.Len + 1)
				keys.SetAppended(keys.Len-1, appendUnquoted(keys.Heap, m.key))
			}
			column.Values[column.Span](out)[row] = column.NewSpan(first, keys.Len-first)
		})},
		{"json_exists", "Whether a document has a value at a path.", `json_exists('{"a": null}', 'a')`, "true", overloads(
			stateful(column.Boolean, setUpJSONExists, column.JSON, column.Varchar).fallible())},
		{"json_valid", "Whether text is JSON.", `json_valid('{a}')`, "false", overloads(jsonValid)},
		{"json", "Parses JSON, and drops its spaces.", `json(' [1, 2] ')`, "[1,2]", overloads(signature(column.JSON, mapping(appendMinified), column.JSON))},
		{"to_json, json_quote, row_to_json, array_to_json", "Any value as JSON.", `to_json({'a': [1, 2]})`, `{"a":[1,2]}`, func(args []Arg, _ Settings) (Scalar, error) {
			if len(args) != 1 {
				return Scalar{}, nil
			}
			f := castToJSON(args[0].Type)
			f.Params, f.Result = ownTypes(args), column.JSON
			return f, nil
		}},
		{"json_array", "The array of the arguments.", `json_array(1, 'a', NULL)`, `[1,"a",null]`, jsonContainer("[]")},
		{"json_object", "The object with some keys and values.", `json_object('a', 1)`, `{"a":1}`, jsonContainer("{}")},
		{"json_from_entries", "The object from a list of structs, each of a key and a value.", `json_from_entries([('a', 1)])`, `{"a":1}`, jsonFromEntries},
		{"json_set", "A document with a value at a path.", `json_set('{"a": 1}', '$.b', '[2]')`, `{"a":1,"b":[2]}`, jsonEdit{changes: true, adds: true}.resolver(edited...)},
		{"json_insert", "Like json_set, but it leaves a value that is there. [#] is the end of an array.", `json_insert('[1]', '$[#]', '2')`, "[1,2]", jsonEdit{adds: true}.resolver(edited...)},
		{"json_replace", "Like json_set, but it adds nothing.", `json_replace('[1]', '$[0]', '2')`, "[2]", jsonEdit{changes: true}.resolver(edited...)},
		{"json_remove", "A document without the value at a path.", `json_remove('[1, 2]', '$[0]')`, "[2]", jsonEdit{changes: true}.resolver(edited[:2]...)},
		{"json_merge_patch", "A document with merge patches (RFC 7396) applied, in which null removes a key.", `json_merge_patch('{"a": 1}', '{"a": null, "b": 2}')`, `{"b":2}`, jsonMerge(false)},
		{"json_deep_merge", "The same, but null changes nothing.", `json_deep_merge('{"a": 1}', '{"a": null, "b": 2}')`, `{"a":1,"b":2}`, jsonMerge(true)},
		{"json_normalize", "A document with its keys sorted.", `json_normalize('{"b": 1, "a": 2}')`, `{"a":2,"b":1}`, rewriting(column.Varchar, sortedMembers)},
		{"json_strip_nulls", "A document without the keys that have null.", `json_strip_nulls('{"a": null, "b": [null]}')`, `{"b":[null]}`, rewriting(column.JSON, membersWithValues)},
		{"json_pretty", "A document with a line for each member.", `length(json_pretty('[1]'))`, "9", overloads(signature(column.Varchar, mapping(func(dst, doc []byte) []byte {
			return appendPretty(dst, jsonPath(nil).find(doc), 0, len(dst)+column.MaxValueBytes)
		}), column.JSON))},
		{"json_structure", "The types in a document, as json_transform takes them.", `json_structure('{"a": [1, 2.5]}')`, `{"a":["DOUBLE"]}`, jsonStructure},
	}
}

func appendJSONText(dst, value []byte) []byte {
	if value[0] == '"' {
		return appendUnquoted(dst, value)
	}
	return appendMinified(dst, value)
}

func hasWildcard(path jsonPath) bool {
	return slices.ContainsFunc(path, func(s pathStep) bool { return s.all })
}

// paths gives the path of each row, from the second argument if there is one.
type paths struct {
	latest lastParsed[jsonPath]
	index  [1]pathStep
	// wild allows wildcards.
	wild bool
}

func (p *paths) at(c *call, row uint16) (jsonPath, error) {
	switch {
	case len(c.args) == 1:
		return nil, nil
	case c.args[1].Type.Kind != column.KindVarchar:
		p.index[0] = pathStep{index: int(c.ints(1)[row]), byIndex: true}
		return p.index[:], nil
	case p.latest.valid && c.fixed.has(1):
		return p.latest.value, nil
	}
	return p.latest.get(c.texts(1).at(row), func(text string) (jsonPath, error) {
		path, err := parseJSONPath(text)
		if !p.wild && hasWildcard(path) {
			err = errors.New("a JSON path with * must be a constant, and can only be read")
		}
		return path, err
	})
}

// atPath resolves a function of the value at a path in a document. Where there is none it gives NULL.
func atPath(result column.Type, write func(out *column.Vector, row int, value []byte)) resolver {
	setup := func(c *call) (kernel, error) {
		p := paths{wild: !c.f.Result.Equal(result)}
		return kernel{compute: func(c *call) error {
			docs := c.texts(0)
			for _, i := range c.rows {
				path, err := p.at(c, i)
				if err != nil {
					return c.explain(i, err)
				}
				if p.wild {
					writeMatches(c.out, int(i), path, docs.at(i), write)
				} else if value := path.find(docs.at(i)); len(value) > 0 {
					write(c.out, int(i), value)
				} else {
					c.out.SetNull(int(i))
				}
			}
			return nil
		}}.interruptible(), nil
	}
	resolve := overloads(
		stateful(result, setup, column.JSON),
		stateful(result, setup, column.JSON, column.Varchar).fallible(),
		stateful(result, setup, column.JSON, column.BigInt),
	)
	return func(args []Arg, settings Settings) (Scalar, error) {
		if len(args) == 2 && args[1].Type.Kind == column.KindList {
			return atEachPath(args, result, write)
		}
		f, err := resolve(args, settings)
		if f.Fallible && args[1].Constant != nil {
			var path jsonPath
			if path, err = parseJSONPath(args[1].Constant.Text()); hasWildcard(path) {
				f.Result = column.List(result)
			} else { // a wildcard gives an empty list where a NULL document gives NULL
				f.Path, _ = keyPathOf(path)
			}
			f.Fallible = false
		}
		return f, err
	}
}

// valueAtPath is atPath for a function that gives the value itself, as JSON or as text.
func valueAtPath(result column.Type, write func(out *column.Vector, row int, value []byte)) resolver {
	resolve := atPath(result, write)
	return func(args []Arg, settings Settings) (Scalar, error) {
		f, err := resolve(args, settings)
		if err != nil || f.Path == (column.JSONPath{}) {
			return f, err
		}
		path, _ := parseJSONPath(args[1].Constant.Text()) // it has been parsed once
		if _, f.GivesValue = keyPathOf(path); f.GivesValue {
			setup := f.setup
			f.setup = func(c *call) (kernel, error) {
				k, err := setup(c)
				k.direct = passingNumbers(path, write)
				return k, err
			}
		}
		return f, nil
	}
}

// atEachPath is atPath for a constant list of paths.
func atEachPath(args []Arg, result column.Type, write func(out *column.Vector, row int, value []byte)) (Scalar, error) {
	if args[1].Constant == nil {
		return Scalar{}, errors.New("a list of paths must be a constant")
	}
	var all []jsonPath
	for _, text := range args[1].Constant.Items() {
		path, err := parseJSONPath(text.Text())
		if text.Type.IsInteger() {
			path = jsonPath{{index: int(saturate(text.Wide())), byIndex: true}}
		}
		if err == nil && (text.IsNull() || hasWildcard(path)) {
			err = errors.New("a path in a list cannot be NULL, or have *")
		}
		if err != nil {
			return Scalar{}, err
		}
		all = append(all, path)
	}
	return cheapest(args, []Scalar{signature(column.List(result), perRow(func(c *call, row uint16) (column.Span, error) {
		elements := c.out.Children[0]
		first := elements.Len
		elements.Resize(first + len(all))
		for i, path := range all {
			if value := path.find(c.texts(0).at(row)); len(value) > 0 {
				write(elements, first+i, value)
			} else {
				elements.SetNull(first + i)
			}
		}
		return column.NewSpan(first, len(all)), c.reserve(elements.Footprint())
	}), column.JSON, args[1].Type)}), nil
}

func writeMatches(out *column.Vector, row int, path jsonPath, doc []byte, write func(*column.Vector, int, []byte)) {
	elements := out.Children[0]
	first := elements.Len
	path.each(doc, func(value []byte) {
		if len(value) > 0 {
			elements.Resize(elements.Len + 1)
			write(elements, elements.Len-1, value)
		}
	})
	column.Values[column.Span](out)[row] = column.NewSpan(first, elements.Len-first)
}

func setUpJSONExists(*call) (kernel, error) {
	var p paths
	return perRow(func(c *call, row uint16) (int64, error) {
		path, err := p.at(c, row)
		return column.NewBool(path.find(c.texts(0).at(row)) != nil).Int(), err
	}), nil
}

var jsonValid = stateful(column.Boolean, func(*call) (kernel, error) {
	var checker jsonscan.Checker
	return kernel{test: func(c *call, keep bitmap.Mask) error {
		in := c.texts(0)
		for _, i := range c.rows {
			keepIf(keep, i, checker.Valid(in.at(i)))
		}
		return nil
	}}.interruptible(), nil
}, column.Varchar)
