package scan

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
)

// filters makes a source's filters of bound terms, each with the domain of values that zone maps are held against.
// Terms that give exact ranges of the same column become one filter, so that BETWEEN is one test.
func (s *layout) filters(terms []expr.Expr) []column.Filter {
	var filters []column.Filter
	var tests [][]expr.Expr
	for _, term := range terms {
		f := column.Filter{Columns: s.fieldsOf(pipeline.ColumnsIn(term)), Paths: s.pathsOf(pipeline.ColumnsIn(term)), Part: textPartOf(term)}
		if c, domain, exact := expr.DomainOf(term); c != nil && len(f.Columns) == 1 {
			f.Domain, f.Exact = domain, exact
		} else if len(f.Columns) == 1 && propagatesNull(term) {
			f.Domain = new(column.Domain) // all but NULL
		}
		same := slices.IndexFunc(filters, func(g column.Filter) bool { return f.Exact && g.Exact && f.Columns[0] == g.Columns[0] })
		if same >= 0 {
			filters[same].Domain, tests[same] = expr.Intersect(filters[same].Domain, f.Domain), append(tests[same], term)
			filters[same].Part = nil
			continue
		}
		filters, tests = append(filters, f), append(tests, []expr.Expr{term})
	}
	for i := range filters {
		if len(filters[i].Columns) == 1 {
			filters[i].TextNeed = expr.TextNeedOf(pipeline.ColumnsIn(tests[i][0])[0], tests[i]...)
		}
		filters[i].NewMatcher = func() (column.Matcher, error) {
			return expr.CompileMatcher(expr.And(tests[i]...), pipeline.ColumnsIn(tests[i][0]), s.x.Env)
		}
	}
	return filters
}

// propagatesNull reports whether e is NULL whenever a column that it reads is.
func propagatesNull(e expr.Expr) bool {
	return !expr.Contains(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Column, *expr.Literal:
			return false
		case *expr.Call:
			return e.Func.SeesNulls
		}
		return true
	})
}

// textPartOf returns the substring, prefix or suffix that a bound predicate looks for in a column, or nil.
// An encoding may then search for it without decoding.
func textPartOf(e expr.Expr) *column.TextPart {
	call, ok := e.(*expr.Call)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	if call.Func.Op == function.OpNot {
		part := textPartOf(call.Args[0])
		if part != nil {
			part.Negated = !part.Negated
		}
		return part
	}
	call, _, others := expr.OnColumn(e)
	if call == nil {
		return nil
	}
	return call.Func.Part(others)
}

// textNeeds returns, by field, how much the plan needs of the strings that no residual filter reads.
func (s *layout) textNeeds(needs map[expr.ColumnID]column.TextNeed, residual []expr.Expr) map[int]column.TextNeed {
	if len(needs) == 0 {
		return nil
	}
	byField := make(map[int]column.TextNeed, len(needs))
	for i, c := range s.out {
		need := needs[c.ID]
		if other, twice := byField[s.fields[i]]; twice {
			need = need.With(other)
		}
		byField[s.fields[i]] = need
	}
	for _, term := range residual {
		for _, field := range s.fieldsOf(pipeline.ColumnsIn(term)) {
			delete(byField, field)
		}
	}
	return byField
}
