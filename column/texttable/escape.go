package texttable

import (
	"strconv"
	"strings"
	"unicode"
)

// isHarmful reports whether a character would drive a terminal, or reorder the text around it.
func isHarmful(c rune) bool {
	return unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Harmless replaces a harmful character, but keeps line breaks and tabs.
func Harmless(c rune) rune {
	if c != '\n' && c != '\t' && isHarmful(c) {
		return unicode.ReplacementChar
	}
	return c
}

// Escape spells out harmful characters and line breaks, as in \x1b and \n.
func Escape(text string) string {
	var safe strings.Builder
	for _, c := range text {
		if isHarmful(c) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			safe.WriteRune(c)
		}
	}
	return safe.String()
}
