package function

import (
	"errors"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/sqlstate"
)

var errInvalid = errors.New("invalid value")

// Cast returns the explicit cast between two types. With try, it gives NULL rather than fail.
func Cast(from, to column.Type, try bool) (*Scalar, error) {
	f := castBetween(from, to, try)
	if !f.found() {
		return nil, sqlstate.CannotCoerce.Errorf("there is no cast from %s to %s", from, to)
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
			return convert.OverflowCode(c.f.Result).Errorf("cannot cast %s to %s: it is out of range", value, c.f.Result)
		case errors.Is(err, errInvalid):
			return convert.InvalidCode(c.f.Result).Errorf("cannot cast %s to %s", value, c.f.Result)
		}
		return sqlstate.Of(err, convert.InvalidCode(c.f.Result)).Errorf("cannot cast %s to %s: %w", value, c.f.Result, err)
	}
	return c.explain(row, err)
}

// casting starts an overload whose types Cast fills in.
func casting(k kernel) Scalar { return Scalar{implementation: implementation{kernel: k}} }

// castBetween picks the implementation of a cast, or returns the zero Scalar if there is none. The order of the cases
// matters: the rules for text and JSON take every other type, nested ones included.
func castBetween(from, to column.Type, try bool) Scalar {
	switch {
	case from.Equal(to), from.ArrayLength() > 0 && from.Plain().Equal(to), from.Kind == column.KindJSON && to.Kind == column.KindVarchar:
		return casting(relabel)
	case from.Kind == column.KindNull:
		return casting(kernel{compute: func(*call) error { return nil }})
	case from.Kind == column.KindEnum && to.Kind != column.KindJSON && to.Kind != column.KindNull:
		return castFromEnum(from, to)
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
	case from.Kind == column.KindTimeTZ || to.Kind == column.KindTimeTZ:
		return castTimeTZ(from, to)
	case to.Resolution() > from.Resolution() && from.IsTimestamp():
		return castToCoarse(from, to, try)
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
	return t.Kind == column.KindTimestampTZ || t.Kind == column.KindTimeTZ
}

func setUpParsing(c *call) (kernel, error) {
	parserFor := column.ParserFor
	if c.f.Op == OpTryCast {
		parserFor = convert.LenientParserFor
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
	}}.interruptible(), nil
}

func setUpFormatting(c *call) (kernel, error) {
	format := column.FormatterFor(c.f.Params[0], c.zone())
	return building(func(dst []byte, c *call, row uint16) ([]byte, error) { return format(dst, c.args[0], int(row)), nil }), nil
}
