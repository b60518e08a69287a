package column

import (
	"fmt"
	"time"

	"github.com/cairn/cairn/internal/textform"
)

// duration returns the length of an interval that has no months, with days of 24 hours.
func (i IntervalValue) duration() (time.Duration, bool) {
	nanos, _ := i.Length().Mul(Int128From(1000))
	small, fits := nanos.Int64()
	return time.Duration(small), fits && i.Months == 0
}

// Duration returns the time.Duration that ValueOf made v of, if it did.
func (v Value) Duration() (time.Duration, bool) {
	return time.Duration(v.bits.Hi)*time.Microsecond + time.Duration(v.nanos), v.isDuration
}

func (i IntervalValue) String() string { return NewInterval(i).String() }

// Scan makes *IntervalValue a sql.Scanner.
func (i *IntervalValue) Scan(src any) error {
	v, err := ValueOf(src)
	if err == nil && (v.IsNull() || v.Type.Kind != KindInterval) {
		err = fmt.Errorf("cannot store the %s %s in the Go type %T", v.Type, textform.QuoteText(v.String()), *i)
	}
	*i = v.Interval()
	return err
}

// IntervalText is an INTERVAL as the database/sql driver gives it: its text, such as 1 day 02:30:00.
// It scans into a string, a time.Duration or an IntervalValue, and is an INTERVAL as an argument.
type IntervalText string

// Format prints the text, except that %v gives the nanoseconds of an interval that is a time.Duration.
// That is how database/sql, which copies the text into a string, reads a value for an integer.
func (t IntervalText) Format(f fmt.State, verb rune) {
	if interval, ok := parseInterval([]byte(t)); ok && verb == 'v' && !f.Flag('+') && !f.Flag('#') {
		if duration, fits := interval.duration(); fits {
			fmt.Fprint(f, int64(duration))
			return
		}
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), string(t))
}
