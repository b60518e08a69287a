package column

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/textform"
)

// This file stores trees of plain Go values, as the database/sql driver gives them and as JSON decodes.

// StoreGo is [Value.Store] for what [Value.Go] returned. Since that has lost the SQL type, text also goes
// into the numbers, times and UUIDs that it spells, and bytes into a map, struct or slice as JSON.
func StoreGo(target, src any) error {
	dst, err := pointee(target)
	if err != nil {
		return err
	}
	return storeTree(dst, src, false)
}

func storeJSON(dst reflect.Value, document []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil || !json.Valid(document) {
		return fmt.Errorf("cannot store %s in the Go type %s: it is not valid JSON", textform.QuoteText(string(document)), dst.Type())
	}
	return storeTree(dst, withFloats(tree), true)
}

// withFloats makes each number a float64, as encoding/json does, unless that would change its digits.
func withFloats(tree any) any {
	switch tree := tree.(type) {
	case []any:
		for i, item := range tree {
			tree[i] = withFloats(item)
		}
	case map[string]any:
		for key, item := range tree {
			tree[key] = withFloats(item)
		}
	case json.Number:
		if f, err := tree.Float64(); err == nil && significant(string(tree)) == significant(strconv.FormatFloat(f, 'e', -1, 64)) && (f < 1<<53 && f > -1<<53 || strings.ContainsAny(string(tree), ".eE")) {
			return f
		}
	}
	return tree
}

// significant returns the digits of a number from the first to the last that is not zero.
func significant(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}

// takesDocument reports whether a JSON value is to be decoded for a Go type, rather than stored as its text.
func takesDocument(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.String, reflect.Interface:
		return false
	case reflect.Slice, reflect.Array:
		return t.Elem().Kind() != reflect.Uint8
	}
	return true
}

// storeTree stores a tree of plain Go values in dst, part by part. inJSON says that the tree was decoded from JSON.
func storeTree(dst reflect.Value, src any, inJSON bool) error {
	t := dst.Type()
	switch target := dst.Addr().Interface().(type) {
	case *any:
		*target = src
		return nil
	case *json.RawMessage:
		if inJSON {
			var err error
			*target, err = json.Marshal(src)
			return err
		}
	case scanner:
		if src != nil && gostruct.IsSQLNull(t) {
			dst.Field(1).SetBool(true)
			return storeTree(dst.Field(0), src, inJSON)
		}
		return target.Scan(src)
	}
	if src != nil && t.Kind() == reflect.Pointer {
		dst.Set(reflect.New(t.Elem()))
		return storeTree(dst.Elem(), src, inJSON)
	}
	switch src := src.(type) {
	case []any:
		return storeItems(dst, src, inJSON)
	case map[string]any:
		return storeMembers(dst, src, inJSON)
	case map[any]any:
		return storeMembers(dst, src, inJSON)
	case []byte:
		if takesDocument(t) {
			return storeJSON(dst, src)
		}
	case json.Number:
		return storeText(dst, string(src), inJSON)
	case string:
		return storeText(dst, src, inJSON)
	}
	v, err := ValueOf(src)
	if err != nil {
		return err
	}
	return v.store(dst)
}

// storeText reads text as the type that dst stands for. In JSON, bytes are spelled too.
func storeText(dst reflect.Value, text string, inJSON bool) error {
	v := NewText(Varchar, text)
	t, _ := TypeOf(dst.Type())
	switch _, fraction, isDecimal := strings.Cut(text, "."); {
	case dst.Kind() == reflect.String, t.Kind == KindNull, t.IsNested(), t.Class() == ClassBytes && !inJSON:
		return v.store(dst)
	case t.IsInteger() && strings.ContainsAny(text, "eE"):
		t = Double
	case t.IsInteger() && isDecimal: // so that a fraction is refused, and not rounded
		t = Decimal(MaxPrecision, min(len(fraction), MaxPrecision))
	case t.Class() == ClassFloat:
		t = Double
	case t.Kind == KindTimestampTZ:
		if m, ok := ParseMoment([]byte(text)); ok && m.Infinite == 0 {
			dst.Set(reflect.ValueOf(m.goTime()))
			return nil
		}
	}
	parsed, err := ParseValue(t, text, nil)
	if err != nil {
		return v.store(dst)
	}
	return parsed.store(dst)
}

func errTree(what string, dst reflect.Value) error {
	return fmt.Errorf("cannot store %s in the Go type %s", what, dst.Type())
}

func storeItems(dst reflect.Value, items []any, inJSON bool) (err error) {
	switch {
	case dst.Kind() == reflect.Slice:
		dst.Set(reflect.MakeSlice(dst.Type(), len(items), len(items)))
	case dst.Kind() != reflect.Array || dst.Len() != len(items):
		return errTree(fmt.Sprintf("a list of %d", len(items)), dst)
	}
	for i := 0; i < len(items) && err == nil; i++ {
		err = storeTree(dst.Index(i), items[i], inJSON)
	}
	return err
}

// storeMembers stores the members of an object as the entries of a Go map, or as the fields of a struct.
func storeMembers[K comparable](dst reflect.Value, members map[K]any, inJSON bool) error {
	t := dst.Type()
	switch {
	case t.Kind() == reflect.Map:
		dst.Set(reflect.MakeMapWithSize(t, len(members)))
		for name, member := range members {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			if err := errors.Join(storeTree(key, name, inJSON), storeTree(value, member, inJSON)); err != nil {
				return err
			}
			dst.SetMapIndex(key, value)
		}
		return nil
	case !gostruct.IsRecord(t):
		return errTree("a struct or map", dst)
	}
	dst.SetZero()
	for name, member := range members {
		field, err := fieldFor(dst, fmt.Sprint(name))
		if err == nil {
			err = storeTree(field, member, inJSON)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
