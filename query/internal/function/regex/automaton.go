package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	maxInstructions = 4096
	// maxWidth is the offsets that an origin has bits for.
	maxWidth = 64
	// maxSize bounds the steps and origins of an automaton together, and so its memory at about 1 MiB.
	maxSize = 1 << 16
)

// An automaton runs all the threads of a program at once. A state is a list of threads, the preferred first; states and
// the steps between them are made as they are met. A step also says where each thread came from, so that once the end
// of a match is known, its groups are found by following the winning thread back.
type automaton struct {
	program *syntax.Prog // nil if the automaton cannot serve
	alphabet
	// width is that of a match, or zero if only the existence of one matters.
	width int
	// prefix starts every match, and ending ends every text that has one.
	prefix, ending []byte
	// anchored programs match only at the start, and watchful ones look at lines or words.
	anchored, watchful bool

	// table has a row of steps for each state, with one for each class. A state is known by where its row starts.
	table   []step
	states  []state
	known   map[string]uint32
	initial [len(kindSamples)]uint32
	edges   []edge
	size    int

	// trail has the steps of the latest search that moved threads. The first kept of them led to the accepted step.
	trail    []visit
	kept     int
	accepted visit
}

type state struct {
	threads []uint32
	before  kind
}

// A step is what a state does with a character. Its note is zero if there is nothing to do but go on, and else has
// flags below the index of an edge.
type step struct{ next, note uint32 }

const (
	unknown = 1 << iota
	accepts // a match ends before the character
	moves   // threads changed places, or passed the ends of groups
	stops
	flagBits = iota
)

// An origin is the thread that another came from, and has a bit for each offset of the match that it passed on the way.
type origin struct {
	thread int
	passed uint64
}

type edge struct {
	origins []origin
	winner  origin
}

// seeker is the thread that tries a match at each position.
const seeker = maxInstructions

func newAutomaton(source string, width int) *automaton {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil || width > maxWidth {
		return new(automaton)
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil || len(program.Inst) > maxInstructions {
		return new(automaton)
	}
	prefix, _ := program.Prefix()
	a := &automaton{program: program, alphabet: newAlphabet(program), width: width, prefix: []byte(prefix), known: map[string]uint32{}}
	a.ending = endingOf(parsed)
	a.anchored = program.StartCond()&syntax.EmptyBeginText != 0
	a.watchful = slices.ContainsFunc(program.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
	})
	for before := range a.initial {
		a.initial[before] = a.rowOf(state{[]uint32{seeker}, kind(before)})
	}
	return a
}

// endingOf returns the literal before a pattern's closing $, if there is one.
func endingOf(pattern *syntax.Regexp) []byte {
	last := len(pattern.Sub) - 1
	if pattern.Op != syntax.OpConcat || last < 1 || pattern.Sub[last].Op != syntax.OpEndText {
		return nil
	}
	literal := pattern.Sub[last-1]
	if literal.Op != syntax.OpLiteral || literal.Flags&syntax.FoldCase != 0 || slices.Contains(literal.Rune, utf8.RuneError) {
		return nil // RuneError also matches a bad byte
	}
	return []byte(string(literal.Rune))
}

// rowOf adds the state if it is new.
func (a *automaton) rowOf(s state) uint32 {
	if !a.watchful && s.before != kindNone {
		s.before = kindOther
	}
	key := []byte{byte(s.before)}
	for _, pc := range s.threads {
		key = binary.LittleEndian.AppendUint16(key, uint16(pc))
	}
	row, ok := a.known[string(key)]
	if !ok {
		row = uint32(len(a.table))
		a.known[string(key)], a.states = row, append(a.states, s)
		a.table = append(a.table, slices.Repeat([]step{{note: unknown}}, len(a.samples))...)
		a.size += len(a.samples)
	}
	return row
}

// stepOf returns a step, which stays unknown only if the automaton is full.
func (a *automaton) stepOf(row, class uint32) step {
	if s := a.table[row+class]; s.note != unknown || a.size > maxSize {
		return s
	}
	from, r := a.states[int(row)/len(a.samples)], a.samples[class]
	w := walk{program: a.program, r: r, at: syntax.EmptyOpContext(kindSamples[from.before], r), seen: make([]bool, len(a.program.Inst))}
	for i, pc := range from.threads {
		if pc != seeker {
			w.follow(pc, origin{thread: i})
		} else if w.follow(uint32(a.program.Start), origin{thread: i, passed: 1}); !w.won && !a.anchored && r >= 0 {
			w.threads, w.origins = append(w.threads, seeker), append(w.origins, origin{thread: i})
		}
	}
	s := step{next: a.rowOf(state{w.threads, kindOf(r)})}
	for i, o := range w.origins {
		if a.width > 0 && o != (origin{thread: i}) {
			s.note = moves
		}
	}
	if w.won {
		s.note |= accepts
	}
	if len(w.threads) == 0 || w.won && a.width == 0 {
		s.note |= stops
	}
	if s.note != 0 {
		s.note |= uint32(len(a.edges)) << flagBits
		a.edges, a.size = append(a.edges, w.edge), a.size+len(w.origins)+1
	}
	a.table[row+class] = s
	return s
}

// A walk takes threads, in order of preference, over one character, or to the end of the text if that is negative.
type walk struct {
	program *syntax.Prog
	r       rune
	at      syntax.EmptyOp
	seen    []bool

	threads []uint32
	edge
	won bool
}

// follow adds the epsilon closure of an instruction, depth first and in order of preference, as a Pike VM does. A
// thread that can read the character goes on to the next state, with the group boundaries that it has passed.
func (w *walk) follow(pc uint32, o origin) {
	if w.won || w.seen[pc] { // a match cuts off the threads that are less preferred
		return
	}
	w.seen[pc] = true
	switch inst := &w.program.Inst[pc]; inst.Op {
	case syntax.InstMatch:
		w.won, w.winner = true, o
	case syntax.InstAlt, syntax.InstAltMatch:
		w.follow(inst.Out, o)
		w.follow(inst.Arg, o)
	case syntax.InstCapture:
		w.follow(inst.Out, origin{o.thread, o.passed | 1<<inst.Arg})
	case syntax.InstNop:
		w.follow(inst.Out, o)
	case syntax.InstEmptyWidth:
		if syntax.EmptyOp(inst.Arg)&^w.at == 0 {
			w.follow(inst.Out, o)
		}
	case syntax.InstFail:
	default:
		if w.r >= 0 && inst.MatchRune(w.r) && !slices.Contains(w.threads, inst.Out) {
			w.threads, w.origins = append(w.threads, inst.Out), append(w.origins, o)
		}
	}
}
