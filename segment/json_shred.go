package segment

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/resource"
)

// This file takes documents apart; json.go draws the result.

const (
	// leastShreddedRows pay for the symbol tables and streams that each field has.
	leastShreddedRows = 1024
	// A key is frequent if one in frequentShare of jsonSample documents has it. Rarer ones would make more shapes than they save bytes.
	jsonSample, frequentShare = 512, 64
	maxJSONDepth              = 16
	// mostSuccessors bounds the guesses at a document's next step, each of which costs a comparison.
	mostSuccessors = 12
)

// A keyNode is a path while documents are shredded.
type keyNode struct {
	id       int
	parent   *keyNode
	key      string
	children map[string]*keyNode
	seen     int // in the sample
	lastRow  int // that had the key, plus one
	fields   [leafKinds]*fieldBuilder
	// runs counts those of rare keys in the object of the row runsRow.
	runs, runsRow int
}

// count adds the keys of the object that starts at a position to the tree, and returns where it ends.
func (n *keyNode) count(doc []byte, at, depth int) int {
	var lexer jsonscan.Lexer
	return lexer.Items(doc, at, func(name []byte, at int) int {
		child := n.children[string(name)]
		if child == nil {
			if n.children == nil {
				n.children = map[string]*keyNode{}
			}
			child = &keyNode{parent: n, key: string(name)}
			n.children[child.key] = child
		}
		if child.seen++; jsonscan.Peek(doc, at) == '{' && depth < maxJSONDepth {
			return child.count(doc, at, depth+1)
		}
		end, _ := jsonscan.Extent(doc, at)
		return end
	})
}

// frequentPaths returns the root and the paths that are frequent in a sample, parents first, and how many sampled documents have any.
func frequentPaths(spans []column.Span, heap []byte, least int) (paths []*keyNode, worth bool) {
	const sampleBytes = 1 << 20
	root, sampled, stride := new(keyNode), 0, max(len(spans)/jsonSample, totalBytes(spans)/sampleBytes)|1
	for row := 0; row < len(spans); row += stride {
		if doc := spans[row].In(heap); len(doc) > 0 {
			if at := jsonscan.SpaceEnd(doc, 0); jsonscan.Peek(doc, at) == '{' {
				root.count(doc, at, 1)
			}
			sampled++
		}
	}
	paths, keys := []*keyNode{root}, 0
	for i := 0; i < len(paths); i++ {
		var frequent []*keyNode
		for _, child := range paths[i].children {
			if child.seen >= max(sampled/frequentShare, least) && jsonscan.IsPlain([]byte(child.key)) {
				frequent = append(frequent, child)
			}
		}
		slices.SortFunc(frequent, func(a, b *keyNode) int {
			if a.seen != b.seen {
				return b.seen - a.seen
			}
			return bytes.Compare([]byte(a.key), []byte(b.key))
		})
		paths[i].children = nil
		for _, child := range frequent[:min(len(frequent), maxJSONPaths+1-len(paths))] {
			if paths[i].children == nil {
				paths[i].children = map[string]*keyNode{}
			}
			child.id, paths[i].children[child.key], keys = len(paths), child, keys+child.seen
			paths = append(paths, child)
		}
	}
	return paths, 2*keys > sampled
}

type fieldBuilder struct {
	id             int
	path           *keyNode
	kind           leafKind
	spans          []column.Span
	digits, scales []int64
}

// A transition is the text from one leaf to the next. It becomes a step once the kind of that leaf is known.
type transition struct {
	text string
	// to is the path of the leaf or, for rare keys, of their object. It is nil at the end of the document.
	to   *keyNode
	rest bool
	// entered has the keys that the text spells.
	entered []*keyNode
	// successors have followed it before. Documents mostly repeat their keys, so comparing with these spares parsing them.
	successors []*transition
	steps      [leafKinds]uint16 // plus one
}

type transitionKey struct {
	within *keyNode
	text   string
	rest   bool
}

type leaf struct {
	transition    *transition
	kind          leafKind
	span          column.Span
	digits, scale int64
}

type stepBuilder struct {
	text  string
	field *fieldBuilder
}

