package hashagg

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/simd"
)

// A cutoff is the runtime filter of a top-N that sorts by one of the aggregates. It is applied to the groups before
// their keys are decoded, since copying a string costs far more than testing a count.
type cutoff struct {
	aggregate  int
	newMatcher func() (column.Matcher, error)
}

// cutoffsIn returns those of the filters that are cutoffs on an aggregate. columns are those of the result.
func (r *hashAggregate) cutoffsIn(filters []pipeline.RuntimeFilter, columns []*expr.Column) (cutoffs []cutoff) {
	for _, f := range filters {
		if i := pipeline.IndexOf(columns, f.Column); f.NewUnorderedMatcher != nil && i >= 0 && r.results[i] >= len(r.keys) {
			cutoffs = append(cutoffs, cutoff{r.results[i] - len(r.keys), f.NewUnorderedMatcher})
		}
	}
	return cutoffs
}

// applyCutoffs drops from r.wanted the groups that a top-N would drop, and returns the aggregates of the others.
func (r *groupResults) applyCutoffs() (*column.Batch, error) {
	if len(r.cutoffs) == 0 {
		return r.aggregates, nil
	}
	kept := &r.kept
	kept.Len, kept.Columns, kept.Live = len(r.wanted), r.aggregates.Columns, kept.Live.Filled(len(r.wanted))
	for i, c := range r.cutoffs {
		if i == len(r.matchers) {
			matcher, err := c.newMatcher()
			if err != nil {
				return nil, err
			}
			r.matchers = append(r.matchers, matcher)
		}
		if err := r.matchers[i].Match(&column.Batch{Len: kept.Len, Columns: kept.Columns[c.aggregate:][:1]}, kept.Live); err != nil {
			return nil, err
		}
	}
	r.wanted = r.wanted[:simd.Compact(r.wanted, r.wanted, kept.Live)]
	return r.compactor.Compact(kept), nil
}
