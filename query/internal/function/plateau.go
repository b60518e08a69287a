package function

import "github.com/cairn/cairn/column"

const (
	// minPlateauRows keeps the test from costing more than it can save.
	minPlateauRows = 256
	// maxPlateauRest is the most batches that go untested after a run of failures.
	maxPlateauRest = 31
)

// A plateau finds the batches over which an ascending function does not change, as the day or the hour
// does not for rows in order of time: it is equal at the least and at the greatest argument.
type plateau struct {
	ends       *Invoker
	args       []*column.Vector
	rest, wait int
}

// level returns f's result as a constant, or nil if it has to be computed row by row.
func (in *Invoker) level(args []*column.Vector, rows int) *column.Vector {
	if !in.f.Ascending || rows < minPlateauRows || in.direct != nil || in.f.Result.Class() != column.ClassInt {
		return nil
	}
	if in.plateau == nil {
		in.plateau = &plateau{ends: in.f.NewInvoker(in.fixed, in.env), args: column.NewBatch(len(args) + 1).Columns}
	}
	p := in.plateau
	if p.wait > 0 {
		p.wait--
		return nil
	}
	result := p.try(args, rows, in.fixed)
	if result == nil {
		p.wait, p.rest = p.rest/2, min(2*p.rest+1, 2*maxPlateauRest)
	} else {
		p.rest = 0
	}
	return result
}

func (p *plateau) try(args []*column.Vector, rows int, fixed Fixed) *column.Vector {
	varying := 0
	for i, v := range args {
		if fixed.has(i) {
			p.args[i].Slice(v, 0, 2)
			continue
		}
		if varying++; varying > 1 || v.Nulls != nil || v.Type.Class() != column.ClassInt {
			return nil
		}
		p.args[i].Reset(v.Type, 2)
		ends := column.Values[int64](p.args[i])
		ends[0], ends[1] = v.TightBounds()
	}
	// An end may lie in a row that does not count, so an error here is none.
	results, err := p.ends.Eval(p.args[:len(args)], 2, nil)
	if err != nil || results.Nulls.Any() || results.Int(0) != results.Int(1) {
		return nil
	}
	constant := p.args[len(args)]
	constant.Broadcast(results, 0, rows)
	return constant
}
