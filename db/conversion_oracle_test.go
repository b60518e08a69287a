package db_test

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
)

// This file says what a load must store, in arithmetic of unlimited precision. Of the engine it uses only the text of values.

// The property runs in a zone that is always nine hours ahead, so that the oracle needs no rules of zones.
const (
	conversionZone   = "Etc/GMT-9"
	conversionOffset = 9 * time.Hour
)

// A carriage says what a way into a table does to a value before the table sees it.
type carriage uint8

const (
	typed carriage = iota
	asCSV
	asJSON
	asGo
)

// A specimen is a value. If it is text or JSON, it may spell another.
type specimen struct {
	value  column.Value
	spells column.Value
}

type verdict uint8

const (
	refused verdict = iota
	accepted
	// ambiguous is for the pairs of types that share spellings, such as TIME and INTERVAL.
	ambiguous
)

func textOf(v column.Value) string {
	return string(column.FormatterFor(v.Type, time.FixedZone("", int(conversionOffset.Seconds())))(nil, column.VectorOf(v.Type, v), 0))
}

func verdictIf(fits bool) verdict {
	if fits {
		return accepted
	}
	return refused
}

func expectedOf(s specimen, to column.Type, by carriage) (column.Value, verdict) {
	v := s.value
	kind := v.Type.Kind
	if by == asGo && v.Type.IsMoment() { // Go sees a time in UTC
		if to.IsMoment() {
			return expectedMoment(nanosOf(v), to, 0, 0, true)
		}
		if to.Class() == column.ClassBytes && to.Kind != column.KindBlob {
			return v, ambiguous
		}
	}
	if by == asGo && kind == column.KindInterval && to.IsInteger() { // as a time.Duration it is also a number
		return v, ambiguous
	}
	spelled := by == asCSV || by == asJSON || by == asGo && (kind == column.KindDecimal || kind == column.KindUUID)
	switch {
	case v.Type.Equal(to):
		return v, accepted
	case kind == column.KindJSON && v.Text()[0] == '"' && (by == asCSV || by == asGo): // its quotes arrive too
		return v, ambiguous
	case to.Class() == column.ClassBytes:
		return expectedBytes(v, to, by, spelled)
	case v.Type.Class() != column.ClassBytes:
		return expectedScalar(v, to, by, spelled)
	case s.spells.IsNull():
		return v, refused
	}
	return expectedScalar(s.spells, to, by, true)
}

func expectedBytes(v column.Value, to column.Type, by carriage, spelled bool) (column.Value, verdict) {
	text, from := textOf(v), v.Type
	finite := from.Class() != column.ClassFloat || v.Float()-v.Float() == 0
	switch {
	case from.Kind == column.KindBlob && !spelled:
		text = v.Text()
	case from.Kind == column.KindUUID && to.Kind == column.KindBlob && !spelled:
		id := v.Wide().UUID()
		text = string(id[:])
	case to.Kind == column.KindBlob && !spelled && from.Class() != column.ClassBytes:
		return v, refused
	case from.Kind == column.KindJSON && by == asJSON:
		if text[0] == '"' {
			text, _ = strconv.Unquote(text)
		}
	case to.Kind != column.KindJSON, isNumeric(from) && finite:
	case by == asJSON, !spelled && from.Class() != column.ClassBytes:
		quoted, _ := json.Marshal(text)
		text = string(quoted)
	}
	fits := to.Kind == column.KindBlob || utf8.ValidString(text) && (to.Kind == column.KindVarchar || json.Valid([]byte(text)))
	return column.NewText(to, text), verdictIf(fits)
}

func isNumeric(t column.Type) bool { return t.IsNumeric() || t.Kind == column.KindBoolean }

