package expr

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function"
)

// NewTry returns an expression that has the value of e, or NULL where e would fail.
func NewTry(e Expr) Expr {
	if !Fallible(e) {
		return e
	}
	// A function that gives NULL for NULL passes on the failure of an argument, so each can be tried alone, which is
	// faster. The cast of a nested value cannot, since TRY_CAST keeps the parts that fit.
	if call, ok := e.(*Call); ok && !call.Func.SeesNulls && (call.Func.Op != function.OpCast || !call.Type().IsNested()) {
		tried := &Call{Func: call.Func, Args: make([]Expr, len(call.Args))}
		for i, arg := range call.Args {
			tried.Args[i] = NewTry(arg)
		}
		if call.Func.Fallible {
			tried.Func = call.Func.Lenient()
		}
		return tried
	}
	var c closure
	l := &lambda{body: c.enclose(e)}
	var params []column.Type
	for i, outer := range c.outer {
		l.inputs, params = append(l.inputs, c.input(i)), append(params, outer.Type())
	}
	return &Call{Func: function.Try(l, params, e.Type(), readsEnv(l.body)), Args: c.outer}
}
