package function

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestAutomatonAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	join := func(most int, parts ...string) (text string) {
		for range r.IntN(most + 1) {
			text += parts[r.IntN(len(parts))]
		}
		return text
	}
	for range 2000 {
		re, err := regexp.Compile(join(7, "a", "b", ".", "*", "+", "?", "|", "^", "$", "(a|b)", "(?i)", "(?s)", "(?m)", `\b`, "[^a]", "é", "{9}"))
		if err != nil {
			continue
		}
		a := newAutomaton(re)
		for range 20 {
			if text := []byte(join(12, "a", "a", "b", "b", "A", "\n", " ", "é")); a.occursIn(text) != re.Match(text) {
				t.Fatalf("%s in %q: want %t", re, text, re.Match(text))
			}
		}
	}
}
