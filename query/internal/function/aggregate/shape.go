package aggregate

import (
	"math"

	"github.com/cairn/cairn/column"
)

var shapes = []definition{
	{"skewness", "The skewness of a sample.", "round(skewness(x), 3)", "1.813", shape(3, func(n, m2, m3, _ float64) float64 {
		return math.Sqrt(n*(n-1)) / (n - 2) * m3 / (m2 * math.Sqrt(m2))
	})},
	{"kurtosis", "The excess kurtosis of a sample.", "round(kurtosis(x), 3)", "3.483", shape(4, func(n, m2, _, m4 float64) float64 {
		return (n - 1) * ((n+1)*m4/(m2*m2) - 3*(n-1)) / ((n - 2) * (n - 3))
	})},
	{"kurtosis_pop", "The excess kurtosis of a population.", "round(kurtosis_pop(x), 3)", "-0.736", shape(2, func(_, m2, _, m4 float64) float64 {
		return m4/(m2*m2) - 3
	})},
}

// powerSums has the sums of the first four powers of the distances from an origin; see shiftedSums.
type powerSums struct{ n, origin, s1, s2, s3, s4 float64 }

// add sums the values by themselves first, so that a long run of additions does not round each one the same way.
func (p *powerSums) add(values []float64) {
	if p.n == 0 {
		p.origin = values[0]
	}
	for len(values) > 0 {
		part := values[:min(len(values), max(int(p.n), fewestToRecentre))] // the first era ends soon
		var s1, s2, s3, s4 float64
		for _, v := range part {
			d := v - p.origin
			square := d * d
			s1, s2, s3, s4 = s1+d, s2+square, s3+square*d, s4+square*square
		}
		p.absorb(powerSums{float64(len(part)), p.origin, s1, s2, s3, s4})
		values = values[len(part):]
	}
}

// absorb adds sums that have the same origin.
func (p *powerSums) absorb(other powerSums) {
	before := p.n
	*p = powerSums{p.n + other.n, p.origin, p.s1 + other.s1, p.s2 + other.s2, p.s3 + other.s3, p.s4 + other.s4}
	if entersEra(before, p.n) {
		p.recentre()
	}
}

func (p *powerSums) recentre() {
	if mean := p.origin + p.s1/p.n; p.s4 < math.MaxFloat64/16 {
		*p = p.shifted(p.origin - mean)
		p.origin = mean
	}
}

func scatterPowers(all []powerSums, groups []uint32, values []float64) {
	for i, group := range groups {
		p := &all[group]
		switch {
		case !startsEra(p.n):
		case p.n == 0:
			p.origin = values[i]
		case p.n >= fewestToRecentre:
			p.recentre()
		}
		d := values[i] - p.origin
		square := d * d
		p.n, p.s1, p.s2, p.s3, p.s4 = p.n+1, p.s1+d, p.s2+square, p.s3+square*d, p.s4+square*square
	}
}

// shifted returns the sums after each distance has grown by d, by the binomial theorem.
func (p powerSums) shifted(d float64) powerSums {
	return powerSums{
		n: p.n, origin: p.origin - d,
		s1: p.s1 + d*p.n,
		s2: p.s2 + d*(2*p.s1+d*p.n),
		s3: p.s3 + d*(3*p.s2+d*(3*p.s1+d*p.n)),
		s4: p.s4 + d*(4*p.s3+d*(6*p.s2+d*(4*p.s1+d*p.n))),
	}
}

func (p *powerSums) merge(other powerSums) {
	if p.n < other.n {
		*p, other = other, *p
	}
	if other.n > 0 {
		p.absorb(other.shifted(other.origin - p.origin))
	}
}

// shape resolves a function of the count and the central moments. It is NULL over fewer than leastRows, or if all are equal.
func shape(leastRows float64, formula func(n, m2, m3, m4 float64) float64) resolver {
	return ofDoubles(&fold[float64, powerSums]{
		add: (*powerSums).add, scatter: scatterPowers, merge: (*powerSums).merge,
		finish: func(p *powerSums, out *column.Vector, row int) bool {
			if p.n < leastRows || p.s2 == 0 {
				return false
			}
			central := p.shifted(-p.s1 / p.n)
			column.Values[float64](out)[row] = formula(p.n, central.s2/p.n, central.s3/p.n, central.s4/p.n)
			return true
		},
	})
}
