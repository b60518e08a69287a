package regex

import (
	"bytes"
	"math/bits"
	"unicode/utf8"
)

// A visit is a step's note, and the offset of the character that it took.
type visit struct {
	note uint32
	at   int
}

// search looks for the first match from an offset on. It is not ok if the automaton is full.
func (a *automaton) search(text []byte, at int) (found, ok bool) {
	if !bytes.HasSuffix(text, a.ending) {
		return false, true
	}
	if len(a.prefix) > 0 {
		skipped := bytes.Index(text[at:], a.prefix)
		if skipped < 0 {
			return false, true
		}
		at += skipped
	}
	row := a.initial[kindNone]
	if at > 0 {
		row = a.initial[kindOf(rune(text[at-1]))]
	}
	a.trail = a.trail[:0]
	for {
		var s step
		if row, at, s = glide(a.table, &a.ofByte, text, row, at); s.note == unknown {
			class, size := a.classAt(text[at:])
			if s = a.stepOf(row, class); s.note == unknown {
				return false, false
			}
			found = a.take(s, at) || found
			at += size
		} else {
			if s.next == row && s.note&(moves|stops) == 0 { // of a run of accepting steps, only the last counts
				for at+1 < len(text) && a.table[row+a.ofByte[text[at+1]]] == s {
					at++
				}
			}
			found = a.take(s, at) || found
			at++
		}
		row = s.next
		if s.note&stops != 0 {
			return found, true
		}
	}
}

// glide goes on up to the first step that has a note.
func glide(table []step, classes *[256]uint32, text []byte, row uint32, at int) (uint32, int, step) {
	for ; uint(at) < uint(len(text)); at++ {
		s := table[row+classes[text[at]]]
		if s.note != 0 {
			return row, at, s
		}
		row = s.next
	}
	return row, at, table[row+endOfText]
}

func (a *automaton) classAt(text []byte) (class uint32, size int) {
	if len(text) == 0 {
		return endOfText, 0
	}
	r, size := utf8.DecodeRune(text)
	return a.classOf(r), size
}

// take records a step, and reports whether it accepts.
func (a *automaton) take(s step, at int) bool {
	if s.note&accepts != 0 {
		a.accepted, a.kept = visit{s.note, at}, len(a.trail)
	}
	if s.note&moves != 0 {
		a.trail = append(a.trail, visit{s.note, at})
	}
	return s.note&accepts != 0
}

// appendMatch appends the offsets of the match that search has found.
func (a *automaton) appendMatch(dst []int) []int {
	for range a.width {
		dst = append(dst, -1)
	}
	match, at := dst[len(dst)-a.width:], a.accepted.at
	match[1] = at
	o := a.edges[a.accepted.note>>flagBits].winner
	var settled uint64 // a group that matched more than once keeps its last place
	for i := a.kept - 1; ; i-- {
		for fresh := o.passed &^ settled; fresh != 0; fresh &= fresh - 1 {
			match[bits.TrailingZeros64(fresh)] = at
		}
		settled |= o.passed
		if settled&1 != 0 {
			return dst
		}
		o, at = a.edges[a.trail[i].note>>flagBits].origins[o.thread], a.trail[i].at
	}
}
