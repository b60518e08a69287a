package function

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

func patternFunctions() []definition {
	return []definition{
		{"~~, like_escape", "LIKE: % matches any text and _ one character. There is no escape character unless ESCAPE names one.",
			"'naïve' LIKE 'na_v%'", "true", like(false)},
		{"~~*, ilike_escape", "ILIKE: LIKE in any letter case.", "'École' ILIKE 'éc%'", "true", like(true)},
		{"~~~", "GLOB: * matches any text, ? one character, [a-c] one of those and [!a-c] any other. A backslash escapes.",
			"'notes.md' GLOB '*.m[a-d]'", "true", overloads(textPredicate(matchGlob))},
		{"starts_with, prefix, ^@", "Whether text begins with a string.", "starts_with('cairn', 'ca')", "true", overloads(startsWith().searching(column.AtStart))},
		{"ends_with, suffix", "Whether text ends with a string.", "ends_with('cairn', 'ca')", "false", overloads(textPredicate(bytes.HasSuffix).searching(column.AtEnd))},
	}
}

func textPredicate(f func(text, other []byte) bool) Scalar {
	return signature(column.Boolean, kernel{test: func(c *call, keep bitmap.Mask) error {
		in, other := c.texts(0), c.texts(1)
		for _, i := range c.rows {
			keepIf(keep, i, f(in.at(i), other.at(i)))
		}
		return nil
	}}, column.Varchar, column.Varchar)
}

func startsWith() Scalar {
	f := textPredicate(bytes.HasPrefix)
	f.prefix = func(others []column.Value) (string, Extent) { return others[0].Text(), Sufficient }
	return f
}

func containsText() Scalar {
	f := textPredicate(bytes.Contains).searching(column.Anywhere)
	general := f.kernel
	f.setup = func(c *call) (kernel, error) {
		if needle, ok := c.constant(1); ok {
			return (&pattern{subpatterns: []subpattern{{}, {text: []byte(needle.Text())}, {}}}).kernel(func(c *call) texts { return c.texts(0) }), nil
		}
		return general, nil
	}
	return f
}

// A pattern is a LIKE pattern, split at each %.
type pattern struct {
	subpatterns []subpattern
	buffer      []byte
}

// A subpattern is the part of a LIKE pattern between two %. If it is wild, the byte anyCharacter in it stands for _.
type subpattern struct {
	text []byte
	wild bool
}

// anyCharacter never occurs in UTF-8.
const anyCharacter = 0xff

// parse splits a LIKE pattern at each unescaped %, so that there is always one more subpattern than there are of those.
// With fold it puts the letters in lower case. It reuses p's memory.
func (p *pattern) parse(source, escape []byte, fold bool) error {
	if utf8.RuneCount(escape) > 1 {
		return errors.New("the escape string is longer than one character")
	}
	p.subpatterns, p.buffer = append(p.subpatterns[:0], subpattern{}), p.buffer[:0]
	for start := 0; len(source) > 0; {
		escaped := len(escape) > 0 && bytes.HasPrefix(source, escape)
		if escaped {
			if source = source[len(escape):]; len(source) == 0 {
				return errors.New("the pattern ends with its escape character")
			}
		}
		_, size := utf8.DecodeRune(source)
		last := &p.subpatterns[len(p.subpatterns)-1]
		switch {
		case source[0] == '%' && !escaped:
			p.subpatterns, start = append(p.subpatterns, subpattern{}), len(p.buffer)
		case source[0] == '_' && !escaped:
			p.buffer, last.wild = append(p.buffer, anyCharacter), true
		case fold:
			p.buffer = appendLower(p.buffer, source[:size])
		default:
			p.buffer = append(p.buffer, source[:size]...)
		}
		p.subpatterns[len(p.subpatterns)-1].text, source = p.buffer[start:], source[size:]
	}
	return nil
}

// front returns the length of the subpattern's match at the start of text, or -1.
func (p subpattern) front(text []byte) int {
	if !p.wild {
		if bytes.HasPrefix(text, p.text) {
			return len(p.text)
		}
		return -1
	}
	at := 0
	for _, b := range p.text {
		if at == len(text) || b != anyCharacter && b != text[at] {
			return -1
		}
		for at++; b == anyCharacter && at < len(text) && !utf8.RuneStart(text[at]); {
			at++
		}
	}
	return at
}

// back returns where the subpattern's match at the end of text starts, or -1.
func (p subpattern) back(text []byte) int {
	at := len(text)
	for i := len(p.text) - 1; i >= 0; i-- {
		wild := p.wild && p.text[i] == anyCharacter
		if at == 0 || !wild && p.text[i] != text[at-1] {
			return -1
		}
		for at--; wild && at > 0 && !utf8.RuneStart(text[at]); {
			at--
		}
	}
	return at
}

// find returns where the subpattern's first match in text ends, or -1.
func (p subpattern) find(text []byte) int {
	if !p.wild {
		if at := bytes.Index(text, p.text); at >= 0 {
			return at + len(p.text)
		}
		return -1
	}
	for at, first := 0, p.text[0]; at+len(p.text) <= len(text); at++ {
		if first != anyCharacter {
			skipped := bytes.IndexByte(text[at:], first)
			at += skipped
			if skipped < 0 {
				break
			}
		}
		if n := p.front(text[at:]); n >= 0 && utf8.RuneStart(text[at]) {
			return at + n
		}
	}
	return -1
}

