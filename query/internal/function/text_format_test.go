package function

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
)

func TestFixedPlacesAreThoseOfStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		x, places := math.Ldexp(r.Float64(), r.IntN(80)-20), r.IntN(20)
		if r.IntN(2) == 0 { // many of these are ties
			x, places = float64(r.IntN(1<<16))/float64(int(1)<<r.IntN(8)), r.IntN(8)
		}
		if got, want := string(appendFixed(nil, x, places)), strconv.FormatFloat(x, 'f', places, 64); got != want {
			t.Fatalf("%b to %d places is %s, want %s", x, places, got, want)
		}
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("%2$s %1$#+08x %%%*.*f %'d", int64(-5), 2.5)
	f.Add("{{{0:é^+#09t .2}}} {2:,.3e} {1:.1}", int64(1234567), -1e300)
	f.Fuzz(func(t *testing.T, format string, n int64, x float64) {
		for _, name := range []string{"printf", "format"} {
			values := []column.Value{
				column.NewText(column.Varchar, format), column.NewInt(column.BigInt, n), column.NewText(column.Varchar, "é"), column.NewFloat(column.Double, x),
			}
			args := make([]Arg, len(values))
			for i, v := range values {
				args[i].Type = v.Type
			}
			call, err := Resolve(name, args, Settings{})
			if err != nil {
				t.Fatal(err)
			}
			if got, err := call.Apply(values, nil); err == nil && utf8.ValidString(format) && !utf8.ValidString(got.Text()) {
				t.Fatalf("%s(%q) gives %q", name, format, got.Text())
			}
		}
	})
}
