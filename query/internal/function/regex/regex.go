// Package regex is a lazy DFA that gives the answers of package regexp, with about one table look-up a byte and without
// allocating.
package regex

import (
	"regexp"
	"unicode/utf8"
)

const (
	// warmUp is how many texts a pattern must meet before an automaton pays.
	warmUp = 16
	// maxText bounds the trail that an automaton keeps of one text.
	maxText = 1 << 20
)

// A Pattern is a regular expression for one goroutine. What its automata cannot do goes to package regexp.
type Pattern struct {
	general         *regexp.Regexp
	uses            int
	testing, ranges *automaton
	matches         []int
}

// Compile parses a pattern in RE2's syntax.
func Compile(source string) (*Pattern, error) {
	general, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	return &Pattern{general: general}, nil
}

// Width returns the offsets in one match: a start and an end for the whole, and for each group.
func (p *Pattern) Width() int { return 2 * (p.general.NumSubexp() + 1) }

// warm reports whether an automaton can be used, and makes it when the time has come.
func (p *Pattern) warm(a **automaton, width int) bool {
	if *a == nil {
		p.uses++
		if p.uses <= warmUp {
			return false
		}
		*a = newAutomaton(p.general.String(), width)
	}
	return (*a).program != nil
}

// OccursIn reports whether there is a match in text.
func (p *Pattern) OccursIn(text []byte) bool {
	if p.warm(&p.testing, 0) {
		if found, ok := p.testing.search(text, 0); ok {
			return found
		}
	}
	return p.general.Match(text)
}

// Find returns the offsets of the first match, or of all, one match after another. A group that took no part has -1.
// They are valid until the next call.
func (p *Pattern) Find(text []byte, all bool) []int {
	if len(text) <= maxText && p.warm(&p.ranges, p.Width()) && p.findFast(text, all) {
		return p.matches
	}
	if !all {
		return p.general.FindSubmatchIndex(text)
	}
	p.matches = p.matches[:0]
	for _, match := range p.general.FindAllSubmatchIndex(text, -1) {
		p.matches = append(p.matches, match...)
	}
	return p.matches
}

func (p *Pattern) findFast(text []byte, all bool) (ok bool) {
	p.matches = p.matches[:0]
	for from, previousEnd := 0, -1; from <= len(text); {
		found, ok := p.ranges.search(text, from)
		if !found {
			return ok
		}
		end := p.ranges.accepted.at
		if end != previousEnd { // an empty match right after another does not count
			p.matches = p.ranges.appendMatch(p.matches)
		}
		if !all {
			break
		}
		previousEnd = end
		if end > from {
			from = end
		} else {
			_, size := utf8.DecodeRune(text[from:])
			from += max(size, 1)
		}
	}
	return true
}
