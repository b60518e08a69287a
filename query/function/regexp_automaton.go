package function

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxAutomatonStates bounds an automaton's table at 256 KiB.
const maxAutomatonStates = 1024

// An automaton tells whether a pattern occurs in text with one look-up a byte, which package regexp
// does not do. Its states are made as they are met. It leaves to that package text that is not
// ASCII, patterns that look at lines or word boundaries, and what needs too many states.
type automaton struct {
	*regexp.Regexp
	program *syntax.Prog // nil if the automaton cannot serve

	// next has the state that follows each state and byte, or zero, the start, while that is unknown.
	next   [][utf8.RuneSelf]uint16
	states []automatonState
	known  map[string]uint16
}

type automatonState struct {
	// waiting has the instructions that want a character.
	waiting             []uint32
	matches, matchesEnd bool
}

func newAutomaton(re *regexp.Regexp) *automaton {
	a := &automaton{Regexp: re, known: map[string]uint16{}}
	parsed, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil {
		return a
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil || slices.ContainsFunc(program.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
	}) {
		return a
	}
	a.program = program
	a.addState(nil, syntax.EmptyBeginText)
	return a
}

func (a *automaton) occursIn(text []byte) bool {
	if a.program == nil {
		return a.Match(text)
	}
	var state uint16
	for _, b := range text {
		if a.states[state].matches {
			return true
		}
		if b >= utf8.RuneSelf {
			return a.Match(text)
		}
		next := a.next[state][b]
		if next == 0 {
			if len(a.states) == maxAutomatonStates {
				return a.Match(text)
			}
			next = a.step(state, b)
		}
		state = next
	}
	return a.states[state].matchesEnd
}

func (a *automaton) step(from uint16, b byte) uint16 {
	var threads []uint32
	for _, pc := range a.states[from].waiting {
		if inst := &a.program.Inst[pc]; inst.MatchRune(rune(b)) {
			threads = append(threads, inst.Out)
		}
	}
	slices.Sort(threads)
	threads = slices.Compact(threads)
	key := fmt.Sprint(threads)
	if a.known[key] == 0 {
		a.known[key] = uint16(len(a.states))
		a.addState(threads, 0)
	}
	a.next[from][b] = a.known[key]
	return a.known[key]
}

// addState adds the state of some threads, and of one more for a match that starts here.
func (a *automaton) addState(threads []uint32, at syntax.EmptyOp) {
	threads = append(threads, uint32(a.program.Start))
	var s automatonState
	s.waiting, s.matches = a.follow(threads, at)
	_, s.matchesEnd = a.follow(threads, at|syntax.EmptyEndText)
	a.states, a.next = append(a.states, s), append(a.next, [utf8.RuneSelf]uint16{})
}

// follow runs threads as far as they go without a character.
func (a *automaton) follow(threads []uint32, at syntax.EmptyOp) (waiting []uint32, matches bool) {
	seen := make([]bool, len(a.program.Inst))
	for stack := slices.Clone(threads); len(stack) > 0; {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			matches = true
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^at == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstFail:
		default:
			waiting = append(waiting, pc)
		}
	}
	return waiting, matches
}
