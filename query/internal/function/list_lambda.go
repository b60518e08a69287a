package function

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

func lambdaFunctions() []definition {
	return []definition{
		{"list_transform, array_transform, list_apply, array_apply, apply", "The list of a lambda's results. A second parameter is the position, from 1.",
			"list_transform([4, 5], lambda x, i: x * i)", "[4, 10]", withLambda(func(list column.Type, l *Lambda) Scalar {
				return stateful(column.List(l.Result), visiting(l, (*visitor).transform, true), list)
			})},
		{"list_filter, array_filter, filter", "The elements for which a lambda is true. A second parameter is the position, from 1.",
			"list_filter([4, 5, 6], lambda x: x % 2 = 0)", "[4, 6]", withLambda(func(list column.Type, l *Lambda) Scalar {
				return stateful(list, visiting(l, (*visitor).filter, false), list)
			})},
		{"list_reduce, array_reduce, reduce", "Folds a list with a lambda of the result so far, an element and perhaps its position. It starts from a last argument, or else from the first element.",
			"list_reduce([4, 5], lambda sum, x: sum + x, 100)", "109", withLambda(func(list column.Type, l *Lambda) Scalar {
				return stateful(l.Result, reducing(l), list).failsIf(!l.Seeded)
			})},
	}
}

// A Lambda is an expression that a function evaluates for the elements of lists.
type Lambda struct {
	Body
	Result column.Type
	// Traits are those of all the body's calls together.
	Traits Traits
	// Seeded says that a reduction has a value to start from, which is the argument after the list.
	Seeded bool
	// Numbered says that the body reads the position.
	Numbered bool
}

// A Body reads batches whose columns are the result so far, in a reduction; then an element and its position; then the
// function's remaining arguments, which are what the lambda uses of the row.
type Body interface {
	// Start returns the evaluator for one goroutine. Its result is valid until it is called again.
	Start(env *Env) (func(*column.Batch) (*column.Vector, error), error)
	Same(other Body) bool
	String() string
}

// withLambda resolves a function whose first argument has a Lambda.
func withLambda(overload func(list column.Type, l *Lambda) Scalar) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) == 0 || args[0].Lambda == nil {
			return Scalar{}, errors.New("it takes a list and a lambda")
		}
		l := args[0].Lambda
		f := overload(args[0].Type, l).seesNulls()
		f.Params, f.body = ownTypes(args), l.Body
		f.Fallible, f.Volatile, f.ReadsEnv = f.Fallible || l.Traits.Fallible, l.Traits.Volatile, l.Traits.ReadsEnv
		return f, nil
	}
}

// A visitor runs a lambda on some elements at a time.
type visitor struct {
	evaluate func(*column.Batch) (*column.Vector, error)
	numbered bool
	// rows has the row that each of the waiting elements belongs to.
	rows      []uint16
	elements  []uint32
	lengths   []uint32
	expansion vecops.Expansion
	batch     column.Batch
	inputs    []*column.Vector

	passed bitmap.Mask
	kept   []uint32
}

// run evaluates the lambda for the waiting elements. It uses the arguments from one on, and soFar if that is not nil.
func (v *visitor) run(c *call, soFar *column.Vector, from int) (*column.Vector, error) {
	inputs := grown(&v.inputs, 2+len(c.args)-from)
	column.Gather(inputs[0], c.elements(), v.elements)
	inputs[1].Reset(column.BigInt, len(v.rows))
	positions, lists := column.Values[int64](inputs[1]), column.Values[column.Span](c.args[0])
	for i := 0; v.numbered && i < len(v.rows); i++ {
		positions[i] = int64(int(v.elements[i]) - lists[v.rows[i]].Start() + 1)
	}
	for i, arg := range c.args[from:] {
		column.Gather(inputs[2+i], arg, v.rows)
	}
	v.batch.Len, v.batch.Columns = len(v.rows), v.batch.Columns[:0]
	if soFar != nil {
		v.batch.Columns = append(v.batch.Columns, soFar)
	}
	v.batch.Columns = append(v.batch.Columns, inputs...)
	return v.evaluate(&v.batch)
}

// visiting makes the kernel that hands to take the lambda's results for all elements, in order. c.out has the length of
// each list, for take to lessen. If take needs only the results, it may get them without v.rows and v.elements.
func visiting(l *Lambda, take func(v *visitor, c *call, results *column.Vector) error, onlyResults bool) setupFunc {
	return func(c *call) (_ kernel, err error) {
		v := &visitor{numbered: l.Numbered}
		v.evaluate, err = l.Start(c.env)
		flush := func(c *call) error {
			results, err := v.run(c, nil, 1)
			if err != nil {
				return err
			}
			return take(v, c, results)
		}
		return kernel{compute: func(c *call) error {
			if onlyResults && !v.numbered && len(c.args) == 1 && endToEnd(c) {
				return v.inPlace(c, take)
			}
			if err := v.each(c, flush); err != nil {
				return err
			}
			out, start := column.Values[column.Span](c.out), 0
			for _, row := range c.rows {
				out[row], start = column.NewSpan(start, out[row].Len()), start+out[row].Len()
			}
			c.out.Nulls = c.args[0].Nulls
			return nil
		}}, err
	}
}

// endToEnd reports whether all rows count, and their lists are the first elements in order.
func endToEnd(c *call) bool {
	lists, gaps, end := column.Values[column.Span](c.args[0]), 0, 0
	for _, list := range lists {
		gaps, end = gaps|(list.Start()-end), list.End()
	}
	for row := range c.args[0].Nulls.Rows() {
		gaps |= lists[row].Len()
	}
	return gaps == 0 && len(c.rows) == len(lists) && len(lists) > 0
}

