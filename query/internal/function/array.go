package function

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// arrayFunctions defines those on arrays, which are lists of a fixed length, and on lists of numbers as vectors.
func arrayFunctions() []definition {
	return []definition{
		{"array_value", "The array of the arguments.", "typeof(array_value(4, 5))", "INTEGER[2]", arrayValue},
		{"array_distance, list_distance, <->", "The Euclidean distance between two arrays or lists of numbers.", "array_distance([0, 3], [4, 0])", "5.0",
			ofTwoVectors(func(a, b []float64) float64 { return math.Sqrt(simd.SquaredDistance(a, b)) }, true)},
		{"array_inner_product, array_dot_product, list_inner_product, list_dot_product", "Their dot product.", "array_inner_product([1, 2], [3, 4])", "11.0",
			ofTwoVectors(simd.Dot, true)},
		{"array_negative_inner_product, array_negative_dot_product, list_negative_inner_product, list_negative_dot_product", "Its negative, which sorts as a distance does.",
			"array_negative_inner_product([1, 2], [3, 4])", "-11.0", ofTwoVectors(func(a, b []float64) float64 { return -simd.Dot(a, b) }, true)},
		{"array_cosine_similarity, list_cosine_similarity", "The cosine of the angle between them; -1 if one is all zeros.", "array_cosine_similarity([1, 0], [2, 0])", "1.0",
			ofTwoVectors(cosine, false)},
		{"array_cosine_distance, list_cosine_distance, <=>", "1 less that cosine.", "array_cosine_distance([1, 0], [0, 2])", "1.0",
			ofTwoVectors(func(a, b []float64) float64 { return 1 - cosine(a, b) }, false)},
		{"array_cross_product", "The cross product, in three dimensions.", "array_cross_product([1, 0, 0], [0, 1, 0])", "[0.0, 0.0, 1.0]", crossProduct},
	}
}

func arrayValue(args []Arg, settings Settings) (Scalar, error) {
	if len(args) == 0 || len(args) > column.MaxArrayLength {
		return Scalar{}, nil
	}
	f, err := listValue(args, settings)
	f.Result = column.Array(f.Result.Element(), len(args))
	return f, err
}

// asLists returns the arguments with each array as a list. A function of lists gives one of its argument's type, though
// of another length, so Resolve asks it again with these.
func asLists(args []Arg) []Arg {
	args = slices.Clone(args)
	for i := range args {
		if args[i].Type.ArrayLength() > 0 {
			args[i].Type = args[i].Type.Plain()
		}
	}
	return args
}

// lengthInDimension is array_length for a constant dimension. Only arrays of arrays have more than one.
func lengthInDimension(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 2 || args[0].Type.Kind != column.KindList || !args[1].Type.IsInteger() {
		return Scalar{}, nil
	}
	given, _ := args[1].known()
	t, dimension := args[0].Type, saturate(given.Wide())
	if dimension == 1 {
		return signature(column.BigInt, spanLength, ownTypes(args)...), nil
	}
	for ; dimension > 1 && t.ArrayLength() > 0; dimension-- {
		t = t.Element()
	}
	if dimension != 1 || t.ArrayLength() == 0 {
		return Scalar{}, fmt.Errorf("the second argument must be a constant dimension of %s", args[0].Type)
	}
	return signature(column.BigInt, giving(func(*call) column.Value { return column.NewInt(column.BigInt, int64(t.ArrayLength())) }), ownTypes(args)...), nil
}

// vectorParams returns the type of the elements in which to compute on two vectors, and the types to cast them to.
func vectorParams(args []Arg) (element column.Type, params []column.Type) {
	element = column.Float
	for _, arg := range args {
		switch {
		case arg.yields():
		case arg.Type.Kind != column.KindList || implicitCost(Arg{Type: arg.Type.Element()}, column.Double) == impossible:
			return element, nil
		case arg.Type.Element().Kind == column.KindDouble:
			element = column.Double
		}
	}
	for _, arg := range args {
		t := column.List(element)
		if arg.Type.Kind == column.KindList && isFloat(arg.Type.Element()) { // both floats are held alike, so no cast is needed
			t = arg.Type
		}
		params = append(params, t)
	}
	return element, params
}

