package convert

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/textform"
)

// Go has no type for a time of day. Its convention is the first day of year 1 or, from time.Parse, of year 0.
var (
	firstDayOfYear0 = calendar.DaysFromCivil(0, 1, 1)
	firstDayOfYear1 = calendar.DaysFromCivil(1, 1, 1)
)

// Moment returns the number that a DATE, a TIME or a timestamp holds for m, and whether it fits.
// DATE and TIME take what m's own clock shows, which must be all that it says.
func (r Rule) Moment(m column.Moment, kind column.Kind) (int64, bool) {
	switch {
	case kind == column.KindDate && m.Nanos != 0:
		return 0, false
	case kind == column.KindTime && m.Days == firstDayOfYear1+1:
		return calendar.MicrosPerDay, m.Nanos == 0
	case kind == column.KindTime:
		return m.Nanos / 1000, m.Days == firstDayOfYear1 || m.Days == firstDayOfYear0
	case m.HasZone && (kind == column.KindTimestamp || kind == column.KindTimestampNS):
		var offset int64
		if !r.FromGo {
			offset = calendar.ZoneOffset(r.Zone, m.Instant())
		}
		m = m.At(offset)
	}
	return m.As(kind, r.Zone)
}

// momentFault says why Moment refused.
func momentFault(m column.Moment, kind column.Kind) reason {
	switch {
	case kind == column.KindTime:
		return errDay
	case kind == column.KindDate && m.Nanos != 0:
		return errClock
	}
	return errRange
}

func (r Rule) moments(from, to column.Type) (wholeFunc, rowFunc) {
	return r.rescaledMoments(from, to), func(dst *column.Vector, row int, src *column.Vector, at int) error {
		m := column.NewInt(from, src.Int(at)).Moment()
		if m.HasZone && !r.FromGo {
			m = m.At(calendar.ZoneOffset(r.Zone, m.Instant()))
		}
		held, fits := r.Moment(m, to.Kind)
		column.Values[int64](dst)[row] = held
		if !fits {
			return momentFault(m, to.Kind)
		}
		return nil
	}
}

// rescaledMoments serves the conversions that at most change the unit. It returns nil for the others.
func (r Rule) rescaledMoments(from, to column.Type) wholeFunc {
	inUTC := r.Zone == nil || r.Zone.String() == "UTC"
	if !to.IsTimestamp() || !inUTC && (from.Kind == column.KindTimestampTZ || to.Kind == column.KindTimestampTZ) {
		return nil
	}
	factor := int64(1)
	if to.Kind == column.KindTimestampNS {
		factor = 1000
	}
	switch {
	case from.Kind == column.KindDate:
		factor *= calendar.MicrosPerDay
	case from.Kind == column.KindTimestampNS:
		return flatLoop(to, func(out, in []int64) bool {
			for i, n := range in {
				out[i] = n/1000 + n%1000>>63
				if from.InfinitySign(n) != 0 {
					return false
				}
			}
			return true
		})
	case factor == 1:
		return relabelAs(to)
	}
	lo, hi := to.FiniteRange() // no infinity is within these once it is multiplied
	return multiplied(to, column.Int128From(factor), bounded{column.Int128From(lo), column.Int128From(hi)})
}

// momentParser reads a DATE, a TIME or a timestamp.
func (r Rule) momentParser(t column.Type) column.Parser {
	return func(dst *column.Vector, row int, text []byte) bool {
		m, ok := column.ParseMoment(text)
		if !ok && t.Kind == column.KindTime {
			m.Days = firstDayOfYear1
			m.Nanos, ok = parseClock(text)
		}
		if r.FromGo && max(m.Days, -m.Days) > math.MaxInt32 { // the text of a time.Time that stands for an infinity
			m = column.MomentOf(column.GoTime(column.KindDate, 0).AddDate(0, 0, int(m.Days)))
		}
		held, fits := r.Moment(m, t.Kind)
		column.Values[int64](dst)[row] = t.Rounded(held)
		return ok && fits
	}
}

// parseClock reads a time of day that has no zone, or one with no offset to lose.
func parseClock(text []byte) (int64, bool) {
	if nanos, ok := textform.ParseTime(text); ok {
		return nanos, true
	}
	m, ok := column.ParseMoment(append([]byte("1970-01-01 "), text...))
	return m.Nanos, ok && m.HasTime && m.Offset == 0
}
