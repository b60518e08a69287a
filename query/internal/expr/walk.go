package expr

import "slices"

// Contains reports whether e or anything within it passes the test.
func Contains(e Expr, test func(Expr) bool) bool {
	if test(e) {
		return true
	}
	for _, child := range e.Children() {
		if Contains(child, test) {
			return true
		}
	}
	return false
}

// Rewrite replaces each part of e, operands first, and copies only what changes.
func Rewrite(e Expr, replace func(Expr) Expr) Expr {
	children, changed := e.Children(), false
	for i, child := range children {
		if rewritten := Rewrite(child, replace); rewritten != child {
			if !changed {
				children, changed = slices.Clone(children), true
			}
			children[i] = rewritten
		}
	}
	if changed {
		e = e.WithChildren(children)
	}
	return replace(e)
}

// EachColumn visits every reference to a column in e, which may be nil.
func EachColumn(e Expr, visit func(*Column)) {
	switch e := e.(type) {
	case nil:
	case *Column:
		visit(e)
	default:
		for _, child := range e.Children() {
			EachColumn(child, visit)
		}
	}
}

// Fallible reports whether some row could make e return an error.
func Fallible(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Func.Fallible
	})
}

// Volatile reports whether e may differ between evaluations on the same row.
func Volatile(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Func.Volatile
	})
}

// Conjuncts returns the terms whose AND is e. A nil e has none.
func Conjuncts(e Expr) []Expr { return appendConjuncts(nil, e) }

func appendConjuncts(terms []Expr, e Expr) []Expr {
	if logic, ok := e.(*Logic); ok && !logic.Or {
		for _, term := range logic.Terms {
			terms = appendConjuncts(terms, term)
		}
	} else if e != nil {
		terms = append(terms, e)
	}
	return terms
}

// And undoes Conjuncts.
func And(terms ...Expr) Expr {
	switch len(terms) {
	case 0:
		return nil
	case 1:
		return terms[0]
	}
	return &Logic{Terms: terms}
}

// Columns returns columns as expressions.
func Columns(columns []*Column) []Expr {
	exprs := make([]Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c
	}
	return exprs
}
