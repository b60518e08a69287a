package function

import (
	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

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

// HashRows sets a hash for each row of a flat vector, so that equal values have the same.
func HashRows(hashes []uint64, v *column.Vector) {
	if v.Type.Class() == column.ClassBytes {
		for i, span := range column.Values[column.Span](v) {
			hashes[i] = xxh3.Hash(span.In(v.Heap))
		}
		return
	}
	for i := range hashes {
		hashes[i] = hashRow(0, v, i)
	}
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
		return mix(h, simd.FloatKey(v.Float(row)))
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
