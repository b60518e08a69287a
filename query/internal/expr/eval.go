package expr

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function"
)

// A step computes one expression. The mask has the rows that count; nil stands for all.
type step interface {
	eval(b *column.Batch, active bitmap.Mask) (*column.Vector, error)
}

// A predicate is a step that can also clear in keep the rows for which it is NULL or the opposite
// of want, without making a vector.
type predicate interface {
	keep(b *column.Batch, keep bitmap.Mask, want bool) error
}

// A node is a step and its latest result.
type node struct {
	step   step
	result *column.Vector
	// shared says that a later node reads the result.
	shared bool
}

func (n *node) eval(b *column.Batch, active bitmap.Mask) (_ *column.Vector, err error) {
	n.result, err = n.step.eval(b, active)
	return n.result, err
}

func (n *node) keep(b *column.Batch, keep bitmap.Mask, want bool) error {
	if p, ok := n.step.(predicate); ok && !n.shared {
		return p.keep(b, keep, want)
	}
	v, err := n.eval(b, keep)
	if err == nil {
		function.KeepTruth(v, keep, want)
	}
	return err
}

// again returns a node that has n's result without computing it.
func (n *node) again() *node {
	if _, ok := n.step.(*constantCall); ok { // as the argument of another, it runs for one batch only
		return &node{step: n.step}
	}
	n.shared = true
	return &node{step: repeat{n}}
}

type repeat struct{ of *node }

func (s repeat) eval(*column.Batch, bitmap.Mask) (*column.Vector, error) { return s.of.result, nil }

// An input is a column of the batch.
type input int

func (s input) eval(b *column.Batch, _ bitmap.Mask) (*column.Vector, error) { return b.Columns[s], nil }

type constant struct {
	node   node
	vector column.Vector
}

func newConstant(v column.Value) *node {
	s := new(constant)
	s.vector.ResetConstant(v, 0)
	s.node.step = s
	return &s.node
}

func (s *constant) eval(b *column.Batch, _ bitmap.Mask) (*column.Vector, error) {
	s.vector.Len = b.Len
	return &s.vector, nil
}

type call struct {
	invoker *function.Invoker
	not     bool
	args    []*node
	vectors []*column.Vector
}

func (s *call) evalArgs(b *column.Batch, active bitmap.Mask) (err error) {
	for i, arg := range s.args {
		if s.vectors[i], err = arg.eval(b, active); err != nil {
			break
		}
	}
	return err
}

func (s *call) eval(b *column.Batch, active bitmap.Mask) (*column.Vector, error) {
	if err := s.evalArgs(b, active); err != nil {
		return nil, err
	}
	return s.invoker.Eval(s.vectors, b.Len, active)
}

func (s *call) keep(b *column.Batch, keep bitmap.Mask, want bool) error {
	if s.not {
		return s.args[0].keep(b, keep, !want)
	}
	if err := s.evalArgs(b, keep); err != nil {
		return err
	}
	return s.invoker.Keep(s.vectors, b.Len, keep, want)
}

// A constantCall is a call of constants that folding left alone, for example because its result is large. It runs when
// the first row reaches it, and its result is kept.
type constantCall struct {
	call   *call
	result *column.Vector
	out    column.Vector
}

func (s *constantCall) eval(b *column.Batch, active bitmap.Mask) (_ *column.Vector, err error) {
	if s.result == nil {
		if b.Len == 0 || active != nil && !active.Any() {
			return s.call.eval(b, active)
		}
		if s.result, err = s.call.eval(b, active); err != nil {
			return nil, err
		}
	}
	s.out.Broadcast(s.result, 0, b.Len)
	return &s.out, nil
}

// copyOf returns a copy of a mask, or of all rows if that is nil, in the memory of room.
func copyOf(room, rows bitmap.Mask, count int) bitmap.Mask {
	if rows == nil {
		return room.Filled(count)
	}
	return append(room.Cleared(0), rows...)
}

// keepNulls keeps the rows in which v is NULL.
func keepNulls(keep bitmap.Mask, v *column.Vector) {
	if v.Form != column.Constant {
		keep.And(v.Nulls)
	} else if !v.IsNull(0) {
		clear(keep)
	}
}

