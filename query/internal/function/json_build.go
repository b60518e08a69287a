package function

import (
	"errors"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
)

// jsonWriter returns the formatter of a type as JSON, which takes NULLs too.
func jsonWriter(c *call, t column.Type) column.Formatter {
	format := convert.JSONStyle{Zone: c.zone(), Document: appendMinified}.Formatter(t)
	return func(dst []byte, v *column.Vector, row int) []byte { return convert.AppendJSON(dst, format, v, row) }
}

// enclose puts brackets round the members from start on, each of which follows a comma.
func enclose(dst []byte, start int, brackets string) []byte {
	if len(dst) == start {
		return append(dst, brackets...)
	}
	dst[start] = brackets[0]
	return append(dst, brackets[1])
}

func castToJSON(from column.Type) Scalar {
	f := stateful(column.JSON, func(c *call) (kernel, error) {
		write := jsonWriter(c, from)
		return building(func(dst []byte, c *call, row uint16) ([]byte, error) { return write(dst, c.args[0], int(row)), nil }), nil
	})
	f.ReadsEnv = hasZone(from)
	return f
}

// jsonContainer resolves json_array for "[]", or json_object for "{}". Constant arguments, as keys usually are, are
// encoded once.
func jsonContainer(brackets string) resolver {
	object := brackets == "{}"
	var setup setupFunc = func(c *call) (kernel, error) {
		writers := make([]column.Formatter, len(c.f.Params))
		for i, t := range c.f.Params {
			writers[i] = jsonWriter(c, t)
			if c.fixed.has(i) {
				text := writers[i](nil, c.given[i], 0)
				writers[i] = func(dst []byte, _ *column.Vector, _ int) []byte { return append(dst, text...) }
			}
		}
		return building(func(dst []byte, c *call, row uint16) ([]byte, error) {
			start := len(dst)
			for i, v := range c.args {
				separator := byte(',')
				if object && i%2 == 1 {
					separator = ':'
				} else if object && v.IsNull(int(row)) {
					return dst, errors.New("a key is NULL")
				}
				dst = writers[i](append(dst, separator), v, int(row))
			}
			return enclose(dst, start, brackets), nil
		}), nil
	}
	return func(args []Arg, _ Settings) (Scalar, error) {
		if object && len(args)%2 != 0 {
			return Scalar{}, nil
		}
		f := stateful(column.JSON, setup, ownTypes(args)...).seesNulls().failsIf(object)
		for i := 0; object && i < len(args); i += 2 {
			f.Params[i] = column.Varchar
		}
		f.ReadsEnv = slices.ContainsFunc(f.Params, hasZone)
		return f, nil
	}
}
