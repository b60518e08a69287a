package function

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
)

func hasUnnamedScale(t column.Type) bool {
	return t.Contains(func(t column.Type) bool { return t.ScaleOrigin == column.ScaleUnnamed })
}

// mayRoundUnasked reports whether a cast could round to the scale of a DECIMAL that was written with no digits.
// The parts of a nested value have casts of their own.
func mayRoundUnasked(from, to column.Type) bool {
	return (from.Kind == column.KindVarchar || from.Kind == column.KindJSON) && hasUnnamedScale(to) ||
		to.ScaleOrigin == column.ScaleUnnamed && (isFloat(from) != isFloat(to) && from.IsNumeric() || from.Scale > to.Scale)
}

// castExactly converts as a load does.
func castExactly(from, to column.Type) Scalar {
	f := stateful(to, func(c *call) (kernel, error) {
		converter := convert.Rule{Zone: c.zone()}.Converter(from, to)
		return kernel{compute: func(c *call) error {
			for _, i := range c.rows {
				err := converter.Write(c.out, int(i), c.args[0], int(i))
				if err != nil && c.f.Op != OpTryCast {
					return err
				} else if err != nil {
					c.out.SetNull(int(i))
				}
			}
			return nil
		}}, nil
	}).fallible()
	f.ReadsEnv = hasZone(to)
	return f
}
