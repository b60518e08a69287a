package function_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function"
)

// nearTies returns numbers that, over ten to the power of scale, are at and around the midpoint of two floats.
func nearTies(r *rand.Rand, scale, mantissaBits int) []*big.Int {
	n := big.NewInt(1<<mantissaBits | r.Int64N(1<<mantissaBits) | 1)
	n.Mul(n, column.Pow10(scale).Big())
	n.Lsh(n, 126)
	n.Rsh(n, uint(n.BitLen()-1-r.IntN(126)))
	return []*big.Int{n, new(big.Int).Add(n, big.NewInt(1)), new(big.Int).Sub(big.NewInt(1), n)}
}

func TestDecimalsBecomeTheNearestFloat(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for scale := range column.MaxPrecision + 1 {
		numbers := []*big.Int{big.NewInt(0), big.NewInt(1), big.NewInt(-7)}
		for range 150 {
			numbers = append(append(numbers, nearTies(r, scale, 24)...), nearTies(r, scale, 53)...)
		}
		from := column.Decimal(column.MaxPrecision, scale)
		for _, n := range numbers {
			held, _ := column.Int128FromBig(n)
			exact := new(big.Rat).SetFrac(n, column.Pow10(scale).Big())
			double, _ := exact.Float64()
			single, _ := exact.Float32()
			if got, short := held.ScaledFloat(scale, 64), held.ScaledFloat(scale, 32); got != double || short != float64(single) {
				t.Fatalf("%s with scale %d gives %v and %v, not %v and %v", n, scale, got, short, double, single)
			}
			if from.Precision = column.MaxPrecision; n.BitLen() < 59 && scale <= column.MaxIntPrecision {
				from.Precision = column.MaxIntPrecision
			}
			for to, want := range map[column.Type]float64{column.Double: double, column.Float: float64(single)} {
				if got, err := function.CastValue(column.NewWide(from, held), to, nil); err != nil || got.Float() != want {
					t.Fatalf("%s as %s is %s, not %v: %v", column.NewWide(from, held), to, got, want, err)
				}
			}
		}
	}
}
