package function

import (
	"errors"
	"math"

	"github.com/cairn/cairn/column"
)

var errDomain = errors.New("a number is outside the function's domain")

// undefinedAt tells, for the functions on floats that have such places, where there is no real result. Of one argument
// a and b are the same.
var undefinedAt = func() map[string]func(a, b float64) bool {
	tests := map[string]func(a, b float64) bool{
		"sqrt": func(a, _ float64) bool { return a < 0 },
		"**":   func(a, b float64) bool { return a == 0 && b < 0 },
		"cot":  func(a, _ float64) bool { return a == 0 || math.IsInf(a, 0) },
	}
	for _, rule := range []struct {
		names []string
		test  func(a, b float64) bool
	}{
		{[]string{"/", "//", "%"}, func(_, b float64) bool { return b == 0 }},
		{[]string{"gamma", "lgamma"}, func(a, _ float64) bool { return a == 0 }},
		{[]string{"ln", "log2", "log"}, func(a, b float64) bool { return a <= 0 || b <= 0 || a == 1 && b != 1 }},
		{[]string{"sin", "cos", "tan"}, func(a, _ float64) bool { return math.IsInf(a, 0) }},
		{[]string{"asin", "acos", "atanh"}, func(a, _ float64) bool { return math.Abs(a) > 1 }},
	} {
		for _, name := range rule.names {
			tests[name] = rule.test
		}
	}
	return tests
}()

// strictly returns f as Settings.StrictFloats has it: failing where it would give NaN or an infinity for want of a result.
func strictly(f Scalar) Scalar {
	undefined := undefinedAt[f.Name]
	if undefined == nil || !isFloat(f.Params[0]) || !isFloat(f.Params[len(f.Params)-1]) {
		return f
	}
	cause := errDomain
	if f.Name == "/" || f.Name == "//" || f.Name == "%" {
		cause = errDivisionByZero
	}
	strict := stateful(f.Result, func(c *call) (kernel, error) {
		plain := f.NewInvoker(0, c.env)
		return kernel{compute: func(c *call) error {
			a, b := c.floats(0), column.Values[float64](c.last())
			for _, row := range c.rows {
				if undefined(a[row], b[row]) {
					return c.explain(row, cause)
				}
			}
			v, err := plain.Eval(c.args, c.len, c.activeRows())
			if err == nil {
				c.out.Alias(v.Flatten(c.temp(0)))
			}
			return err
		}}, nil
	}, f.Params...).fallible()
	strict.Name = f.Name
	return strict
}