// logic is AND or OR. A term decides a row if it is false under AND, or true under OR.
type logic struct {
	or    bool
	terms []*node

	open, scratch, nulls bitmap.Mask
	out                  column.Vector
}

func (s *logic) keep(b *column.Batch, keep bitmap.Mask, want bool) error {
	if want != s.or { // every term must agree
		for _, term := range s.terms {
			if err := term.keep(b, keep, want); err != nil || !keep.Any() {
				return err
			}
		}
		return nil
	}
	s.open = copyOf(s.open, keep, b.Len)
	for _, term := range s.terms {
		s.scratch = copyOf(s.scratch, s.open, b.Len)
		if err := term.keep(b, s.scratch, want); err != nil {
			return err
		}
		s.open.AndNot(s.scratch)
		if !s.open.Any() {
			break
		}
	}
	keep.AndNot(s.open)
	return nil
}

// eval is three-valued AND or OR with short circuit: each term runs only on the rows that are still undecided. A row
// that no term decides is NULL if some term was NULL for it, and otherwise true under AND and false under OR.
func (s *logic) eval(b *column.Batch, active bitmap.Mask) (*column.Vector, error) {
	s.open, s.nulls = copyOf(s.open, active, b.Len), s.nulls.Cleared(b.Len)
	for _, term := range s.terms {
		v, err := term.eval(b, s.open)
		if err != nil {
			return nil, err
		}
		s.scratch = copyOf(s.scratch, s.open, b.Len)
		keepNulls(s.scratch, v)
		s.nulls.Or(s.scratch)
		copy(s.scratch, s.open)
		function.KeepTruth(v, s.scratch, s.or)
		s.open.AndNot(s.scratch)
		if !s.open.Any() {
			break
		}
	}
	s.nulls.And(s.open)
	if s.or {
		s.open.Invert(b.Len)
	}
	function.SetBooleans(&s.out, s.open, b.Len)
	if s.nulls.Any() {
		s.out.Nulls = s.nulls
	}
	return &s.out, nil
}

// caseStep is CASE. It has one more result than conditions.
type caseStep struct {
	conditions, results []*node
	// dict, if set, has the strings that the results are codes of.
	dict  column.Dictionary
	coded [2]column.Vector
	open  bitmap.Mask
	merger
}

// eval tests each condition on the rows that no earlier one has taken, and computes each result only for the rows that
// chose it, so that a branch cannot fail on the others. It then merges the results into one vector.
func (s *caseStep) eval(b *column.Batch, active bitmap.Mask) (*column.Vector, error) {
	s.open = copyOf(s.open, active, b.Len)
	s.begin()
	for i, result := range s.results {
		rows := s.nextRows(s.open)
		if i < len(s.conditions) {
			if err := s.conditions[i].keep(b, rows, true); err != nil {
				return nil, err
			}
		}
		if rows.Any() {
			v, err := result.eval(b, rows)
			if err != nil {
				return nil, err
			}
			s.add(v)
		}
		s.open.AndNot(rows)
		if !s.open.Any() {
			break
		}
	}
	v := s.merge(b.Len)
	if s.dict != nil {
		s.coded[1].Alias(v.Narrowed(&s.coded[0]))
		v = &s.coded[1]
		v.SetDictionary(s.dict.Entries().Type, s.dict)
	}
	return v, nil
}

type coalesce struct {
	args []*node
	open bitmap.Mask
	merger
}

func (s *coalesce) eval(b *column.Batch, active bitmap.Mask) (*column.Vector, error) {
	s.open = copyOf(s.open, active, b.Len)
	s.begin()
	for i, arg := range s.args {
		v, err := arg.eval(b, s.open)
		if err != nil {
			return nil, err
		}
		rows := s.nextRows(s.open)
		keepNulls(s.open, v)
		if i == len(s.args)-1 {
			clear(s.open)
		}
		rows.AndNot(s.open)
		if rows.Any() {
			s.add(v)
		}
		if !s.open.Any() {
			break
		}
	}
	return s.merge(b.Len), nil
}
