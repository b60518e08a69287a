package column

import (
	"math"

	"github.com/cairn/cairn/internal/calendar"
)

// DATE and the timestamps have an infinity and a -infinity. They are held as the greatest number of
// 32 or 64 bits and its negation, as in DuckDB's files. So they compare, sort and group as numbers do,
// and only code that converts or computes must know of them.

// earliestTimestamp is the first midnight that 64 bits of microseconds hold. Starting there gives
// every timestamp a date that converts back.
const earliestTimestamp = math.MinInt64 / calendar.MicrosPerDay * calendar.MicrosPerDay

// Infinity returns the number that a DATE or a timestamp holds for infinity. Its negation is -infinity.
func (t Type) Infinity() int64 {
	if t.Kind == KindDate {
		return math.MaxInt32
	}
	return math.MaxInt64
}

// InfinitySign returns 1 if t holds infinity as that number, -1 if -infinity, and else 0.
func (t Type) InfinitySign(held int64) int64 {
	switch infinity := t.Infinity(); {
	case -infinity < held && held < infinity, !t.HasInfinity():
		return 0
	case held < 0:
		return -1
	}
	return 1
}

// FiniteRange returns the least and greatest number that a finite DATE or timestamp may be held as.
func (t Type) FiniteRange() (lo, hi int64) {
	if t.Kind == KindTimestamp || t.Kind == KindTimestampTZ {
		return earliestTimestamp, math.MaxInt64 - 1
	}
	return 1 - t.Infinity(), t.Infinity() - 1
}