// A shredder takes the documents of one segment apart.
type shredder struct {
	arena       *resource.Arena
	heap        []byte
	paths       []*keyNode
	fields      []*fieldBuilder
	steps       []stepBuilder
	transitions map[transitionKey]*transition
	// first stands before each document, and whole is the one transition of a document that is not taken apart.
	first, whole transition
	row          int // plus one

	shapeIDs                 map[string]int64
	shapeLengths, shapeSteps []int64

	leaves           []leaf
	entered          []*keyNode
	shape, lastShape []byte
	lastShapeID      int64
}

// writeDocuments shreds JSON if that pays, and otherwise stores it as strings.
func (b *Builder) writeDocuments(t column.Type, parts []*column.Vector) metaBuilder {
	joined := column.NewVectorIn(&b.arena)
	joined.Concat(t, parts)
	v, forced := joined.Flatten(column.NewVectorIn(&b.arena)), b.force == shreddedName
	if !forced && (b.force != "" || v.Len < leastShreddedRows) {
		return b.writeOwn(t, v)
	}
	spans := column.Values[column.Span](v)
	for row := range v.Nulls.Rows() {
		spans[row] = 0
	}
	least := 4
	if forced {
		least, b.force = 1, ""
	}
	paths, worth := frequentPaths(spans, v.Heap, least)
	if !worth && !forced {
		return b.writeOwn(t, v)
	}
	s := &shredder{arena: &b.arena, heap: v.Heap, paths: paths, transitions: map[transitionKey]*transition{}, shapeIDs: map[string]int64{}}
	s.whole.to = paths[0]
	shapes := b.int64s(len(spans))
	for row, span := range spans {
		s.row, s.leaves = row+1, s.leaves[:0]
		if !v.IsNull(row) && !s.cut(span) {
			s.leaves = append(s.leaves[:0], leaf{transition: &s.whole, span: span})
		}
		shapes[row] = s.keep()
	}
	m := newMetaBuilder(t, v.Len, v.Nulls)
	fillNulls(spans, m.nulls)
	m.estimateDistinct(func(row int) uint64 { return xxh3.Hash(spans[row].In(v.Heap)) })
	m.describeTexts(spans, v.Heap)
	m.Encoding = shreddedName
	b.writeHeader(layoutShredded, &m)
	b.writeShredded(s, shapes)
	return m
}

// cut sets the leaves of a document. It reports false for one that must stay whole: what is no object, repeats a frequent
// key or escapes a key, since the first member with a name must be the one that is found.
func (s *shredder) cut(span column.Span) bool {
	doc, last, textBytes := span.In(s.heap), &s.first, 0
	for at := 0; ; {
		next := last.guess(doc[at:])
		if next == nil {
			if next = s.parseTransition(doc, at, last); next == nil {
				return false
			}
		}
		for _, key := range next.entered {
			if key.lastRow == s.row {
				return false
			}
			key.lastRow = s.row
		}
		at, textBytes, last = at+len(next.text), textBytes+len(next.text), next
		l := leaf{transition: next}
		var end int
		switch {
		case next.to == nil:
			s.leaves = append(s.leaves, l)
			return textBytes <= maxJSONShapeBytes && len(s.steps)+len(s.leaves) < maxJSONSteps
		case next.rest:
			if l.kind, end = s.restEnd(next.to, doc, at); end < 0 {
				return false
			}
		case doc[at] == '"':
			end = min(jsonscan.ClosingQuote(doc, at)+1, len(doc))
		default:
			if end = l.parseNumber(doc, at); end < 0 {
				end, _ = jsonscan.Extent(doc, at)
			}
		}
		l.span, at = column.NewSpan(span.Start()+at, end-at), end
		s.leaves = append(s.leaves, l)
	}
}

// guess returns a successor that the text starts with, and that leads to the start of a leaf or to the end.
func (t *transition) guess(text []byte) *transition {
	for _, next := range t.successors {
		n := len(next.text)
		switch {
		case len(text) < n || string(text[:n]) != next.text:
		case next.to == nil && len(text) == n:
			return next
		case next.to != nil && len(text) > n && text[n] > ' ' && (text[n] != '{' || next.to.children == nil):
			return next
		}
	}
	return nil
}

