package expr

import "github.com/cairn/cairn/column"

// TextNeedOf returns how much of a column's strings some expressions read.
func TextNeedOf(c *Column, exprs ...Expr) column.TextNeed {
	need, met := column.WholeTexts, false
	note := func(more column.TextNeed) {
		if met {
			more = need.With(more)
		}
		need, met = more, true
	}
	var visit func(e Expr)
	visit = func(e Expr) {
		if other, ok := e.(*Column); ok && other.ID == c.ID {
			note(column.WholeTexts)
		} else if call, first, others := OnColumn(e); call != nil && first.ID == c.ID {
			note(call.Func.TextNeed(others))
		} else if e != nil {
			for _, child := range e.Children() {
				visit(child)
			}
		}
	}
	if c.Of.Class() == column.ClassBytes {
		for _, e := range exprs {
			visit(e)
		}
	}
	return need
}

// OnColumn takes apart a call whose first argument is a column and whose others are literals. For any other
// expression it returns nil.
func OnColumn(e Expr) (call *Call, first *Column, others []column.Value) {
	call, ok := e.(*Call)
	if !ok || len(call.Args) == 0 {
		return nil, nil, nil
	}
	if first, ok = call.Args[0].(*Column); !ok {
		return nil, nil, nil
	}
	for _, arg := range call.Args[1:] {
		literal, ok := arg.(*Literal)
		if !ok {
			return nil, nil, nil
		}
		others = append(others, literal.Value)
	}
	return call, first, others
}
