package column

import (
	"time"

	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/textform"
)

// A TIMETZ is a time of day with an offset from UTC. Two are ordered by their times in UTC and then by their offsets, the
// greatest first, so they are equal only if both parts are. One is held as a number that sorts the same way:
//
//	bits 17 and up  the microseconds in UTC, plus MaxTimeOffset so that they are not negative
//	bits 0 to 16    MaxTimeOffset less the offset, in seconds

// MaxTimeOffset is the most seconds by which a TIMETZ is ahead of UTC or behind it.
const MaxTimeOffset = 16*3600 - 1

const offsetBits = 17

// PackTimeTZ returns the number that holds some microseconds since midnight, on a clock some seconds ahead of UTC.
func PackTimeTZ(micros, offset int64) int64 {
	behind := MaxTimeOffset - offset
	return (micros+behind*calendar.MicrosPerSecond)<<offsetBits | behind
}

// UnpackTimeTZ undoes PackTimeTZ.
func UnpackTimeTZ(held int64) (micros, offset int64) {
	behind := held & (1<<offsetBits - 1)
	return held>>offsetBits - behind*calendar.MicrosPerSecond, MaxTimeOffset - behind
}

func appendTimeTZ(dst []byte, v *Vector, row int) []byte {
	micros, offset := UnpackTimeTZ(v.Int(row))
	return textform.AppendOffset(textform.AppendTime(dst, micros), offset)
}

// timeTZParser reads a time or a timestamp. One without an offset takes that of the zone: on its date, or else today.
func timeTZParser(zone *time.Location) Parser {
	now := time.Now().Unix()
	return parserOf(func(text []byte) (int64, bool) {
		c, m, ok := textform.NewCursor(text), Moment{}, false
		switch m.Nanos, ok = c.TimeOfDay(); {
		case ok && c.Done():
			m.Offset = calendar.ZoneOffset(zone, now)
		case ok:
			m.Offset, ok = c.Zone(now)
		default:
			if m, ok = ParseMoment(text); ok && !m.HasZone {
				m.Offset = calendar.WallClockOffset(zone, m.Instant())
			}
		}
		if !ok || m.Infinite != 0 || max(m.Offset, -m.Offset) > MaxTimeOffset {
			return 0, false
		}
		return PackTimeTZ(m.Nanos/1000, m.Offset), true
	})
}
