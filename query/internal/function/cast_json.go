package function

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

func castFromJSON(to column.Type) Scalar {
	f := stateful(to, func(c *call) (kernel, error) {
		parse := column.ParserFor(to, c.zone())
		var text []byte
		return kernel{compute: func(c *call) error {
			for _, i := range c.rows {
				value := jsonPath(nil).find(c.texts(0).at(i))
				if len(value) > 0 && value[0] != 'n' && !to.IsNested() && !convertsJSONValue(value, to) {
					if text = appendJSONText(text[:0], value); parse(c.out, int(i), text) {
						continue
					}
				}
				v, err := readJSON(c, to, value)
				if err != nil {
					return c.reject(i, err)
				}
				c.out.SetValue(int(i), v)
			}
			return nil
		}}.interruptible(), nil
	}).fallible()
	f.ReadsEnv = hasZone(to)
	return f
}

// convertsJSONValue reports whether a cast takes a JSON number or boolean as such, since its text would give another result.
func convertsJSONValue(value []byte, to column.Type) bool {
	switch value[0] {
	case '"', '[', '{':
		return false
	case 't', 'f':
		return to.IsNumeric()
	}
	// Longer numbers go by their text, since a DOUBLE would change their digits.
	const safeLength = 16
	return to.Kind == column.KindBoolean || to.IsInteger() && len(value) <= safeLength && bytes.IndexByte(value, '.') >= 0
}

// readJSON converts the value that doc starts with. A missing one is NULL. For TRY_CAST it never fails,
// but gives NULL for the innermost part that does not fit.
func readJSON(c *call, t column.Type, doc []byte) (v column.Value, err error) {
	doc = skipSpace(doc)
	switch value := doc[:valueLength(doc)]; {
	case len(value) == 0 || value[0] == 'n':
		return column.NullOf(t), nil
	case t.Kind == column.KindJSON:
		return column.NewText(t, string(appendMinified(nil, value))), nil
	case !t.IsNested():
		v, err = readJSONScalar(c, t, value)
	case t.Kind == column.KindList && value[0] == '[':
		v, err = readJSONList(c, t, value)
	case t.Kind == column.KindMap && value[0] == '{':
		v, err = readJSONMap(c, t, value)
	case t.Kind == column.KindStruct && value[0] == '{':
		v, err = readJSONStruct(c, t, value)
	default:
		err = errInvalid
	}
	if err != nil && c.f.Op == OpTryCast {
		return column.NullOf(t), nil
	}
	return v, err
}

func readJSONScalar(c *call, t column.Type, value []byte) (v column.Value, err error) {
	switch {
	case !convertsJSONValue(value, t):
		v, err = column.ParseValue(t, string(appendJSONText(nil, value)), c.zone())
	case value[0] == 't' || value[0] == 'f':
		v, err = CastValue(column.NewBool(value[0] == 't'), t, nil)
	default:
		if v, err = column.ParseValue(column.Double, string(value), nil); err == nil {
			v, err = CastValue(v, t, nil)
		}
	}
	if err != nil {
		return v, errInvalid
	}
	return v, nil
}

func readJSONList(c *call, t column.Type, array []byte) (column.Value, error) {
	var items []column.Value
	for m := new(membersOf(array, '[')); m.next(); {
		item, err := readJSON(c, t.Element(), m.value)
		if err != nil {
			return item, err
		}
		items = append(items, item)
	}
	if !t.AllowsLength(len(items)) {
		return column.Value{}, fmt.Errorf("its length is %d", len(items))
	}
	return column.NewNested(t, items), nil
}

func readJSONMap(c *call, t column.Type, object []byte) (column.Value, error) {
	var entries, keys []column.Value
	for m := new(membersOf(object, '{')); m.next(); {
		key, err := readJSON(c, entryPart(t, 0), m.key)
		if err != nil || key.IsNull() {
			return key, fmt.Errorf("the key %s is no %s", quoteKey(m.key), entryPart(t, 0))
		}
		value, err := readJSON(c, entryPart(t, 1), m.value)
		if err != nil {
			return value, err
		}
		entries, keys = append(entries, column.NewNested(t.Element(), []column.Value{key, value})), append(keys, key)
	}
	if !column.MapKeyChecker(entryPart(t, 0))(column.VectorOf(entryPart(t, 0), keys...), column.NewSpan(0, len(keys))) {
		return column.Value{}, errors.New("a key is repeated")
	}
	return column.NewNested(t, entries), nil
}

// readJSONStruct wants each field once and no other key. TRY_CAST takes the first of each that is there.
func readJSONStruct(c *call, t column.Type, object []byte) (_ column.Value, err error) {
	fields, strict := t.Children(), c.f.Op != OpTryCast
	items, seen := make([]column.Value, len(fields)), make([]bool, len(fields))
	for m := new(membersOf(object, '{')); m.next() && err == nil; {
		switch i := slices.IndexFunc(fields, func(f column.Field) bool { return jsonscan.Spells(m.key, f.Name) }); {
		case i >= 0 && !seen[i]:
			items[i], err = readJSON(c, fields[i].Type, m.value)
			seen[i] = true
		case strict && i >= 0:
			err = fmt.Errorf("the key %s is repeated", quoteKey(m.key))
		case strict:
			err = fmt.Errorf("there is no field for the key %s; TRY_CAST leaves it out", quoteKey(m.key))
		}
	}
	for i, field := range fields {
		if seen[i] {
			continue
		}
		items[i] = column.NullOf(field.Type)
		if strict && err == nil {
			err = fmt.Errorf("the key %s is missing; TRY_CAST takes it for NULL", textform.QuoteText(field.Name))
		}
	}
	return column.NewNested(t, items), err
}

func quoteKey(key []byte) string { return textform.QuoteText(string(appendJSONText(nil, key))) }
