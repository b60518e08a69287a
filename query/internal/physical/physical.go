// Package physical turns an optimized plan into the one that runs, by choosing an access path for each
// read and an algorithm for each join, aggregate, sort and write.
//
// Each choice is a named rule, with a file of its own and a line in the list below. It replaces a logical node
// by one of this package, which EXPLAIN prints. A logical node that has only one implementation, such as Map or
// Union, stays as it is.
//
// Plans are cached, so a rule may depend only on definitions, settings and the types of parameters. Where a
// choice also needs values, the node names its fallback, the executor decides, and EXPLAIN ANALYZE says which ran.
package physical

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// A rule looks at one node, whose inputs are already physical. It returns what is to stand in the node's
// place, which may be the node itself with a change, or nil if it does not apply.
type rule struct {
	name  string
	apply func(*planner, plan.Node) plan.Node
	// required says that the executor has no other way, so the rule cannot be switched off.
	required bool
}

// rules are tried on each node in this order, each on the result of those before.
var rules = []rule{
	{name: "scan", apply: (*planner).scan, required: true},
	{name: "push filter into scan", apply: (*planner).pushFilter},
	{name: "key lookup", apply: (*planner).keyLookup},
	{name: "push limit into scan", apply: (*planner).pushLimit},
	{name: "top-n", apply: (*planner).topN},
	{name: "top-n per partition", apply: (*planner).topNPerPartition},
	{name: "hash aggregate", apply: (*planner).hashAggregate, required: true},
	{name: "answer from statistics", apply: (*planner).answerFromStatistics},
	{name: "unordered scan", apply: (*planner).unorderedScan},
	{name: "partial strings", apply: (*planner).partialStrings},
	{name: "hash join", apply: (*planner).hashJoin},
	{name: "nested loop join", apply: (*planner).nestedLoopJoin, required: true},
	{name: "scalar join", apply: (*planner).scalarJoin},
	{name: "range join", apply: (*planner).rangeJoin},
	{name: "asof join", apply: (*planner).asofJoin},
	{name: "asof candidates", apply: (*planner).asofCandidates},
	{name: "runtime filters", apply: (*planner).runtimeFilters},
	{name: "write each row once", apply: (*planner).writeOnce, required: true},
	{name: "delete row groups", apply: (*planner).deleteRowGroups},
}

// OptionalRules returns the names of the rules that can be switched off.
func OptionalRules() (names []string) {
	for _, r := range rules {
		if !r.required {
			names = append(names, r.name)
		}
	}
	return names
}

// Options say how to plan.
type Options struct {
	Settings function.Settings
	// Off names optional rules that are not to run.
	Off []string
	// Check verifies the whole plan each time that a rule has applied, and names the rule that broke it.
	Check bool
}

type planner struct {
	Options
	catalog catalog.Catalog
	query   *plan.Query
	// err is set by a rule that fails.
	err error
}

// Query makes an optimized plan physical, in place. After an error the plan is of no use.
func Query(q *plan.Query, cat catalog.Catalog, options Options) error {
	if q.Root == nil {
		return nil
	}
	p := &planner{Options: options, catalog: cat, query: q}
	return p.rewrite(&q.Root, rules)
}

// rewrite applies the rules to a node's inputs and then to the node, so that one walk serves them all.
func (p *planner) rewrite(place *plan.Node, rules []rule) error {
	for _, input := range (*place).Inputs() {
		if err := p.rewrite(input, rules); err != nil {
			return err
		}
	}
	for _, r := range rules {
		if !r.required && slices.Contains(p.Off, r.name) {
			continue
		}
		replacement := r.apply(p, *place)
		if p.err != nil {
			return p.err
		}
		if replacement == nil {
			continue
		}
		*place = replacement
		if !p.Check {
			continue
		}
		if err := check(p.query.Root); err != nil {
			return fmt.Errorf("the rule %q left a faulty plan: %w\n%s", r.name, err, plan.Format(p.query.Root, nil))
		}
	}
	return nil
}

// check is plan.Check, and also verifies that each shortcut stands where it gives the right answer.
// The plan may still be logical in part.
func check(root plan.Node) error {
	faults := []error{plan.Check(root)}
	var visit func(parent, node plan.Node)
	visit = func(parent, node plan.Node) {
		if fault := misplaced(parent, node); fault != "" {
			faults = append(faults, fmt.Errorf("%T: %s", node, fault))
		}
		for _, input := range node.Inputs() {
			visit(node, *input)
		}
	}
	visit(nil, root)
	return errors.Join(faults...)
}

// misplaced says what is wrong with a node in its place, or nothing.
func misplaced(parent, node plan.Node) string {
	if scan := ScanOf(node); scan != nil && scan.Need != column.NeedRows {
		if aggregate, ok := parent.(*HashAggregate); !ok || scan.Need > leastNeed(aggregate) {
			return "it gives less than the node above needs"
		}
	}
	switch n := node.(type) {
	case *TopNPerPartition:
		if _, ok := parent.(*plan.Window); !ok && n.Ranks == 0 {
			return "it is not beneath a window"
		}
	case *DeleteRowGroups:
		if _, ok := n.Input.(*Scan); !ok || len(n.Out) > 0 {
			return "it drops rows that have to be read"
		}
	case *Join:
		if n.Scalar && len(n.Keys) > 0 || n.NullAware && (len(n.Keys) != 1 || n.Test != nil) {
			return "its keys do not suit its algorithm"
		}
	}
	return ""
}
