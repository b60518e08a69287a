package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func join(r *rand.Rand, most int, parts ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(parts[r.IntN(len(parts))])
	}
	return text.String()
}

func randomPattern(r *rand.Rand, depth int) string {
	group := "(a|ab)"
	if depth > 0 {
		group = "(" + randomPattern(r, depth-1) + ")"
	}
	return join(r, 6, "a", "b", "k", " ", "é", ".", "*", "+", "?", "*?", "|", "^", "$", "(?i)", "(?s)", "(?m)", "(?U)", `\b`, `\B`,
		"[^a]", `\pL`, `\w`, "{2}", "{0,3}", "{0}", group, group, group+"*", group+"+", group+"?")
}

func agree(t *testing.T, p *Pattern, text []byte) {
	t.Helper()
	if want := p.general.Match(text); p.OccursIn(text) != want {
		t.Fatalf("%s in %q: want %t", p.general, text, want)
	}
	if got, want := p.Find(text, false), p.general.FindSubmatchIndex(text); !slices.Equal(got, want) {
		t.Fatalf("first %s in %q: got %v, want %v", p.general, text, got, want)
	}
	if got, want := p.Find(text, true), slices.Concat(p.general.FindAllSubmatchIndex(text, -1)...); !slices.Equal(got, want) {
		t.Fatalf("all %s in %q: got %v, want %v", p.general, text, got, want)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 5000 {
		p, err := Compile(randomPattern(r, 2))
		if err != nil {
			continue
		}
		p.uses = warmUp
		for range 20 {
			agree(t, p, []byte(join(r, 10, "a", "a", "a", "b", "b", "A", "\n", " ", "é", "É", "\u212a", "1", "\xff")))
		}
		if p.ranges.program == nil && p.Width() <= maxWidth {
			t.Fatalf("%s has no automaton", p.general)
		}
	}
}

func TestBeyondTheAutomaton(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for _, source := range []string{"(a)[ab]{20}$", strings.Repeat("(a?)", maxWidth/2), strings.Repeat("[ab]{1000}", 5) + "|b"} {
		p, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		for range 150 {
			agree(t, p, []byte(join(r, 200, "a", "b")))
		}
		if p.ranges.program != nil && p.ranges.size <= maxSize {
			t.Errorf("%s fits in an automaton", source)
		}
	}
}
