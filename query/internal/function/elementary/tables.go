// Package elementary computes exponentials, logarithms and angles from small tables and series, without the branches that make
// package math slow on unordered data. Unusual arguments go to that package.
package elementary

import (
	"math"
	"math/big"
	"sync"
)

const (
	// The tables have this many entries for each doubling, unit, turn and unit of tangent.
	expSteps, logSteps, turnSteps, tangentSteps = 128, 128, 256, 64

	// Adding rounder to a small number leaves the nearest integer in the low bits.
	rounder = 3 << 51
)

// A pair is a number with twice the usual digits: the sum of hi and the much smaller lo.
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
	logs  [2 * logSteps]logEntry
	sines [turnSteps]pair
	// angles has those with the tangents i/tangentSteps.
	angles      [2 * tangentSteps]float64
	asin, atanh pieces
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
		half := split(oddSeries(ratio.Quo(ratio, precise(float64(i+logSteps))), func(n float64) (float64, float64) { return n - 2, n }))
		entry := &t.logs[i]
		entry.hi = math.Round(2*half.hi*0x1p40) / 0x1p40
		entry.lo, entry.inverse = 2*half.hi-entry.hi+2*half.lo, logSteps/float64(i)
	}
	for i := 1; i <= turnSteps/4; i++ {
		angle := precise(math.Pi)
		angle.Add(angle, precise(math.Pi-piHi)).Mul(angle, precise(2*float64(i)/turnSteps))
		sine := split(oddSeries(angle, func(n float64) (float64, float64) { return -1, n * (n - 1) }))
		t.sines[i], t.sines[turnSteps/2-i] = sine, sine
		t.sines[turnSteps/2+i], t.sines[turnSteps-i] = pair{-sine.hi, -sine.lo}, pair{-sine.hi, -sine.lo}
	}
	for i := range t.angles {
		t.angles[i] = math.Atan(float64(i) / tangentSteps)
	}
	t.asin.expand(asinCoefficient)
	t.atanh.expand(atanhCoefficient)
	return t
})

func precise(v float64) *big.Float { return big.NewFloat(v).SetPrec(128) }

func split(v *big.Float) (p pair) {
	p.hi, _ = v.Float64()
	p.lo, _ = precise(0).Sub(v, precise(p.hi)).Float64()
	return p
}

// oddSeries sums odd powers of x. ratio gives the coefficient of the nth, as a fraction of the one before.
func oddSeries(x *big.Float, ratio func(n float64) (over, under float64)) *big.Float {
	sum, term, square := precise(0).Set(x), precise(0).Set(x), precise(0).Mul(x, x)
	for n := 3.0; n < 36; n += 2 {
		over, under := ratio(n)
		sum.Add(sum, term.Mul(term, square).Mul(term, precise(over)).Quo(term, precise(under)))
	}
	return sum
}

type logEntry struct{ hi, lo, inverse float64 }
