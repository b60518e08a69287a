// Package spell knows the ways in which text files spell numbers and dates: it gathers evidence from
// the values of a column, concludes on a type, and reads and writes the spellings.
package spell

import (
	"bytes"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/textform"
)

// A Set is one way to read the texts of a column. Several make a set.
type Set uint16

// The spellings.
const (
	AsBoolean    Set = 1 << iota
	AsPlain          // 1234.5
	AsGrouped        // 1,234.5
	AsComma          // 1234,5 and 1.234,5
	AsDayFirst       // 25/03/2025, and every date that can be read in only one way
	AsMonthFirst     // 03/25/2025, likewise
	AsPatterned      // as dateformat or timestampformat says
	AsTime

	AnyNumber   = AsPlain | AsGrouped | AsComma
	AnyDate     = AsDayFirst | AsMonthFirst | AsPatterned
	AnySpelling = AsBoolean | AnyNumber | AnyDate | AsTime
)

// Rules is what the options say about numbers and dates.
type Rules struct {
	Excluded Set
	// pointMarks and commaMarks may stand between thousands, by the decimal separator in use.
	pointMarks, commaMarks []string
	Patterns               []Pattern
}

// Default has the rules that hold without options.
var Default = Rules{pointMarks: []string{",", "'", "’"}, commaMarks: []string{".", " ", "\u00a0", "\u202f"}}

// ReadRules reads the options that say how numbers and dates are spelled.
func ReadRules(o *format.Options) Rules {
	s := Default
	separator, thousands := o.Choice([]string{"auto", ".", ","}, "decimal_separator"), o.Text("", "thousands")
	if thousands != "" {
		s.pointMarks, s.commaMarks = []string{thousands}, []string{thousands}
	}
	switch {
	case separator == thousands || strings.ContainsAny(thousands, "0123456789"):
		o.Fail("thousands", "cannot be a digit or the decimal separator")
	case separator == "," || thousands == ".":
		s.Excluded = AsPlain | AsGrouped
	case separator == "." || thousands != "":
		s.Excluded = AsComma
	}
	s.Patterns = ReadPatterns(o)
	return s
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return c|0x20-'a' < 26 }

// TrimSpaces drops the spaces and tabs around text.
func TrimSpaces(text []byte) []byte {
	if len(text) > 0 && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return bytes.Trim(text, " \t")
}

// IsMissing reports whether trimmed text is a usual way to write that there is no number or date.
func IsMissing(text []byte) bool {
	switch string(text) {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaT", "NULL", "null", "Null", "None", `\N`:
		return true
	}
	return false
}

// PlainNumber rewrites a number with marks between thousands, or a decimal comma, to dst as a cast
// would take it. It checks the marks, and leaves the rest to whoever reads the result.
func (s *Rules) PlainNumber(dst, text []byte, as Set) ([]byte, bool) {
	point, marks := byte('.'), s.pointMarks
	if as == AsComma {
		point, marks = ',', s.commaMarks
	}
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		dst, text = append(dst, text[0]), text[1:]
	}
	for first := true; ; first = false {
		digits := CountDigits(text)
		if !first && digits != 3 {
			return nil, false
		}
		mark := markLength(text[digits:], marks)
		if mark > 0 && first && (digits == 0 || digits > 3 || text[0] == '0') {
			return nil, false
		}
		dst, text = append(dst, text[:digits]...), text[digits+mark:]
		if mark == 0 {
			break
		}
	}
	if len(text) > 0 && text[0] == point {
		dst, text = append(dst, '.'), text[1:]
	}
	return append(dst, text...), bytes.IndexByte(text, '.') < 0
}

// CountDigits returns the number of digits with which text begins.
func CountDigits(text []byte) (n int) {
	for n < len(text) && IsDigit(text[n]) {
		n++
	}
	return n
}

func markLength(text []byte, marks []string) int {
	for _, mark := range marks {
		if len(text) >= len(mark) && string(text[:len(mark)]) == mark {
			return len(mark)
		}
	}
	return 0
}

