package function

import (
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
)

// This file has the functions that make a changed copy of a document. Like the others they scan text, and build no tree.

// A jsonEdit says what to do at a path: whether to change a value that is there, and whether to add one that is not.
type jsonEdit struct{ changes, adds bool }

// resolver takes a document, a path and a value. Without a value the edit removes.
func (e jsonEdit) resolver(params ...column.Type) resolver {
	return overloads(stateful(column.JSON, func(*call) (kernel, error) {
		var p paths
		return building(func(dst []byte, c *call, row uint16) ([]byte, error) {
			path, err := p.at(c, row)
			var value []byte
			switch {
			case err != nil:
				return dst, err
			case len(c.args) > 2:
				value = c.texts(2).at(row)
			case len(path) == 0:
				c.out.SetNull(int(row))
				return dst, nil
			}
			return e.apply(dst, jsonPath(nil).find(c.texts(0).at(row)), path, value), nil
		}), nil
	}, params...).fallible())
}

// apply appends doc with the edit made. A nil value removes.
func (e jsonEdit) apply(dst, doc []byte, path jsonPath, value []byte) []byte {
	if len(path) == 0 && e.changes {
		return appendMinified(dst, value)
	} else if len(path) == 0 || len(doc) == 0 {
		return appendMinified(dst, doc)
	}
	step, brackets := &path[0], "[]"
	if doc[0] == '{' && step.byKey {
		brackets = "{}"
	} else if doc[0] != '[' || !step.byIndex && !step.atEnd {
		return appendMinified(dst, doc)
	}
	target, start, count := step.follow(doc), len(dst), 0
	for m := new(membersOf(doc, doc[0])); m.next(); count++ {
		switch isTarget := len(m.value) == len(target); {
		case !isTarget:
			dst = appendMinified(appendKey(dst, m.key), m.whole())
		case value != nil || len(path) > 1:
			dst = e.apply(appendKey(dst, m.key), m.whole(), path[1:], value)
		}
	}
	if target == nil && e.adds && (brackets == "{}" || step.atEnd || step.index == count) {
		dst = appendCreated(dst, path, brackets == "{}", value)
	}
	return enclose(dst, start, brackets)
}

// appendCreated adds the member that a path starts with, and all that the rest of the path needs within it.
func appendCreated(dst []byte, path jsonPath, keyed bool, value []byte) []byte {
	for _, step := range path[1:] {
		if !step.byKey && !step.atEnd && step.index != 0 { // a new array has no such element
			return dst
		}
	}
	if dst = append(dst, ','); keyed {
		dst = append(jsonscan.AppendQuoted(dst, []byte(path[0].key)), ':')
	}
	if len(path) == 1 {
		return appendMinified(dst, value)
	}
	brackets := "[]"
	if path[1].byKey {
		brackets = "{}"
	}
	return enclose(appendCreated(dst, path[1:], path[1].byKey, value), len(dst), brackets)
}

// whole returns the current member's value alone.
func (m *members) whole() []byte {
	if m.length == 0 {
		m.length = valueLength(m.value)
	}
	return m.value[:m.length]
}

// appendKey starts a member for enclose. The key is quoted, or nil in an array.
func appendKey(dst, key []byte) []byte {
	if dst = append(dst, ','); key != nil {
		dst = append(append(dst, key...), ':')
	}
	return dst
}

func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }
func isNull(value []byte) bool   { return len(value) > 0 && value[0] == 'n' }

// An objectIndex has the members of an object, and finds them by key. It searches a short one in turn, and sorts a long one.
type objectIndex struct {
	members []objectMember
	sorted  []int32
}

type objectMember struct {
	name       string
	key, value []byte
}

// appendTo appends the current member, in place: a copy would wait for the stores that made it.
func (m *members) appendTo(all []objectMember) []objectMember {
	all = append(all, objectMember{})
	last := &all[len(all)-1]
	last.name, last.key, last.value = unquoted(m.key), m.key, m.whole()
	return all
}

func indexObject(room []objectMember, object []byte) objectIndex {
	const short = 16
	index := objectIndex{members: room[:0]}
	for m := new(membersOf(object, '{')); m.next(); {
		index.members = m.appendTo(index.members)
	}
	if len(index.members) > short {
		all, sorted := slices.Clone(index.members), make([]int32, len(index.members))
		for i := range sorted {
			sorted[i] = int32(i)
		}
		slices.SortStableFunc(sorted, func(a, b int32) int { return compareNames(all[a], all[b]) })
		index.sorted = sorted
	}
	return index
}

func compareNames(a, b objectMember) int { return strings.Compare(a.name, b.name) }

// find returns the first value of a key, or nil.
func (x *objectIndex) find(name string) []byte {
	if x.sorted != nil {
		if at, found := slices.BinarySearchFunc(x.sorted, name, func(i int32, name string) int { return strings.Compare(x.members[i].name, name) }); found {
			return x.members[x.sorted[at]].value
		}
		return nil
	}
	for i := range x.members {
		if x.members[i].name == name {
			return x.members[i].value
		}
	}
	return nil
}

