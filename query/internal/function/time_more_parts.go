package function

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
)

// computedParts has the parts of a time that are no field of the calendar or the clock. leading is as in datePart.overloads.
var computedParts = map[string]func(leading ...column.Type) []Scalar{
	"epoch": epochOverloads, "julian": julianOverloads, "jd": julianOverloads, "nanosecond": nanosecondOverloads,
	"timezone":        offsetOverloads(func(seconds int64) int64 { return seconds }),
	"timezone_hour":   offsetOverloads(func(seconds int64) int64 { return seconds / 3600 }),
	"timezone_minute": offsetOverloads(func(seconds int64) int64 { return seconds / 60 % 60 }),
}

func julianOverloads(leading ...column.Type) []Scalar {
	const julianEpoch = 2440588 // the Julian day of 1970-01-01
	ofTimestamp := signature(column.Double, unary(func(at int64) float64 {
		return float64(floorDiv(at, microsPerDay)+julianEpoch) + float64(floorMod(at, microsPerDay))/microsPerDay
	}), then(leading, column.Timestamp)...)
	ofDate := signature(column.Double, unary(func(days int64) float64 { return float64(days + julianEpoch) }), then(leading, column.Date)...)
	return allAtInfinity(infinityNull, ofTimestamp, readingWall(ofTimestamp), ofDate)
}

func nanosecondOverloads(leading ...column.Type) []Scalar {
	ofMicros := unary(func(at int64) int64 { return floorMod(at, microsPerMinute) * 1000 })
	ofTimestamp := signature(column.BigInt, ofMicros, then(leading, column.Timestamp)...)
	return andTimeTZ(allAtInfinity(infinityNull, ofTimestamp, readingWall(ofTimestamp), signature(column.BigInt, ofMicros, then(leading, column.Time)...),
		signature(column.BigInt, unary(func(at int64) int64 { return floorMod(at, 1000*microsPerMinute) }), then(leading, column.TimestampNS)...),
		signature(column.BigInt, unary(func(v interval) int64 { return v.Micros % microsPerMinute * 1000 }), then(leading, column.Interval)...)))
}

// offsetOverloads returns those of a part of the session's offset from UTC, in seconds. A time without a zone has none.
func offsetOverloads(part func(seconds int64) int64) func(leading ...column.Type) []Scalar {
	return func(leading ...column.Type) []Scalar {
		zero := unary(func(int64) int64 { return 0 })
		return allAtInfinity(infinityNull,
			signature(column.BigInt, zero, then(leading, column.Timestamp)...), signature(column.BigInt, zero, then(leading, column.Time)...),
			stateful(column.BigInt, func(c *call) (kernel, error) {
				return unary(func(at int64) int64 { return part(calendar.ZoneOffset(c.zone(), floorDiv(at, microsPerSecond))) }), nil
			}, then(leading, column.TimestampTZ)...).readsEnv(),
			signature(column.BigInt, unary(func(held int64) int64 {
				_, offset := column.UnpackTimeTZ(held)
				return part(offset)
			}), then(leading, column.TimeTZ)...))
	}
}

// datePartList resolves date_part of a constant list of names, which gives a struct of those parts.
func datePartList(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 2 || args[0].Type.Kind != column.KindList {
		return Scalar{}, nil
	}
	names, _ := args[0].known()
	if len(names.Items()) == 0 {
		return Scalar{}, errors.New("the list of parts must be a constant, and not be empty")
	}
	var fields column.Schema
	var parts, casts []*Scalar
	t := args[1].Type
	if args[1].yields() {
		t = column.Timestamp
	}
	for _, name := range names.Items() {
		if name.IsNull() || fields.Index(name.Text()) >= 0 {
			return Scalar{}, errors.New("a part is NULL or repeated")
		}
		signatures, err := datePartOverloads(name.Text())
		part := new(cheapest([]Arg{{Type: column.Varchar}, {Type: t}}, signatures))
		if err != nil || !part.found() {
			return Scalar{}, cmp.Or(err, fmt.Errorf("%s has no part %s", t, quote(name)))
		}
		part.Name = "date_part"
		cast, err := Cast(t, part.Params[1], false)
		if err != nil {
			return Scalar{}, err
		}
		fields, parts, casts = append(fields, column.Field{Name: name.Text(), Type: part.Result}), append(parts, part), append(casts, cast)
	}
	f := stateful(column.Struct(fields...), func(c *call) (kernel, error) {
		var chains []*dispatched
		for i, part := range parts {
			chains = append(chains, &dispatched{casts: []*Invoker{casts[i].NewInvoker(0, c.env)}, invoker: part.NewInvoker(1, c.env)})
		}
		return kernel{compute: func(c *call) error {
			active := c.activeRows()
			for i, chain := range chains {
				c.temp(0).ResetConstant(names.Items()[i], c.len)
				v, err := chain.casts[0].Eval(c.args[1:], c.len, active)
				if err == nil {
					v, err = chain.invoker.Eval([]*column.Vector{c.temp(0), v}, c.len, active)
				}
				if err != nil {
					return err
				}
				c.out.Children[i].Alias(v)
			}
			return nil
		}}, nil
	}, args[0].Type, t)
	f.ReadsEnv, f.Fallible = hasZone(t), slices.ContainsFunc(casts, func(cast *Scalar) bool { return cast.Fallible })
	return f, nil
}

// truncatedInterval returns the overload of date_trunc that drops the parts of an interval below a unit.
func truncatedInterval(g grid) Scalar {
	return signature(column.Interval, unary(func(v interval) interval {
		switch {
		case g.months != 0:
			return interval{Months: v.Months - v.Months%int32(g.months)}
		case g.micros >= microsPerDay:
			return interval{Months: v.Months, Days: v.Days - v.Days%int32(g.micros/microsPerDay)}
		}
		v.Micros -= v.Micros % g.micros
		return v
	}), column.Varchar, column.Interval)
}

// normalizedInterval carries whole days out of the time, and whole months out of the days, so that neither is negative.
func normalizedInterval(v interval) (interval, error) {
	days := int64(v.Days) + floorDiv(v.Micros, microsPerDay)
	return makeInterval(int64(v.Months)+floorDiv(days, calendar.DaysPerMonth), floorMod(days, calendar.DaysPerMonth), floorMod(v.Micros, microsPerDay), true)
}

// unitAliases has the parts that date_trunc and date_diff take for another.
var unitAliases = map[string]string{"dayofweek": "day", "isodow": "day", "dayofyear": "day", "yearweek": "week"}

func unitNamed(name string) string {
	switch name = strings.ToLower(name); name {
	case "epoch":
		return "second"
	case "julian", "jd":
		return "day"
	}
	p, err := findDatePart(name)
	if err != nil {
		return ""
	}
	if alias := unitAliases[p.name()]; alias != "" {
		return alias
	}
	return p.name()
}