// inPlace evaluates a lambda of the element alone on lists that lie end to end, which keep their spans.
func (v *visitor) inPlace(c *call, take func(v *visitor, c *call, results *column.Vector) error) error {
	lists, inputs := column.Values[column.Span](c.args[0]), grown(&v.inputs, 2)
	copy(column.Values[column.Span](c.out), lists)
	c.out.Nulls = c.args[0].Nulls
	for start, end := 0, lists[len(lists)-1].End(); start < end; start += column.BatchRows {
		v.batch.Len, v.batch.Columns = min(column.BatchRows, end-start), append(v.batch.Columns[:0], inputs...)
		c.temp(0).Slice(c.elements(), start, start+v.batch.Len)
		v.batch.Columns[0] = c.temp(0)
		inputs[1].Reset(column.BigInt, v.batch.Len)
		results, err := v.evaluate(&v.batch)
		if err == nil {
			err = take(v, c, results)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// each makes all elements wait in turn, a batch at a time.
func (v *visitor) each(c *call, flush func(*call) error) error {
	out, lists := column.Values[column.Span](c.out), column.Values[column.Span](c.args[0])
	v.lengths = append(v.lengths[:0], make([]uint32, len(lists))...)
	lengths := v.lengths
	for _, row := range c.rows {
		lengths[row] = uint32(lists[row].Len())
	}
	for row := range c.args[0].Nulls.Rows() {
		lengths[row] = 0
	}
	for _, row := range c.rows {
		out[row] = column.NewSpan(0, int(lengths[row]))
	}
	return v.expansion.Each(lengths, func() error {
		rows, elements := v.expansion.Parents, v.expansion.Places
		for i, row := range rows {
			elements[i] += uint32(lists[row].Start())
		}
		v.rows, v.elements = rows, elements
		return flush(c)
	})
}

func (v *visitor) transform(c *call, results *column.Vector) error {
	c.out.Children[0].Append(results)
	return c.reserve(c.out.Footprint())
}

func (v *visitor) filter(c *call, results *column.Vector) error {
	v.passed = v.passed.Filled(len(v.rows))
	KeepTruth(results, v.passed, true)
	lengths := column.Values[column.Span](c.out)
	for i := range v.passed.Missing(len(v.rows)) {
		lengths[v.rows[i]]--
	}
	v.kept = slices.Grow(v.kept[:0], len(v.rows))[:len(v.rows)]
	v.kept = v.kept[:simd.Compact(v.kept, v.elements, v.passed)]
	column.Gather(c.temp(0), c.elements(), v.kept)
	c.out.Children[0].Append(c.temp(0))
	return c.reserve(c.out.Footprint())
}

// A reducer folds all lists side by side: each round takes the next element of those that have one.
type reducer struct {
	visitor
	seeded bool
	// finished has the results of the rows that are done, at their places.
	finished, picked column.Vector
	places           []int64
	// The lambda's result may share memory with its input, so that two vectors take turns as that.
	soFar        [2]column.Vector
	going, ended []uint32
}

func reducing(l *Lambda) setupFunc {
	return func(c *call) (_ kernel, err error) {
		r := &reducer{visitor: visitor{numbered: l.Numbered}, seeded: l.Seeded}
		r.evaluate, err = l.Start(c.env)
		return kernel{compute: r.compute}, err
	}
}

// compute is list_reduce for a batch. Round n runs the lambda once, vectorised, on the nth elements of all lists that
// have one, so there are as many rounds as the longest list has elements. Results are set aside as lists end, and put
// back in row order last.
func (r *reducer) compute(c *call) error {
	r.rows, r.elements, r.places = r.rows[:0], r.elements[:0], c.positions()
	r.finished.Reset(c.f.Result, 0)
	for _, row := range c.rows {
		r.places[row] = -1
		if c.args[0].IsNull(int(row)) {
			continue
		}
		if c.list(row).Len() == 0 && !r.seeded {
			return errors.New("list_reduce has an empty list, and no value to start from")
		}
		r.rows, r.elements = append(r.rows, row), append(r.elements, uint32(c.list(row).Start()))
	}
	results, taken, from := c.temp(0), 1, 1
	if r.seeded {
		taken, from = 0, 2
		column.Gather(results, c.args[1], r.rows)
	} else {
		column.Gather(results, c.elements(), r.elements)
	}
	for ; r.advance(c, results, taken); taken++ {
		var err error
		if results, err = r.run(c, &r.soFar[taken%2], from); err != nil {
			return err
		}
	}
	pickElements(c, &r.finished, r.places)
	return nil
}

// advance sets aside the results of the lists that have only that many elements, and reports whether others are left.
func (r *reducer) advance(c *call, results *column.Vector, taken int) bool {
	count, lists := len(r.rows), column.Values[column.Span](c.args[0])
	going, ended, elements := slices.Grow(r.going[:0], count)[:count], slices.Grow(r.ended[:0], count)[:count], r.elements[:count]
	left := 0
	for i, row := range r.rows { // each is written both ways, and counted one way
		r.rows[left], going[left], elements[left] = row, uint32(i), uint32(lists[row].Start()+taken)
		ended[i-left], r.places[row] = uint32(i), int64(r.finished.Len+i-left)
		left += int(uint(taken-lists[row].Len()) >> (bits.UintSize - 1))
	}
	r.rows, r.going, r.ended, r.elements = r.rows[:left], going[:left], ended[:count-left], elements[:left]
	column.Gather(&r.picked, results, r.ended)
	r.finished.Append(&r.picked)
	column.Gather(&r.picked, results, r.going)
	r.soFar[taken%2].Reset(c.f.Result, 0)
	r.soFar[taken%2].Append(&r.picked)
	return left > 0
}
