package column

import (
	"fmt"
	"time"

	"github.com/cairn/cairn/internal/calendar"
)

// Infinity and NegativeInfinity are the Go times that stand for the infinities of DATE and the timestamps.
// They lie beyond every finite value, so they compare as they should.
var (
	Infinity         = time.Date(9_999_999, time.January, 1, 0, 0, 0, 0, time.UTC)
	NegativeInfinity = time.Date(-9_999_999, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// GoTime converts the number that holds a DATE, a TIME or a timestamp.
func GoTime(kind Kind, held int64) time.Time {
	switch sign := (Type{Kind: kind}).InfinitySign(held); {
	case sign > 0:
		return Infinity
	case sign < 0:
		return NegativeInfinity
	case kind == KindDate:
		return time.Unix(held*calendar.SecondsPerDay, 0).UTC()
	case kind == KindTime:
		return time.Time{}.Add(time.Duration(held) * time.Microsecond)
	case kind == KindTimestampNS:
		return time.Unix(0, held).UTC()
	}
	return time.UnixMicro(held).UTC()
}

// MomentOf returns what the clock shows in a time's own zone.
func MomentOf(t time.Time) Moment {
	instant := t.Unix()
	switch {
	case -farSeconds < instant && instant < farSeconds:
	case t.Equal(Infinity):
		return Moment{Infinite: 1}
	case t.Equal(NegativeInfinity):
		return Moment{Infinite: -1}
	}
	_, offset := t.Zone()
	return momentAt(instant, int64(t.Nanosecond()), int64(offset))
}

// farSeconds from 1970, either way, come well before the infinities.
const farSeconds = 1 << 40

func momentAt(instant, nanos, offset int64) Moment {
	days, seconds := calendar.FloorDivide(instant+offset, calendar.SecondsPerDay)
	return Moment{Days: days, Nanos: seconds*calendar.NanosPerSecond + nanos, Offset: offset, HasTime: true, HasZone: true}
}

func (m Moment) goTime() time.Time {
	return time.Unix(m.Instant(), m.Nanos%calendar.NanosPerSecond).UTC()
}

// Instant returns the whole seconds since 1970 in UTC of a moment that has a zone.
func (m Moment) Instant() int64 {
	return m.Days*calendar.SecondsPerDay + m.Nanos/calendar.NanosPerSecond - m.Offset
}

// At returns what the clock shows, at the instant of m, in a zone that is that many seconds ahead of UTC.
func (m Moment) At(offset int64) Moment {
	if offset == m.Offset {
		return m
	}
	return momentAt(m.Instant(), m.Nanos%calendar.NanosPerSecond, offset)
}

// Moment takes apart a DATE or a timestamp. A TIMESTAMPTZ is in UTC unless ValueOf made it of a time.Time,
// whose offset and nanoseconds it then has.
func (v Value) Moment() (m Moment) {
	m.Set(v.Type, v.Int(), nil)
	m.Nanos += int64(v.nanos)
	return m.At(int64(v.offset))
}

// timeValue returns a TIMESTAMPTZ, or a DATE for the days that lie beyond all timestamps.
func timeValue(t time.Time) (Value, error) {
	m := MomentOf(t)
	if held, fits := m.As(KindTimestampTZ, nil); fits {
		v := NewInt(TimestampTZ, held)
		v.nanos, v.offset = int16(m.Nanos%1000), int32(m.Offset)
		return v, nil
	}
	if days, fits := m.As(KindDate, nil); fits && m.Nanos == 0 {
		return NewInt(Date, days), nil
	}
	return Value{}, fmt.Errorf("%s is out of range for %s", t, TimestampTZ)
}
