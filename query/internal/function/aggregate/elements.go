package aggregate

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
)

// OverElements returns the scalar function that gives f of a list's elements. It takes the list, f's name, and f's
// further arguments. Each row of a batch is a group.
func OverElements(f *Func) *function.Scalar {
	if f.Commonest {
		f = commonest(f.Result)
	}
	return function.OverElements(f.Params, f.Result, f.SeesNulls, func(memory *resource.Account) function.ElementReducer {
		return &elementReducer{Accumulator: f.New(memory)}
	})
}

type elementReducer struct {
	Accumulator
	rows Rows
}

func (r *elementReducer) Add(args []*column.Vector, groups []uint32) error {
	r.rows.SetGroups(groups)
	return r.Update(args, &r.rows)
}
