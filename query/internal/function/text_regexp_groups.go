package function

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
)

// namedGroups resolves regexp_extract or, with all, regexp_extract_all for a constant list of names. Each match is then
// a struct of its groups.
func namedGroups(all bool) resolver {
	return func(args []Arg, settings Settings) (Scalar, error) {
		if len(args) < 3 || args[2].Type.Kind != column.KindList {
			return Scalar{}, nil
		}
		source, isConstant := args[1].known()
		names, _ := args[2].known()
		if !isConstant || len(names.Items()) == 0 {
			return Scalar{}, errors.New("with names for the groups, the pattern and the names must be constants, and there must be a name")
		}
		var fields column.Schema
		for _, name := range names.Items() {
			if name.IsNull() || name.Type.Kind != column.KindVarchar || fields.Index(name.Text()) >= 0 {
				return Scalar{}, errors.New("the names of the groups must be text, and differ")
			}
			fields = append(fields, column.Field{Name: name.Text(), Type: column.Varchar})
		}
		r := regexpFunction{result: column.Struct(fields...), extra: &args[2].Type, kernel: func(p *patterns) kernel { return extractingGroups(p, all) }}
		if all {
			r.result = column.List(r.result)
		}
		f, err := r.resolve(args, settings)
		if err != nil || !f.found() {
			return f, err
		}
		var p patterns
		if len(args) > 3 {
			p.options = args[3].Constant.Text()
		}
		re, err := p.compile(source.Text())
		if err == nil && re.Width()/2 <= len(fields) {
			err = fmt.Errorf("the pattern has fewer groups than the %d names", len(fields))
		}
		return f, err
	}
}

// extractingGroups gives a group that took no part as NULL in a list of matches, and as the empty string in a single one.
func extractingGroups(p *patterns, all bool) kernel {
	return kernel{compute: func(c *call) error {
		in, records := c.texts(0), c.out
		if all {
			records = c.out.Children[0]
		}
		set := func(at int, row uint16, match []int) {
			for i, field := range records.Children {
				column.Values[column.Span](field)[at] = 0
				if !tookNoPart(int64(i+1), match) {
					column.Values[column.Span](field)[at] = column.NewSpan(in.spans[row].Start()+match[2*i+2], match[2*i+3]-match[2*i+2])
				} else if all {
					field.SetNull(at)
				}
			}
		}
		for _, row := range c.rows {
			re, err := p.at(c, row)
			if err != nil {
				return c.explain(row, err)
			}
			matches, first := re.Find(in.at(row), all), records.Len
			if !all {
				set(int(row), row, matches)
				continue
			}
			records.Resize(first + len(matches)/re.Width())
			column.Values[column.Span](c.out)[row] = column.NewSpan(first, records.Len-first)
			for match := range slices.Chunk(matches, re.Width()) {
				set(first, row, match)
				first++
			}
			if err := c.reserve(8 * len(records.Children) * records.Len); err != nil {
				return err
			}
		}
		for _, field := range records.Children {
			field.Heap = in.heap
		}
		return nil
	}}.interruptible()
}
