package optimize

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// Costs are in rough nanoseconds per row; only their ratios matter.
const (
	scanCost    = 0.3 // for each column
	testCost    = 0.4 // of a join's filter within a scan
	probeCost   = 1.5
	buildCost   = 8.0
	storeCost   = 2.0 // for each column that the build carries
	emitCost    = 0.5
	gatherCost  = 0.7 // for each column fetched from the build
	compareCost = 2.0 // for each pair, in a join without keys
	groupCost   = 4.0
	sortCost    = 20.0
)

// cachedRows is the size at which a hash table has left the cache, and all work on it costs double.
const cachedRows = 1_000_000

// unknownRows is assumed of a source that cannot say.
const unknownRows = 1000

// An estimate is the size of a plan's result and the cost of computing it.
type estimate struct {
	rows float64
	// stream is the cost that shrinks in proportion if a join's filter reaches the plan's main
	// scan. fixed is the rest, such as building hash tables.
	fixed, stream float64
}

func (e estimate) cost() float64 { return e.fixed + e.stream }

// blocked returns the estimate for a node through which no filter passes.
func (e estimate) blocked(rows float64) estimate { return estimate{rows: rows, fixed: e.cost()} }

// A profile is what is known of a column's values. It describes them at their origin: filters on
// other columns remove rows, but leave the range from which the rest are drawn.
type profile struct {
	// source and field say where to get statistics, until that has been done.
	source column.Source
	field  int
	// rows counts those of the table, or of whatever else made the column.
	rows     float64
	distinct float64
	// guessed says that distinct is only an upper bound.
	guessed bool
	// low and high are the range of a number. They are equal if it is unknown.
	low, high float64
	// scanned says that a join's filter on the column reaches a scan.
	scanned bool
}

func (p *profile) load() {
	stats := p.source.Stats(p.field)
	p.source = nil
	low, hasLow := position(stats.Min)
	high, hasHigh := position(stats.Max)
	if hasLow && hasHigh {
		p.low, p.high = low, high
		if stats.Min.Type.Class() == column.ClassInt {
			p.distinct = min(p.distinct, high-low+1)
		}
	}
	if p.guessed = stats.Distinct <= 0; !p.guessed {
		p.distinct = min(p.distinct, float64(stats.Distinct))
	}
	p.distinct = max(p.distinct, 1)
}

// position returns a number's place on the line.
func position(v column.Value) (float64, bool) {
	switch class := v.Type.Class(); {
	case v.IsNull():
	case class == column.ClassInt:
		return float64(v.Int()), v.Type.InfinitySign(v.Int()) == 0
	case class == column.ClassFloat:
		return v.Float(), !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
	}
	return 0, false
}

// distinctBeside bounds a guess by the other side of an equality, on the assumption that this is
// a key of its table, whose values are as dense in their range as ours.
func (p *profile) distinctBeside(other *profile) float64 {
	if !p.guessed || !other.scanned {
		return p.distinct
	}
	stretch := 1.0
	if other.high > other.low {
		stretch = max(1, (p.high-p.low)/(other.high-other.low))
	}
	return min(p.distinct, other.rows*stretch)
}

// An estimator holds the profiles of the columns of the nodes that it has been shown.
type estimator struct {
	*optimizer
	profiles map[expr.ColumnID]*profile
	shared   map[*plan.Label]sharedRows
}

type sharedRows struct {
	rows    float64
	columns []*expr.Column
}

// profile describes an expression: if it is computed, by the most varied column that it reads.
func (e *estimator) profile(value expr.Expr) *profile {
	if c, ok := value.(*expr.Column); ok && e.profiles[c.ID] != nil {
		p := e.profiles[c.ID]
		if p.source != nil {
			p.load()
		}
		return p
	}
	computed := &profile{rows: 1, distinct: 1}
	for _, child := range value.Children() {
		p := e.profile(child)
		computed.rows = max(computed.rows, p.rows)
		if p.distinct > computed.distinct {
			computed.distinct, computed.guessed = p.distinct, p.guessed
		}
	}
	return computed
}

// node estimates any node but a join from the estimates of its inputs.
func (e *estimator) node(node plan.Node, inputs []estimate) estimate {
	var in estimate
	for _, input := range inputs {
		in = estimate{in.rows + input.rows, in.fixed + input.fixed, in.stream + input.stream}
	}
	switch n := node.(type) {
	case *plan.Read:
		return e.read(n)
	case *plan.Values:
		in = estimate{rows: float64(len(n.Rows))}
	case *plan.Filter:
		in.rows *= e.narrow(expr.Conjuncts(n.Predicate))
	case *plan.Map:
		e.define(n.Outputs)
		return in
	case *plan.Reduce:
		in = e.reduce(n, in)
	case *plan.Sort, *plan.Window:
		in = in.blocked(in.rows)
		in.fixed += in.rows * sortCost
	case *plan.Subset:
		in = in.blocked(subsetRows(n, in.rows))
	case *plan.Unnest, *plan.Recursive:
		in = in.blocked(in.rows * 10)
	case *plan.With:
		in = inputs[1]
		in.fixed += inputs[0].cost()
	case *plan.Reference:
		return e.reference(n)
	}
	in.rows = max(in.rows, 1)
	for _, c := range plan.Defined(node) {
		if e.profiles[c.ID] == nil {
			e.profiles[c.ID] = &profile{rows: in.rows, distinct: in.rows, guessed: true}
		}
	}
	return in
}

func (e *estimator) read(n *plan.Read) estimate {
	source, rows := e.source(n), float64(unknownRows)
	if source != nil {
		rows = max(float64(source.EstimateRows()), 1)
	}
	profiles := make([]profile, len(n.Out))
	for i, c := range n.Out {
		profiles[i] = profile{field: n.Fields[i], rows: rows, distinct: rows, scanned: true}
		if n.Fields[i] != column.RowID {
			profiles[i].source = source
		}
		e.profiles[c.ID] = &profiles[i]
	}
	return estimate{rows: rows, stream: rows * scanCost * float64(len(n.Out))}
}

func (e *estimator) reference(n *plan.Reference) estimate {
	shared := e.shared[n.Label]
	for i, c := range n.Out {
		p := *e.profile(shared.columns[n.Fields[i]])
		p.scanned = false
		e.profiles[c.ID] = &p
	}
	return estimate{rows: shared.rows, fixed: shared.rows * scanCost}
}

func (e *estimator) define(outputs []plan.Output) {
	for _, output := range outputs {
		if c, ok := output.Expr.(*expr.Column); ok {
			e.profiles[output.Column.ID] = e.profiles[c.ID] // without asking for statistics yet
		} else {
			e.profiles[output.Column.ID] = e.profile(output.Expr)
		}
	}
}

func (e *estimator) reduce(n *plan.Reduce, in estimate) estimate {
	e.define(n.Keys)
	groups := 1.0
	for _, key := range n.Keys {
		groups = min(groups*e.profile(key.Column).distinct, in.rows)
	}
	return estimate{rows: groups, fixed: in.fixed, stream: in.stream + in.rows*groupCost + groups*buildCost}
}

func subsetRows(n *plan.Subset, rows float64) float64 {
	count, ok := n.Count.(*expr.Literal)
	switch {
	case !ok || count.Value.IsNull():
		return rows
	case n.Kind == plan.SampleFraction:
		return rows * count.Value.Float()
	}
	return min(rows, float64(count.Value.Int()))
}