var (
	// certainDates can be read in only one way.
	certainDates = patterns("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y",
		"%a, %d %b %Y", "%a, %b %d, %Y")
	dayFirstDates   = patterns("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y")
	monthFirstDates = patterns("%m/%d/%Y", "%m-%d-%Y")
	shortYearDates  = patterns("%d/%m/%y", "%m/%d/%y", "%d-%b-%y")
	clocks          = patterns("%H:%M:%S", "%H:%M", "%H:%M:%S.%n", "%H:%M:%S %p", "%H:%M %p", "%H:%M%p", "%H:%M:%S%z", "%H:%M:%S %z")
)

// ISOMoment reads what a cast does, but only with a year of four digits or more and hyphens.
func ISOMoment(text []byte) (column.Moment, bool) {
	if digits := CountDigits(text); digits < 4 || len(text) < digits+6 || text[digits] != '-' || text[digits+3] != '-' {
		return column.Moment{}, false
	}
	return column.ParseMoment(text)
}

// WholeSeconds reads exactly YYYY-MM-DD HH:MM:SS, perhaps with a T, as microseconds since 1970.
func WholeSeconds(text []byte) (int64, bool) {
	if len(text) != len("YYYY-MM-DD HH:MM:SS") || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return 0, false
	}
	days, ok := textform.ParseISODate(text[:10])
	pair := func(at int) int64 {
		ok = ok && IsDigit(text[at]) && IsDigit(text[at+1])
		return int64(text[at]-'0')*10 + int64(text[at+1]-'0')
	}
	hour, minute, second := pair(11), pair(14), pair(17)
	return days*calendar.MicrosPerDay + ((hour*60+minute)*60+second)*1e6, ok && hour < 24 && minute < 60 && second < 60
}

// Moment reads a date, with perhaps a time, in one spelling. Every spelling has the infinities.
func (s *Rules) Moment(text []byte, as Set) (m column.Moment, ok bool) {
	switch sign := textform.ParseInfinity(text); {
	case sign != 0:
		return column.Moment{Infinite: int8(sign)}, true
	case as == AsPatterned:
		return parseMoment(text, s.Patterns)
	case s.Patterns != nil: // the user has said which comes first
		m, ok = parseMoment(text, s.Patterns)
	case as == AsDayFirst:
		m, ok = parseMoment(text, dayFirstDates)
	case as == AsMonthFirst:
		m, ok = parseMoment(text, monthFirstDates)
	}
	if !ok {
		m, ok = ISOMoment(text)
	}
	if !ok {
		m, ok = parseMoment(text, certainDates)
	}
	return m, ok
}

func parseMoment(text []byte, dates []Pattern) (m column.Moment, ok bool) {
	for _, date := range dates {
		rest, err := date.ParsePrefix(&m, text)
		if err == nil && len(rest) == 0 {
			return m, true
		}
		if err != nil || m.HasTime || strings.IndexByte(" T,", rest[0]) < 0 {
			continue
		}
		if clock, ok := parseClock(TrimSpaces(rest[1:])); ok {
			clock.Days = m.Days
			return clock, true
		}
	}
	return column.Moment{}, false
}

func parseClock(text []byte) (m column.Moment, ok bool) {
	for _, clock := range clocks {
		if rest, err := clock.ParsePrefix(&m, text); err == nil && len(rest) == 0 {
			return m, true
		}
	}
	return column.Moment{}, false
}

// ParseTime reads a time of day without a zone, as nanoseconds.
func ParseTime(text []byte) (int64, bool) {
	if len(text) < 4 || !IsDigit(text[0]) || text[1] != ':' && text[2] != ':' || len(text) < 5 && text[1] != ':' {
		return 0, false
	}
	if nanos, ok := textform.ParseTime(text); ok {
		return nanos, true
	}
	m, ok := parseClock(text)
	return m.Nanos, ok && !m.HasZone
}
