package vecops

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

func TestDecimalTextsAgreeWithAppendDecimal(t *testing.T) {
	random, v := rand.New(rand.NewPCG(1, 2)), new(column.Vector)
	check := func(numbers, scales []int64) {
		t.Helper()
		DecimalTexts(v, numbers, scales)
		for i, n := range numbers {
			scale := 0
			if scales != nil {
				scale = int(scales[i])
			}
			if want := textform.AppendDecimal(nil, n, scale); string(v.Bytes(i)) != string(want) {
				t.Fatalf("%d at scale %d gives %q, want %q", n, scale, v.Bytes(i), want)
			}
		}
	}
	check([]int64{math.MinInt64, math.MaxInt64, 0, -1}, nil)
	for trial := range 4000 {
		digits, mostScale, signed := 1+random.IntN(18), random.Int64N(19), trial%2 == 0
		numbers, scales := make([]int64, random.IntN(12)), make([]int64, 12)
		for i := range numbers {
			power := textform.PowersOfTen[1+random.IntN(digits)]
			numbers[i], scales[i] = []int64{random.Int64N(power), power - 1, power / 10, 0}[random.IntN(4)], random.Int64N(mostScale+1)
			if signed && random.IntN(2) == 0 {
				numbers[i] = -numbers[i]
			}
		}
		check(numbers, nil)
		check(numbers, scales[:len(numbers)])
	}
}
