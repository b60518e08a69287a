package function

import (
	"strconv"

	"github.com/cairn/cairn/column"
)

// jsonNode is a row of json_each or json_tree.
var jsonNode = column.Struct(
	column.Field{Name: "key", Type: column.Varchar}, column.Field{Name: "value", Type: column.JSON}, column.Field{Name: "type", Type: column.Varchar},
	column.Field{Name: "atom", Type: column.JSON}, column.Field{Name: "id", Type: column.UBigInt}, column.Field{Name: "parent", Type: column.UBigInt},
	column.Field{Name: "fullkey", Type: column.Varchar}, column.Field{Name: "path", Type: column.Varchar},
)

// The positions of its fields.
const (
	nodeKey = iota
	nodeValue
	nodeType
	nodeAtom
	nodeID
	nodeParent
	nodeFullKey
	nodePath
)

// JSONNodes returns the function that lists the rows of json_each or, if recursive, of json_tree, for a document and a path.
func JSONNodes(name string, recursive bool) *Scalar {
	f := stateful(column.List(jsonNode), func(*call) (kernel, error) {
		var p paths
		w := jsonWalker{recursive: recursive}
		return perRow(func(c *call, row uint16) (column.Span, error) {
			path, err := p.at(c, row)
			if err != nil {
				return 0, err
			}
			w.call, w.nodes, w.fullKey = c, c.out.Children[0], append(w.fullKey[:0], c.texts(1).at(row)...)
			first, doc := w.nodes.Len, jsonPath(nil).find(c.texts(0).at(row))
			if value := path.find(doc); len(value) > 0 {
				// A part of a slice has as much less capacity as it starts later.
				err = w.start(value, tokensIn(doc[:cap(doc)-cap(value)]))
			}
			return column.NewSpan(first, w.nodes.Len-first), err
		}), nil
	}, column.JSON, column.Varchar).fallible()
	f.Name = name
	return &f
}

// tokensIn counts the keys and values that start in some text. That number before a value is its id.
func tokensIn(text []byte) (count int64) {
	for text = skipSpace(text); len(text) > 0; text = skipSpace(text) {
		switch text[0] {
		case '{', '[':
			count++
			fallthrough
		case '}', ']', ',', ':':
			text = text[1:]
		default:
			count, text = count+1, text[valueLength(text):]
		}
	}
	return count
}

type jsonWalker struct {
	call      *call
	nodes     *column.Vector
	recursive bool
	fullKey   []byte
}

const noParent = -1

func (w *jsonWalker) start(value []byte, id int64) error {
	if w.recursive || value[0]|0x20 != '{' {
		w.add(value, id, noParent, len(w.fullKey))
		w.nodes.Children[nodeKey].SetNull(w.nodes.Len - 1)
	}
	_, err := w.descend(value, id)
	return err
}

// descend adds the members of a value, and returns the id that follows it.
func (w *jsonWalker) descend(value []byte, id int64) (next int64, err error) {
	next, parent, pathLength := id+1, id, len(w.fullKey)
	if !w.recursive {
		parent = noParent
	}
	for m, index := membersOf(value, value[0]), int64(0); value[0]|0x20 == '{' && err == nil && m.next(); index++ {
		var key []byte
		if m.object {
			w.fullKey = appendUnquoted(append(w.fullKey, '.'), m.key)
			key, next = w.fullKey[pathLength+1:], next+1
		} else {
			w.fullKey = append(strconv.AppendInt(append(w.fullKey, '['), index, 10), ']')
			key = w.fullKey[pathLength+1 : len(w.fullKey)-1]
		}
		member := m.whole()
		w.add(member, next, parent, pathLength)
		w.nodes.Children[nodeKey].SetBytes(w.nodes.Len-1, key)
		if err = w.call.reserve(w.nodes.Footprint()); err == nil && w.recursive {
			next, err = w.descend(member, next)
		} else {
			next += tokensIn(member)
		}
		w.fullKey = w.fullKey[:pathLength]
	}
	return next, err
}

// add appends a row, but for its key. The first bytes of fullKey are the path of its parent.
func (w *jsonWalker) add(value []byte, id, parent int64, pathLength int) {
	row, fields := w.nodes.Len, w.nodes.Children
	w.nodes.Resize(row + 1)
	fields[nodeValue].SetAppended(row, appendMinified(fields[nodeValue].Heap, value))
	fields[nodeType].SetAppended(row, append(fields[nodeType].Heap, jsonKind(value)...))
	if value[0]|0x20 == '{' || isNull(value) {
		fields[nodeAtom].SetNull(row)
	} else {
		fields[nodeAtom].SetBytes(row, fields[nodeValue].Bytes(row))
	}
	column.Values[column.Int128](fields[nodeID])[row] = column.Int128From(id)
	column.Values[column.Int128](fields[nodeParent])[row] = column.Int128From(parent)
	if parent == noParent {
		fields[nodeParent].SetNull(row)
	}
	fields[nodeFullKey].SetBytes(row, w.fullKey)
	fields[nodePath].SetBytes(row, w.fullKey[:pathLength])
}
