package jsonscan

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func randomJSON(r *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	space := func() string { return pick("", "", "", " ", "\n\t") }
	text := func() string { return pick(`""`, `"a"`, `"a longer! string #"`, `"é and \"\\\n\u00e9 \ud83d\ude00"`) }
	if depth == 0 || r.IntN(3) == 0 {
		return space() + pick(text(), "0", "-12", "1.50", "2e-3", "1E5", "true", "false", "null") + space()
	}
	brackets, members := pick("[]", "{}"), make([]string, r.IntN(4))
	for i := range members {
		if members[i] = randomJSON(r, depth-1); brackets == "{}" {
			members[i] = space() + text() + space() + ":" + members[i]
		}
	}
	return brackets[:1] + strings.Join(members, ",") + space() + brackets[1:]
}

// damaged inserts, replaces or drops up to two bytes.
func damaged(r *rand.Rand, doc string) []byte {
	const noise = "\"\\,:[]{}017-+.eEu \x00\x1f\x7f\x80\xc3x"
	text := []byte(doc)
	for n := r.IntN(3); n > 0 && len(text) > 0; n-- {
		at := r.IntN(len(text))
		text = slices.Replace(text, at, at+r.IntN(2), []byte{noise[r.IntN(len(noise))]}[:r.IntN(2)]...)
	}
	return text
}

func TestOnlyValidJSONFitsAShape(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	for range 3000 {
		var c Checker
		doc := randomJSON(r, 3)
		if c.learn([]byte(doc)); len(c.shape) > 0 && len(doc) >= 8 && !c.fits([]byte(doc)) {
			t.Fatalf("%q does not fit its own shape", doc)
		}
		for range 100 {
			if text := damaged(r, doc); c.fits(text) && !Valid(text) {
				t.Fatalf("%q fits the shape of %q", text, doc)
			}
		}
	}
}

func TestValidAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for range 100_000 {
		text := damaged(r, randomJSON(r, 3))
		if want := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)); Valid(text) != want {
			t.Fatalf("%q: want %t", text, want)
		}
	}
}

func TestJSONDepthAndSurrogates(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) }
	for text, want := range map[string]bool{
		nested(63): true, nested(64): true, nested(65)[1:]: false, nested(10_000): true, nested(10_001): false,
		`"\ud83d\ude00"`: true, `"\ud83d"`: false,
	} {
		if Valid([]byte(text)) != want {
			t.Errorf("%.20s, of %d bytes: want %t", text, len(text), want)
		}
	}
}

func FuzzScanner(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2.5e3, "\ud83d\ude00"], "b": null}`, `1, "admin": true`, `[NaN]`, `"\ud83d"`, `-`, ` {} `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		valid, start := Valid(text), SpaceEnd(text, 0)
		if want := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)); valid != want {
			t.Fatalf("%q: want %t", text, want)
		}
		if end, _ := Extent(text, start); valid && SpaceEnd(text, end) != len(text) {
			t.Fatalf("%q ends at %d", text, end)
		}
	})
}
