package function

import (
	"math"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/vecops"
)

// castFromEnum gives text as codes in a dictionary of the labels, and reads any other type from a label's text.
func castFromEnum(from, to column.Type) Scalar {
	labels := from.Labels()
	entries := sync.OnceValue(func() *column.Vector {
		v := column.NewVector(column.Varchar, len(labels))
		for i, label := range labels {
			v.SetBytes(i, []byte(label))
		}
		return v
	})
	if to.Kind != column.KindVarchar {
		return stateful(to, func(c *call) (kernel, error) {
			parse := column.ParserFor(to, c.zone())
			return kernel{compute: func(c *call) error {
				for _, row := range c.rows {
					if !parse(c.out, int(row), entries().Bytes(int(c.ints(0)[row]))) {
						if err := c.reject(row, errInvalid); err != nil {
							return err
						}
					}
				}
				return nil
			}}, nil
		}).fallible().readsEnvIf(hasZone(to))
	}
	dictionary := sync.OnceValue(func() column.Dictionary { return vecops.NewDictionary(vecops.NewDictionaryID(), entries()) })
	k := building(func(dst []byte, c *call, row uint16) ([]byte, error) {
		return append(dst, labels[c.ints(0)[row]]...), nil
	})
	k.direct = func(c *call, args []*column.Vector) bool {
		if len(labels) == 0 || c.len == 1 {
			return false
		}
		last := uint64(len(labels) - 1)
		c.out.ResetNarrow(column.Integer, c.len, column.Lane32, 0, last)
		codes := column.Values[uint32](c.out)
		for row := range codes {
			codes[row] = uint32(min(uint64(args[0].Int(row)), last)) // a NULL row may hold any number
		}
		c.out.SetDictionary(column.Varchar, dictionary())
		return true
	}
	return casting(k)
}

func (f Scalar) readsEnvIf(reads bool) Scalar { f.ReadsEnv = reads; return f }

// EnumCode returns the function that gives the position of a label, from 0, in the narrowest unsigned type that holds all.
func EnumCode(t column.Type) *Scalar {
	result := column.UInteger
	if count := len(t.Labels()); count <= math.MaxUint8 {
		result = column.UTinyInt
	} else if count <= math.MaxUint16 {
		result = column.USmallInt
	}
	f := signature(result, relabel, t)
	f.Name = "enum_code"
	return &f
}

// namesLabel reports whether an argument is constant text that is a label of another, which is an ENUM.
func namesLabel(constant, other Arg) bool {
	v, ok := constant.known()
	return ok && other.Type.Kind == column.KindEnum && v.Type.Kind == column.KindVarchar && slices.Contains(other.Type.Labels(), v.Text())
}
