package function

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/cairn/cairn/column"
)

var errInvalid = errors.New("invalid value")

// Cast returns the explicit cast between two types. With try, it gives NULL rather than fail.
func Cast(from, to column.Type, try bool) (*Scalar, error) {
	f := castBetween(from, to, try)
	if !f.found() {
		return nil, fmt.Errorf("there is no cast from %s to %s", from, to)
	}
	params := []column.Type{from}
	for g := &f; g != nil; g = g.inUTC {
		g.Name, g.Op, g.Params, g.Result = "cast", OpCast, params, to
		if try && (g.Fallible || from.IsNested()) {
			g.Name, g.Op, g.Fallible, g.Ascending, g.factor = "try_cast", OpTryCast, false, false, column.Int128{}
		}
	}
	return &f, nil
}

// CastValue casts one value. A nil env stands for UTC.
func CastValue(v column.Value, to column.Type, env *Env) (column.Value, error) {
	if v.Type.Equal(to) {
		return v, nil
	}
	if v.Type.Kind == column.KindNull {
		return column.NullOf(to), nil
	}
	// Most literals and parameters take one of these short cuts.
	if isExact(v.Type) && isExact(to) && to.Kind != column.KindBoolean && to.Scale >= v.Type.Scale && !v.IsNull() {
		if n, fits := v.Wide().Mul(column.Pow10(int(to.Scale - v.Type.Scale))); fits && inRange(n, to) {
			return column.NewWide(to, n), nil
		}
	}
	if v.Type.Kind == column.KindVarchar && !v.IsNull() && to.Kind != column.KindNull && !hasZone(to) && !hasUnnamedScale(to) {
		if parsed, err := column.ParseValue(to, v.Text(), nil); err == nil {
			return parsed, nil
		}
	}
	f, err := Cast(v.Type, to, false)
	if err != nil {
		return column.Value{}, err
	}
	return f.Apply([]column.Value{v}, env)
}

// reject deals with a row that a kernel has no result for: TRY_CAST gives NULL, all else an error.
func (c *call) reject(row uint16, err error) error {
	switch c.f.Op {
	case OpTryCast:
		c.out.SetNull(int(row))
		return nil
	case OpCast:
		value := quote(c.args[0].Value(int(row)))
		switch {
		case errors.Is(err, errOverflow):
			return fmt.Errorf("cannot cast %s to %s: it is out of range", value, c.f.Result)
		case errors.Is(err, errInvalid):
			return fmt.Errorf("cannot cast %s to %s", value, c.f.Result)
		}
		return fmt.Errorf("cannot cast %s to %s: %w", value, c.f.Result, err)
	}
	return c.explain(row, err)
}

// casting starts an overload whose types Cast fills in.
func casting(k kernel) Scalar { return Scalar{implementation: implementation{kernel: k}} }

func castBetween(from, to column.Type, try bool) Scalar {
	switch {
	case from.Equal(to), from.Kind == column.KindJSON && to.Kind == column.KindVarchar:
		return casting(relabel)
	case from.Kind == column.KindNull:
		return casting(kernel{compute: func(*call) error { return nil }})
	case mayRoundUnasked(from, to):
		return castExactly(from, to)
	case from.Kind == column.KindVarchar && to.Kind == column.KindJSON:
		return Scalar{implementation: implementation{setup: setUpParsing, validity: &jsonValid}}.fallible()
	case from.Kind == column.KindVarchar && to.Kind != column.KindNull:
		return Scalar{implementation: implementation{setup: setUpParsing}, Traits: Traits{Fallible: true, ReadsEnv: hasZone(to)}}
	case to.Kind == column.KindVarchar:
		return Scalar{implementation: implementation{setup: setUpFormatting}, Traits: Traits{ReadsEnv: hasZone(from)}}
	case from.Kind == column.KindJSON:
		return castFromJSON(to)
	case to.Kind == column.KindJSON:
		return castToJSON(from)
	case from.IsNested():
		return castNested(from, to, try)
	case (from.IsNumeric() || isExact(from)) && (to.IsNumeric() || isExact(to)):
		return castNumber(from, to)
	case from.Kind == column.KindUUID && to.Kind == column.KindBlob:
		return casting(building(func(dst []byte, c *call, row uint16) ([]byte, error) {
			id := c.args[0].Wide(int(row)).UUID()
			return append(dst, id[:]...), nil
		}))
	case from.Kind == column.KindBlob && to.Kind == column.KindUUID:
		return casting(exactRows(to, func(c *call, row int) (column.Int128, error) {
			if id := c.args[0].Bytes(row); len(id) == 16 {
				return column.Int128FromUUID([16]byte(id)), nil
			}
			return column.Int128{}, errInvalid
		})).fallible()
	}
	return castTemporal(from, to)
}

// hasZone reports whether the text form of a type depends on the time zone.
func hasZone(t column.Type) bool {
	for _, child := range t.Children() {
		if hasZone(child.Type) {
			return true
		}
	}
	return t.Kind == column.KindTimestampTZ
}

func setUpParsing(c *call) (kernel, error) {
	parserFor := column.ParserFor
	if c.f.Op == OpTryCast {
		parserFor = column.LenientParserFor
	}
	parse := parserFor(c.f.Result, c.zone())
	return kernel{compute: func(c *call) error {
		in := c.texts(0)
		for _, i := range c.rows {
			if !parse(c.out, int(i), in.at(i)) {
				if err := c.reject(i, errInvalid); err != nil {
					return err
				}
			}
		}
		return nil
	}}.piecewise(), nil
}

