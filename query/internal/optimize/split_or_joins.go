package optimize

import (
	"maps"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// maxAlternatives bounds the passes over each side.
const maxAlternatives = 16

// splitOrJoins replaces a join that has no key, but an OR whose alternatives each have one, by a join
// for each alternative. Both sides are shared between those, so that a volatile one is computed once.
//
//	a JOIN b ON p OR q       (a JOIN b ON p) UNION ALL (a JOIN b ON q AND p IS NOT TRUE)
//	a ANTI JOIN b ON p OR q  (a ANTI JOIN b ON p) ANTI JOIN b ON q
//
// An outer join is the sum of the two. The rule follows the ordering of joins, whose choice of sides it keeps.
func (o *optimizer) splitOrJoins(root plan.Node) plan.Node {
	split := false
	root = o.bottomUp(root, func(o *optimizer, node plan.Node) plan.Node {
		if join, ok := node.(*plan.Join); ok {
			if s := o.newOrJoin(join); s != nil {
				split = true
				return s.plan()
			}
		}
		return node
	})
	if split {
		return o.pruneColumns(root)
	}
	return root
}

// An orJoin is a join being split. Its condition is the AND of terms, of which the one at place is the OR.
type orJoin struct {
	*optimizer
	join         *plan.Join
	terms        []expr.Expr
	place        int
	alternatives []expr.Expr
	left, right  sharedSide
}

type sharedSide struct {
	label   *plan.Label
	columns []*expr.Column
}

// newOrJoin returns nil if the rule does not apply.
func (o *optimizer) newOrJoin(join *plan.Join) *orJoin {
	if join.On == nil || join.Test != nil || join.Kind == plan.Single || expr.Volatile(join.On) {
		return nil
	}
	terms, right := expr.Conjuncts(join.On), outputsOf(join.Right)
	isKey := func(term expr.Expr) bool {
		_, ok := asKey(term, right)
		return ok
	}
	if slices.ContainsFunc(terms, isKey) || atMostOneRow(join.Right) || plan.Sorted(join) {
		return nil
	}
	for place, term := range terms {
		alternatives := alternativesOf(term)
		// As in extractKeys, a key may be one that can fail, but not behind a condition that could be its guard.
		if len(alternatives) > 0 && len(alternatives) <= maxAlternatives && every(alternatives, func(e expr.Expr) bool {
			return slices.ContainsFunc(expr.Conjuncts(e), isKey) && (!fallibleOrVolatile(e) || place == 0 && isKey(e))
		}) {
			return &orJoin{optimizer: o, join: join, terms: terms, place: place, alternatives: alternatives}
		}
	}
	return nil
}

// alternativesOf returns the terms of an OR, or the equalities of an IN.
func alternativesOf(term expr.Expr) (alternatives []expr.Expr) {
	in, ok := term.(*expr.In)
	if !ok || len(in.Args) > maxAlternatives+1 {
		return disjuncts(term)
	}
	equal := function.Comparison(function.OpEqual, in.Args[0].Type())
	for _, item := range in.Args[1:] {
		alternatives = append(alternatives, &expr.Call{Func: equal, Args: []expr.Expr{in.Args[0], item}})
	}
	return alternatives
}

// atMostOneRow recognises the plans of scalar subqueries, with which one pass over the pairs is the cheaper.
func atMostOneRow(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.GroupBy:
		return len(n.Keys) == 0
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Map, *plan.Filter, *plan.Join:
		return every(n.Inputs(), func(input *plan.Node) bool { return atMostOneRow(*input) })
	}
	return false
}

func (s *orJoin) plan() plan.Node {
	s.left = sharedSide{&plan.Label{Name: "left"}, distinctColumns(s.join.Left)}
	s.right = sharedSide{&plan.Label{Name: "right"}, distinctColumns(s.join.Right)}
	union := &plan.Union{Out: distinctColumns(s.join)}
	for _, part := range s.branches() {
		union.Parts = append(union.Parts, s.padded(part, union.Out))
	}
	return s.shareSide(s.right, s.join.Right, s.shareSide(s.left, s.join.Left, union))
}

