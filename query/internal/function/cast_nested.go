package function

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
)

// castNested casts the children of a LIST, MAP or STRUCT. Fields are matched by name if the two
// types share one and neither is a row, and else by position.
func castNested(from, to column.Type, try bool) Scalar {
	if from.Kind == column.KindStruct && !from.IsRow() && to.Kind == column.KindMap {
		return castToMap(from, to, try)
	}
	if from.Kind != to.Kind {
		return Scalar{}
	}
	var f Scalar
	inputs, outputs := from.Children(), to.Children()
	byName := !from.IsRow() && !to.IsRow() && slices.ContainsFunc(outputs, func(field column.Field) bool { return inputs.Index(field.Name) >= 0 })
	if !byName && len(inputs) != len(outputs) {
		return f
	}
	casts, sources := make([]*Scalar, len(outputs)), make([]int, len(outputs))
	for i, field := range outputs {
		sources[i] = i
		if byName {
			sources[i] = inputs.Index(field.Name)
		}
		if sources[i] < 0 {
			continue
		}
		cast, err := Cast(inputs[sources[i]].Type, field.Type, try)
		if err != nil {
			return Scalar{}
		}
		casts[i], f.Fallible, f.ReadsEnv = cast, f.Fallible || cast.Fallible, f.ReadsEnv || cast.ReadsEnv
	}
	changesKeys := to.Kind == column.KindMap && !entryPart(from, 0).Equal(entryPart(to, 0))
	changesLength := !to.AllowsLength(from.ArrayLength())
	f.Fallible = f.Fallible || changesKeys || changesLength
	f.setup = func(c *call) (kernel, error) {
		if to.Kind == column.KindStruct {
			return castFields(c, casts, sources), nil
		}
		k := castElements(casts[0].NewInvoker(0, c.env))
		if changesKeys {
			k = checkingKeys(k, entryPart(to, 0))
		}
		if changesLength {
			k = checkingLength(k)
		}
		return k, nil
	}
	return f
}

// castToMap makes an entry of each field of a STRUCT. It casts the fields to the type of the values, and transposes them.
func castToMap(from, to column.Type, try bool) Scalar {
	var names []column.Value
	for _, field := range from.Children() {
		names = append(names, column.NewText(column.Varchar, field.Name))
	}
	fields := castNested(from, column.Row(repeated(entryPart(to, 1), len(names))...), try)
	keys, err := Cast(column.Varchar, entryPart(to, 0), try)
	if err != nil || !fields.found() {
		return Scalar{}
	}
	fields.Result = column.Row(repeated(entryPart(to, 1), len(names))...)
	f := stateful(to, func(c *call) (kernel, error) {
		key, keyErr := keys.NewInvoker(0, c.env).Eval([]*column.Vector{column.VectorOf(column.Varchar, names...)}, len(names), nil)
		values := fields.NewInvoker(0, c.env)
		var ofKeys, ofValues []uint32
		return checkingKeys(kernel{compute: func(c *call) error {
			if len(c.rows) == 0 {
				return nil
			}
			if keyErr != nil {
				return keyErr
			}
			record, err := values.Eval(c.args, c.len, c.activeRows())
			if err != nil {
				return err
			}
			ofKeys, ofValues = ofKeys[:0], ofValues[:0]
			for _, row := range c.rows {
				column.Values[column.Span](c.out)[row] = column.NewSpan(len(ofKeys), len(names))
				for field := range names {
					ofKeys, ofValues = append(ofKeys, uint32(field)), append(ofValues, uint32(field*c.len+int(row)))
				}
			}
			entries := c.out.Children[0]
			entries.Reset(to.Element(), len(ofKeys))
			c.temp(0).Concat(entryPart(to, 1), record.Children)
			column.Gather(entries.Children[0], key, ofKeys)
			column.Gather(entries.Children[1], c.temp(0), ofValues)
			return nil
		}}, entryPart(to, 0)), nil
	}).fallible()
	f.ReadsEnv = fields.ReadsEnv || keys.ReadsEnv
	return f
}

// checkingKeys wraps a cast to a map, and rejects the maps in which a key has become NULL or equal to another.
func checkingKeys(cast kernel, key column.Type) kernel {
	valid := column.MapKeyChecker(key)
	return kernel{compute: func(c *call) error {
		err := cast.compute(c)
		for _, row := range c.rows {
			if err == nil && !valid(c.out.Children[0].Children[0], column.Values[column.Span](c.out)[row]) {
				if err = c.reject(row, errInvalid); err != nil {
					err = fmt.Errorf("%w: two of its keys would be equal", err)
				}
			}
		}
		return err
	}}
}

// castFields casts a STRUCT field by field. Field i of the result comes from field sources[i], or is NULL if casts[i]
// is nil. Only the rows that count are cast, so that what lies beneath a NULL struct cannot fail.
func castFields(c *call, casts []*Scalar, sources []int) kernel {
	invokers, children := make([]*Invoker, len(casts)), make([]*column.Vector, len(casts))
	for i, cast := range casts {
		if cast != nil {
			invokers[i] = cast.NewInvoker(0, c.env)
		}
	}
	return kernel{compute: func(c *call) (err error) {
		active := c.activeRows()
		for i, invoker := range invokers {
			if invoker == nil {
				children[i] = c.temp(i)
				children[i].ResetConstant(column.NullOf(c.f.Result.Children()[i].Type), c.len)
			} else if children[i], err = invoker.Eval(c.args[0].Children[sources[i]:][:1], c.len, active); err != nil {
				return err
			}
		}
		c.out.Children = children
		return nil
	}}
}

// adjoining returns where the elements of some lists are, if each list starts where the one before ends.
func adjoining(lists []column.Span, rows []uint16) (first, end int, ok bool) {
	if len(rows) == 0 {
		return 0, 0, true
	}
	first = lists[rows[0]].Start()
	end, gaps := first, 0
	for _, row := range rows {
		gaps, end = gaps|(lists[row].Start()-end), lists[row].End()
	}
	return first, end, gaps == 0
}

func castAdjoining(c *call, cast *Invoker, first, end int) error {
	if err := c.reserve(elementBytes * (end - first)); err != nil {
		return err
	}
	in, out, part := column.Values[column.Span](c.args[0]), column.Values[column.Span](c.out), grown(&c.scratch, 1)
	for _, row := range c.rows {
		out[row] = column.NewSpan(in[row].Start()-first, in[row].Len())
	}
	for at := first; at < end; at += column.BatchRows {
		part[0].Slice(c.args[0].Children[0], at, min(at+column.BatchRows, end))
		v, err := cast.Eval(part, part[0].Len, nil)
		if err != nil {
			return err
		}
		c.out.Children[0].Append(v)
	}
	return nil
}

func castElements(cast *Invoker) kernel {
	var elements picker
	return kernel{compute: func(c *call) error {
		in := column.Values[column.Span](c.args[0])
		if first, end, ok := adjoining(in, c.rows); ok {
			return castAdjoining(c, cast, first, end)
		}
		elements.reset()
		for _, row := range c.rows {
			elements.addSpan(in[row])
			if err := elements.endList(c, row); err != nil {
				return err
			}
		}
		picked := grown(&c.scratch, 1)
		for part := range slices.Chunk(elements.positions, column.BatchRows) {
			column.Gather(picked[0], c.args[0].Children[0], part)
			v, err := cast.Eval(picked, len(part), nil)
			if err != nil {
				return err
			}
			c.out.Children[0].Append(v)
		}
		return nil
	}}
}
