package function

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// orVarying lets the first argument of a configured function, such as a unit, vary from row to row. The types are those
// of the overload for a sample text. result, unless it is the NULL type, replaces that of the result.
func orVarying(sample string, result column.Type, resolve resolver) resolver {
	with := func(text string, types []Arg, settings Settings) (Scalar, error) {
		return resolve(append([]Arg{{Type: column.Varchar, Constant: new(column.NewText(column.Varchar, text))}}, types...), settings)
	}
	return func(args []Arg, settings Settings) (Scalar, error) {
		// A parameter is Untyped. The binder tries again with its value, which gives a faster and better-typed overload.
		if len(args) == 0 || args[0].Constant != nil || args[0].Untyped || args[0].Type.Kind != column.KindVarchar {
			return resolve(args, settings)
		}
		model, err := with(sample, args[1:], settings)
		if !model.found() {
			return model, err
		}
		if result.Kind != column.KindNull {
			model.Result = result
		}
		var types []Arg
		for _, t := range model.Params[1:] {
			types = append(types, Arg{Type: t})
		}
		return stateful(model.Result, func(*call) (kernel, error) {
			d := dispatcher{resolve: func(text string) (Scalar, error) { return with(text, types, settings) }, known: map[string]*dispatched{}}
			return kernel{compute: d.compute}, nil
		}, model.Params...).fallible().readsEnv(), err
	}
}

// A dispatcher runs, for each different text of the first argument, that text's overload on its rows.
type dispatcher struct {
	resolve    func(text string) (Scalar, error)
	known      map[string]*dispatched
	rest, same []uint16
	active     bitmap.Mask
}

// dispatched has the overload for one text, with the casts to its parameters and from its result.
type dispatched struct {
	casts          []*Invoker
	invoker, final *Invoker
	args           []*column.Vector
}

func (d *dispatcher) compute(c *call) error {
	texts := c.texts(0)
	d.rest = append(d.rest[:0], c.rows...)
	for len(d.rest) > 0 {
		first := d.rest[0]
		d.same, d.active = d.same[:0], d.active.Cleared(c.len)
		d.rest = slices.DeleteFunc(d.rest, func(row uint16) bool {
			same := bytes.Equal(texts.at(row), texts.at(first))
			if same {
				d.same = append(d.same, row)
				d.active.Set(int(row))
			}
			return same
		})
		target, err := d.overload(c, texts.at(first))
		if err != nil {
			return c.explain(first, err)
		}
		results, err := target.eval(c, d.active)
		if err != nil {
			return err
		}
		for _, row := range d.same {
			c.out.SetValue(int(row), results.Value(int(row)))
		}
	}
	return nil
}

func (d *dispatcher) overload(c *call, text []byte) (*dispatched, error) {
	if target := d.known[string(text)]; target != nil {
		return target, nil
	}
	f, err := d.resolve(string(text))
	if err != nil {
		return nil, err
	} else if !f.found() {
		return nil, errInvalid
	}
	f.Name = c.f.Name
	target := &dispatched{invoker: f.NewInvoker(0, c.env), args: make([]*column.Vector, len(f.Params))}
	for i, to := range append(slices.Clip(f.Params), c.f.Result) {
		cast, err := Cast(append(slices.Clip(c.f.Params), f.Result)[i], to, false)
		if err != nil {
			return nil, err
		}
		target.casts = append(target.casts, cast.NewInvoker(0, c.env))
	}
	target.final = target.casts[len(f.Params)]
	d.known[string(text)] = target
	return target, nil
}

func (t *dispatched) eval(c *call, active bitmap.Mask) (_ *column.Vector, err error) {
	for i := range t.args {
		if t.args[i], err = t.casts[i].Eval(c.args[i:i+1], c.len, active); err != nil {
			return nil, err
		}
	}
	if t.args[0], err = t.invoker.Eval(t.args, c.len, active); err != nil {
		return nil, err
	}
	return t.final.Eval(t.args[:1], c.len, active)
}
