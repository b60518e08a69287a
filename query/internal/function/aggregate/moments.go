package aggregate

import (
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

var moments = []definition{
	{"var_samp, variance", "The variance of a sample.", "round(var_samp(x), 3)", "7.333", statistic(1, 2, sampleVariance)},
	{"var_pop", "The variance of a population.", "var_pop(x)", "5.5", statistic(1, 1, populationVariance)},
	{"stddev_samp, stddev", "The standard deviation of a sample.", "round(stddev(x), 3)", "2.708", statistic(1, 2, rootOf(sampleVariance))},
	{"stddev_pop", "The standard deviation of a population.", "round(stddev_pop(x), 3)", "2.345", statistic(1, 1, rootOf(populationVariance))},
	{"covar_samp", "The covariance of a sample.", "round(covar_samp(x, -x), 3)", "-7.333", statistic(2, 2, sampleCovariance)},
	{"covar_pop", "The covariance of a population.", "covar_pop(x, -x)", "-5.5", statistic(2, 1, populationCovariance)},
	{"corr", "Pearson's correlation coefficient; NaN if either side is constant.", "round(corr(x, 1 - x), 3)", "-1.0", statistic(2, 1, correlation)},
	{"regr_slope", "The slope of the least-squares line that gives the first argument from the second.", "regr_slope(2 * x, x)", "2.0", statistic(2, 1, slope)},
	{"regr_intercept", "Where that line has a second argument of zero.", "regr_intercept(2 * x + 1, x)", "1.0", partial(statistic(2, 1, intercept))},
	{"regr_r2", "The share of the first argument's variance that the line explains.", "regr_r2(2 * x, x)", "1.0", partial(statistic(2, 1, determination))},
	{"regr_avgx", "The mean of the second argument, where neither is NULL.", "regr_avgx(1, x)", "3.0", statistic(2, 1, func(m *pairSums) float64 { return m.y.mean(m.n) })},
	{"regr_avgy", "The mean of the first argument, where neither is NULL.", "regr_avgy(1, x)", "1.0", statistic(2, 1, func(m *pairSums) float64 { return m.x.mean(m.n) })},
	{"regr_sxx", "The sum of the second argument's squared distances from its mean.", "regr_sxx(1, x)", "22.0", statistic(2, 1, func(m *pairSums) float64 { return m.y.squares(m.n) })},
	{"regr_syy", "The same for the first argument.", "regr_syy(1, x)", "0.0", statistic(2, 1, func(m *pairSums) float64 { return m.x.squares(m.n) })},
	{"regr_sxy", "The sum of the products of the two distances.", "regr_sxy(-x, x)", "-22.0", statistic(2, 1, (*pairSums).products)},
	{"sem", "The standard error of the mean, from stddev_pop.", "round(sem(x), 3)", "1.173", statistic(1, 1, rootOf(func(m *pairSums) float64 { return populationVariance(m) / m.n }))},
}

func sampleVariance(m *pairSums) float64       { return m.x.squares(m.n) / (m.n - 1) }
func populationVariance(m *pairSums) float64   { return m.x.squares(m.n) / m.n }
func sampleCovariance(m *pairSums) float64     { return m.products() / (m.n - 1) }
func populationCovariance(m *pairSums) float64 { return m.products() / m.n }
func slope(m *pairSums) float64                { return m.products() / m.y.squares(m.n) }

func correlation(m *pairSums) float64 {
	return m.products() / m.n / (math.Sqrt(m.x.squares(m.n)/m.n) * math.Sqrt(m.y.squares(m.n)/m.n))
}

func intercept(m *pairSums) float64 { return m.x.mean(m.n) - slope(m)*m.y.mean(m.n) }

func determination(m *pairSums) float64 {
	if m.x.squares(m.n) == 0 {
		return 1
	}
	return correlation(m) * correlation(m)
}

// partial makes a statistic of two numbers NULL where the second is constant, so that there is no line.
func partial(resolve resolver) resolver {
	return func(args []function.Arg) (*Func, error) {
		f, err := resolve(args)
		if f == nil {
			return nil, err
		}
		plain := f.New
		f.New = func(memory *resource.Account) Accumulator {
			sums := plain(memory).(*momentSums)
			sums.needsLine = true
			return sums
		}
		return f, err
	}
}

func rootOf(f func(*pairSums) float64) func(*pairSums) float64 {
	return func(m *pairSums) float64 { return math.Sqrt(f(m)) }
}

// statistic resolves a function of that many numbers, which is NULL over fewer than leastRows.
func statistic(arity int, leastRows float64, formula func(*pairSums) float64) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) != arity || slices.ContainsFunc(args, func(a function.Arg) bool { return !isNumber(a) }) {
			return nil, nil
		}
		return &Func{
			Params: slices.Repeat([]column.Type{column.Double}, arity), Result: column.Double,
			New: func(memory *resource.Account) Accumulator {
				return &momentSums{states: states[pairSums]{memory: memory}, leastRows: leastRows, formula: formula}
			},
		}, nil
	}
}

