// Package optimize is the logical optimizer. It rewrites a bound plan by the list of rules in this file, each of which
// runs once. Join ordering and the rules after it may use estimates.
//
//	lower, subqueries, set_operations  subqueries, INTERSECT and EXCEPT become joins
//	decorrelate*                       subquery decorrelation: predicate pull-up, or else a domain (delim) join
//	simplify                           constant folding and Boolean simplification
//	predicate_pushdown                 with implied_filters (transitive predicates) and nulls (outer join simplification)
//	projection_pushdown                column pruning; see also struct_field_pushdown and limit_pushdown
//	join_order, join_graph             join ordering; join_enumeration has the search (DPsub, or GOO for many tables)
//	cardinality, selectivity           cardinality estimation and the cost model; join_cardinality for a join graph
//	join_keys, mark_join, split_or_*   conditions become keys of hash joins
//	partial_aggregates                 aggregates in two stages, for eager_aggregation and grouping_sets
//	columns, exprs, infallible         helpers
//
// Each other file is one small rule. Plans are cached and run again, so statistics only ever choose between equivalent
// plans; the answer depends on definitions alone.
//
// No rule lets a volatile expression, or one that can fail, see a row that it did not see before. There are two
// exceptions. A cross product counts as showing every row of each side, even if the other is empty; and see
// [optimizer.extractKeys].
package optimize

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// Options say how much to do.
type Options struct {
	// Off names optional rules that are not to run.
	Off []string
	// Minimal runs only the rules that execution needs. Tests hold its answers against the full set's.
	Minimal bool
	// Check verifies the plan after each rule, and names the rule that broke it.
	Check bool
}

// A rule rewrites a plan. It may change nodes in place, and the order of any node's columns.
type rule struct {
	name string
	// A rule sets one of these: the driver applies node to each node, inputs first, and plan to the root.
	node, plan func(*optimizer, plan.Node) plan.Node
	// only lets the rule be skipped for a plan that has none of these features.
	only     features
	required bool
}

var rules = []rule{
	{name: "lowering and decorrelation", plan: (*optimizer).lower, only: hasJoin | hasSubquery | hasSets, required: true},
	{name: "compute volatile values once", node: (*optimizer).computeVolatileOnce, required: true},
	{name: "update only assigned columns", plan: (*optimizer).keepAssignedColumns},
	{name: "constant folding and simplification", node: (*optimizer).simplifyNode},
	{name: "cascade grouping sets", node: (*optimizer).cascadeGroupingSets, only: hasSets},
	{name: "inline CTEs", node: (*optimizer).inlineCTE, only: hasSets},
	{name: "inline renames", plan: (*optimizer).inlineRenames},
	{name: "relax single joins", node: (*optimizer).relaxSingle, only: hasSubquery},
	{name: "connect large joins", plan: (*optimizer).connectLargeJoins, only: hasManyJoins},
	{name: "stop at the first row", node: (*optimizer).stopAtFirstRow, only: hasGroups},
	{name: "predicate pushdown", plan: (*optimizer).pushDownPredicates},
	{name: "filter shared rows", node: (*optimizer).filterSharedRows, only: hasSets},
	{name: "hash mark joins", node: (*optimizer).hashMarkJoin, only: hasSubquery},
	{name: "compare with extremes", node: (*optimizer).compareWithExtremes, only: hasJoin},
	{name: "project after sorting", node: (*optimizer).projectAfterSorting},
	{name: "limit pushdown", node: (*optimizer).pushDownLimit, only: hasSubset},
	{name: "windows as joins", node: (*optimizer).windowAsJoin, only: hasWindow},
	{name: "split distinct aggregates", node: (*optimizer).splitDistinct, only: hasDistinct},
	{name: "hoist arguments", node: (*optimizer).hoistArguments, only: hasGroups},
	{name: "drop dependent keys", node: (*optimizer).dropDependentKeys, only: hasGroups},
	{name: "struct field pushdown", plan: (*optimizer).pushDownStructFields, only: hasStruct},
	{name: "JSON path pushdown", plan: (*optimizer).pushDownJSONPaths, only: hasJSON},
	{name: "projection pushdown", plan: (*optimizer).pruneColumns},
	{name: "join ordering", plan: (*optimizer).orderJoins, only: hasJoin},
	{name: "split OR joins", plan: (*optimizer).splitOrJoins, only: hasJoin},
	{name: "extract join keys", node: (*optimizer).extractKeys, only: hasJoin, required: true},
	{name: "eager aggregation", plan: (*optimizer).aggregateEagerly, only: hasJoin},
	{name: "group for one row each", plan: (*optimizer).groupForOneRowEach, only: hasWindow},
	{name: "reduce ASOF joins", plan: (*optimizer).reduceAsofJoins, only: hasWindow},
	{name: "reuse sums", node: (*optimizer).reuseSums, only: hasGroups},
	{name: "prefilter scans", node: (*optimizer).prefilterScans},
	{name: "merge maps", node: (*optimizer).mergeMaps},
	{name: "drop renames", plan: (*optimizer).dropRenames},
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

type optimizer struct {
	ctx     context.Context
	options Options
	catalog catalog.Catalog
	namer   *expr.Namer
	// err is the first failure. The rule that meets it carries on as best it can.
	err error
}

// Query optimizes a statement's plan in place. After an error the plan is of no use.
func Query(ctx context.Context, q *plan.Query, cat catalog.Catalog, options Options) (err error) {
	if q.Root == nil {
		return nil
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case cancelled:
			err = ctx.Err()
		default:
			panic(r)
		}
	}()
	o := &optimizer{ctx: ctx, options: options, catalog: cat, namer: q.Namer}
	root, present := pinResult(q.Root), featuresOf(q.Root)
	for _, r := range rules {
		off := options.Minimal || slices.Contains(options.Off, r.name)
		if off && !r.required || r.only != 0 && r.only&present == 0 {
			continue
		}
		o.stopIfCancelled()
		if r.node != nil {
			root = o.bottomUp(root, r.node)
		} else {
			root = r.plan(o, root)
		}
		if o.err != nil {
			return o.err
		}
		if options.Check {
			if err := plan.Check(root); err != nil {
				return fmt.Errorf("the rule %q left a faulty plan: %w\n%s", r.name, err, plan.Format(root, nil))
			}
		}
	}
	q.Root = root
	return nil
}

