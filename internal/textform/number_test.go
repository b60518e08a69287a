package textform_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

func TestShortFloatsAgreeWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100_000 {
		text := []byte(column.NewInt(column.Decimal(18, 1+r.IntN(7)), int64(r.Uint64())>>(5+r.IntN(58))).String())
		want, _ := strconv.ParseFloat(string(text), 64)
		if got, ok := textform.ParseFloat(text); !ok || got != want {
			t.Fatalf("%s read as %v", text, got)
		}
		if size := math.Abs(want); size >= 1e-4 && want != math.Trunc(want) {
			if got := string(textform.AppendFloat(nil, want, 64)); got != strconv.FormatFloat(want, 'f', -1, 64) {
				t.Fatalf("%v printed as %s", want, got)
			}
		}
	}
}
