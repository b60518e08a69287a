// Package power computes e^x, x^y and cube roots by table-driven argument reduction. It carries the logarithm in
// double-double arithmetic, so results that are whole numbers come out whole, which those of math.Pow do not:
// that gives 2.9999999999999996 for 27^(1/3). Unusual arguments go to package math.
package power

import (
	"math"
	"math/big"
	"sync"
)

const (
	// The tables have this many entries for each doubling, and for each unit.
	expSteps, logSteps = 128, 128

	// Adding rounder to a small number leaves the nearest integer in the low bits.
	rounder = 3 << 51
)

// A pair is a double-double number, with twice the usual digits: the sum of hi and the much smaller lo.
type pair struct{ hi, lo float64 }

// times returns the product of two pairs, whose lo is not yet carried into hi.
func (p pair) times(q pair) pair {
	hi := float64(p.hi * q.hi) // the conversion forbids fusing
	return pair{hi, math.FMA(p.hi, q.hi, -hi) + (p.hi*q.lo + p.lo*q.hi)}
}

// orderedSum adds b to a number that is no smaller, or is zero, without loss.
func orderedSum(a, b float64) pair {
	hi := a + b
	return pair{hi, a - hi + b}
}

// Tables are the values from which the functions start. They never change.
type Tables struct {
	powers [expSteps]pair
	// logs has the logarithms of i/logSteps. Their hi has few bits, so that it adds exactly to multiples of ln2Hi.
	logs [2 * logSteps]logEntry
}

// Load returns the tables, which it makes when they are first needed.
var Load = sync.OnceValue(func() *Tables {
	t := new(Tables)
	root, power := precise(2), precise(1)
	for n := expSteps; n > 1; n /= 2 {
		root.Sqrt(root)
	}
	for i := range t.powers {
		t.powers[i] = split(power)
		power.Mul(power, root)
	}
	for i := logSteps * 2 / 3; i <= logSteps*3/2; i++ {
		// ln x = 2 atanh((x-1) / (x+1))
		ratio := precise(float64(i - logSteps))
		half := split(atanh(ratio.Quo(ratio, precise(float64(i+logSteps)))))
		entry := &t.logs[i]
		entry.hi = math.Round(2*half.hi*0x1p40) / 0x1p40
		entry.lo, entry.inverse = 2*half.hi-entry.hi+2*half.lo, logSteps/float64(i)
	}
	return t
})

func precise(v float64) *big.Float { return big.NewFloat(v).SetPrec(128) }

func split(v *big.Float) (p pair) {
	p.hi, _ = v.Float64()
	p.lo, _ = precise(0).Sub(v, precise(p.hi)).Float64()
	return p
}

// atanh sums the Taylor series x + x³/3 + x⁵/5 + ... for a small x.
func atanh(x *big.Float) *big.Float {
	sum, term, square := precise(0).Set(x), precise(0).Set(x), precise(0).Mul(x, x)
	for n := 3.0; n < 36; n += 2 {
		sum.Add(sum, term.Mul(term, square).Mul(term, precise(n-2)).Quo(term, precise(n)))
	}
	return sum
}

type logEntry struct{ hi, lo, inverse float64 }
