package function

import (
	"math"

	"github.com/cairn/cairn/column"
)

// A dayTable computes a function that depends only on the day of a timestamp, such as month, through its overload for
// dates. A batch has few distinct days, so that overload's memo answers most rows.
type dayTable struct {
	ofDate *Invoker
	args   []*column.Vector
	days   column.Vector
}

// byDay marks an overload on a TIMESTAMP that gives what another does for its date.
func (f Scalar) byDay(ofDate Scalar) Scalar {
	ofDate.Ascending = false // a constant result would have no room for the NULLs
	f.ofDate = &ofDate
	return f
}

// computeByDay computes in.out, except for its NULLs, through a dayTable. It reports false if the rows are too few, the
// days span more than 16 bits, or one fails.
func (in *Invoker) computeByDay(args []*column.Vector) bool {
	arg := len(args) - 1
	for arg > 0 && args[arg].Type.Class() != column.ClassInt {
		arg--
	}
	v := args[arg]
	if in.len < minMemoRows || !hasLanes(v) {
		return false
	}
	r, _ := boundsOf(v)
	days := bounds{floorDiv(r.lo, microsPerDay), floorDiv(r.hi, microsPerDay)}
	if days.spread() > math.MaxUint16 {
		return false
	}
	if in.days == nil {
		in.days = &dayTable{ofDate: in.f.ofDate.NewInvoker(in.fixed&^(1<<arg), in.env)}
	}
	t := in.days
	t.days.ResetNarrow(column.Date, in.len, column.Lane16, days.lo, days.spread())
	out := column.Values[uint16](&t.days)
	for i, micros := range offsetsIn(in.room(0, column.Lane64), v, uint64(v.Base-days.lo*microsPerDay)) {
		out[i] = uint16(micros / microsPerDay)
	}
	t.args = append(t.args[:0], args...)
	t.args[arg] = &t.days
	result, err := t.ofDate.Eval(t.args, in.len, nil)
	if err == nil {
		in.out.Alias(result)
	}
	return err == nil
}