// parseTransition reads from the end of one leaf to the start of the next, or returns nil.
func (s *shredder) parseTransition(doc []byte, start int, last *transition) *transition {
	// The text is within an object, and if value is set, before the value of that path.
	within, value := last.to, (*keyNode)(nil)
	if last == &s.first {
		value = s.paths[0]
	} else if !last.rest {
		within = within.parent
	}
	key, at := transitionKey{within: within}, start
	for s.entered = s.entered[:0]; ; {
		at = jsonscan.SpaceEnd(doc, at)
		b := jsonscan.Peek(doc, at)
		switch {
		case value != nil && (b != '{' || value.children == nil):
			if value.parent == nil || b == 0 {
				return nil
			}
			return s.transitionTo(value, key, doc[start:at], last)
		case value != nil:
			within, value = value, nil
		case b == '}':
			if at, within = at+1, within.parent; within == nil {
				return s.transitionTo(nil, key, doc[start:], last)
			}
			continue
		case b != ',':
			return nil
		}
		if next := jsonscan.SpaceEnd(doc, at+1); b == '{' && jsonscan.Peek(doc, next) == '}' {
			at = next
			continue
		}
		name, valueAt := memberAfter(doc, at)
		if valueAt < 0 {
			return nil
		}
		if value = within.children[string(name)]; value == nil {
			key.rest = true
			return s.transitionTo(within, key, doc[start:at], last)
		}
		s.entered, at = append(s.entered, value), valueAt
	}
}

// memberAfter reads the name that follows a bracket or a comma, and returns where its value starts. That is negative if the name has an escape.
func memberAfter(doc []byte, at int) (name []byte, value int) {
	if at = jsonscan.SpaceEnd(doc, at+1); jsonscan.Peek(doc, at) != '"' {
		return nil, jsonscan.Failed
	}
	end := jsonscan.ClosingQuote(doc, at)
	if name = doc[at+1 : end]; end == len(doc) || bytes.IndexByte(name, '\\') >= 0 {
		return nil, jsonscan.Failed
	}
	return name, len(doc) - len(jsonscan.AfterColon(doc[end+1:]))
}

func (s *shredder) transitionTo(to *keyNode, key transitionKey, text []byte, last *transition) *transition {
	t := s.transitions[transitionKey{key.within, string(text), key.rest}]
	if t == nil {
		if len(s.transitions) == maxJSONSteps || len(text) > maxJSONShapeBytes {
			return nil
		}
		key.text = string(text)
		t = &transition{text: key.text, to: to, rest: key.rest, entered: slices.Clone(s.entered)}
		s.transitions[key] = t
	}
	// Whether a key is rare shows only after the text of such a transition, so it cannot be guessed.
	if !t.rest && len(last.successors) < mostSuccessors && !slices.Contains(last.successors, t) {
		last.successors = append(last.successors, t)
	}
	return t
}

// restEnd passes the members with rare keys that follow a bracket or a comma. It returns a negative end if it cannot.
func (s *shredder) restEnd(object *keyNode, doc []byte, at int) (kind leafKind, end int) {
	if object.runsRow != s.row {
		object.runs, object.runsRow = 0, s.row
	}
	if kind, object.runs = leafRest+leafKind(object.runs), object.runs+1; kind == leafKinds {
		return 0, jsonscan.Failed
	}
	for end = at; ; {
		name, value := memberAfter(doc, at)
		if value < 0 {
			return 0, jsonscan.Failed
		}
		if object.children[string(name)] != nil {
			return kind, end
		}
		end, _ = jsonscan.Extent(doc, value)
		if at = jsonscan.SpaceEnd(doc, end); jsonscan.Peek(doc, at) != ',' {
			return kind, end
		}
	}
}

// parseNumber makes the leaf a number and returns its end, unless that would not print as it is spelt.
func (l *leaf) parseNumber(doc []byte, at int) int {
	const mostDigits = 18
	negative := doc[at] == '-'
	if negative {
		at++
	}
	first, point, digits := at, -1, int64(0)
	for ; at < len(doc); at++ {
		if d := doc[at] - '0'; d < 10 {
			digits = 10*digits + int64(d)
		} else if doc[at] == '.' && point < 0 {
			point = at
		} else {
			break
		}
	}
	whole, scale := at-first, 0
	if point >= 0 {
		whole, scale = point-first, at-point-1
	}
	if whole == 0 || whole+scale > mostDigits || whole > 1 && doc[first] == '0' || point >= 0 && scale == 0 || negative && digits == 0 || jsonscan.Peek(doc, at)|0x20 == 'e' {
		return jsonscan.Failed
	}
	if l.kind, l.digits, l.scale = leafNumber, digits, int64(scale); negative {
		l.digits = -digits
	}
	return at
}

