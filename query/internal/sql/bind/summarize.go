package bind

import (
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// statistics has the columns of SUMMARIZE after the name and the type. In sql, @ is the column being summarised.
var statistics = []struct {
	name, sql string
	applies   func(column.Type) bool // nil for all types
}{
	{"min", "min(@)::VARCHAR", nil},
	{"max", "max(@)::VARCHAR", nil},
	{"approx_unique", "approx_count_distinct(@)", nil},
	{"avg", "avg(@)::VARCHAR", column.Type.IsNumeric},
	{"std", "stddev(@)::VARCHAR", column.Type.IsNumeric},
	{"q25", "quantile_disc(@, 0.25)::VARCHAR", hasQuartiles},
	{"q50", "quantile_disc(@, 0.5)::VARCHAR", hasQuartiles},
	{"q75", "quantile_disc(@, 0.75)::VARCHAR", hasQuartiles},
	{"count", "count(*)", nil},
	{"null_percentage", "(100 - 100 * count(@)::DOUBLE / nullif(count(*), 0))::DECIMAL(9, 2)", nil},
}

func hasQuartiles(t column.Type) bool {
	return t.IsNumeric() || t.IsTimestamp() || t.Kind == column.KindDate
}

// summarize computes all statistics in one pass, as a list of each over the columns, and unnests the lists.
func (b *binder) summarize(s *ast.Summarize, outer *env) (r relation) {
	source := b.tableRef(s.Table, outer)
	from := &scope{node: source.node}
	lists := make([][]string, 2+len(statistics))
	for _, e := range source.entries {
		if e.hidden {
			continue
		}
		name, t := "c"+strconv.Itoa(len(from.entries)), e.value.Type()
		from.entries = append(from.entries, entry{name: name, value: e.value})
		lists[0], lists[1] = append(lists[0], ast.QuoteString(e.name)), append(lists[1], ast.QuoteString(t.String()))
		for i, statistic := range statistics {
			sql := "NULL::VARCHAR"
			if statistic.applies == nil || statistic.applies(t) {
				sql = strings.ReplaceAll(statistic.sql, "@", name)
			}
			lists[2+i] = append(lists[2+i], sql)
		}
	}
	names := []string{"column_name", "column_type"}
	for _, statistic := range statistics {
		names = append(names, statistic.name)
	}
	items := mapped(sequence(len(names)), func(i int) string { return "unnest([" + strings.Join(lists[i], ", ") + "]) AS " + names[i] })
	b.inText(s, "SUMMARIZE", "", func() {
		r = b.selectFrom(parsed(parse.Query("SELECT "+strings.Join(items, ", "))).Body.(*ast.Select), from, nil, outer)
	})
	return r
}
