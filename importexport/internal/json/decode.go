package json

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/simd"
)

// A route is the quick way that the commonest values of a type take.
type route uint8

const (
	noRoute route = iota
	exactRoute
	doubleRoute
	textRoute
	dateRoute
	skipRoute // the scan does not want the value
)

// A node is one reader's state for a plan.
type node struct {
	*plan
	name   string
	route  route
	lo, hi int64
	cast   column.Parser
	maps   format.MapRepairer

	children []*node
	byKey    map[string]*node
	// position is the node's among its siblings, and visited the last of its parent's objects that had it.
	position         int
	visited, objects int64
	// first is what opened the last object, and next what followed this member last.
	first, next, afterUnknown expectation
}

// An expectation is the bytes that led to a member's value: the brace or comma, the key, the colon and any space.
type expectation struct {
	text   string
	member *node
	// words and masks are the first wordsBytes of text.
	words, masks [wordsBytes / 8]uint64
}

const wordsBytes = 24

func expect(text []byte, member *node) expectation {
	e := expectation{text: string(text), member: member}
	for i, c := range text[:min(len(text), wordsBytes)] {
		e.words[i/8] |= uint64(c) << (i % 8 * 8)
		e.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return e
}

// startsWith compares as much as the words hold.
func (e *expectation) startsWith(data *[wordsBytes]byte) bool {
	le := binary.LittleEndian
	return (le.Uint64(data[:])^e.words[0])&e.masks[0]|(le.Uint64(data[8:])^e.words[1])&e.masks[1]|(le.Uint64(data[16:])^e.words[2])&e.masks[2] == 0
}

// A decoder reads values into vectors.
type decoder struct {
	jsonscan.Lexer
	*table
	// problem says why a valid value was refused, column where, and widen that other rows would have given another type.
	problem, column string
	widen           bool
	repeated        bool
}

func (t *table) rule() convert.Rule { return convert.Rule{Zone: t.in.Zone} }

// newNode builds the decoder of a column or a part of one, with a fast route for the commonest types.
func (d *decoder) newNode(p *plan, name string) *node {
	n := &node{plan: p, name: name, cast: d.rule().Parser(p.Type)}
	switch {
	case p.IsNumeric() && p.Class() == column.ClassInt:
		lo, hi := p.Range()
		n.route, n.lo, n.hi = exactRoute, int64(lo.Lo), int64(hi.Lo)
	case p.Kind == column.KindDouble:
		n.route = doubleRoute
	case p.Kind == column.KindVarchar && (p.declared || p.seen != 0):
		n.route = textRoute
	case p.Kind == column.KindDate && d.dates.Patterns == nil:
		n.route = dateRoute
	case p.Kind == column.KindStruct:
		n.byKey = map[string]*node{}
	}
	for i, child := range p.children {
		member := d.newNode(child, p.Children()[i].Name)
		member.position, n.children = i, append(n.children, member)
		if n.byKey != nil {
			for _, key := range p.keys[i] {
				n.byKey[key] = member
			}
		}
	}
	return n
}

// refuse records why a value cannot be read.
func (d *decoder) refuse(n *node, problem string, args ...any) int {
	d.problem, d.widen = fmt.Sprintf(problem, args...), !n.declared && !d.exact
	return failed
}

// value reads any value into a row, and returns its end, or failed.
func (d *decoder) value(n *node, v *column.Vector, row int, data []byte, at int) int {
	const doubleLength = 15 // so that the digits are exact, and the quotient is rounded once
	switch n.route {
	case exactRoute:
		digits, scale, end := plainNumber(data, at)
		if missing := int(n.Scale) - scale; end != failed && missing >= 0 && end-at+missing <= column.MaxIntPrecision {
			digits *= spell.IntPowers[missing]
			if n.lo <= digits && digits <= n.hi {
				column.Values[int64](v)[row] = digits
				return end
			}
		}
	case doubleRoute:
		if digits, scale, end := plainNumber(data, at); end != failed && end-at <= doubleLength {
			column.Values[float64](v)[row] = float64(digits) / spell.FloatPowers[scale+1]
			return end
		}
	case textRoute:
		if jsonscan.Peek(data, at) == '"' {
			if end := copyShortString(v, row, data, at+1); end != failed {
				return end
			}
			text, end := d.Text(data, at)
			v.SetBytes(row, text)
			return end
		}
	case dateRoute:
		if end := at + len(`"2000-01-01"`); end <= len(data) && data[at] == '"' && data[end-1] == '"' {
			if days, ok := textform.ParseISODate(data[at+1 : end-1]); ok {
				column.Values[int64](v)[row] = days
				return end
			}
		}
	case skipRoute:
		return skip(data, at, 0)
	}
	return d.anyValue(n, v, row, data, at)
}

// copyShortString stores a string that is plain and no longer than two moves, whose text begins at
// a position. It copies before it knows the length.
func copyShortString(v *column.Vector, row int, data []byte, at int) (end int) {
	const longest = 2 * simd.MoveBytes
	start := len(v.Heap)
	if at+longest > cap(data) || start+longest > cap(v.Heap) {
		return failed
	}
	from, to := (*[longest]byte)(data[at:at+longest]), (*[longest]byte)(v.Heap[start:start+longest])
	simd.Move(to[:], from[:])
	length := jsonscan.PlainBytes((*[simd.MoveBytes]byte)(from[:]))
	if length == simd.MoveBytes {
		simd.Move(to[simd.MoveBytes:], from[simd.MoveBytes:])
		length += jsonscan.PlainBytes((*[simd.MoveBytes]byte)(from[simd.MoveBytes:]))
	}
	if jsonscan.Peek(data, at+length) != '"' {
		return failed
	}
	column.Values[column.Span](v)[row], v.Heap = column.NewSpan(start, length), v.Heap[:start+length]
	return at + length + 1
}

// anyValue is the general route: it decodes the value at an offset into a row, and returns where the value ends, or
// failed.
func (d *decoder) anyValue(n *node, v *column.Vector, row int, data []byte, at int) int {
	first := jsonscan.Peek(data, at)
	switch {
	case first == 'n':
		v.SetNull(row)
		return jsonscan.WordEnd(data, at, "null")
	case first == '{' && n.Kind == column.KindStruct:
		return d.object(n, v.Children, row, data, at)
	case first == '[' && n.Kind == column.KindList, first == '{' && n.Kind == column.KindMap:
		return d.list(n, v, row, data, at)
	}
	var text []byte
	var end int
	if first == '"' && n.Kind != column.KindJSON {
		text, end = d.Text(data, at)
	} else if end = skip(data, at, 0); end != failed {
		text = data[at:end]
	}
	if end == failed {
		return failed
	}
	if !d.scalar(n, v, row, first, text) {
		return d.refuse(n, "cannot read %s as %s; %s", textform.QuoteText(string(data[at:end])), n.Type, cmp.Or(convert.ScaleAdvice(n.Type, text), d.advice(n, first)))
	}
	return end
}

func isNumber(first byte) bool {
	return spell.IsDigit(first) || first == '-' || first == 'N' || first == 'I'
}

func (n *node) isMoment() bool { return n.Kind == column.KindDate || n.IsTimestamp() }

func (d *decoder) advice(n *node, first byte) string {
	switch {
	case !n.declared && !d.exact:
		return "set sample_size=-1 to infer from all rows"
	case n.isMoment() && isNumber(first):
		return "set epoch_unit to 's', 'ms', 'us' or 'ns' if it counts from 1970"
	case n.isMoment():
		return "set dateformat or timestampformat, or ignore_errors=true"
	}
	return "choose another type, or set ignore_errors=true"
}

// scalar stores the text of a value that begins with that byte.
func (d *decoder) scalar(n *node, v *column.Vector, row int, first byte, text []byte) bool {
	switch {
	case n.Kind == column.KindJSON: // a later object could still give {} its members
		return (n.declared || d.exact || n.seen != sawObject || len(text) == len("{}")) && n.cast(v, row, text)
	case n.declared && first == '"' && len(text) == 0 && n.Class() != column.ClassBytes:
		v.SetNull(row)
		return true
	case n.isMoment():
		return d.moment(n, v, row, first, text)
	case n.declared:
		return (first == '"' || convert.TakesBareJSON(n.Type)) && n.cast(v, row, text)
	case n.Kind == column.KindBoolean:
		return (first == 't' || first == 'f') && n.cast(v, row, text)
	}
	return isNumber(first) && n.IsNumeric() && (n.seen|numberSightings(text)).numberType().Kind == n.Kind && n.cast(v, row, text)
}

func (d *decoder) moment(n *node, v *column.Vector, row int, first byte, text []byte) bool {
	var m column.Moment
	var ok bool
	switch {
	case first == '"' && n.declared:
		m, ok = d.dates.Moment(spell.TrimSpaces(text), 0)
	case first == '"':
		m, ok = inferredMoment(&d.dates, text)
		ok = ok && spell.MomentTraits(m)&^n.moments == 0
	case n.declared && d.epochNanos != 0:
		m, ok = epochMoment(text, d.epochNanos)
	}
	held, fits := d.rule().Moment(m, n.Kind)
	column.Values[int64](v)[row] = held
	return ok && fits
}

func epochMoment(text []byte, unitNanos int64) (column.Moment, bool) {
	const nanosPerDay = 1000 * calendar.MicrosPerDay
	nanos, ok := column.ParseDecimal(text, int(math.Round(math.Log10(float64(unitNanos)))))
	wide, rest := nanos.QuoRem(column.Int128From(nanosPerDay))
	days, fits := wide.Int64()
	m := column.Moment{Days: days, Nanos: int64(rest.Lo), HasTime: true, HasZone: true}
	if m.Nanos < 0 {
		m.Days, m.Nanos = m.Days-1, m.Nanos+nanosPerDay
	}
	return m, ok && fits && max(days, -days) < math.MaxInt32
}

// list reads an array as a LIST, or an object as a MAP.
func (d *decoder) list(n *node, v *column.Vector, row int, data []byte, at int) int {
	item, child := n.children[0], v.Children[0]
	start := child.Len
	at = d.Items(data, at, func(key []byte, at int) int {
		last := child.Len
		child.Resize(last + 1)
		if n.Kind == column.KindList {
			return d.value(item, child, last, data, at)
		}
		if keys := item.children[0]; !keys.cast(child.Children[0], last, key) {
			return d.refuse(n, "cannot read the key %s as %s", textform.QuoteText(string(key)), keys.Type)
		}
		return d.value(item.children[1], child.Children[1], last, data, at)
	})
	if at == failed {
		child.Resize(start)
	}
	column.Values[column.Span](v)[row] = column.NewSpan(start, child.Len-start)
	return at
}

// object reads the members of an object into a row of the vectors, which are nil where the scan skips them.
func (d *decoder) object(n *node, vectors []*column.Vector, row int, data []byte, at int) int {
	n.objects++
	found := 0
	for expected, first := &n.first, true; ; first = false {
		member := expected.member
		end := at + len(expected.text)
		met := member != nil && end < len(data) && data[end] > ' '
		if end-at <= wordsBytes && at+wordsBytes <= cap(data) {
			met = met && expected.startsWith((*[wordsBytes]byte)(data[at:at+wordsBytes]))
		} else {
			met = met && string(data[at:end]) == expected.text
		}
		if met {
			at = end
		} else {
			start, more := at, false
			if at, more = jsonscan.NextItem(data, at, first, '}'); !more {
				break
			}
			if member, at = d.member(n, data, at); at == failed {
				return failed
			} else if member == nil {
				expected = &n.afterUnknown
				continue
			}
			if expected.member == nil || n.objects&15 == 0 { // keys that keep changing are not worth a copy each
				*expected = expect(data[start:at], member)
			}
		}
		found++
		if member.visited == n.objects {
			found--
			if !d.repeat(n, member, vectors[member.position], row) {
				return failed
			}
		}
		member.visited, expected = n.objects, &member.next
		if at = d.value(member, vectors[member.position], row, data, at); at == failed {
			d.column = member.name
			return failed
		}
	}
	if found < len(n.children) {
		n.nullUnvisited(vectors, row)
	}
	return at
}

// member reads a key. For an unknown one it returns nil, and the end of the value or failed.
func (d *decoder) member(n *node, data []byte, at int) (*node, int) {
	key, at := d.Key(data, at)
	if at == failed {
		return nil, failed
	}
	if member := n.byKey[string(key)]; member != nil {
		return member, at
	}
	for _, member := range n.children {
		if n.declared && bytes.EqualFold(key, []byte(member.name)) {
			return member, at
		}
	}
	if n.plan == d.row && d.columns != nil {
		return nil, skip(data, at, 0)
	}
	if !n.declared {
		return nil, d.refuse(n, "the key %s is not in the first rows; set sample_size=-1 to infer from all", textform.QuoteText(string(key)))
	}
	return nil, d.refuse(n, "the key %s is not in %s; add it to the type, or use JSON", textform.QuoteText(string(key)), n.Type)
}

// repeat makes room for the later of two values of a member.
func (d *decoder) repeat(n, member *node, v *column.Vector, row int) bool {
	if !d.exact && len(n.keys[member.position]) > 1 {
		d.refuse(n, "keys differ only in letter case; set sample_size=-1 to infer from all rows")
		return false
	}
	d.repeated = true
	if v != nil {
		clearNull(v, row)
	}
	return true
}

func clearNull(v *column.Vector, row int) {
	if v.Nulls != nil {
		v.OwnNulls().Clear(row)
	}
	if v.Type.Kind == column.KindStruct {
		for _, child := range v.Children {
			clearNull(child, row)
		}
	}
}

func (n *node) nullUnvisited(vectors []*column.Vector, row int) {
	for i, member := range n.children {
		if member.visited != n.objects && vectors[i] != nil {
			vectors[i].SetNull(row)
		}
	}
}