// keep adds the leaves of a document to their fields, and returns its shape.
func (s *shredder) keep() int64 {
	s.shape = s.shape[:0]
	for i := range s.leaves {
		l := &s.leaves[i]
		if l.transition.steps[l.kind] == 0 {
			s.steps = append(s.steps, stepBuilder{l.transition.text, s.fieldOf(l.transition.to, l.kind)})
			l.transition.steps[l.kind] = uint16(len(s.steps))
		}
		step := l.transition.steps[l.kind] - 1
		s.shape = binary.LittleEndian.AppendUint16(s.shape, step)
		switch f := s.steps[step].field; {
		case f == nil:
		case l.kind == leafNumber:
			f.digits, f.scales = appendIn(s.arena, f.digits, l.digits), appendIn(s.arena, f.scales, l.scale)
		default:
			f.spans = appendIn(s.arena, f.spans, l.span)
		}
	}
	if s.row > 1 && bytes.Equal(s.shape, s.lastShape) {
		return s.lastShapeID
	}
	id, known := s.shapeIDs[string(s.shape)]
	if !known {
		id, s.shapeLengths = int64(len(s.shapeLengths)), append(s.shapeLengths, int64(len(s.leaves)))
		s.shapeIDs[string(s.shape)] = id
		for step := range slices.Chunk(s.shape, 2) {
			s.shapeSteps = appendIn(s.arena, s.shapeSteps, int64(binary.LittleEndian.Uint16(step)))
		}
	}
	s.shape, s.lastShape, s.lastShapeID = s.lastShape, s.shape, id
	return id
}

// appendIn is append in an arena.
func appendIn[T int64 | column.Span](arena *resource.Arena, list []T, item T) []T {
	if len(list) == cap(list) {
		list = grownIn(arena, list)
	}
	return append(list, item)
}

func grownIn[T int64 | column.Span](arena *resource.Arena, list []T) []T {
	return append(resource.Take[T](arena, max(4*len(list), 256))[:0], list...)
}

func (s *shredder) fieldOf(path *keyNode, kind leafKind) *fieldBuilder {
	if path == nil {
		return nil
	}
	if path.fields[kind] == nil {
		path.fields[kind] = &fieldBuilder{id: len(s.fields), path: path, kind: kind}
		s.fields = append(s.fields, path.fields[kind])
	}
	return path.fields[kind]
}

func (b *Builder) writeShredded(s *shredder, shapes []int64) {
	b.out = compress.AppendCount(b.out, len(s.paths)-1)
	for _, path := range s.paths[1:] {
		b.out = compress.AppendSized(compress.AppendCount(b.out, path.parent.id), path.key)
	}
	b.out = compress.AppendCount(b.out, len(s.fields))
	for _, f := range s.fields {
		b.out = compress.AppendCount(compress.AppendCount(b.out, f.path.id), int(f.kind))
	}
	b.out = compress.AppendCount(b.out, len(s.steps))
	for _, step := range s.steps {
		field := 0
		if step.field != nil {
			field = step.field.id + 1
		}
		b.out = compress.AppendCount(compress.AppendSized(b.out, step.text), field)
	}
	b.out = compress.AppendCount(b.out, len(s.shapeLengths))
	for _, stream := range [...][]int64{s.shapeLengths, s.shapeSteps, shapes} {
		b.writeInts(stream)
	}
	for _, f := range s.fields {
		if f.kind == leafNumber {
			b.writeInts(f.digits)
			b.writeInts(f.scales)
			continue
		}
		var texts column.Vector
		column.Wrap(&texts, column.Varchar, f.spans)
		texts.Heap = s.heap
		b.writeOwn(column.Varchar, &texts)
	}
}
