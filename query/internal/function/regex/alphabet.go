package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// The columns of an automaton's table that stand for no class of characters.
const (
	// multibyte is for the bytes above ASCII. It is never filled in, and so sends them to the slow path.
	multibyte = iota
	endOfText
)

// An alphabet sorts characters into classes that a program cannot tell apart.
type alphabet struct {
	ofByte [256]uint32
	// The characters from starts[i] up to starts[i+1] are in classes[i].
	starts  []rune
	classes []uint32
	// samples has one character of each class.
	samples []rune
}

// newAlphabet computes the character classes that keep the DFA's table narrow. It cuts the characters into ranges
// wherever an instruction's answer, or that of \b or ^, can change. Ranges for which all the answers agree form one
// class.
func newAlphabet(program *syntax.Prog) alphabet {
	a := alphabet{starts: []rune{0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}, samples: []rune{-1, -1}}
	var readers []*syntax.Inst
	for i := range program.Inst {
		inst := &program.Inst[i]
		if len(inst.Rune) > 0 && !slices.ContainsFunc(readers, func(other *syntax.Inst) bool {
			return other.Arg == inst.Arg && slices.Equal(other.Rune, inst.Rune)
		}) {
			readers, a.starts = append(readers, inst), appendBorders(a.starts, inst.Rune)
		}
	}
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)
	known := map[string]uint32{}
	for _, r := range a.starts {
		key := []byte{byte(kindOf(r))}
		for _, inst := range readers {
			key = append(key, 0)
			if inst.MatchRune(r) {
				key[len(key)-1] = 1
			}
		}
		if known[string(key)] == 0 {
			known[string(key)], a.samples = uint32(len(a.samples)), append(a.samples, r)
		}
		a.classes = append(a.classes, known[string(key)])
	}
	for b := range rune(utf8.RuneSelf) {
		a.ofByte[b] = a.classOf(b)
	}
	return a
}

// appendBorders appends the characters at which an instruction's answer may change. It has one character, which may
// stand for its other cases too, or else pairs that bound ranges.
func appendBorders(borders, runes []rune) []rune {
	if len(runes) > 1 {
		for pair := range slices.Chunk(runes, 2) {
			borders = append(borders, pair[0], pair[1]+1)
		}
		return borders
	}
	for r := unicode.SimpleFold(runes[0]); ; r = unicode.SimpleFold(r) {
		borders = append(borders, r, r+1)
		if r == runes[0] {
			return borders
		}
	}
}

func (a *alphabet) classOf(r rune) uint32 {
	at, exact := slices.BinarySearch(a.starts, r)
	if !exact {
		at--
	}
	return a.classes[at]
}

// A kind is all that ^, $ and \b need to know of a character.
type kind uint8

const (
	kindNone kind = iota
	kindNewline
	kindWord
	kindOther
)

var kindSamples = [...]rune{kindNone: -1, kindNewline: '\n', kindWord: 'a', kindOther: ' '}

func kindOf(r rune) kind {
	switch {
	case r == '\n':
		return kindNewline
	case syntax.IsWordChar(r):
		return kindWord
	}
	return kindOther
}
