package optimize

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// Costs are in rough nanoseconds per row; only their ratios matter.
const (
	scanCost          = 0.3 // for each column
	runtimeFilterCost = 0.4 // of a runtime filter within a scan
	probeCost         = 1.5
	buildCost         = 8.0
	storeCost         = 2.0 // for each column that the build carries
	emitCost          = 0.5
	gatherCost        = 0.7 // for each column fetched from the build
	compareCost       = 2.0 // for each pair, in a join without keys
	groupCost         = 4.0
	sortCost          = 20.0
)

// cachedRows is the size at which a hash table has left the cache, and all work on it costs double.
const cachedRows = 1_000_000

// unknownRows is assumed of a source that cannot say.
const unknownRows = 1000

// An estimate is the cardinality of a plan's result and the cost of computing it.
type estimate struct {
	rows float64
	// stream is the cost that shrinks in proportion if a runtime filter reaches the scan on the plan's probe side.
	// fixed is the rest, such as building hash tables.
	fixed, stream float64
}

func (e estimate) cost() float64 { return e.fixed + e.stream }

// blocked returns the estimate for a node that no runtime filter can pass, such as a sort: all its cost is fixed.
func (e estimate) blocked(rows float64) estimate { return estimate{rows: rows, fixed: e.cost()} }

// columnStats is what cardinality estimation knows of a column's values. It describes them at their origin: filters on
// other columns remove rows, but are assumed to leave the range and the number of distinct values.
type columnStats struct {
	// source and field say where to get statistics. load does that on first use, and clears source.
	source column.Source
	field  int
	// table, unless nil, is the scan that the column comes from.
	table *plan.Read
	// rows counts those of the table, or of whatever else made the column.
	rows     float64
	distinct float64
	// guessed says that distinct is only an upper bound.
	guessed bool
	// low and high are the range of a number. They are equal if it is unknown.
	low, high float64
	// scanned says that the column comes straight from a scan, which a runtime filter on it could reach.
	scanned bool
}

func (p *columnStats) load() {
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
	p.guessed = stats.Distinct <= 0
	if !p.guessed {
		p.distinct = min(p.distinct, float64(stats.Distinct))
	}
	p.distinct = max(p.distinct, 1)
}

// position returns a number, date or time as a float, for interpolating in a range. It fails for other values and
// infinities.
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

// distinctBeside returns the number of distinct values to assume in an equality with another column. Without a real
// count, it takes the equality to join a foreign key to the other's primary key: there are then no more values than the
// other table has rows, scaled up if our range is the wider.
func (p *columnStats) distinctBeside(other *columnStats) float64 {
	if !p.guessed || !other.scanned {
		return p.distinct
	}
	stretch := 1.0
	if other.high > other.low {
		stretch = max(1, (p.high-p.low)/(other.high-other.low))
	}
	return min(p.distinct, other.rows*stretch)
}

// An estimator does cardinality estimation, bottom-up. It holds the statistics of the columns of the nodes seen so far.
type estimator struct {
	*optimizer
	stats  map[expr.ColumnID]*columnStats
	shared map[*plan.Label]sharedRows
}

type sharedRows struct {
	rows    float64
	columns []*expr.Column
}

// columnStats describes an expression. A computed one takes the number of distinct values of its most varied operand.
func (e *estimator) columnStats(value expr.Expr) *columnStats {
	if c, ok := value.(*expr.Column); ok && e.stats[c.ID] != nil {
		p := e.stats[c.ID]
		if p.source != nil {
			p.load()
		}
		return p
	}
	computed := &columnStats{rows: 1, distinct: 1}
	for _, child := range value.Children() {
		p := e.columnStats(child)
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
		in.rows *= e.filterSelectivity(expr.Conjuncts(n.Predicate))
	case *plan.Map:
		e.define(n.Outputs)
		return in
	case *plan.GroupBy:
		in = e.groupBy(n, in)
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
		if e.stats[c.ID] == nil {
			e.stats[c.ID] = &columnStats{rows: in.rows, distinct: in.rows, guessed: true}
		}
	}
	return in
}

func (e *estimator) read(n *plan.Read) estimate {
	source, rows := e.source(n), float64(unknownRows)
	if source != nil {
		rows = max(float64(source.EstimateRows()), 1)
	}
	stats := make([]columnStats, len(n.Out))
	for i, c := range n.Out {
		stats[i] = columnStats{table: n, field: n.Fields[i], rows: rows, distinct: rows, scanned: true}
		if n.Fields[i] != catalog.RowID {
			stats[i].source = source
		}
		e.stats[c.ID] = &stats[i]
	}
	return estimate{rows: rows, stream: rows * scanCost * float64(len(n.Out))}
}

func (e *estimator) reference(n *plan.Reference) estimate {
	shared := e.shared[n.Label]
	for i, c := range n.Out {
		p := *e.columnStats(shared.columns[n.Fields[i]])
		p.scanned = false
		e.stats[c.ID] = &p
	}
	return estimate{rows: shared.rows, fixed: shared.rows * scanCost}
}

func (e *estimator) define(outputs []plan.Output) {
	for _, output := range outputs {
		if c, ok := output.Expr.(*expr.Column); ok {
			e.stats[output.Column.ID] = e.stats[c.ID] // without asking for statistics yet
		} else {
			e.stats[output.Column.ID] = e.columnStats(output.Expr)
		}
	}
}

func (e *estimator) groupBy(n *plan.GroupBy, in estimate) estimate {
	e.define(n.Keys)
	groups := min(e.combinations(n.Columns()[:len(n.Keys)]), in.rows)
	return estimate{rows: groups, fixed: in.fixed, stream: in.stream + in.rows*groupCost + groups*buildCost}
}

// combinations estimates the distinct values of some columns together. Those of one table have no more than it has rows.
func (e *estimator) combinations(columns []*expr.Column) float64 {
	total, ofTable := 1.0, map[*plan.Read]float64{}
	for _, c := range columns {
		p := e.columnStats(c)
		factor := p.distinct
		if p.table != nil {
			before := max(ofTable[p.table], 1)
			ofTable[p.table] = min(before*factor, p.rows)
			factor = ofTable[p.table] / before
		}
		total = min(total*factor, maxRows)
	}
	return total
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