// shareSide provides the rows of a side to a plan. That now defines the side's columns, so the shared rows take new ones.
func (o *optimizer) shareSide(side sharedSide, rows, input plan.Node) plan.Node {
	return o.inlineCTE(&plan.With{Label: side.label, Shared: plan.Clone(project(rows, side.columns), o.namer), Input: input})
}

// A branch is a plan over the shared sides, and what stands in it for the columns of the join.
type branch struct {
	node    plan.Node
	columns substitution
}

func (s *orJoin) branches() (all []branch) {
	kind, count := s.join.Kind, len(s.alternatives)
	for i := range count {
		switch kind {
		case plan.Inner, plan.Left, plan.Right, plan.Full:
			all = append(all, s.pairs(i))
		case plan.Semi:
			all = append(all, s.matchLeft(s.unmatchedLeft(i), kind, i))
		case plan.RightSemi:
			all = append(all, s.matchRight(s.unmatchedRight(i), kind, i))
		}
	}
	if kind == plan.Left || kind == plan.Full || kind == plan.Anti {
		all = append(all, s.unmatchedLeft(count))
	}
	if kind == plan.Right || kind == plan.Full || kind == plan.RightAnti {
		all = append(all, s.unmatchedRight(count))
	}
	if kind == plan.Mark {
		all = append(all, s.marked())
	}
	return all
}

func (o *optimizer) readSide(side sharedSide) branch {
	rows := o.reference(side.label, side.columns)
	return branch{rows, pairing(side.columns, rows.Out)}
}

// on joins two branches with one alternative in place of the OR.
func (s *orJoin) on(left, right branch, kind plan.JoinKind, alternative int, more ...expr.Expr) *plan.Join {
	condition := allOf(slices.Concat(s.terms[:s.place], s.alternatives[alternative:alternative+1], s.terms[s.place+1:], more)...)
	return &plan.Join{Kind: kind, Left: left.node, Right: right.node, On: right.columns.apply(left.columns.apply(condition))}
}

// pairs has those that match an alternative, and none before it.
func (s *orJoin) pairs(alternative int) branch {
	var notEarlier []expr.Expr
	for _, earlier := range s.alternatives[:alternative] {
		notEarlier = append(notEarlier, s.call("is distinct from", earlier, literal(column.NewBool(true))))
	}
	left, right := s.readSide(s.left), s.readSide(s.right)
	join := s.on(left, right, plan.Inner, alternative, notEarlier...)
	maps.Copy(left.columns, right.columns)
	return branch{join, left.columns}
}

func (s *orJoin) matchLeft(left branch, kind plan.JoinKind, alternative int) branch {
	return branch{s.on(left, s.readSide(s.right), kind, alternative), left.columns}
}

func (s *orJoin) matchRight(right branch, kind plan.JoinKind, alternative int) branch {
	return branch{s.on(s.readSide(s.left), right, kind, alternative), right.columns}
}

// unmatchedLeft has the left rows that match none of the first so many alternatives.
func (s *orJoin) unmatchedLeft(alternatives int) branch {
	rows := s.readSide(s.left)
	for i := range alternatives {
		rows = s.matchLeft(rows, plan.Anti, i)
	}
	return rows
}

func (s *orJoin) unmatchedRight(alternatives int) branch {
	rows := s.readSide(s.right)
	for i := range alternatives {
		rows = s.matchRight(rows, plan.RightAnti, i)
	}
	return rows
}

// marked has each left row, with the OR of a mark for each alternative.
func (s *orJoin) marked() branch {
	rows := s.readSide(s.left)
	marks := s.newColumns(slices.Repeat([]*expr.Column{s.join.Mark}, len(s.alternatives)))
	for i, mark := range marks {
		rows = s.matchLeft(rows, plan.Mark, i)
		rows.node.(*plan.Join).Mark = mark
	}
	rows.columns[s.join.Mark.ID] = anyOf(expr.Columns(marks))
	return rows
}

// padded gives a branch the columns of the join, with NULL for those that it lacks.
func (s *orJoin) padded(b branch, columns []*expr.Column) plan.Node {
	m := project(b.node, s.newColumns(columns))
	for i, c := range columns {
		if m.Outputs[i].Expr = b.columns[c.ID]; m.Outputs[i].Expr == nil {
			m.Outputs[i].Expr = literal(column.NullOf(c.Of))
		}
	}
	return m
}
