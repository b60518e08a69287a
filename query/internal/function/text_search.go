package function

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/column"
)

// A partFinder tells, from the other arguments of a predicate, what its first must contain.
type partFinder func(others []column.Value) column.TextPart

// Part returns what f's first argument must contain for f to be true, given the others, or nil.
func (f *Scalar) Part(others []column.Value) *column.TextPart {
	switch {
	case slices.ContainsFunc(others, column.Value.IsNull):
		return nil
	case f.Op == OpNotEqual && f.Params[0].Class() == column.ClassBytes:
		return &column.TextPart{Text: others[0].Text(), Place: column.Throughout, Decides: true, Negated: true}
	case f.part == nil:
		return nil
	}
	if part := f.part(others); part.Text != "" {
		return &part
	}
	return nil
}

// searching marks a predicate that is true exactly if its first argument has the second at a place.
func (f Scalar) searching(place column.Place) Scalar {
	f.part = func(others []column.Value) column.TextPart {
		return column.TextPart{Text: others[0].Text(), Place: place, Decides: true}
	}
	return f
}

// likePart prefers the ends of a pattern, which are the cheapest to test.
func likePart(others []column.Value) column.TextPart {
	p, ok := constantPattern(others, false)
	if !ok {
		return column.TextPart{}
	}
	first, last := p.subpatterns[0].text, p.subpatterns[len(p.subpatterns)-1].text
	text, place := p.needle(), column.Anywhere
	if prefix, _, _ := bytes.Cut(first, []byte{anyCharacter}); len(prefix) > 0 {
		text, place = prefix, column.AtStart
	} else if suffix := last[bytes.LastIndexByte(last, anyCharacter)+1:]; len(suffix) > 0 {
		text, place = suffix, column.AtEnd
	}
	return column.TextPart{Text: string(text), Place: place, Decides: len(p.subpatterns) > 1 && len(text) == len(p.buffer)}
}

func ilikePart(others []column.Value) column.TextPart {
	p, ok := constantPattern(others, true)
	if !ok {
		return column.TextPart{}
	}
	text := p.longestText()
	floats := len(p.subpatterns[0].text) == 0 && len(p.subpatterns[len(p.subpatterns)-1].text) == 0
	return column.TextPart{Text: string(text), AnyCase: true, Decides: floats && len(text) == len(p.buffer)}
}

// constantPattern parses a LIKE pattern, given with its escape if it has one.
func constantPattern(others []column.Value, fold bool) (p *pattern, ok bool) {
	var escape []byte
	p = new(pattern)
	if len(others) > 1 {
		escape = []byte(others[1].Text())
	}
	return p, p.parse([]byte(others[0].Text()), escape, fold) == nil
}

// Extent says how much of a predicate a prefix captures.
type Extent uint8

const (
	// Necessary prefixes start every string that passes.
	Necessary Extent = iota
	// Sufficient prefixes start exactly the strings that pass.
	Sufficient
	// Entire prefixes are the only string that passes.
	Entire
)

// Prefix returns what f's first argument must start with for f to be true, given the others.
func (f *Scalar) Prefix(others []column.Value) (string, Extent) {
	if f.prefix == nil || slices.ContainsFunc(others, column.Value.IsNull) {
		return "", Necessary
	}
	return f.prefix(others)
}
