package function

import (
	"errors"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

func otherFunctions() []definition {
	return []definition{
		{"greatest", "The greatest argument that is not NULL.", "greatest(1, NULL, 3)", "3", extreme(1)},
		{"least", "The least argument that is not NULL.", "least('b', 'a')", "a", extreme(-1)},
		{"typeof", "The name of a value's type.", "typeof(1.5)", "DECIMAL(2,1)", typeOf},
		{"hash", "A 64-bit hash of some values, which may change between versions.", "hash('a') = hash('a')", "true", hash},
		{"uuid, gen_random_uuid, uuidv4", "A random UUID.", "length(uuid()::VARCHAR)", "36", drawing(column.UUID, randomUUIDs)},
		{"error", "Fails with a message.", "CASE WHEN 1 > 2 THEN error('impossible') ELSE 0 END", "0", overloads(signature(column.Null, kernel{compute: func(c *call) error {
			return errors.New(string(c.texts(0).at(c.rows[0])))
		}}, column.Varchar).fallible())},
	}
}

// ownTypes returns the types of the arguments, for a function that takes any.
func ownTypes(args []Arg) []column.Type {
	types := make([]column.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type
	}
	return types
}

func extreme(side int) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		t, err := CommonType(args)
		if err != nil || len(args) == 0 {
			return Scalar{}, err
		}
		compare := column.RowComparer(t)
		return signature(t, kernel{compute: func(c *call) error {
			if extremeOfInts(c, side) {
				return nil
			}
			for _, i := range c.rows {
				row, best := int(i), c.args[0]
				for _, v := range c.args[1:] {
					if !v.IsNull(row) && (best.IsNull(row) || compare(v, row, best, row) == side) {
						best = v
					}
				}
				copyRow(c.out, best, row)
			}
			return nil
		}}, repeated(t, len(args))...).seesNulls(), nil
	}
}

// extremeOfInts is the short cut for numbers without NULLs.
func extremeOfInts(c *call, side int) bool {
	for _, v := range c.args {
		if v.Type.Class() != column.ClassInt {
			return false
		}
	}
	out, flip := column.Values[int64](c.out), int64(side>>1) // inverting the bits reverses the order
	resource.Fill(out, math.MinInt64^flip)
	for arg, v := range c.args {
		values := c.ints(arg)[:len(out)]
		if v.Nulls != nil { // a NULL becomes the best so far
			c.temp(0).Reset(column.BigInt, len(out))
			values = column.Values[int64](c.temp(0))
			copy(values, c.ints(arg))
			for row := range v.Nulls.Rows() {
				values[row] = out[row]
			}
		}
		for i, value := range values {
			out[i] = max(out[i]^flip, value^flip) ^ flip
		}
	}
	for row := range c.args[0].Nulls.Rows() {
		if !slices.ContainsFunc(c.args, func(v *column.Vector) bool { return !v.IsNull(row) }) {
			c.out.SetNull(row)
		}
	}
	return true
}

// copyRow copies a row of one flat vector to the same row of another.
func copyRow(dst, src *column.Vector, row int) {
	switch {
	case src.IsNull(row) || src.Type.IsNested():
		dst.SetValue(row, src.Value(row))
	case src.Type.Class() == column.ClassBytes:
		dst.SetBytes(row, src.Bytes(row))
	case src.ElementSize() == 8:
		column.Values[uint64](dst)[row] = column.Values[uint64](src)[row]
	default:
		column.Values[column.Int128](dst)[row] = column.Values[column.Int128](src)[row]
	}
}

func typeOf(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 1 {
		return Scalar{}, nil
	}
	name := column.NewText(column.Varchar, args[0].Type.String())
	f := signature(column.Varchar, kernel{direct: func(c *call, _ []*column.Vector) bool {
		c.out.ResetConstant(name, c.len)
		return true
	}}, args[0].Type).seesNulls()
	f.Always = &name
	return f, nil
}

func hash(args []Arg, _ Settings) (Scalar, error) {
	if len(args) == 0 {
		return Scalar{}, nil
	}
	return signature(column.UBigInt, kernel{compute: func(c *call) error {
		out := column.Values[column.Int128](c.out)
		clear(out)
		for arg, v := range c.args {
			if v.Nulls == nil && v.Type.Class() == column.ClassBytes {
				in := c.texts(arg)
				for _, i := range c.rows {
					out[i].Lo = xxh3.HashSeed(in.at(i), out[i].Lo)
				}
				continue
			}
			for _, i := range c.rows {
				out[i].Lo = hashRow(out[i].Lo, v, int(i))
			}
		}
		return nil
	}}, ownTypes(args)...).seesNulls(), nil
}

// hashRow mixes a row into a hash, so that equal values give the same.
func hashRow(h uint64, v *column.Vector, row int) uint64 {
	mix := func(h uint64, n int64) uint64 {
		h = hashInt(int64(hashInt(int64(h)+1)) ^ n)
		return h ^ h>>32
	}
	if v.IsNull(row) {
		return ^mix(h, 0)
	}
	if v.Form == column.Constant {
		row = 0
	}
	switch v.Type.Class() {
	case column.ClassFloat:
		return mix(h, column.FloatKey(v.Float(row)))
	case column.ClassInterval:
		return mix(h, int64(v.Interval(row).Length().Lo))
	case column.ClassBytes:
		return xxh3.HashSeed(v.Bytes(row), h)
	case column.ClassList:
		span := column.Values[column.Span](v)[row]
		for element := span.Start(); element < span.End(); element++ {
			h = hashRow(h, v.Children[0], element)
		}
		return mix(h, 1)
	case column.ClassStruct:
		for _, field := range v.Children {
			h = hashRow(h, field, row)
		}
		return mix(h, 1)
	}
	n := v.Wide(row)
	return mix(h+uint64(n.Hi), int64(n.Lo))
}

func randomUUIDs(out *column.Vector) {
	const version, variant = 4 << 12, 2 << 62
	ids := column.Values[column.Int128](out)
	for i, bits := range ids {
		ids[i] = column.Int128{Hi: bits.Hi&^0xf000 | version, Lo: bits.Lo>>2 | variant}
	}
}