// matches anchors the first and the last subpattern, and finds the others from left to right. The leftmost match of
// each leaves the most room for the rest, so no backtracking is needed.
func (p *pattern) matches(text []byte) bool {
	start := p.subpatterns[0].front(text)
	if start < 0 || len(p.subpatterns) == 1 {
		return start == len(text)
	}
	text = text[start:]
	end := p.subpatterns[len(p.subpatterns)-1].back(text)
	if end < 0 {
		return false
	}
	text = text[:end]
	for _, middle := range p.subpatterns[1 : len(p.subpatterns)-1] {
		if start = middle.find(text); start < 0 {
			return false
		}
		text = text[start:]
	}
	return true
}

// needle returns the longest text that a match must contain, unless testing its ends is cheaper.
func (p *pattern) needle() []byte {
	if len(p.subpatterns) < 3 || len(p.subpatterns[0].text) > 0 {
		return nil
	}
	return p.longestText()
}

// longestText returns the longest stretch without a wildcard.
func (p *pattern) longestText() (longest []byte) {
	for _, middle := range p.subpatterns {
		for part := range bytes.SplitSeq(middle.text, []byte{anyCharacter}) {
			if len(part) > len(longest) {
				longest = part
			}
		}
	}
	return longest
}

func (p *pattern) kernel(subjects func(*call) texts) kernel {
	needle := p.needle()
	return kernel{test: func(c *call, keep bitmap.Mask) error {
		p.keep(subjects(c), c.rows, needle, keep)
		return nil
	}}.interruptible()
}

func (p *pattern) keep(in texts, rows []uint16, needle []byte, keep bitmap.Mask) {
	if len(needle) == 0 {
		for _, i := range rows {
			keepIf(keep, i, p.matches(in.at(i)))
		}
		return
	}
	// One search runs over many neighbouring strings, and only those that it stops in are matched.
	for len(rows) > 0 {
		count, end := neighbours(in.spans, rows)
		found := -1
		for _, i := range rows[:count] {
			span := in.spans[i]
			if found < span.Start() {
				if found = span.Start() + simd.Index(in.heap[span.Start():end], needle); found < span.Start() {
					found = end
				}
			}
			keepIf(keep, i, found+len(needle) <= span.End() && p.matches(span.In(in.heap)))
		}
		rows = rows[count:]
	}
}

// neighbours returns how many of the first rows have strings that follow each other closely, and where the last ends.
func neighbours(spans []column.Span, rows []uint16) (count, end int) {
	const widestGap = 256 // bytes, which take about as long to search as a search takes to start
	end = spans[rows[0]].End()
	for count = 1; count < len(rows) && uint(spans[rows[count]].Start()-end) <= widestGap; count++ {
		end = spans[rows[count]].End()
	}
	return count, end
}

// denseEnd returns where the strings of some rows end, if they lie in order and fill much of that part of the heap.
func denseEnd(in texts, rows []uint16) (end int, dense bool) {
	used := 0
	for _, i := range rows {
		span := in.spans[i]
		if span.Start() < end {
			return 0, false
		}
		end, used = span.End(), used+span.Len()
	}
	return end, len(rows) > 0 && end-in.spans[rows[0]].Start() <= 4*used
}

func like(fold bool) resolver {
	setup := func(c *call) (kernel, error) { return setUpLike(c, fold) }
	resolve := overloads(
		stateful(column.Boolean, setup, column.Varchar, column.Varchar),
		stateful(column.Boolean, setup, column.Varchar, column.Varchar, column.Varchar).fallible(),
	)
	return func(args []Arg, settings Settings) (Scalar, error) {
		f, err := resolve(args, settings)
		if f.Fallible && args[1].Constant != nil && args[2].Constant != nil {
			f.Fallible, err = false, new(pattern).parse([]byte(args[1].Constant.Text()), []byte(args[2].Constant.Text()), fold)
		}
		if fold {
			f.part = ilikePart
		} else {
			f.prefix, f.part = likePrefix, likePart
		}
		return f, err
	}
}

// setUpLike makes the kernel of LIKE or, with fold, of ILIKE, which compares in lower case. A constant pattern is
// parsed once, and any other for each row.
func setUpLike(c *call, fold bool) (kernel, error) {
	var p pattern
	parse := func(args []*column.Vector, row int) error {
		var escape []byte
		if len(args) > 2 {
			escape = args[2].Bytes(row)
		}
		return p.parse(args[1].Bytes(row), escape, fold)
	}
	subjects := func(c *call) texts {
		if fold {
			return lowered(c.temp(0), c.texts(0), c.rows)
		}
		return c.texts(0)
	}
	if c.fixed.has(1) && (len(c.given) == 2 || c.fixed.has(2)) {
		err := parse(c.given, 0)
		return p.kernel(subjects), err
	}
	return kernel{test: func(c *call, keep bitmap.Mask) error {
		in := subjects(c)
		for _, i := range c.rows {
			if err := parse(c.args, int(i)); err != nil {
				return c.explain(i, err)
			}
			keepIf(keep, i, p.matches(in.at(i)))
		}
		return nil
	}}.interruptible(), nil
}

// lowered returns some rows in lower case, in the memory of room.
func lowered(room *column.Vector, in texts, rows []uint16) texts {
	room.Reset(column.Varchar, len(in.spans))
	for _, i := range rows {
		room.SetAppended(int(i), appendLower(room.Heap, in.at(i)))
	}
	return texts{column.Values[column.Span](room), room.Heap}
}

func likePrefix(others []column.Value) (string, Extent) {
	p, ok := constantPattern(others, false)
	if !ok {
		return "", Necessary
	}
	prefix, _, wild := bytes.Cut(p.subpatterns[0].text, []byte{anyCharacter})
	switch {
	case !wild && len(p.subpatterns) == 1:
		return string(prefix), Entire
	case !wild && len(p.buffer) == len(prefix):
		return string(prefix), Sufficient
	}
	return string(prefix), Necessary
}