func (o *optimizer) bottomUp(node plan.Node, rewrite func(*optimizer, plan.Node) plan.Node) plan.Node {
	for _, input := range node.Inputs() {
		*input = o.bottomUp(*input, rewrite)
	}
	o.stopIfCancelled()
	return rewrite(o, node)
}

// cancelled is the panic by which stopIfCancelled unwinds to Query.
type cancelled struct{}

// stopIfCancelled is called by the driver for each rule and node, and by the rules that walk a plan themselves.
func (o *optimizer) stopIfCancelled() {
	if o.ctx.Err() != nil {
		panic(cancelled{})
	}
}

func (o *optimizer) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// features are the kinds of thing that a plan has, or may come to have.
type features uint16

const (
	hasJoin features = 1 << iota
	hasManyJoins
	hasSubquery
	hasSets
	hasSubset
	hasGroups
	hasDistinct
	hasWindow
	hasStruct
	hasJSON
)

// featuresOf finds which rules could apply to a plan, so that a simple query skips the rest. It counts what earlier
// rules may introduce too: a window or a DISTINCT aggregate can become a join, and a subquery can become anything.
func featuresOf(root plan.Node) (present features) {
	joins := 0
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.GroupBy:
			present |= hasGroups
			if slices.ContainsFunc(n.Aggregates, groupsFirst) {
				present |= hasDistinct | hasJoin
			}
		case *plan.Window:
			present |= hasWindow | hasJoin | hasGroups
		case *plan.Join:
			present |= hasJoin
			joins++
			if joins == maxRelations {
				present |= hasManyJoins
			}
		case *plan.SetOp:
			present |= hasJoin | hasSets
		case *plan.Union, *plan.With, *plan.Recursive:
			present |= hasSets
		case *plan.Read:
			if slices.ContainsFunc(n.Out, func(c *expr.Column) bool { return c.Of.Kind == column.KindStruct }) {
				present |= hasStruct
			}
			if slices.ContainsFunc(n.Out, func(c *expr.Column) bool { return c.Of.Kind == column.KindJSON }) {
				present |= hasJSON
			}
		case *plan.Subset:
			present |= hasSubset
		}
		if anyExpr(node, containsSubquery) {
			present = ^features(0)
		}
	})
	return present
}
