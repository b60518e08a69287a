package function

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// The functions of this file take the full name of a sequence, as a constant. They are in no topic, since the binder
// has to resolve that name.

// Sequences finds the sequences that a transaction sees.
type Sequences interface {
	Sequence(name string) (catalog.Sequence, bool)
}

// OfSequence returns nextval, currval or setval.
func OfSequence(name string) *Scalar {
	compute, params := nextValues, []column.Type{column.Varchar}
	switch name {
	case "currval":
		compute = lastValues
	case "setval":
		compute, params = setValues, append(params, column.BigInt, column.Boolean)
	}
	f := signature(column.BigInt, kernel{compute: func(c *call) error {
		if len(c.rows) == 0 {
			return nil
		}
		name := string(c.texts(0).at(c.rows[0]))
		if c.env != nil && c.env.Sequences != nil {
			if s, ok := c.env.Sequences.Sequence(name); ok {
				return compute(c, s)
			}
		}
		return sqlstate.UndefinedObject.Errorf("there is no sequence %s", textform.QuoteName(name))
	}}, params...).fallible()
	f.Name, f.Volatile = name, true
	return &f
}

func nextValues(c *call, s catalog.Sequence) error {
	out := column.Values[int64](c.out)
	if err := s.Next(out[:len(c.rows)]); err != nil {
		return err
	}
	// The numbers move out to their rows from the last, so that none is overwritten before it has moved.
	for i, row := range slices.Backward(c.rows) {
		out[i], out[row] = 0, out[i]
	}
	return nil
}

func lastValues(c *call, s catalog.Sequence) error {
	last, ok := s.Last()
	if !ok {
		return sqlstate.ObjectNotInPrerequisiteState.Errorf("currval: sequence %s has given no number yet", c.texts(0).at(c.rows[0]))
	}
	for _, row := range c.rows {
		column.Values[int64](c.out)[row] = last
	}
	return nil
}

func setValues(c *call, s catalog.Sequence) error {
	for _, row := range c.rows {
		if err := s.Set(c.ints(1)[row], c.ints(2)[row] != 0); err != nil {
			return err
		}
		column.Values[int64](c.out)[row] = c.ints(1)[row]
	}
	return nil
}
