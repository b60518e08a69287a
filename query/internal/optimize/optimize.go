// Package optimize rewrites a bound plan into one that execution can take, and that runs fast.
//
// Each rule has a file of its own and a line in the list below. Plans are kept and run again, so
// statistics only ever choose between equal plans; what is returned depends on definitions alone.
//
// No rule lets a volatile expression, or one that can fail, see a row that it did not see before.
// There are two exceptions. A cross product counts as showing every row of each side, even if
// the other is empty; and see [optimizer.extractKeys].
package optimize

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// Options say how much to do.
type Options struct {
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
	{name: "lower", plan: (*optimizer).lower, only: hasJoin | hasSubquery | hasSets, required: true},
	{name: "draw once", node: (*optimizer).drawOnce, required: true},
	{name: "simplify", node: (*optimizer).simplifyNode},
	{name: "inline shared scans", node: (*optimizer).inlineSharedScan, only: hasSets},
	{name: "inline renames", plan: (*optimizer).inlineRenames},
	{name: "relax single joins", node: (*optimizer).relaxSingle, only: hasSubquery},
	{name: "connect large joins", plan: (*optimizer).connectLargeJoins, only: hasManyJoins},
	{name: "push filters", plan: (*optimizer).pushFilters},
	{name: "hash marks", node: (*optimizer).hashMark, only: hasSubquery},
	{name: "push subsets", node: (*optimizer).pushSubset, only: hasSubset},
	{name: "group windows", node: (*optimizer).groupWindow, only: hasWindow},
	{name: "split distinct aggregates", node: (*optimizer).splitDistinct, only: hasDistinct},
	{name: "read fields", plan: (*optimizer).readFields, only: hasStruct},
	{name: "prune columns", plan: (*optimizer).pruneColumns},
	{name: "order joins", plan: (*optimizer).orderJoins, only: hasJoin},
	{name: "split OR joins", plan: (*optimizer).splitOrJoins, only: hasJoin},
	{name: "extract keys", node: (*optimizer).extractKeys, only: hasJoin, required: true},
	{name: "share sums", node: (*optimizer).shareSums},
	{name: "merge maps", node: (*optimizer).mergeMaps},
	{name: "drop renames", plan: (*optimizer).dropRenames},
}

type optimizer struct {
	ctx     context.Context
	options Options
	catalog column.Catalog
	namer   *expr.Namer
	// err is the first failure. The rule that meets it carries on as best it can.
	err error
}

// Query optimizes a statement's plan in place. After an error the plan is of no use.
func Query(ctx context.Context, q *plan.Query, catalog column.Catalog, options Options) (err error) {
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
	o := &optimizer{ctx: ctx, options: options, catalog: catalog, namer: q.Namer}
	root, present := pinResult(q.Root), survey(q.Root)
	for _, r := range rules {
		if options.Minimal && !r.required || r.only != 0 && r.only&present == 0 {
			continue
		}
		if o.stopIfCancelled(); r.node != nil {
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
type features uint8

const (
	hasJoin features = 1 << iota
	hasManyJoins
	hasSubquery
	hasSets
	hasSubset
	hasDistinct
	hasWindow
	hasStruct
)

func survey(root plan.Node) (present features) {
	joins := 0
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Reduce:
			if slices.ContainsFunc(n.Aggregates, groupsFirst) {
				present |= hasDistinct | hasJoin
			}
		case *plan.Window:
			present |= hasWindow | hasJoin
		case *plan.Join:
			present |= hasJoin
			if joins++; joins == maxRelations {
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
		case *plan.Subset:
			present |= hasSubset
		}
		if anyExpr(node, containsSubquery) {
			present = ^features(0)
		}
	})
	return present
}