func setUpFormatting(c *call) (kernel, error) {
	format := column.FormatterFor(c.f.Params[0], c.zone())
	return building(func(dst []byte, c *call, row uint16) ([]byte, error) { return format(dst, c.args[0], int(row)), nil }), nil
}

func castNumber(from, to column.Type) Scalar {
	switch {
	case to.Kind == column.KindBoolean:
		return casting(exactRows(to, func(c *call, row int) (column.Int128, error) {
			v := c.args[0]
			return column.NewBool(isFloat(from) && v.Float(row) != 0 || !isFloat(from) && v.Wide(row) != column.Int128{}).Wide(), nil
		}))
	case from.Kind == column.KindFloat && isFloat(to):
		return casting(relabel)
	case isFloat(from) && isFloat(to):
		return casting(kernel{compute: castToFloat32}).fallible()
	case isFloat(from):
		return casting(castFromFloat(to)).fallible()
	case isFloat(to):
		return casting(kernel{direct: lanesToFloat, compute: wideToFloat}).ascending()
	case to.Scale >= from.Scale:
		return scaleUp(from, to, column.Pow10(int(to.Scale-from.Scale)))
	}
	divisor := column.Pow10(int(from.Scale - to.Scale))
	_, greatest := from.Range()
	greatest = divideRounding(greatest, divisor)
	return casting(exactUnary(to, func(v column.Int128) (column.Int128, bool) {
		return divideRounding(v, divisor), true
	})).failsIf(!inRange(greatest, to) || !inRange(greatest.Neg(), to)).ascending()
}

// scaleUp returns the cast that multiplies the held number by a factor.
func scaleUp(from, to column.Type, factor column.Int128) Scalar {
	f := casting(exactUnary(to, factor.Mul)).ascending()
	lo, hi := from.Range()
	lo, loFits := lo.Mul(factor)
	hi, hiFits := hi.Mul(factor)
	f.Fallible = !loFits || !hiFits || !inRange(lo, to) || !inRange(hi, to)
	// Casts that only fail far beyond everyday values count as widening too.
	if !f.Fallible || !isExact(from) || to.Precision == column.MaxPrecision {
		f.factor = factor
	}
	if small, ok := factor.Int64(); ok {
		same := small == 1 && !f.Fallible && from.Class() == to.Class()
		f.direct = func(c *call, args []*column.Vector) bool {
			return same && relabel.direct(c, args) || scaleLanes(c, args[0], small)
		}
	}
	return f
}

// divideRounding divides by a positive number, and rounds halves away from zero.
func divideRounding(v, divisor column.Int128) column.Int128 {
	quotient, rest := quoRem(v, divisor)
	step := column.Int128From(1)
	if v.Hi < 0 {
		rest, step = rest.Neg(), step.Neg()
	}
	if other, _ := divisor.Sub(rest); rest.Compare(other) >= 0 {
		quotient, _ = quotient.Add(step)
	}
	return quotient
}

func castToFloat32(c *call) error {
	out, in := column.Values[float64](c.out), c.floats(0)
	for _, i := range c.rows {
		if out[i] = float64(float32(in[i])); math.IsInf(out[i], 0) && !math.IsInf(in[i], 0) {
			if err := c.reject(i, errOverflow); err != nil {
				return err
			}
		}
	}
	return nil
}

func castFromFloat(to column.Type) kernel {
	scale, round := column.Pow10(int(to.Scale)).Float64(), math.RoundToEven
	if isDecimal(to) {
		round = math.Round
	}
	k := exactRows(to, func(c *call, row int) (column.Int128, error) {
		f := round(c.args[0].Float(row) * scale)
		switch {
		case math.Abs(f) < 1<<63:
			return column.Int128From(int64(f)), nil
		case math.Abs(f) < 1<<127:
			n, _ := big.NewFloat(f).Int(nil)
			return checked(column.Int128FromBig(n))
		}
		return column.Int128{}, errOverflow
	})
	switch {
	case to.Class() != column.ClassInt:
	case isDecimal(to):
		k.direct = floatsToDecimals
	default:
		k.direct = floatsToInts
	}
	return k
}

// floatsToInts gives up if any row, even one that does not count, is out of range.
func floatsToInts(c *call, args []*column.Vector) bool {
	c.out.Reset(c.f.Result, c.len)
	out, limits := column.Values[int64](c.out), limitsOf(c.f.Result)
	for i, f := range column.Values[float64](args[0]) {
		if out[i] = int64(math.RoundToEven(f)); !(math.Abs(f) < 1<<63) || !limits.has(out[i]) {
			return false
		}
	}
	return true
}

// floatsToDecimals gives up as floatsToInts does.
func floatsToDecimals(c *call, args []*column.Vector) bool {
	c.out.Reset(c.f.Result, c.len)
	out, limits := column.Values[int64](c.out), limitsOf(c.f.Result)
	scale := column.Pow10(int(c.f.Result.Scale)).Float64()
	for i, f := range column.Values[float64](args[0]) {
		f = math.Round(f * scale)
		if out[i] = int64(f); !(math.Abs(f) < 1<<63) || !limits.has(out[i]) {
			return false
		}
	}
	return true
}
