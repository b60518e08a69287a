package function

import "github.com/cairn/cairn/column"

const (
	// minMonotonicRows keeps the test from costing more than it can save.
	minMonotonicRows = 256
	// maxMonotonicBackoff is the most batches that go untested after a run of failures.
	maxMonotonicBackoff = 31
)

// A monotonicCheck finds the batches over which a monotonic function is constant, as date_trunc often is for rows in
// order of time. If the function is equal at the batch's least and greatest argument, it is so for all between. After a
// miss the check backs off exponentially: it skips wait batches.
type monotonicCheck struct {
	ends          *Invoker
	args          []*column.Vector
	backoff, wait int
}

// constantResult returns f's result as a constant, or nil if it has to be computed row by row.
func (in *Invoker) constantResult(args []*column.Vector, rows int) *column.Vector {
	if !in.f.Ascending || rows < minMonotonicRows || in.direct != nil || in.f.Result.Class() != column.ClassInt {
		return nil
	}
	if in.monotonic == nil {
		in.monotonic = &monotonicCheck{ends: in.f.NewInvoker(in.fixed, in.env), args: column.NewBatch(len(args) + 1).Columns}
	}
	p := in.monotonic
	if p.wait > 0 {
		p.wait--
		return nil
	}
	result := p.try(args, rows, in.fixed)
	if result == nil {
		p.wait, p.backoff = p.backoff/2, min(2*p.backoff+1, 2*maxMonotonicBackoff)
	} else {
		p.backoff = 0
	}
	return result
}

func (p *monotonicCheck) try(args []*column.Vector, rows int, fixed Fixed) *column.Vector {
	varying := 0
	for i, v := range args {
		if fixed.has(i) {
			p.args[i].Slice(v, 0, 2)
			continue
		}
		varying++
		if varying > 1 || v.Nulls != nil || v.Type.Class() != column.ClassInt {
			return nil
		}
		p.args[i].Reset(v.Type, 2)
		ends := column.Values[int64](p.args[i])
		ends[0], ends[1] = v.TightBounds()
	}
	// A bound may come from a row that is filtered out, so an error here only means that the short cut does not apply.
	results, err := p.ends.Eval(p.args[:len(args)], 2, nil)
	if err != nil || results.Nulls.Any() || results.Int(0) != results.Int(1) {
		return nil
	}
	constant := p.args[len(args)]
	constant.Broadcast(results, 0, rows)
	return constant
}