func expectedScalar(v column.Value, to column.Type, by carriage, spelled bool) (column.Value, verdict) {
	from, zone := v.Type, conversionOffset
	switch {
	case from.Equal(to):
		return v, accepted
	case isNumeric(from) && isNumeric(to):
		return expectedNumber(v, to, spelled)
	case spelled && (to.Kind == column.KindInterval && (from.IsNumeric() || from.Kind == column.KindTime) || from.Kind == column.KindInterval && to.Kind == column.KindTime),
		spelled && from.IsNumeric() && to.Kind == column.KindUUID,
		spelled && (from.Class() == column.ClassFloat && to.HasInfinity() || from.HasInfinity() && to.Class() == column.ClassFloat) && strings.Contains(v.String(), "inf"):
		return v, ambiguous
	case !from.HasInfinity() || !to.HasInfinity():
		return v, refused
	case from.Kind != column.KindTimestampTZ:
		if to.Kind == column.KindTimestampTZ {
			return expectedMoment(nanosOf(v), to, -zone, 0, false)
		}
		return expectedMoment(nanosOf(v), to, 0, 0, false)
	case by == asGo && to.Kind != column.KindDate:
		zone = 0
	}
	return expectedMoment(nanosOf(v), to, 0, zone, false)
}

func expectedNumber(v column.Value, to column.Type, spelled bool) (column.Value, verdict) {
	exact := new(big.Rat).SetFrac(v.Wide().Big(), powerOfTen(int(v.Type.Scale)))
	if v.Type.Class() == column.ClassFloat {
		f := v.Float()
		if f-f != 0 {
			return column.NewFloat(to, f), verdictIf(to.Class() == column.ClassFloat)
		}
		if exact.SetFloat64(f); spelled || !exact.IsInt() && to.Class() != column.ClassFloat {
			exact.SetString(v.String()) // the shortest decimal that is this float
		}
	}
	switch to.Kind {
	case column.KindDouble:
		f, _ := exact.Float64()
		return column.NewFloat(to, f), accepted
	case column.KindFloat:
		f, _ := exact.Float32()
		return column.NewFloat(to, float64(f)), verdictIf(!math.IsInf(float64(f), 0))
	}
	exact.Mul(exact, new(big.Rat).SetInt(powerOfTen(int(to.Scale))))
	rounded, _ := new(big.Int).SetString(exact.FloatString(0), 10) // halves go away from zero
	lo, hi := to.Range()
	held, _ := column.Int128FromBig(rounded)
	mayRound := to.Kind == column.KindDecimal && to.ScaleOrigin == column.ScaleDeclared
	return column.NewWide(to, held), verdictIf((exact.IsInt() || mayRound) && rounded.Cmp(lo.Big()) >= 0 && rounded.Cmp(hi.Big()) <= 0)
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func unitOf(t column.Type) *big.Int {
	switch t.Kind {
	case column.KindDate:
		return big.NewInt(int64(24 * time.Hour))
	case column.KindTimestampNS:
		return big.NewInt(1)
	}
	return big.NewInt(1000)
}

var (
	yearOne       = new(big.Int).Mul(big.NewInt(time.Time{}.Unix()), big.NewInt(1e9))
	infiniteNanos = powerOfTen(40)
)

// nanosOf counts from 1970. A TIME lies on the first day of year 1.
func nanosOf(v column.Value) *big.Int {
	if sign := v.Type.InfinitySign(v.Int()); sign != 0 {
		return new(big.Int).Mul(infiniteNanos, big.NewInt(sign))
	}
	nanos := new(big.Int).Mul(big.NewInt(v.Int()), unitOf(v.Type))
	if v.Type.Kind == column.KindTime {
		nanos.Add(nanos, yearOne)
	}
	return nanos
}

// expectedMoment shifts nanoseconds by toInstant for a TIMESTAMPTZ, and by toClock for the other types.
func expectedMoment(nanos *big.Int, to column.Type, toInstant, toClock time.Duration, fromGo bool) (column.Value, verdict) {
	if nanos.CmpAbs(infiniteNanos) == 0 {
		return column.NewInt(to, int64(nanos.Sign())*to.Infinity()), verdictIf(to.HasInfinity())
	}
	lo, hi := to.FiniteRange()
	switch to.Kind {
	case column.KindTimestampTZ:
		toClock = toInstant
	case column.KindTime:
		nanos, lo, hi = new(big.Int).Sub(nanos, yearOne), 0, calendar.MicrosPerDay
	}
	held, rest := new(big.Int).DivMod(new(big.Int).Add(nanos, big.NewInt(int64(toClock))), unitOf(to), new(big.Int))
	fits := held.IsInt64() && lo <= held.Int64() && held.Int64() <= hi
	return column.NewInt(to, held.Int64()), verdictIf(fits && (to.Kind != column.KindDate || rest.Sign() == 0) && (to.Kind != column.KindTime || fromGo))
}
