package optimize

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
)

// A condition's selectivity is the fraction of rows that pass it. These are the guesses where statistics say nothing.
const (
	equalitySelectivity = 0.1
	rangeSelectivity    = 1.0 / 3
	nullSelectivity     = 0.05
	defaultSelectivity  = 0.1
	// minSelectivity keeps a value outside the known range, which may be there by the next run, from
	// making all plans look free.
	minSelectivity = 1e-9
)

// filterSelectivity returns the selectivity of a filter's terms. It also scales down the number of distinct values of
// each column that they compare with constants, for the estimates of the nodes above.
func (e *estimator) filterSelectivity(terms []expr.Expr) float64 {
	return e.conjunctionSelectivity(terms, func(c *expr.Column, selectivity float64) {
		p := e.columnStats(c)
		p.distinct = max(1, p.distinct*selectivity)
	})
}

// conjunctionSelectivity multiplies the selectivities of terms, as if they were independent. Ranges on one column are
// intersected first, so that a > 1 AND a < 5 counts as one. bounded, unless nil, is told the selectivity of each
// restriction of a column.
func (e *estimator) conjunctionSelectivity(terms []expr.Expr, bounded func(*expr.Column, float64)) float64 {
	var columns []*expr.Column
	domains := map[expr.ColumnID]*column.Domain{}
	total := 1.0
	for _, term := range terms {
		switch c, d := domainOf(term); {
		case c == nil:
			total *= e.heuristicSelectivity(term)
			if c := restricted(term); c != nil && bounded != nil {
				bounded(c, e.heuristicSelectivity(term))
			}
		case domains[c.ID] == nil:
			columns, domains[c.ID] = append(columns, c), d
		default:
			domains[c.ID] = expr.Intersect(domains[c.ID], d)
		}
	}
	for _, c := range columns {
		selectivity := e.columnStats(c).selectivity(domains[c.ID])
		total *= selectivity
		if bounded != nil {
			bounded(c, selectivity)
		}
	}
	return max(total, minSelectivity)
}

func (e *estimator) selectivity(condition expr.Expr) float64 {
	return e.conjunctionSelectivity(expr.Conjuncts(condition), nil)
}

// domainOf returns the values of one column for which a term holds, if they are known when planning.
func domainOf(term expr.Expr) (*expr.Column, *column.Domain) {
	hasParam := expr.Contains(term, func(e expr.Expr) bool {
		_, isParam := e.(*expr.Param)
		return isParam
	})
	if op, _ := operation(term); hasParam || disjuncts(term) != nil || op == function.OpNotEqual || op == function.OpNot {
		return nil, nil
	}
	if c, d, exact := expr.DomainOf(term); exact {
		return c, d
	}
	return nil, nil
}

func (p *columnStats) equalitySelectivity() float64 {
	if p.guessed && p.high == p.low {
		return max(1/p.distinct, equalitySelectivity)
	}
	return 1 / p.distinct
}

// selectivity returns the fraction of rows whose value is in a domain, assuming that values are spread uniformly
// between the least and the greatest. Where those are unknown it falls back on fixed guesses.
func (p *columnStats) selectivity(d *column.Domain) float64 {
	low, hasLow := position(d.Min)
	high, hasHigh := position(d.Max)
	switch {
	case d.OnlyNull:
		return nullSelectivity
	case d.Values != nil:
		return min(1, float64(len(d.Values))*p.equalitySelectivity())
	case d.Min.IsNull() && d.Max.IsNull():
		return 1 - nullSelectivity
	case !d.Min.IsNull() && !d.Max.IsNull() && column.Compare(d.Min, d.Max) == 0:
		return p.equalitySelectivity()
	case p.high == p.low && !d.Min.IsNull() && !d.Max.IsNull():
		return rangeSelectivity * rangeSelectivity
	case p.high == p.low:
		return rangeSelectivity
	}
	if !hasLow {
		low = p.low
	}
	if !hasHigh {
		high = p.high
	}
	return max((min(high, p.high)-max(low, p.low))/(p.high-p.low), 1/p.distinct)
}

// heuristicSelectivity estimates a term that is no constant range of one column, from its operator alone, in the manner
// of System R. The alternatives of an OR count as independent.
func (e *estimator) heuristicSelectivity(term expr.Expr) float64 {
	if terms := disjuncts(term); terms != nil {
		fails := 1.0
		for _, term := range terms {
			fails *= 1 - e.selectivity(term)
		}
		return 1 - fails
	}
	if in, ok := term.(*expr.In); ok {
		return min(1, float64(len(in.Args)-1)*e.equalitySelectivity(in.Args[0], in.Args[1]))
	}
	switch op, args := operation(term); op {
	case function.OpEqual, function.OpNotDistinct:
		return e.equalitySelectivity(args[0], args[1])
	case function.OpNotEqual, function.OpDistinct:
		if args[0].Type().Kind == column.KindBoolean && neverTrue(args[1]) {
			return e.selectivity(args[0])
		}
		return max(1-e.equalitySelectivity(args[0], args[1]), rangeSelectivity)
	case function.OpLess, function.OpLessOrEqual, function.OpGreater, function.OpGreaterOrEqual:
		return rangeSelectivity
	case function.OpNot:
		return max(1-e.selectivity(args[0]), nullSelectivity)
	case function.OpIsNull:
		return nullSelectivity
	case function.OpIsNotNull:
		return 1 - nullSelectivity
	}
	if isColumn(term) || isConstant(term) {
		return 0.5
	}
	return defaultSelectivity
}

// equalitySelectivity estimates a = b within one row: one over the number of distinct values for a column and a
// constant, and otherwise a guess.
func (e *estimator) equalitySelectivity(a, b expr.Expr) float64 {
	if isConstant(a) {
		a, b = b, a
	}
	if !isColumn(a) || !isConstant(b) {
		return equalitySelectivity / 2
	}
	return e.columnStats(a).equalitySelectivity()
}

// A keyMatch estimates the selectivity of a join's equalities together.
type keyMatch struct {
	// Each equality divides the number of pairs by the values that its more varied side has.
	product, greatest float64
	// tableRows is the size of the smallest table that has a part in one.
	tableRows float64
}

func (m *keyMatch) add(a, b *columnStats) {
	if m.product == 0 {
		m.product, m.tableRows = 1, math.Inf(1)
	}
	distinct := max(a.distinctBeside(b), b.distinctBeside(a))
	m.product, m.greatest, m.tableRows = m.product*distinct, max(m.greatest, distinct), min(m.tableRows, a.rows, b.rows)
}

// selectivity returns the fraction of pairs that match. The parts of a composite key are rarely independent, so it is
// taken to have no more values than the smaller table has rows.
func (m *keyMatch) selectivity() float64 { return 1 / max(min(m.product, m.tableRows), m.greatest, 1) }

// keysLeft returns the number of distinct keys to assume of one side of a join, once filters have left it some rows.
// Filters are taken to aim at the keys that the other side has, as one on a calendar aims at the years with sales.
func keysLeft(distinct, rows, otherDistinct float64) float64 {
	return min(distinct, max(rows, otherDistinct))
}