// shiftedSums sums distances from an origin, which is at first a group's first value. That avoids the cancellation of raw
// sums of squares, and the division per row of Welford's method.
//
// Distances from an outlier would cancel too, by a factor of up to the number of rows. So the origin moves to the mean
// whenever that number enters a new era: at 32, 512, 8192 and so on. An era is the high bits of the number as a float.
type shiftedSums struct{ origin, sum, sumOfSquares float64 }

const eraShift, fewestToRecentre = 54, 32

// startsEra also holds for zero and two.
func startsEra(n float64) bool { return math.Float64bits(n)<<(64-eraShift) == 0 }

func entersEra(before, after float64) bool {
	return after >= fewestToRecentre && math.Float64bits(before)>>eraShift != math.Float64bits(after)>>eraShift
}

// finite reports whether the origin can move without overflow.
func (s *shiftedSums) finite() bool { return s.sumOfSquares < math.MaxFloat64/4 }

func (s *shiftedSums) add(value float64) (distance float64) {
	distance = value - s.origin
	s.sum += distance
	s.sumOfSquares += distance * distance
	return distance
}

// merge adds n other values, and returns how far their origin lies from ours.
func (s *shiftedSums) merge(other shiftedSums, n float64) (shift float64) {
	shift = other.origin - s.origin
	s.sumOfSquares += other.sumOfSquares + shift*(2*other.sum+n*shift)
	s.sum += other.sum + n*shift
	return shift
}

func (s *shiftedSums) mean(n float64) float64 { return s.origin + s.sum/n }

// squares returns the sum of the squared distances from the mean.
func (s *shiftedSums) squares(n float64) float64 {
	return max(centred(s.sumOfSquares, s.sum, s.sum, n), 0)
}

// centred returns sumOfProducts - x*y/n. Overflow on the way makes neither a NaN nor a wrong sign.
func centred(sumOfProducts, x, y, n float64) float64 {
	switch {
	case math.IsInf(sumOfProducts, 0) && !math.IsInf(x, 0) && !math.IsInf(y, 0):
		return sumOfProducts
	case math.IsInf(x*y, 0):
		return sumOfProducts - x*(y/n)
	}
	return sumOfProducts - x*y/n
}

type pairSums struct {
	n, sumOfProducts float64
	x, y             shiftedSums
}

func (m *pairSums) products() float64 { return centred(m.sumOfProducts, m.x.sum, m.y.sum, m.n) }

// merge adds other rows, and keeps the origins.
func (m *pairSums) merge(other pairSums) {
	dx, dy := m.x.merge(other.x, other.n), m.y.merge(other.y, other.n)
	m.sumOfProducts += other.sumOfProducts + dx*other.y.sum + dy*other.x.sum + other.n*dx*dy
	m.n += other.n
}

func (m *pairSums) recentre() {
	if old := *m; old.x.finite() && old.y.finite() {
		*m = pairSums{x: shiftedSums{origin: old.x.mean(old.n)}, y: shiftedSums{origin: old.y.mean(old.n)}}
		m.merge(old)
	}
}

// startEra sets the origins before a row is added.
func (m *pairSums) startEra(x, y float64) {
	if m.n == 0 {
		m.x.origin, m.y.origin = x, y
	} else if m.n >= fewestToRecentre {
		m.recentre()
	}
}

type momentSums struct {
	states[pairSums]
	leastRows    float64
	needsLine    bool
	formula      func(*pairSums) float64
	flatX, flatY column.Vector
}

// Update adds each row's distance from its group's origin to the sums of the shifted-data algorithm. The loop for
// one argument is separate, so that variance does not pay for covariance.
func (s *momentSums) Update(args []*column.Vector, rows *Rows) error {
	all, groups := s.all, rows.Groups()
	xs := column.Values[float64](args[0].Flatten(&s.flatX))[:len(groups)]
	if len(args) == 1 {
		for i, group := range groups {
			m := &all[group]
			if startsEra(m.n) {
				m.startEra(xs[i], 0)
			}
			m.n++
			m.x.add(xs[i])
		}
		return nil
	}
	ys := column.Values[float64](args[1].Flatten(&s.flatY))[:len(groups)]
	for i, group := range groups {
		m := &all[group]
		if startsEra(m.n) {
			m.startEra(xs[i], ys[i])
		}
		m.n++
		m.sumOfProducts += m.x.add(xs[i]) * m.y.add(ys[i])
	}
	return nil
}

func (s *momentSums) Merge(other Accumulator, from, to []uint32) error {
	all := other.(*momentSums).all
	for i, group := range to {
		ours, theirs := &s.all[group], all[from[i]]
		if ours.n < theirs.n { // moving the origin of the fewer rows loses fewer digits
			*ours, theirs = theirs, *ours
		}
		if before := ours.n; theirs.n > 0 {
			if ours.merge(theirs); entersEra(before, ours.n) {
				ours.recentre()
			}
		}
	}
	return nil
}

func (s *momentSums) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.Double, len(groups))
	for i, group := range groups {
		if m := &s.all[group]; m.n < s.leastRows || s.needsLine && m.y.squares(m.n) == 0 {
			out.SetNull(i)
		} else {
			column.Values[float64](out)[i] = s.formula(m)
		}
	}
	return nil
}
