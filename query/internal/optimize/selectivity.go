package optimize

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
)

// The shares of rows that pass a condition of which statistics say nothing.
const (
	equalShare = 0.1
	rangeShare = 1.0 / 3
	nullShare  = 0.05
	otherShare = 0.1
	// minShare keeps a value outside the known range, which may be there by the next run, from
	// making all plans look free.
	minShare = 1e-9
)

// narrow returns the share of rows that pass all the terms, and notes which columns they leave
// fewer values.
func (e *estimator) narrow(terms []expr.Expr) float64 {
	return e.shareOfAll(terms, func(c *expr.Column, share float64) {
		p := e.profile(c)
		p.distinct = max(1, p.distinct*share)
	})
}

// shareOfAll takes the terms to be independent, but for those that bound the same column.
func (e *estimator) shareOfAll(terms []expr.Expr, bounded func(*expr.Column, float64)) float64 {
	var columns []*expr.Column
	domains := map[expr.ColumnID]*column.Domain{}
	total := 1.0
	for _, term := range terms {
		switch c, d := domainOf(term); {
		case c == nil:
			total *= e.shareByForm(term)
			if c := restricted(term); c != nil && bounded != nil {
				bounded(c, e.shareByForm(term))
			}
		case domains[c.ID] == nil:
			columns, domains[c.ID] = append(columns, c), d
		default:
			domains[c.ID] = expr.Intersect(domains[c.ID], d)
		}
	}
	for _, c := range columns {
		share := e.profile(c).share(domains[c.ID])
		if total *= share; bounded != nil {
			bounded(c, share)
		}
	}
	return max(total, minShare)
}

func (e *estimator) share(condition expr.Expr) float64 {
	return e.shareOfAll(expr.Conjuncts(condition), nil)
}

// domainOf returns the values of one column for which a term holds, if they are known when planning.
func domainOf(term expr.Expr) (*expr.Column, *column.Domain) {
	waits := expr.Contains(term, func(e expr.Expr) bool {
		_, isParam := e.(*expr.Param)
		return isParam
	})
	if op, _ := operation(term); waits || disjuncts(term) != nil || op == function.OpNotEqual || op == function.OpNot {
		return nil, nil
	}
	if c, d, exact := expr.DomainOf(term); exact {
		return c, d
	}
	return nil, nil
}

func (p *profile) equalShare() float64 {
	if p.guessed && p.high == p.low {
		return max(1/p.distinct, equalShare)
	}
	return 1 / p.distinct
}

func (p *profile) share(d *column.Domain) float64 {
	low, hasLow := position(d.Min)
	high, hasHigh := position(d.Max)
	switch {
	case d.OnlyNull:
		return nullShare
	case d.Values != nil:
		return min(1, float64(len(d.Values))*p.equalShare())
	case d.Min.IsNull() && d.Max.IsNull():
		return 1 - nullShare
	case !d.Min.IsNull() && !d.Max.IsNull() && column.Compare(d.Min, d.Max) == 0:
		return p.equalShare()
	case p.high == p.low && !d.Min.IsNull() && !d.Max.IsNull():
		return rangeShare * rangeShare
	case p.high == p.low:
		return rangeShare
	}
	if !hasLow {
		low = p.low
	}
	if !hasHigh {
		high = p.high
	}
	return max((min(high, p.high)-max(low, p.low))/(p.high-p.low), 1/p.distinct)
}

func (e *estimator) shareByForm(term expr.Expr) float64 {
	if terms := disjuncts(term); terms != nil {
		fails := 1.0
		for _, term := range terms {
			fails *= 1 - e.share(term)
		}
		return 1 - fails
	}
	if in, ok := term.(*expr.In); ok {
		return min(1, float64(len(in.Args)-1)*e.equalShare(in.Args[0], in.Args[1]))
	}
	switch op, args := operation(term); op {
	case function.OpEqual, function.OpNotDistinct:
		return e.equalShare(args[0], args[1])
	case function.OpNotEqual, function.OpDistinct:
		if args[0].Type().Kind == column.KindBoolean && neverTrue(args[1]) {
			return e.share(args[0])
		}
		return max(1-e.equalShare(args[0], args[1]), rangeShare)
	case function.OpLess, function.OpLessOrEqual, function.OpGreater, function.OpGreaterOrEqual:
		return rangeShare
	case function.OpNot:
		return max(1-e.share(args[0]), nullShare)
	case function.OpIsNull:
		return nullShare
	case function.OpIsNotNull:
		return 1 - nullShare
	}
	if isColumn(term) || isConstant(term) {
		return 0.5
	}
	return otherShare
}

// equalShare is for two values of one row.
func (e *estimator) equalShare(a, b expr.Expr) float64 {
	if isConstant(a) {
		a, b = b, a
	}
	if !isColumn(a) || !isConstant(b) {
		return equalShare / 2
	}
	return e.profile(a).equalShare()
}

// A keyMatch gathers the equalities between two sets of rows.
type keyMatch struct {
	// Each equality divides the number of pairs by the values that its more varied side has.
	product, greatest float64
	// tableRows is the size of the smallest table that has a part in one.
	tableRows float64
}

func (m *keyMatch) add(a, b *profile) {
	if m.product == 0 {
		m.product, m.tableRows = 1, math.Inf(1)
	}
	distinct := max(a.distinctBeside(b), b.distinctBeside(a))
	m.product, m.greatest, m.tableRows = m.product*distinct, max(m.greatest, distinct), min(m.tableRows, a.rows, b.rows)
}

// share returns the share of pairs that match. The parts of a composite key are rarely
// independent, so it is taken to have no more values than the smaller table has rows.
func (m *keyMatch) share() float64 { return 1 / max(min(m.product, m.tableRows), m.greatest, 1) }
