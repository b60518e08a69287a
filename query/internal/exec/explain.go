package exec

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// A Profile records what each node of a plan did.
type Profile = pipeline.Profile

// Explain returns a physical plan as text, with estimated rows and, if a run has filled env.Profile, what each node did.
func Explain(q *plan.Query, env *Env, estimates map[plan.Node]float64) string {
	return plan.Format(q.Root, func(node plan.Node) string {
		var notes []string
		if note := codesNote(node, env.Catalog); note != "" {
			notes = append(notes, note)
		}
		if len(node.Columns()) > 0 || !plan.Writes(node) {
			notes = append(notes, fmt.Sprintf("estimate=%.0f", estimates[node]))
		}
		if env.Profile != nil {
			notes = append(notes, measurements(node, env.Profile.Of(node))...)
		}
		return strings.Join(notes, " ")
	})
}

// measurements returns what EXPLAIN ANALYZE says of a node. Rows that were made up from statistics do not count as given.
func measurements(node plan.Node, p *pipeline.NodeProfile) []string {
	if p.Runs == 0 {
		return []string{"never ran"}
	}
	notes := []string{fmt.Sprintf("rows=%d time=%.2fms", p.Rows.Load()-p.Scan.MadeUpRows.Load(), p.Elapsed.Seconds()*1000)}
	add := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if len(p.Ran) > 0 {
		add("ran=%s", strings.Join(p.Ran, ","))
	}
	keys, groups := p.Scan.KeysLookedUp.Load(), p.Scan.Seen.Load()
	if keys > 0 {
		add("ran=KeyLookup keys=%d", keys)
	}
	switch node.(type) {
	case *physical.KeyLookup:
		if keys == 0 {
			add("ran=Scan")
		}
	case *physical.StatisticsScan:
		add("statistics=%d/%d row groups", p.Scan.FromStatistics.Load(), groups)
	case *physical.UpdateColumns:
		add("revised=%d rows", p.Revised.Load())
	case *physical.DeleteRowGroups:
		add("dropped=%d rows unread", p.Dropped.Load())
	}
	if groups > 0 {
		add("skipped=%d/%d row groups", p.Scan.Skipped.Load(), groups)
	}
	return notes
}
