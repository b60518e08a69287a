package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
)

// A growth is how many times the CPU time a query takes on ten times the rows.
type growth struct {
	name          string
	cairn, duckdb float64
}

// growthsOf returns those of the queries that both reports have, the steepest first.
func growthsOf(small, large *report) (all []growth) {
	const measurableMillis = 2
	for _, after := range large.Outcomes {
		i := slices.IndexFunc(small.Outcomes, func(o outcome) bool { return o.Name == after.Name && o.Error == "" })
		if i >= 0 && after.Error == "" && small.Outcomes[i].Cairn.CPU >= measurableMillis {
			before := small.Outcomes[i]
			all = append(all, growth{after.Name, after.Cairn.CPU / before.Cairn.CPU, after.DuckDB.CPU / before.DuckDB.CPU})
		}
	}
	slices.SortFunc(all, func(a, b growth) int { return cmp.Compare(b.cairn, a.cairn) })
	return all
}

// writeGrowth names the steepest queries of each suite that was also run at a tenth of its scale.
func writeGrowth(w io.Writer, reports []*report) {
	const shown = 5
	for _, large := range reports {
		for _, small := range reports {
			all, sameWay := growthsOf(small, large), cmp.Or(small.Via, interfaces[0]) == cmp.Or(large.Via, interfaces[0])
			if small.Suite != large.Suite || !sameWay || math.Abs(large.Scale/small.Scale-10) > 0.01 || all == nil {
				continue
			}
			fmt.Fprintf(w, "\n%s, against a tenth of that: CPU time grows %.1f times in the median, and most in these.\n\n", large.title(), all[len(all)/2].cairn)
			writeHeader(w, "Query", "Cairn", "DuckDB")
			for _, g := range all[:min(shown, len(all))] {
				writeRow(w, g.name, figure(g.cairn), figure(g.duckdb))
			}
		}
	}
}
