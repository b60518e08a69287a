package aggregate

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
)

// meanOfTimes returns avg for a date, time, timestamp or interval.
func meanOfTimes(t column.Type) *Func {
	switch t.Kind {
	case column.KindInterval:
		return intervalMean.overload(t, t)
	case column.KindTime, column.KindTimestampTZ:
	default:
		t = column.Timestamp
	}
	infinity := column.Timestamp.Infinity()
	mean := &fold[int64, momentSum]{
		add: func(s *momentSum, values []int64) {
			sum := s.sum
			for _, v := range values {
				if v >= infinity || v <= -infinity {
					s.late, s.early = s.late || v > 0, s.early || v < 0
				}
				sum, _ = sum.Add(column.Int128From(v))
			}
			s.sum, s.count = sum, s.count+int64(len(values))
		},
		merge: func(s *momentSum, other momentSum) {
			sum, _ := s.sum.Add(other.sum)
			*s = momentSum{sum, s.count + other.count, s.early || other.early, s.late || other.late}
		},
		finish: (*momentSum).finish,
	}
	return mean.overload(t, t)
}

// A momentSum cannot overflow, since it has 64 bits to spare. early and late say that it has met an infinity.
type momentSum struct {
	sum         column.Int128
	count       int64
	early, late bool
}

// finish rounds to the nearest microsecond. As for a quantile, one infinity wins, and the two together give NULL.
func (s *momentSum) finish(out *column.Vector, row int) bool {
	result := &column.Values[int64](out)[row]
	switch {
	case s.count == 0 || s.early && s.late:
		return false
	case s.early:
		*result = -out.Type.Infinity()
	case s.late:
		*result = out.Type.Infinity()
	default:
		quotient, rest := divided(s.sum, s.count)
		*result = quotient
		if 2*rest > s.count {
			*result++
		} else if -2*rest > s.count {
			*result--
		}
	}
	return true
}

func divided(sum column.Int128, count int64) (quotient, rest int64) {
	q, r := sum.QuoRem(column.Int128From(count))
	return int64(q.Lo), int64(r.Lo)
}

type intervalSum struct {
	micros              column.Int128
	months, days, count int64
}

func (s *intervalSum) merge(other intervalSum) {
	micros, _ := s.micros.Add(other.micros)
	*s = intervalSum{micros, s.months + other.months, s.days + other.days, s.count + other.count}
}

// intervalMean divides each part, and carries what is left of months into days, and of days into the time.
var intervalMean = &fold[column.IntervalValue, intervalSum]{
	merge: (*intervalSum).merge,
	add: func(s *intervalSum, values []column.IntervalValue) {
		for _, v := range values {
			s.merge(intervalSum{column.Int128From(v.Micros), int64(v.Months), int64(v.Days), 1})
		}
	},
	finish: func(s *intervalSum, out *column.Vector, row int) bool {
		if s.count == 0 {
			return false
		}
		carried := s.months % s.count * calendar.DaysPerMonth
		micros, _ := column.Int128From(s.days%s.count + carried%s.count).Mul(column.Int128From(calendar.MicrosPerDay))
		micros, _ = micros.Add(s.micros)
		mean := column.IntervalValue{Months: int32(s.months / s.count), Days: int32(s.days/s.count + carried/s.count)}
		mean.Micros, _ = divided(micros, s.count)
		column.Values[column.IntervalValue](out)[row] = mean
		return true
	},
}