// eachVectorPair visits the two lists of each row, once it has checked them.
func eachVectorPair(c *call, visit func(row uint16, a, b []float64) error) error {
	var numbers [2][]float64
	for arg := range numbers {
		numbers[arg] = column.Values[float64](c.args[arg].Children[0].Flatten(c.temp(arg)))
	}
	lists, others := column.Values[column.Span](c.args[0]), column.Values[column.Span](c.args[1])
	for _, row := range c.rows {
		var err error
		switch a, b := lists[row], others[row]; {
		case a.Len() != b.Len():
			err = fmt.Errorf("the lengths %d and %d differ", a.Len(), b.Len())
		case hasNull(a, c.args[0].Children[0]) || hasNull(b, c.args[1].Children[0]):
			err = errors.New("an element is NULL")
		default:
			err = visit(row, numbers[0][a.Start():a.End()], numbers[1][b.Start():b.End()])
		}
		if err != nil {
			return c.explain(row, err)
		}
	}
	return nil
}

func hasNull(list column.Span, elements *column.Vector) bool {
	return elements.Nulls != nil && presentIn(list, elements) != list.Len()
}

// ofTwoVectors resolves a measure, which is NULL for empty lists unless it takes them. It is computed in 64 bits, and
// then rounded if the result is a FLOAT.
func ofTwoVectors(measure func(a, b []float64) float64, takesEmpty bool) resolver {
	k := kernel{compute: func(c *call) error {
		defer roundToType(c.out)
		out := column.Values[float64](c.out)
		return eachVectorPair(c, func(row uint16, a, b []float64) error {
			if out[row] = measure(a, b); len(a) == 0 && !takesEmpty {
				c.out.SetNull(int(row))
			}
			return nil
		})
	}}
	return func(args []Arg, _ Settings) (Scalar, error) {
		if element, params := vectorParams(args); len(params) == 2 {
			return signature(element, k, params...).fallible(), nil
		}
		return Scalar{}, nil
	}
}

func cosine(a, b []float64) float64 {
	similarity := simd.Dot(a, b) / math.Sqrt(simd.Dot(a, a)*simd.Dot(b, b))
	if !(similarity >= -1) {
		return -1
	}
	return min(similarity, 1)
}

func crossProduct(args []Arg, _ Settings) (Scalar, error) {
	const dimensions = 3
	element, params := vectorParams(args)
	if len(params) != 2 {
		return Scalar{}, nil
	}
	return signature(column.Array(element, dimensions), kernel{compute: func(c *call) error {
		c.out.Children[0].Reset(element, dimensions*c.len)
		defer roundToType(c.out.Children[0])
		out := column.Values[float64](c.out.Children[0])
		clear(out)
		return eachVectorPair(c, func(row uint16, a, b []float64) error {
			if len(a) != dimensions {
				return errors.New("the arrays do not have three elements")
			}
			for i := range dimensions {
				j, k := (i+1)%dimensions, (i+2)%dimensions
				out[dimensions*int(row)+i] = a[j]*b[k] - a[k]*b[j]
			}
			column.Values[column.Span](c.out)[row] = column.NewSpan(dimensions*int(row), dimensions)
			return nil
		})
	}}, params...).fallible(), nil
}

// checkingLength wraps a cast to an array, and rejects the lists of another length.
func checkingLength(cast kernel) kernel {
	return kernel{compute: func(c *call) error {
		err := cast.compute(c)
		for _, row := range c.rows {
			if length := c.list(row).Len(); err == nil && !c.f.Result.AllowsLength(length) {
				err = c.reject(row, fmt.Errorf("its length is %d", length))
			}
		}
		return err
	}}
}