// appendPatched appends the merge patch of RFC 7396, in which null removes a key. If deep, null changes nothing instead.
// Keys that the patch leaves alone come first.
func appendPatched(dst, doc, patch []byte, deep bool) []byte {
	switch {
	case deep && isNull(patch) && doc != nil:
		return appendMinified(dst, doc)
	case !isObject(patch) || deep && !isObject(doc):
		return appendMinified(dst, patch)
	}
	var room [2][4]objectMember
	old, changes, start := indexObject(room[0][:], doc), indexObject(room[1][:], patch), len(dst)
	for _, m := range old.members {
		if change := changes.find(m.name); change == nil || deep && isNull(change) {
			dst = appendMinified(appendKey(dst, m.key), m.value)
		}
	}
	for _, m := range changes.members {
		if !isNull(m.value) {
			dst = appendPatched(appendKey(dst, m.key), old.find(m.name), m.value, deep)
		}
	}
	return enclose(dst, start, "{}")
}

// jsonMerge resolves a function that patches a document with each later one. A NULL patch gives NULL, and a patch of
// NULL gives that patch.
func jsonMerge(deep bool) resolver {
	setup := func(*call) (kernel, error) { //nolint:unparam // every setup has this signature
		var turns [2][]byte
		return building(func(dst []byte, c *call, row uint16) ([]byte, error) {
			var doc []byte
			for arg, v := range c.args {
				switch patch := jsonPath(nil).find(c.texts(arg).at(row)); {
				case v.IsNull(int(row)):
					doc = nil
				case doc == nil:
					doc = patch
				case arg == len(c.args)-1:
					return appendPatched(dst, doc, patch, deep), nil
				default:
					turns[arg%2] = appendPatched(turns[arg%2][:0], doc, patch, deep)
					doc = turns[arg%2]
				}
			}
			if doc == nil {
				c.out.SetNull(int(row))
			}
			return appendMinified(dst, doc), nil
		}), nil
	}
	return func(args []Arg, _ Settings) (Scalar, error) {
		return cheapest(args, []Scalar{stateful(column.JSON, setup, repeated(column.JSON, max(len(args), 2))...).seesNulls()}), nil
	}
}

// A rewriter rearranges the members of each object of a document.
type rewriter struct {
	change func([]objectMember) []objectMember
	stack  []objectMember // the members of the objects that are open
}

func (r *rewriter) append(dst, value []byte) []byte {
	start := len(dst)
	switch {
	case isObject(value):
		outer := len(r.stack)
		for m := new(membersOf(value, '{')); m.next(); {
			r.stack = m.appendTo(r.stack)
		}
		members := r.change(r.stack[outer:])
		for i := range members {
			dst = r.append(appendKey(dst, members[i].key), members[i].value)
		}
		r.stack = r.stack[:outer]
		return enclose(dst, start, "{}")
	case len(value) > 0 && value[0] == '[':
		for m := new(membersOf(value, '[')); m.next(); {
			dst = r.append(append(dst, ','), m.whole())
		}
		return enclose(dst, start, "[]")
	}
	return appendMinified(dst, value)
}

func rewriting(result column.Type, change func([]objectMember) []objectMember) resolver {
	return overloads(stateful(result, func(*call) (kernel, error) {
		r := rewriter{change: change}
		return mapping(func(dst, doc []byte) []byte { return r.append(dst, jsonPath(nil).find(doc)) }), nil
	}, column.JSON))
}

func sortedMembers(members []objectMember) []objectMember {
	slices.SortStableFunc(members, compareNames)
	return members
}

func membersWithValues(members []objectMember) []objectMember {
	return slices.DeleteFunc(members, func(m objectMember) bool { return isNull(m.value) })
}

// appendPretty appends a value with each member on a line of its own, indented by four spaces.
func appendPretty(dst, value []byte, depth, limit int) []byte {
	if len(value) == 0 || value[0]|0x20 != '{' || len(dst) > limit {
		return appendMinified(dst, value)
	}
	newLine := func(dst []byte, depth int) []byte {
		dst = append(dst, '\n')
		for range depth {
			dst = append(dst, "    "...)
		}
		return dst
	}
	separator := value[0]
	for m := new(membersOf(value, value[0])); m.next(); separator = ',' {
		if dst = newLine(append(dst, separator), depth+1); m.object {
			dst = append(append(dst, m.key...), ": "...)
		}
		dst = appendPretty(dst, m.whole(), depth+1, limit)
	}
	if separator != ',' {
		return append(dst, separator, value[0]+2)
	}
	return append(newLine(dst, depth), value[0]+2)
}

// jsonFromEntries resolves the object with a list of keys and values, which may repeat a key as a map cannot.
var jsonFromEntries = ofList(func(list column.Type) Scalar {
	if entry := list.Element(); entry.Kind != column.KindStruct || len(entry.Children()) != 2 {
		return Scalar{}
	}
	value := entryPart(list, 1)
	f := stateful(column.JSON, func(c *call) (kernel, error) {
		write := jsonWriter(c, value)
		return building(func(dst []byte, c *call, row uint16) ([]byte, error) {
			start, entries := len(dst), c.elements()
			for list, at := c.list(row), c.list(row).Start(); at < list.End(); at++ {
				entry := at
				if entries.Form == column.Constant {
					entry = 0
				}
				if entries.IsNull(at) || entries.Children[0].IsNull(entry) {
					return dst, errors.New("a key is NULL")
				}
				dst = append(jsonscan.AppendQuoted(append(dst, ','), entries.Children[0].Bytes(entry)), ':')
				dst = write(dst, entries.Children[1], entry)
			}
			return enclose(dst, start, "{}"), nil
		}), nil
	}, column.List(column.Row(column.Varchar, value))).fallible()
	f.ReadsEnv = hasZone(value)
	return f
})
