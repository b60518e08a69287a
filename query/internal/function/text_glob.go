package function

import (
	"bytes"
	"unicode/utf8"
)

// matchGlob reports whether all of a text fits a pattern of GLOB. After a mismatch it lets the latest * take one more
// character, which is all the backtracking that is needed.
func matchGlob(text, pattern []byte) bool {
	var afterStar, retry []byte
	starred := false
	for len(text) > 0 || len(pattern) > 0 {
		if len(pattern) > 0 && pattern[0] == '*' {
			pattern = pattern[1:]
			starred, afterStar, retry = true, pattern, text
			if len(pattern) == 0 {
				return true
			}
			continue
		}
		if len(text) > 0 && len(pattern) > 0 {
			if p := pattern[0]; text[0] < utf8.RuneSelf && (p == '?' || p == text[0] && isGlobLiteral(p)) {
				text, pattern = text[1:], pattern[1:]
				continue
			}
			r, size := utf8.DecodeRune(text)
			if rest, ok := matchGlobCharacter(r, pattern); ok {
				text, pattern = text[size:], rest
				continue
			}
		}
		if !starred || len(retry) == 0 {
			return false
		}
		_, size := utf8.DecodeRune(retry)
		if retry = retry[size:]; isGlobLiteral(afterStar[0]) {
			next := bytes.IndexByte(retry, afterStar[0])
			if next < 0 {
				return false
			}
			retry = retry[next:]
		}
		text, pattern = retry, afterStar
	}
	return true
}

func isGlobLiteral(b byte) bool {
	return b < utf8.RuneSelf && b != '*' && b != '?' && b != '[' && b != '\\'
}

// matchGlobCharacter tests a character against the first element of a pattern. One that is cut short matches nothing.
func matchGlobCharacter(r rune, pattern []byte) (rest []byte, ok bool) {
	next := func() rune {
		c, size := utf8.DecodeRune(pattern)
		pattern = pattern[size:]
		return c
	}
	switch c := next(); c {
	case '?':
		return pattern, true
	case '\\':
		ok = len(pattern) > 0 && next() == r
		return pattern, ok
	case '[':
	default:
		return pattern, c == r
	}
	pattern, negated := bytes.CutPrefix(pattern, []byte("!"))
	for first := true; len(pattern) > 0; first = false {
		low := next()
		if low == ']' && !first {
			return pattern, ok != negated
		}
		high := low
		if len(pattern) > 1 && pattern[0] == '-' && pattern[1] != ']' {
			next()
			high = next()
		}
		ok = ok || low <= r && r <= high
	}
	return nil, false
}
